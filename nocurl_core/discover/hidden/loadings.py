"""Fit a finished graph together with its hidden causes."""

from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.hidden.districts import posterior_of
from nocurl_core.discover.hidden.joint import may_have_causes
from nocurl_core.discover.hidden.pairs import Paired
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
    """The equations of a graph and of its hidden causes, ready for any moments.

    Every term of the basis is numbered as a node, so that the causes can follow the last.
    """

    def __init__(
        self, widespread: Widespread, basis: Basis, found: Paired, moments: Moments
    ) -> None:
        joint, graph = widespread.joint, found.graph
        self._basis, self._measured, self._pairs = basis, graph, found.pairs
        self._d, self._first = len(graph.order), len(basis.owner)
        self._group = np.append(widespread.problem.group, np.zeros(self._first - self._d, np.int64))
        self._count, self.hidden = joint.causes + len(found.pairs), Hidden.none(basis)
        if not self._count:
            return
        self._posterior = joint.posterior.widened(basis.size)
        # Lagged columns that foretell a cause keep doing so.
        foretold = joint.graph.children >= self._d
        self._terms = np.append(graph.terms, joint.graph.terms[foretold])
        self._children = np.append(
            graph.children, joint.graph.children[foretold] + self._first - self._d
        )
        acts_on = self._chosen_again(widespread, moments)
        self._with_widespread = self._with_loadings(acts_on)
        is_paired = np.zeros((len(found.pairs), self._d), bool)
        for at, pair in enumerate(found.pairs):
            is_paired[at, list(pair)] = True
        self._with_all = self._with_loadings(np.vstack([acts_on, is_paired]))
        self.hidden = self._described(*self._fit(moments))

    def weigh(self, moments: Moments) -> Regression:
        """The measured edges given the causes. A node's residual is its own noise alone."""
        if self._count:
            return _among_first(self._d, self._fit(moments)[0])
        basis, group = self._basis, self._group[: self._d]
        return regress(moments.S, group, basis.start, basis.owner, basis.partner, self._measured)

    def _fit(self, moments: Moments) -> tuple[Regression, Posterior, Floats]:
        """Also returns the posterior, and the variance that it gives each cause."""
        start, posterior = self._basis.start, self._posterior
        completed = Completed(moments.S, start, self._group, len(posterior.weights))
        if len(posterior.weights):
            posterior = completed.improve(posterior, self._with_widespread, moments.rows[0])
        if self._pairs:
            S, size = completed.S, self._basis.size
            paired = posterior_of(
                S, self._group, completed.start, self._with_widespread, self._pairs
            )
            posterior = _followed_by(
                posterior, paired.weights[:, :size], paired.weights[:, size:], paired.spread
            )
            completed = Completed(moments.S, start, self._group, self._count)
            completed.fill(posterior)
        variance = completed.S[0].diagonal()[self._basis.size :]
        return self._regress(completed, self._with_all), posterior, variance

    def _described(self, fitted: Regression, posterior: Posterior, variance: Floats) -> Hidden:
        start, causes = self._basis.start, np.arange(self._count)
        at, loadings = self._is_loading(fitted), np.zeros(posterior.weights.shape)
        places = fitted.parents[at] - self._first, start[fitted.children[at]]
        loadings[places], ratio = fitted.coefficients[fitted.begin[:-1][at]], self._ratio(fitted)
        # Each cause is turned so that it raises the node that it explains best.
        scale = np.copysign(
            np.sqrt(variance), loadings[causes, start[ratio.round(6).argmax(axis=1)]]
        )
        is_pair = causes >= self._count - len(self._pairs)
        return Hidden(
            loadings * scale[:, None], ratio, is_pair, posterior.mixed(np.diag(1 / scale))
        )

    def _chosen_again(self, widespread: Widespread, moments: Moments) -> Bools:
        """Each widespread cause's children, since the graph has changed after the pilot."""
        before, problem = widespread.joint.acts_on, widespread.problem
        completed = Completed(moments.S, self._basis.start, self._group, len(before))
        completed.fill(self._posterior)
        is_open = np.broadcast_to(may_have_causes(problem.rule), before.shape)
        ratio = self._ratio(self._regress(completed, self._with_loadings(is_open)))
        least = np.where(before, log(moments.rows[0]), problem.penalties.usual)
        return np.asarray(problem.rows * np.log(ratio) > least)

    def _with_loadings(self, acts_on: Bools) -> Graph:
        causes, children = np.nonzero(acts_on)
        terms = np.append(self._terms, self._first + causes)
        return Graph.of(
            np.arange(self._first + len(acts_on)), terms, np.append(self._children, children)
        )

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


def _followed_by(
    first: Posterior, on_features: Floats, on_first: Floats, spread: Floats
) -> Posterior:
    """The posterior of `first`'s causes and of further ones, whose guess also weighs those."""
    count = len(first.weights)
    mixing = np.eye(count + len(spread))
    mixing[count:, :count] = on_first
    return first.beside(Posterior(on_features, spread)).mixed(mixing)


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
