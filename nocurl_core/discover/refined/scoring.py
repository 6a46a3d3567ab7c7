"""All that defines the score but the moments, so that resamples can share it."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import Graph, Problem, Rule, Shapes
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.numerics.arrays import Floats, Ints

# Times the rows, the credit that plain Gaussian noise earns about once in a hundred.
_CHANCE = 5.5


class Scoring(NamedTuple):
    """The fields that `Problem` has too mean the same as there.

    `is_sound` and the `muted` terms, which a search cannot use, are explained in `terms`.
    `formulas` are the nodes that have no noise.
    """

    dataset: Dataset
    basis: Basis
    rule: Rule
    charges: Charges
    precision: Floats
    is_sound: bool = True
    muted: Ints = np.zeros(0, np.int64)
    formulas: frozenset[int] = frozenset()

    def problem(self, moments: Moments, weights: Floats | None = None) -> Problem:
        basis, group, S = self.basis, self.dataset.group, moments.S
        terms = len(basis.owner)
        if len(self.muted):
            terms = np.setdiff1d(np.arange(terms), self.muted)[-1] + 1
            void = np.flatnonzero(np.isin(basis.term_of_feature, self.muted[self.muted < terms]))
            S = S[:, : basis.start[terms], : basis.start[terms]].copy()
            S[:, void, :], S[:, :, void], S[:, void, void] = 0, 0, 1
        return Problem(
            S=S,
            variance=np.diagonal(S, axis1=1, axis2=2).copy(),
            group=group,
            rows=np.maximum(moments.rows[group], 1e-9),
            precision=self.precision,
            start=basis.start[: terms + 1],
            owner=basis.owner[:terms],
            partner=basis.partner[:terms],
            rule=self.rule,
            penalties=self.charges.penalties(basis),
            shapes=self._shapes(moments, weights),
        )

    def audible(self, graph: Graph) -> Graph:
        """`graph` without its muted terms, as a search can start from it."""
        return graph.keeping(~np.isin(graph.terms, self.muted)) if len(self.muted) else graph

    def _shapes(self, moments: Moments, weights: Floats | None) -> Shapes:
        if not (self.is_sound and (self.basis.splines or self.basis.products)):
            return Shapes(np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0))
        lines = self.dataset.features(self.basis) / moments.deviation[:, None]
        counts = np.where(self.dataset.counted_rows, 1.0 if weights is None else weights, 0.0)
        rows = np.maximum(counts.sum(axis=1), 1)
        return Shapes(lines, counts, _CHANCE * (counts**2).sum(axis=1) / rows**2)

    def regress(self, moments: Moments, graph: Graph) -> Regression:
        basis, group = self.basis, self.dataset.group
        return regress(moments.S, group, basis.start, basis.owner, basis.partner, graph)
