"""What a Gaussian expects of the blank cells of a row, and how much doubt is left about them.

With K the precision, a row's gaps g have the covariance (K[g, g])⁻¹ given the rest of it.
"""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.cholesky import factorise, inverse, reduced, stride_of
from nocurl_core.numerics.jit import inner_kernel, search_kernel, unsigned
from nocurl_core.numerics.lanes import LANES, store, times

# With more gaps than this in a typical row, solving each row by itself is the slower way.
_MOST_EXACT = 40
# The share of each variance that is added, so that even an exact relation has an inverse.
# Conjugate gradients need more than a direct solution does.
_RIDGE, _RIDGE_OF_MANY = 1e-10, 1e-4
_GRADIENT_STEPS, _FIRST_ROUNDS = 3, 4


class Model(NamedTuple):
    mean: Floats
    precision: Floats


class Gaps:
    """The blanks of one block, which is (features, rows), and the last guess at them."""

    def __init__(self, features: Floats, weights: Floats | None) -> None:
        self.weights = np.ones(features.shape[1]) if weights is None else weights
        self._rows = np.ascontiguousarray(features.T)
        self._is_gap = np.isnan(self._rows)
        counts = self._is_gap.sum(axis=1)
        self._most = int(counts.max(initial=0))
        self._are_many = (counts**3.0).sum() > len(counts) * _MOST_EXACT**3
        self._guess: Floats | None = None
        self._doubt: _MeanField | None = None

    def model_of(self, rows: float, mean: Floats, covariance: Floats) -> Model:
        # With few rows for the columns, the full covariance would explain every gap by chance.
        least = _RIDGE_OF_MANY if self._are_many else _RIDGE
        shrinkage = np.clip(0.3 * (len(mean) / max(rows, 1) - 0.1), least, 0.3)
        variance = covariance.diagonal()
        ridge = np.where(variance > 1e-12, shrinkage * variance, 1.0)
        return Model(mean, inverse(covariance + np.diag(ridge)))

    def fill(self, model: Model) -> tuple[Floats, Floats]:
        """The block with its gaps filled, and the weighted sum of their covariances."""
        centred = self._rows - model.mean
        np.putmask(centred, self._is_gap, 0.0)
        pull = centred @ model.precision
        if self._are_many:
            doubt = self._fill_together(centred, pull, model.precision)
        else:
            doubt, most = np.zeros_like(model.precision), self._most
            work = np.empty((most + 2) * (2 * most + LANES)), np.empty(most + LANES)
            gaps = np.empty(len(doubt) + 1, np.int64)
            _fill(centred, self._is_gap, self.weights, pull, model.precision, doubt, gaps, *work)
            doubt += np.triu(doubt, 1).T
        centred += model.mean
        return centred.T, doubt

    def _fill_together(self, centred: Floats, pull: Floats, K: Floats) -> Floats:
        """A few steps from the last guess, since the model changes little between passes."""
        rounds = _FIRST_ROUNDS if self._guess is None and np.count_nonzero(K) > len(K) else 1
        if self._guess is None or self._doubt is None:
            self._guess, self._doubt = np.zeros_like(pull), _MeanField(self._is_gap, self.weights)
        else:
            pull += self._guess @ K
        _conjugate_gradients(self._guess, -pull, K, self._is_gap, rounds * _GRADIENT_STEPS)
        centred += self._guess
        return self._doubt.covariance(K, rounds) * float(self.weights.sum())


def _conjugate_gradients(x: Floats, left: Floats, K: Floats, is_gap: Bools, steps: int) -> None:
    """Move the gaps of each row of `x` towards the solution that is `left` short, all at once."""
    scale = is_gap / K.diagonal()
    direction = left * scale
    size = np.vecdot(left, direction)
    for _ in range(steps):
        change = direction @ K
        length = (size / np.maximum(np.vecdot(direction, change), 1e-300))[:, None]
        x += length * direction
        change *= length
        left -= change
        np.multiply(left, scale, out=change)
        last, size = size, np.vecdot(left, change)
        direction *= (size / np.maximum(last, 1e-300))[:, None]
        direction += change


class _MeanField:
    """The mean over rows of (K[g, g])⁻¹, by the coherent potential approximation (Soven 1967).

    It is (K + Λ)⁻¹, where Λ pins each set of features that go blank together just so hard that
    their covariance is their share of blanks times what it would be if they were loose.
    """

    def __init__(self, is_gap: Bools, weights: Floats) -> None:
        share = weights @ is_gap / weights.sum()
        self._loose = np.flatnonzero(share > 0)
        sets: dict[bytes, list[int]] = {}
        for at, pattern in enumerate(np.packbits(is_gap, axis=0).T[self._loose]):
            sets.setdefault(pattern.tobytes(), []).append(at)
        sizes = {len(each) for each in sets.values()}
        self._sets = [np.array([each for each in sets.values() if len(each) == n]) for n in sizes]
        self._share = share[self._loose]
        self._last: Floats | None = None

    def covariance(self, K: Floats, rounds: int) -> Floats:
        loose = np.ix_(self._loose, self._loose)
        for _ in range(rounds):
            pinned = K[loose]
            for sets in self._sets:
                blocks, share = (sets[:, :, None], sets[:, None]), self._share[sets][:, :, None]
                last = self._last
                firm = pinned[blocks] / share if last is None else np.linalg.inv(last[blocks])
                pinned[blocks] += (1 - share) * firm
            self._last = inverse(pinned)
        whole = np.zeros_like(K)
        whole[loose] = self._last
        return whole


@search_kernel
def _fill(
    centred: Floats,
    is_gap: Bools,
    weights: Floats,
    pull: Floats,
    K: Floats,
    doubt: Floats,
    gaps: Ints,
    F: Floats,
    line: Floats,
) -> None:
    """Fill each row's gaps, and add up their covariances in the upper triangle of `doubt`."""
    for row in range(len(centred)):
        m = 0
        for column in range(len(K)):
            gaps[unsigned(m)] = column
            m += is_gap[row, column]
        factorise(K, gaps, m, F, line)
        _settle_row(centred[row], pull[row], weights[row], doubt, gaps[:m], F, line)


@inner_kernel
def _settle_row(
    centred: Floats, pull: Floats, weight: float, doubt: Floats, gaps: Ints, F: Floats, line: Floats
) -> None:
    m = len(gaps)
    stride = stride_of(m)
    for i in range(m):
        # Minus column i of MᵀM, down to the diagonal, where M = L⁻¹.
        own, gap = i * stride + m, unsigned(gaps[i])
        for at in range(0, i + 1, LANES):
            store(
                line, at, reduced(times(0.0, 0.0), F, own + i, stride, F, own + at, stride, m - i)
            )
        for j in range(i):
            other, value = unsigned(gaps[j]), line[j]
            centred[gap] += value * pull[other]
            centred[other] += value * pull[gap]
            doubt[other, gap] -= weight * value
        centred[gap] += line[i] * pull[gap]
        doubt[gap, gap] -= weight * line[i]
