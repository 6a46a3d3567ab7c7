"""`learn_dag` as a scikit-learn estimator."""

from inspect import Parameter, Signature
from os import PathLike
from typing import Any, Self

from nocurl_core.learn import learn_dag
from nocurl_core.spec.params import Params, parse_params

try:
    import narwhals.dependencies
    from sklearn.base import BaseEstimator
    from sklearn.utils.validation import validate_data
except ImportError as error:
    raise ImportError("NoCurl needs scikit-learn: pip install 'nocurl[sklearn]'") from error


def _defaults() -> dict[str, Any]:
    # scikit-learn hands every parameter over whenever it clones, so one that applies to
    # a single method must default to None, which means "not given".
    refined, paper = Params().to_dict(), Params(method="paper").to_dict()
    shared = {name: refined[name] for name in refined if name in paper}
    return dict.fromkeys([*Params.model_fields, "threads"]) | shared


_DEFAULTS = _defaults()


class NoCurl(BaseEstimator):  # type: ignore[misc]
    """Learn a causal graph. The parameters are those of `learn_dag`; None means the default.

    Attributes
    ----------
    result_ : Result
        The graph, with its notes and diagnostics.
    nodes_ : list of str
        The variables. Columns that were left out, such as a row number, are not among them.
    adjacency_ : ndarray of shape (len(nodes_), len(nodes_))
        Entry [i, j] is the weight of the edge from `nodes_[i]` to `nodes_[j]`.
    order_ : list of str
        The variables, causes first.

    Examples
    --------
    `NoCurl(sparsity=2).fit(frame).adjacency_`
    """

    def __init__(self, **params: Any) -> None:
        if unknown := {name: value for name, value in params.items() if name not in _DEFAULTS}:
            parse_params(unknown)
        for name, value in (_DEFAULTS | params).items():
            setattr(self, name, value)

    # scikit-learn and notebooks read the parameters from here.
    __init__.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter("self", Parameter.POSITIONAL_ONLY),
            *(Parameter(name, Parameter.KEYWORD_ONLY, default=v) for name, v in _DEFAULTS.items()),
        ]
    )

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from an array of shape (rows, variables), a dataframe or a path. `y` is ignored."""
        if isinstance(X, str | PathLike) or narwhals.dependencies.is_into_dataframe(X):
            # Converting these to an array would lose their names and categories.
            validate_data(self, X, skip_check_array=True)
        else:
            X = validate_data(
                self, X, ensure_all_finite="allow-nan", ensure_min_samples=2, ensure_min_features=2
            )
        given = {name: value for name, value in self.get_params().items() if value is not None}
        self.result_ = learn_dag(X, **given)
        self.nodes_ = self.result_.nodes
        self.adjacency_ = self.result_.adjacency
        self.order_ = self.result_.order
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
