"""All that defines the score but the moments, so that resamples can share it."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import Graph, Penalties, Problem, Rule, Shapes
from nocurl_core.discover.descent.regression import Regression, regress
from nocurl_core.numerics.arrays import Floats

# Times the rows, the credit that plain Gaussian noise earns about once in a hundred.
_CHANCE = 5.5


class Scoring(NamedTuple):
    """The fields that `Problem` has too mean the same as there."""

    dataset: Dataset
    basis: Basis
    rule: Rule
    penalties: Penalties
    precision: Floats

    def problem(self, moments: Moments, weights: Floats | None = None) -> Problem:
        group = self.dataset.group
        return Problem(
            S=moments.S,
            variance=np.diagonal(moments.S, axis1=1, axis2=2).copy(),
            group=group,
            rows=np.maximum(moments.rows[group], 1e-9),
            precision=self.precision,
            start=self.basis.start,
            owner=self.basis.owner,
            partner=self.basis.partner,
            rule=self.rule,
            penalties=self.penalties,
            shapes=self._shapes(moments, weights),
        )

    def _shapes(self, moments: Moments, weights: Floats | None) -> Shapes:
        if not self.basis.splines:
            return Shapes(np.zeros((0, 0)), np.zeros((0, 0)), np.zeros(0))
        lines = self.dataset.features(self.basis) / moments.deviation[:, None]
        counts = np.where(self.dataset.counted_rows, 1.0 if weights is None else weights, 0.0)
        rows = np.maximum(counts.sum(axis=1), 1)
        return Shapes(lines, counts, _CHANCE * (counts**2).sum(axis=1) / rows**2)

    def regress(self, moments: Moments, graph: Graph) -> Regression:
        basis, group = self.basis, self.dataset.group
        return regress(moments.S, group, basis.start, basis.owner, basis.partner, graph)
