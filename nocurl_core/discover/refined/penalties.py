"""What an edge must gain to be drawn.

The gain of a straight edge is z², with z standard normal where there is no edge. An edge is worth
drawing at the z where true edges outnumber chance ones by _ODDS to one. The number of pairs gives
the density of chance edges, and a pilot graph gives that of weak true ones.
"""

from math import log, pi, sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Dataset
from nocurl_core.data.profile import standard_scores
from nocurl_core.discover.descent.problem import FORBIDDEN, Penalties, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.numerics.arrays import Bools, Floats, Singles
from nocurl_core.numerics.threads import product

# A false edge also misdirects its neighbours, and either direction of it can pass by chance.
_ODDS = 4
# Edges within this much z of the strict bar count as weak.
_WEAK_RANGE = 3
# True edges per unit of z that are assumed before any is seen, at 1000 rows.
_SCARCE = 0.5
_DISCOUNTED_PARENTS = 5
# In standard deviations; less in tables too short to reach so far.
_LONG_TAIL = 5.5
_COINCIDENCE = 4
# The share of the penalty that is for choosing the pair, which a parent's further terms are spared.
_JOINING = 0.3
# Curves and products are looked for in several ways for each pair, and a false alarm costs time.
_TERM_MARGIN = 8.0
# The gain a row of a leak, for each r² · r² of the paths through one other column; and its most.
_LEAK, _MOST_LEAK = 0.2, 0.003
# The gain a row of what leaks past a hub whose curve is fitted only roughly, as a step is.
_PAST_A_HUB = 0.05


class Charges(NamedTuple):
    """The penalties of any basis, before `sparsity` multiplies them.

    edge: that of a straight edge. ends: (d,) what is added for each of its ends.
    pairs: how many pairs may be joined. `coincidence` is as in `Penalties`.
    """

    dataset: Dataset
    edge: float
    ends: Floats
    pairs: int
    coincidence: Singles
    sparsity: float

    @classmethod
    def strict(cls, dataset: Dataset, rule: Rule, sparsity: float) -> "Charges":
        """At these, pure noise gets an edge in about one table of thirty, at any width."""
        pairs = _joinable_pairs(rule)
        edge = _penalty_at(_SCARCE * sqrt(1000 / max(dataset.rows, 1000)), pairs)
        return cls(dataset, edge, np.zeros(len(rule)), pairs, _coincidence(dataset, edge), sparsity)

    @property
    def usual(self) -> float:
        return self.sparsity * self.edge

    @property
    def new_term(self) -> float:
        """The z² at which a curve or a product is offered. A low sparsity does not lower it."""
        return max(self.usual, self.edge) + _TERM_MARGIN

    def adapted(self, pilot: Regression, rows: Floats) -> "Charges":
        """Lower if many of the pilot's edges barely passed, and lower at hubs if there are any."""
        gains = rows[pilot.children] * np.log(pilot.ratio)
        weak = np.count_nonzero(gains < (sqrt(self.edge) + _WEAK_RANGE) ** 2)
        edge = self.edge
        if weak > 1:
            edge = min(edge, _penalty_at((weak - 1) / _WEAK_RANGE, self.pairs))
        degree = np.bincount(np.concatenate([pilot.parents, pilot.children]), minlength=len(rows))
        in_use = degree[~self.dataset.is_unused]
        mean, excess = in_use.mean(), in_use.var() - in_use.mean()
        if excess <= 0:
            return self._replace(edge=edge)
        # Degrees vary more than in a random graph; shrink each as a gamma-Poisson model would.
        prior = max(mean**2 / excess, 1.0)
        odds = (degree + prior) / (mean + prior)
        return self._replace(edge=edge, ends=-np.minimum(2 * np.log(odds), edge / 6))

    def wary(self, rows: float) -> "Charges":
        """For a model that is not sound. With many rows a search would rearrange the graph to
        absorb what leaks, so a pair pays more if some third column goes with both.
        """
        if _MOST_LEAK * rows <= self.edge:
            return self
        squares = np.square(self.dataset.moments.S[0], dtype=np.float32)
        for axis in (0, 1):
            squares = np.add.reduceat(squares, self.dataset.basis.start[:-1], axis)
        np.fill_diagonal(squares, 0)
        leak = np.minimum(_LEAK * product(squares, squares), _MOST_LEAK) * np.float32(rows)
        return self._raised(np.maximum(leak - np.float32(self.edge), 0))

    def doubting(self, pairs: Bools, rows: float) -> "Charges":
        """Higher for the `pairs` whose dependence a hub seems to explain."""
        return self._raised(pairs * np.float32(_PAST_A_HUB * rows)) if pairs.any() else self

    def _raised(self, extra: Singles) -> "Charges":
        return self._replace(
            coincidence=extra + self.coincidence if len(self.coincidence) else extra
        )

    def penalties(self, basis: Basis) -> Penalties:
        """Terms of any width get the same small chance of passing by luck as a straight edge."""
        edge, ends, sparsity = self.edge, self.ends, self.sparsity
        widths = np.diff(basis.start)
        coefficients = np.arange(widths.max() * widths[: len(ends)].max() + 1)
        term = (sqrt(edge) + np.sqrt(coefficients) - 1) ** 2
        joining = edge * _JOINING
        # Each number of parents is about as likely as the next, so each further parent costs less.
        discount = 2 * np.log(np.arange(1, _DISCOUNTED_PARENTS + 1) / 2)
        least = edge + 2 * ends.min() - discount.max()
        return Penalties(
            term=sparsity * (term - joining),
            end=sparsity * (ends + joining / 2),
            discount=sparsity * discount,
            missing=1 / np.maximum(self.dataset.observed, 1e-9),
            coincidence=np.float32(sparsity) * self.coincidence,
            least=sparsity
            * float(min(least, edge - joining) if len(widths) > len(ends) else least),
            usual=sparsity * float(edge + 2 * max(ends.min(), 0)),
        )


