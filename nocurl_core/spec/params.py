"""The parameters of a run, defined once for Python, the command line and HTTP."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.spec.given import GivenGraph
from nocurl_core.spec.knowledge import Knowledge
from nocurl_core.spec.read_options import FILE_OPTIONS, ReadOptions
from nocurl_core.spec.schema import Kind

MOST_WIDESPREAD = 50
MOST_LAGS = 1000
# Several columns can make one unit, as a store and a product do, or one time.
Key = str | list[str] | None

_ONLY_FOR = {
    "paper": {"lambdas", "threshold"},
    "refined": {
        "noise",
        "model",
        "sparsity",
        "effort",
        "interventions",
        "categorical",
        "kinds",
        "scales",
        "graph",
    },
}


class Interventions(BaseModel):
    """Which variables were set by force in which rows."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    column: str = Field(description="The column that labels each row's condition.")
    targets: dict[str, list[str]] = Field(
        description="The variables set under each label. Rows with other labels are observational."
    )


class Params(ReadOptions):
    """How to learn the graph."""

    method: Literal["refined", "paper"] = Field(
        "refined",
        description="refined: NoCurl, then descent under a unit-free score. "
        "paper: NoCurl as published.",
    )
    lambdas: list[Annotated[float, Field(gt=0, le=1e12)]] = Field(
        [10.0, 1000.0],
        min_length=1,
        max_length=20,
        description="Method paper only: weights of the penalty on cycles, applied in turn.",
    )
    threshold: float = Field(0.3, ge=0, description="Method paper only: the cut on edge weights.")
    noise: Literal["unequal", "equal"] = Field(
        "unequal",
        description="equal asserts equal noise variances in the given units, "
        "which orients every edge.",
    )
    model: Literal["auto", "linear", "additive"] = Field(
        "auto", description="Straight lines, smooth curves (additive), or chosen from the data."
    )
    hidden: Annotated[int, Field(ge=0, le=MOST_WIDESPREAD)] | Literal["auto"] = Field(
        "auto",
        description="auto: look for unmeasured common causes. 0: do not look. "
        "A number asks for that many widespread ones. Method paper does not look.",
    )
    kinds: dict[str, Kind] | None = Field(
        None, description="What these columns are, in place of what the data suggests."
    )
    scales: dict[str, Literal["linear", "log"]] | None = Field(
        None, description="The scale on which each of these columns acts."
    )
    sparsity: float = Field(
        1.0,
        gt=0,
        le=1e6,
        description="Multiplies the penalty for an edge: higher gives fewer edges.",
    )
    effort: float = Field(1.0, ge=0, le=1e4, description="Multiplies the search budget.")
    time_limit: float | None = Field(
        None, gt=0, description="Seconds, after which the best graph so far is returned."
    )
    seed: int = Field(0, ge=0, lt=2**53, description="Seeds the search and the bootstrap.")
    knowledge: Knowledge | None = Field(
        None,
        description="Forbidden edges, required edges and tiers, "
        "or the text of a Tetrad knowledge file.",
    )
    graph: GivenGraph | None = Field(
        None,
        description="Fit and check this graph, in place of a search: edges as [cause, effect], "
        "or a graph file as nocurl exports them.",
    )
    bootstrap: int = Field(
        0, ge=0, le=10_000, description="Number of resamples, for confidence in each edge."
    )
    interventions: Interventions | None = Field(
        None, description="The rows in which variables were set by force."
    )
    unit: Key = Field(
        "auto",
        description="The column that says which store, patient or run a row belongs to; "
        "auto looks for one, and null (none on the command line) takes none.",
    )
    time: Key = Field(
        "auto",
        description="The column that says when; auto looks for one, "
        "and null (none on the command line) takes the rows as independent.",
    )
    lags: Annotated[int, Field(ge=0, le=MOST_LAGS)] | Literal["auto"] = Field(
        0, description="Look this many rows back in time; auto chooses from the data."
    )

    @field_validator("unit", "time", "lags", mode="wrap")
    @classmethod
    def _check_context(
        cls, value: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Any:
        """One message in place of one for each type."""
        try:
            return validate(value)
        except ValidationError:
            if info.field_name == "lags":
                raise ValueError(f"give 'auto' or a whole number from 0 to {MOST_LAGS}") from None
            raise ValueError("give a column's name, a list of names, 'auto' or null") from None

    @field_validator("hidden", mode="wrap")
    @classmethod
    def _check_hidden(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """One message in place of one for each type. True would otherwise ask for exactly one."""
        try:
            return validate("auto" if value is True else value)
        except ValidationError:
            raise ValueError(f"give 'auto' or a whole number from 0 to {MOST_WIDESPREAD}") from None

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        for name in sorted(self.model_fields_set & self._inapplicable()):
            if getattr(self, name) is not None:
                raise ValueError(f"{name} does not apply to method {self.method!r}; remove it")
        if self.graph is not None and self.knowledge:
            raise ValueError("graph settles every edge, so knowledge has no use; remove one")
        if self.method == "paper" and self.hidden not in ("auto", 0):
            raise ValueError("hidden does not apply to method 'paper'; remove it")
        return self

    def _inapplicable(self) -> set[str]:
        return _ONLY_FOR["refined" if self.method == "paper" else "paper"]

    def to_dict(self) -> dict[str, Any]:
        """Every parameter that applies to the method, as JSON data that `parse_params` takes."""
        return self.model_dump(mode="json", exclude=self._inapplicable())


def parse_params(values: Mapping[str, Any]) -> Params:
    """Validate parameters, or raise a `ParameterError` that names each bad one."""
    try:
        return Params.model_validate(dict(values))
    except ValidationError as error:
        raise ParameterError(" ".join(_explain(item) for item in error.errors())) from None


def file_options(values: Any) -> ReadOptions:
    """Validate options that say how a file is read, and nothing else."""
    if not isinstance(values, Mapping) or values.keys() - FILE_OPTIONS:
        raise ParameterError(
            f"params only says how to read the rows, by {', '.join(sorted(FILE_OPTIONS))}."
        )
    return ReadOptions(**parse_params(values).model_dump(include=FILE_OPTIONS))


def _explain(item: Mapping[str, Any]) -> str:
    name = ".".join(str(part) for part in item["loc"])
    if item["type"] == "extra_forbidden":
        hint = suggest(name, Params.model_fields) if len(item["loc"]) == 1 else ""
        return f"Unknown parameter {name!r}.{hint}"
    message = item["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{name}: {message}." if name else f"{message}."
