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
from nocurl_core.discover.descent.problem import Penalties
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.residuals import Residuals, Singles
from nocurl_core.numerics.arrays import Bools, Floats

# A false edge also misdirects its neighbours, and either direction of it can pass by chance.
_ODDS = 4
# Edges within this much z of the strict bar count as weak.
_WEAK_RANGE = 3
# True edges per unit of z that are assumed before any is seen, at 1000 rows.
_SCARCE = 0.5
# Small dense graphs would otherwise argue the bar down to where any slight misfit passes.
_LOWEST_PRICE = 9.0
_REBATED_PARENTS = 5
# In standard deviations; less in tables too short to reach so far.
_LONG_TAIL = 5.5
_COINCIDENCE = 4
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


def adapted_tariff(
    strict: Tariff, pairs: int, pilot: Regression, rows: Floats, is_unused: Bools
) -> Tariff:
    """Cheaper if many of the pilot's edges barely passed, and cheaper at hubs if there are any."""
    gains = rows[pilot.children] * np.log(pilot.ratio)
    weak = np.count_nonzero(gains < (sqrt(strict.price) + _WEAK_RANGE) ** 2)
    price = strict.price
    if weak > 1:
        price = min(price, max(_price_at((weak - 1) / _WEAK_RANGE, pairs), _LOWEST_PRICE))
    degree = np.bincount(np.concatenate([pilot.parents, pilot.children]), minlength=len(rows))
    mean = degree[~is_unused].mean()
    excess = degree[~is_unused].var() - mean
    if excess <= 0:
        return strict._replace(price=price)
    # Degrees vary more than in a random graph; shrink each as a gamma-Poisson model would.
    prior = max(mean**2 / excess, 1.0)
    odds = (degree + prior) / (mean + prior)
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


def coincidence_surcharge(dataset: Dataset) -> Singles:
    """An edge must gain more than a row or two of far values that meet by chance can give.

    One such row adds z₁²·z₂² / n to a pair's gain, and as much to the mean of z₁²·z₂².
    """
    basis, moments = dataset.basis, dataset.moments
    features = dataset.features(basis)
    ends = np.stack([np.fmin.reduce(features, axis=1), np.fmax.reduce(features, axis=1)])
    reach = np.abs(ends - moments.mean) / moments.deviation
    is_used = ~basis.is_unused[basis.node_of_column]
    if reach[:, is_used].max() < min(_LONG_TAIL, 0.65 * sqrt(dataset.rows)):
        return np.zeros((0, 0), np.float32)
    squares = np.square(dataset.z_scores()).astype(np.float32)
    if basis.is_category.any():
        squares = np.add.reduceat(squares, basis.start[:-1])
        squares /= np.diff(basis.start)[:, None]
    # Gaussian columns reach a mean of 3 only when they are copies of each other.
    excess: Singles = np.maximum(squares @ squares.T / squares.shape[1] - 3, 0)
    return _COINCIDENCE * excess


def _price_at(density: float, pairs: int) -> float:
    return 2 * log(_ODDS * max(pairs, 10) * sqrt(2 / pi) / density)


def penalties(
    tariff: Tariff, basis: Basis, observed: Floats, coincidence: Singles, sparsity: float
) -> Penalties:
    """Terms of any width get the same small chance of passing by luck as a straight edge."""
    price, ends = tariff
    widths = np.diff(basis.start)
    coefficients = np.arange(widths.max() * widths[: len(ends)].max() + 1)
    term = (sqrt(price) + np.sqrt(coefficients) - 1) ** 2
    joining = price * _JOINING
    # Each number of parents is about as likely as the next, so each further parent costs less.
    rebate = 2 * np.log(np.arange(1, _REBATED_PARENTS + 1) / 2)
    least = price + 2 * ends.min() - rebate.max()
    return Penalties(
        term=sparsity * (term - joining),
        end=sparsity * (ends + joining / 2),
        rebate=sparsity * rebate,
        dilution=1 / np.maximum(observed, 1e-9),
        coincidence=np.float32(sparsity) * coincidence,
        least=sparsity * float(min(least, price - joining) if basis.splines else least),
        usual=sparsity * float(price + 2 * max(ends.min(), 0)),
    )
