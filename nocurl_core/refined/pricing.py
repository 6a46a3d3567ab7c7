"""What an edge must gain to be drawn.

The gain of a straight edge is z², with z standard normal where there is no edge. An edge is worth
drawing at the z where true edges outnumber chance ones by _ODDS to one. The number of pairs gives
the density of chance edges, and a pilot graph gives that of weak true ones.
"""

from math import log, pi, sqrt

import numpy as np

from nocurl_core.arrays import Floats
from nocurl_core.descent.problem import Prices
from nocurl_core.descent.regression import Regression
from nocurl_core.moments.basis import Basis

T = dict(odds=4, rebate=1.0, hub=1.0, wave=0.0, dil=1.0, win=3)
# True edges per unit of z that are assumed before any is seen, at 1000 rows.
_SCARCE = 0.5
_REBATED_PARENTS = 5


def strict_price(pairs: float, rows: float) -> float:
    """A price at which pure noise gets an edge in about one table of thirty, at any width."""
    return _price_at(_SCARCE * sqrt(1000 / max(rows, 1000)), pairs)


def adapted_price(pairs: float, rows: float, gains: Floats) -> float:
    """Lower than strict if the pilot graph, with these gains, has many edges that barely passed."""
    strict = strict_price(pairs, rows)
    weak = np.count_nonzero(gains < (sqrt(strict) + T["win"]) ** 2)
    return min(strict, _price_at((weak - 1) / T["win"], pairs)) if weak > 1 else strict


def _price_at(density: float, pairs: float) -> float:
    return 2 * log(T["odds"] * max(pairs, 10) * sqrt(2 / pi) / density)


def hub_discounts(pilot: Regression, d: int) -> Floats:
    """Where degrees vary more than chance allows, edges at well-joined nodes are likelier."""
    degree = np.bincount(np.concatenate([pilot.parents, pilot.children]), minlength=d)
    mean, excess = degree.mean(), degree.var() - degree.mean()
    if excess <= 0:
        return np.zeros(d)
    prior = max(mean**2 / excess, 1.0)
    discounts: Floats = T["hub"] * 2 * np.log((degree + prior) / (mean + prior))
    return discounts


def prices(price: float, discounts: Floats, basis: Basis, observed: Floats, sparsity: float) -> Prices:
    """Terms of any width get the same small chance of passing by luck as a straight edge."""
    widths = np.diff(basis.start)
    coefficients = np.arange(widths.max() * widths[: len(observed)].max() + 1)
    term = (sqrt(price) + np.sqrt(coefficients) - 1) ** 2
    # Curves of a parent already chosen are few beside all pairs, so their bar is lower.
    joining = price * T["wave"]
    end = joining / 2 - np.minimum(discounts, price / 6)
    # Each number of parents is about as likely as the next, so each further parent costs less.
    rebate = T["rebate"] * 2 * np.log(np.arange(1, _REBATED_PARENTS + 1) / 2)
    least = price + 2 * end.min() - joining - rebate.max()
    if basis.waves:
        least = min(least, price - joining)
    return Prices(
        term=sparsity * (term - joining),
        end=sparsity * end,
        rebate=sparsity * rebate,
        dilution=1 / np.maximum(observed, 1e-9) ** T["dil"],
        least=sparsity * float(least),
        usual=sparsity * price,
    )