def _joinable_pairs(rule: Rule) -> int:
    if not rule.any():
        return len(rule) * (len(rule) - 1) // 2
    is_joinable = (rule != FORBIDDEN) | (rule.T != FORBIDDEN)
    return int(np.count_nonzero(is_joinable) - np.count_nonzero(is_joinable.diagonal())) // 2


def _penalty_at(density: float, pairs: int) -> float:
    return 2 * log(_ODDS * max(pairs, 10) * sqrt(2 / pi) / density)


def _coincidence(dataset: Dataset, edge: float) -> Singles:
    """An edge must gain more than a row or two of far values that meet by chance can give.

    One such row adds z₁²·z₂² / n to a pair's gain, and as much to the mean of z₁²·z₂².
    """
    basis, z = dataset.basis, dataset.z_scores
    if max(z.max(), -z.min()) < min(_LONG_TAIL, 0.65 * sqrt(dataset.rows)):
        return np.zeros((0, 0), np.float32)
    squares, bounded = np.square(z), standard_scores(z.clip(-2, 2))
    in_bulk = np.square(product(bounded, bounded.T)) / z.shape[1]
    if basis.is_category.any():
        squares = np.add.reduceat(squares, basis.start[:-1]) / np.diff(basis.start)[:, None]
        for axis in (0, 1):
            in_bulk = np.maximum.reduceat(in_bulk, basis.start[:-1], axis)
    # Gaussian columns reach a mean of 3 only when they are copies of each other.
    excess = _COINCIDENCE * np.maximum(product(squares, squares.T) / squares.shape[1] - 3, 0)
    # Where the bulk of the rows is related too, far values meet for a reason.
    return np.asarray(np.where(in_bulk > 3 * edge, np.minimum(excess, edge), excess), np.float32)
