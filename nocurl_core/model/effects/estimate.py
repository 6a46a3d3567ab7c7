"""What every way of estimating an effect takes and gives."""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats

# With more terms than this for each row, adjusting costs more precision than it removes bias.
TERMS_PER_ROW = 0.4
# The share of its variance below which nothing is left of a source once its parents are given.
NO_VARIATION = 1e-9


class Comparison(NamedTuple):
    """The target with the source set to `high`, less the target with it set to `low`."""

    source: int
    target: int
    low: float
    high: float


class Adjustment(NamedTuple):
    """What may be held equal under one way of directing the source's open edges.

    parents: the source's, which block every back door that is drawn.
    others: what the source cannot reach. They block those too weak to be drawn, and cut noise.
    directions: the open edges that matter, as taken.
    """

    parents: list[int]
    others: list[int]
    directions: list[tuple[int, int]]
    is_zero: bool


class Estimate(NamedTuple):
    """`change` and its standard `error` have an entry for each level of a discrete target.

    freedom: the degrees of freedom of the error.
    """

    change: Floats
    error: Floats
    freedom: float
    adjusted_for: list[int]
    overlap: float | None = None

    def interval(self, outcome: int) -> tuple[float, float]:
        """95%."""
        from scipy.special import stdtrit

        reach = stdtrit(max(self.freedom, 1), 0.975) * self.error[outcome]
        return float(self.change[outcome] - reach), float(self.change[outcome] + reach)


def all_levels(count: int) -> Floats:
    """(levels, levels − 1): from changes in the later levels' chances to those of all levels."""
    return np.vstack([-np.ones(count - 1), np.eye(count - 1)])


def solve_gram(gram: Floats, right: Floats) -> Floats:
    """Of terms of about unit size, some of which may repeat others."""
    ridge = 1e-12 * gram.diagonal().max(initial=0) * np.eye(len(gram))
    return np.linalg.solve(gram + ridge, right)
