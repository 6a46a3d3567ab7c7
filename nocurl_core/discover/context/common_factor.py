"""Tell a slow disturbance from an effect that lasts, where the graph has lags.

If y = β·x + e and e = ρ·e[t-1] + noise, then y = β·x + ρ·y[t-1] - ρβ·x[t-1] + noise. Those two lags
are no causes, and are known by their slopes' common factor (Sargan 1964).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Moments
from nocurl_core.numerics.arrays import Floats

# The χ² by which the common factor must beat lags without slopes: about what an edge must gain.
DECISIVE = 15.0
# The share of the noise by which it may miss, as no real disturbance fades quite evenly.
_MISFIT = 0.005
_RIDGE = 1e-9


class Family(NamedTuple):
    """lead: the χ² by which the common factor beats parents whose lags have no slope.

    cost: the χ² that the better of the two leaves. foreseen: gives the slopes of ρ·e[t-1].
    gains: about the χ² of each feature's lags in the equation, beyond chance.
    """

    lead: float
    cost: float
    foreseen: Callable[[], Floats]
    gains: Floats


class CommonFactors:
    """Regressions of a node on its parents of the same time and on all of the past."""

    def __init__(self, basis: Basis, moments: Moments, d: int) -> None:
        self.basis, self._rows, self._width = basis, moments.rows[0], int(basis.start[d])
        size, width = basis.size, self._width
        S, self._deviation = moments.S[0, :size, :size], moments.deviation[:size]
        self._S = S
        self._precision = np.linalg.inv(S[width:, width:] + _RIDGE * np.eye(size - width))
        self._on_past = self._precision @ S[width:, :width]
        self.beside_past = np.eye(size)
        self.beside_past[:width, :width] = _positive(
            S[:width, :width] - S[:width, width:] @ self._on_past
        )

    def family(self, node: int, parents: list[int]) -> Family:
        basis, width, S = self.basis, self._width, self.beside_past
        if len(basis.columns_of(node)) > 1:
            return Family(-np.inf, 0.0, lambda: np.zeros(basis.size), np.zeros(width))
        now = np.concatenate([basis.columns_of(each) for each in (node, *parents)])
        y, x = now[0], now[1:]
        inverse = np.linalg.inv(S[np.ix_(x, x)])
        beta = inverse @ S[x, y]
        variance = max(S[y, y] - S[y, x] @ beta, _RIDGE) / self._rows
        # The slopes of each lag's y and x, and their covariance together with β.
        lagged = np.arange(0, basis.size - width, width)[:, None] + now
        used, size = lagged.ravel(), lagged.size
        on_past = self._on_past[:, y] - self._on_past[:, x] @ beta
        slopes, squares = on_past[lagged], on_past**2 / self._precision.diagonal() / variance
        gains = np.maximum((squares - 1).reshape(-1, width).sum(axis=0), 0)
        shift = np.vstack([-self._on_past[np.ix_(used, x)], np.eye(len(x))])
        spread = shift @ inverse @ shift.T
        spread[:size, :size] += self._precision[np.ix_(used, used)]
        spread *= variance
        # A lagged copy's deviation differs a little from that of the present.
        ratio = self._deviation[width + lagged] / self._deviation[now]
        ratio = ratio[:, 1:] / ratio[:, :1]
        common = _miss(slopes, slopes[:, 0], beta, ratio, spread)
        none = _miss(slopes, 0 * slopes[:, 0], 0 * beta, ratio, spread)
        count = ratio.size
        chance = count + 4 * (2 * count) ** 0.5 + DECISIVE / 2 + _MISFIT * self._rows

        def foreseen() -> Floats:
            disturbances = np.zeros((len(lagged) + 1, basis.size))
            disturbances[0, now] = np.append(1, -beta)
            for line, features, each in zip(disturbances[1:], width + lagged, ratio, strict=True):
                line[features] = np.append(1, -beta * each)
            # From the disturbance's own past alone, ρ is far sharper than beside every other past.
            own = disturbances @ self._S @ disturbances.T
            rho = np.linalg.solve(own[1:, 1:] + _RIDGE * np.eye(len(lagged)), own[1:, 0])
            return np.asarray(rho @ disturbances[1:])

        lead = none - common if parents and common < chance else -np.inf
        return Family(lead, max(min(common + DECISIVE, none) - count, 0), foreseen, gains)

    def has_only_its_own_past(self, node: int, penalty: float) -> bool:
        """Whether it is a number that its lags foretell, and no other's gains twice `penalty`."""
        y = self.basis.start[node]
        errors = self._precision.diagonal() * self.beside_past[y, y] / self._rows
        gains = self._on_past[:, y] ** 2 / errors
        is_own = np.arange(len(gains)) % self._width == y
        is_number = len(self.basis.columns_of(node)) == 1
        return bool(is_number and gains[is_own].max() > penalty > gains[~is_own].max() / 2)


def _positive(covariance: Floats) -> Floats:
    """A feature that the past fixes stands alone, and rounding leaves no variance negative."""
    is_fixed = covariance.diagonal() < 1000 * _RIDGE
    covariance = np.where(is_fixed | is_fixed[:, None], np.diag(is_fixed * 1.0), covariance)
    deviation = np.sqrt(covariance.diagonal())
    values, vectors = np.linalg.eigh(covariance / deviation / deviation[:, None])
    factor = deviation[:, None] * vectors * np.sqrt(np.maximum(values, 1000 * _RIDGE))
    return np.asarray(factor @ factor.T)


def _miss(slopes: Floats, rho: Floats, beta: Floats, ratio: Floats, spread: Floats) -> float:
    """Wald's χ² for the claim that the slopes of the parents' lags are -ρβ."""
    lags, k = ratio.shape
    if not k:
        return 0.0
    rows = np.arange(lags * k)
    lag, parent = np.divmod(rows, k)
    J = np.zeros((lags * k, len(spread)))
    J[rows, lag * (k + 1)] = (beta * ratio).ravel()
    J[rows, lag * (k + 1) + 1 + parent] = 1
    J[rows, parent - k] = (rho[:, None] * ratio).ravel()
    miss = (slopes[:, 1:] + np.outer(rho, beta) * ratio).ravel()
    return float(miss @ np.linalg.solve(J @ spread @ J.T, miss))
