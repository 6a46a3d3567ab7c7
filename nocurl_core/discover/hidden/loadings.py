"""Fit a finished graph together with its hidden causes."""

from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.hidden.joint import may_have_causes
from nocurl_core.discover.hidden.posterior import Completed, Posterior
from nocurl_core.discover.hidden.stage import Widespread
from nocurl_core.numerics.arrays import Bools, Floats, Ints


class Hidden(NamedTuple):
    """Causes of variance 1, in the scale of the standardised features.

    loadings: (causes, features), 0 but at the first column of each direct child.
    ratio: (causes, nodes), as in `Regression`; 1 where a node is no child.
    posterior: each row's best guess at the causes. Its `removed_from` takes them out of moments.
    """

    loadings: Floats
    ratio: Floats
    is_pair: Bools
    posterior: Posterior

    @classmethod
    def none(cls, basis: Basis) -> "Hidden":
        d, size = len(basis.columns), basis.size
        return cls(
            np.zeros((0, size)), np.zeros((0, d)), np.zeros(0, bool), Posterior.of_none(size)
        )


class Equations:
    """The equations of `graph` and of its hidden causes, ready for any moments.

    Every term of the basis is numbered as a node, so that the causes can follow the last.
    """

    def __init__(
        self, widespread: Widespread, basis: Basis, graph: Graph, moments: Moments
    ) -> None:
        joint, self._basis = widespread.joint, basis
        self._d, self._first = len(graph.order), len(basis.owner)
        self._group = np.pad(widespread.problem.group, (0, self._first - self._d))
        self._causes = joint.causes
        weights = np.pad(
            joint.posterior.weights, ((0, 0), (0, basis.size - joint.posterior.weights.shape[1]))
        )
        self._posterior = joint.posterior._replace(weights=weights)
        # Lagged columns that foretell a cause keep doing so.
        is_foretelling = joint.graph.children >= self._d
        self._links = np.stack(
            [
                np.append(graph.terms, joint.graph.terms[is_foretelling]),
                np.append(
                    graph.children, joint.graph.children[is_foretelling] + self._first - self._d
                ),
            ]
        )
        self._graph, self.hidden = graph, Hidden.none(basis)
        if self._causes:
            self._graph = self._with_loadings(self._children(widespread, moments))
            self.hidden = self._fit(moments)[1]

    def weigh(self, moments: Moments) -> Regression:
        """The measured edges given the causes. A node's residual is its own noise alone."""
        if self._causes:
            return self._fit(moments)[0]
        basis, group = self._basis, self._group[: self._d]
        return regress(moments.S, group, basis.start, basis.owner, basis.partner, self._graph)

    def _with_loadings(self, acts_on: Bools) -> Graph:
        causes, children = np.nonzero(acts_on)
        terms, children = np.hstack([self._links, [self._first + causes, children]])
        return Graph.of(np.arange(self._first + len(acts_on)), terms, children)

    def _children(self, widespread: Widespread, moments: Moments) -> Bools:
        """The graph has changed since the causes chose their children, so they choose again."""
        completed = Completed(moments.S, self._basis.start, self._group, self._causes)
        completed.fill(self._posterior)
        before = widespread.joint.acts_on
        is_open = np.broadcast_to(may_have_causes(widespread.problem.rule), before.shape)
        ratio = self._ratio(self._regress(completed, self._with_loadings(is_open)))
        gains = moments.rows[self._group[: self._d]] * np.log(ratio)
        acts_on: Bools = gains > np.where(
            before, log(moments.rows[0]), widespread.problem.penalties.usual
        )
        return acts_on

    def _regress(self, completed: Completed, graph: Graph) -> Regression:
        causes = np.arange(self._first, len(graph.order))
        owner, partner = (
            np.append(self._basis.owner, causes),
            np.append(self._basis.partner, causes),
        )
        return regress(completed.S, completed.group, completed.start, owner, partner, graph)

    def _is_loading(self, fitted: Regression) -> Bools:
        return (fitted.parents >= self._first) & (fitted.children < self._d)

    def _ratio(self, fitted: Regression) -> Floats:
        ratio, at = np.ones((len(fitted.residual) - self._first, self._d)), self._is_loading(fitted)
        ratio[fitted.parents[at] - self._first, fitted.children[at]] = fitted.ratio[at]
        return ratio

    def _fit(self, moments: Moments) -> tuple[Regression, Hidden]:
        basis = self._basis
        completed = Completed(moments.S, basis.start, self._group, self._causes)
        posterior = completed.improve(self._posterior, self._graph, moments.rows[0])
        fitted = self._regress(completed, self._graph)
        at, loadings = self._is_loading(fitted), np.zeros(posterior.weights.shape)
        places = fitted.parents[at] - self._first, basis.start[fitted.children[at]]
        loadings[places] = fitted.coefficients[fitted.begin[:-1][at]]
        ratio = self._ratio(fitted)
        # Each cause is turned so that it raises the node that it explains best.
        best = loadings[np.arange(len(ratio)), basis.start[ratio.argmax(axis=1)]]
        scale = np.copysign(np.sqrt(completed.S[0].diagonal()[basis.size :]), best)
        hidden = Hidden(
            loadings * scale[:, None],
            ratio,
            np.zeros(len(ratio), bool),
            posterior.mixed(np.diag(1 / scale)),
        )
        return _among_first(self._d, fitted), hidden


def _among_first(d: int, fitted: Regression) -> Regression:
    is_kept = (fitted.parents < d) & (fitted.children < d)
    widths: Ints = np.diff(fitted.begin)
    has_column = np.repeat(is_kept, widths)
    return Regression(
        parents=fitted.parents[is_kept],
        children=fitted.children[is_kept],
        begin=np.append(0, np.cumsum(widths[is_kept])),
        columns=fitted.columns[has_column],
        coefficients=fitted.coefficients[has_column],
        ratio=fitted.ratio[is_kept],
        residual=fitted.residual[:d],
    )
