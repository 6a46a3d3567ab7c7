"""What an edge must gain to be drawn.

The gain of a straight edge is z², with z standard normal where there is no edge. An edge is worth
drawing at the z where true edges outnumber chance ones by _ODDS to one. The number of pairs gives
the density of chance edges, and a pilot graph gives that of weak true ones.
"""

from math import log, pi, sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.arrays import Floats
from nocurl_core.descent.problem import Prices
from nocurl_core.descent.regression import Regression
from nocurl_core.moments.basis import Basis
from nocurl_core.moments.dataset import Dataset
from nocurl_core.refined.residuals import Residuals

# A false edge also misdirects its neighbours, and either direction of it can pass by chance.
_ODDS = 4
# Edges within this much z of the strict bar count as weak.
_WEAK_RANGE = 3
# True edges per unit of z that are assumed before any is seen, at 1000 rows.
_SCARCE = 0.5
_REBATED_PARENTS = 5
# The share of the price that pays for choosing the pair, which a parent's further terms are spared.
_JOINING = 0.3
# The share of the likelihood lost to uneven noise that an edge's gain must exceed.
_MISFIT_SHARE = 0.4


class Tariff(NamedTuple):
    """The price of a straight edge, and what is added for each of its ends."""

    price: float
    ends: Floats


def strict_tariff(d: int, pairs: int, rows: int) -> Tariff:
    """At this price pure noise gets an edge in about one table of thirty, at any width."""
    return Tariff(_price_at(_SCARCE * sqrt(1000 / max(rows, 1000)), pairs), np.zeros(d))


def adapted_tariff(strict: Tariff, pairs: int, pilot: Regression, rows: Floats) -> Tariff:
    """Cheaper if many of the pilot's edges barely passed, and cheaper at hubs if there are any."""
    gains = rows[pilot.children] * np.log(pilot.ratio)
    weak = np.count_nonzero(gains < (sqrt(strict.price) + _WEAK_RANGE) ** 2)
    price = strict.price
    if weak > 1:
        price = min(price, _price_at((weak - 1) / _WEAK_RANGE, pairs))
    degree = np.bincount(np.concatenate([pilot.parents, pilot.children]), minlength=len(rows))
    excess = degree.var() - degree.mean()
    if excess <= 0:
        return strict._replace(price=price)
    # Degrees vary more than in a random graph; shrink each as a gamma-Poisson model would.
    prior = max(degree.mean() ** 2 / excess, 1.0)
    odds = (degree + prior) / (degree.mean() + prior)
    return Tariff(price, -np.minimum(2 * np.log(odds), price / 6))


def misfit_surcharge(pilot: Residuals, rows: Floats) -> Floats:
    """Where noise is visibly not plain, an edge must explain more than the model gets wrong.

    Otherwise each error in a strong relation comes back as weak, significant, false edges.
    """
    explained = np.clip(1 - pilot.regression.residual, 0, 1)
    misfit = pilot.unevenness * explained**2
    if not misfit.any():
        return misfit
    typical = misfit[np.unique(pilot.regression.children)].mean()
    surcharge: Floats = _MISFIT_SHARE * rows * (misfit + typical)
    return surcharge


def _price_at(density: float, pairs: int) -> float:
    return 2 * log(_ODDS * max(pairs, 10) * sqrt(2 / pi) / density)


def prices(tariff: Tariff, basis: Basis, dataset: Dataset, sparsity: float) -> Prices:
    """Terms of any width get the same small chance of passing by luck as a straight edge."""
    price, ends = tariff
    widths = np.diff(basis.start)
    coefficients = np.arange(widths.max() * widths[: len(ends)].max() + 1)
    term = (sqrt(price) + np.sqrt(coefficients) - 1) ** 2
    joining = price * _JOINING
    # Each number of parents is about as likely as the next, so each further parent costs less.
    rebate = 2 * np.log(np.arange(1, _REBATED_PARENTS + 1) / 2)
    least = price + 2 * ends.min() - rebate.max()
    return Prices(
        term=sparsity * (term - joining),
        end=sparsity * (ends + joining / 2),
        rebate=sparsity * rebate,
        dilution=1 / np.maximum(dataset.observed, 1e-9),
        # An edge must gain more than two farthest values that meet in one row by chance.
        leverage=sqrt(2 * sparsity / dataset.rows) * dataset.reach**2,
        least=sparsity * float(min(least, price - joining) if basis.waves else least),
        usual=sparsity * float(price + 2 * max(ends.min(), 0)),
    )
