"""What a Gaussian expects of the blank cells of a row, and how much doubt is left about them.

With K the precision, a row's gaps g have the covariance (K[g, g])⁻¹ given the rest of it.
"""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.numerics.cholesky import factorise, inverse, reduced, stride_of
from nocurl_core.numerics.jit import inner_kernel, search_kernel, unsigned
from nocurl_core.numerics.lanes import LANES, store, times
from nocurl_core.numerics.threads import in_slabs

# With more gaps than this in a typical row, solving each row by itself is far the slower way.
_MOST_EXACT = 28
# The share of each variance that is added, so that even an exact relation has an inverse.
# Conjugate gradients need more than a direct solution does.
_RIDGE, _RIDGE_OF_MANY = 1e-10, 1e-4
_GRADIENT_STEPS, _FIRST_ROUNDS = 3, 4
_SLAB = 512


class Model(NamedTuple):
    mean: Floats
    precision: Floats


class Gaps:
    """The blanks of one block, which is (features, rows), and the last guess at them."""

    def __init__(self, features: Floats, weights: Floats | None) -> None:
        self.weights, self._features = weights, features
        self._counts = np.ones(features.shape[1]) if weights is None else weights
        is_gap = np.isnan(features)
        self._loose = np.flatnonzero(is_gap.any(axis=1))
        self._is_gap = np.ascontiguousarray(is_gap[self._loose].T)
        gaps = is_gap.sum(axis=0, dtype=np.int32)
        self._most = int(gaps.max(initial=0))
        are_many = (gaps**3.0).sum() > len(gaps) * _MOST_EXACT**3
        self._field = _MeanField(self._is_gap, self._counts) if are_many else None
        self._filled: Floats | None = None

    def model_of(self, rows: float, mean: Floats, covariance: Floats) -> Model:
        # With few rows for the columns, the full covariance would explain every gap by chance.
        least = _RIDGE_OF_MANY if self._field else _RIDGE
        shrinkage = np.clip(0.3 * (len(mean) / max(rows, 1) - 0.1), least, 0.3)
        variance = covariance.diagonal()
        ridge = np.where(variance > 1e-12, shrinkage * variance, 1.0)
        return Model(mean, inverse(covariance + np.diag(ridge)))

    def fill(self, model: Model, is_rough: bool = False) -> tuple[Floats, Floats]:
        """The block with its gaps filled, until the next call, and the weighted sum of their
        covariances. Where they are many, a fill that `is_rough` goes only some way from the last.
        """
        if self._filled is None:
            self._filled = np.where(np.isnan(self._features), model.mean[:, None], self._features)
        filled, loose = self._filled, self._loose
        links = model.precision[loose]
        K = links.take(loose, axis=1)
        rounds = 1 if is_rough else _FIRST_ROUNDS

        def one_by_one(rows: slice) -> Floats:
            pull = (filled[:, rows] - model.mean[:, None]).T @ links.T
            step, doubt, most = np.zeros_like(pull), np.zeros_like(K), self._most
            work = np.empty((most + 2) * (2 * most + LANES)), np.empty(most + LANES)
            gaps = np.empty(len(K) + 1, np.int64)
            _fill(step, self._is_gap[rows], self._counts[rows], pull, K, doubt, gaps, *work)
            filled[loose, rows] += step.T
            return doubt

        def together(rows: slice) -> None:
            left = (model.mean[:, None] - filled[:, rows]).astype(np.float32).T @ rough_links.T
            step = _conjugate_gradients(left, rough_K, self._is_gap[rows], rounds * _GRADIENT_STEPS)
            filled[loose, rows] += step.T

        if self._field:
            rough_links, rough_K = links.astype(np.float32), K.astype(np.float32)
            in_slabs(together, len(self._counts), _SLAB)
            doubt = self._field.covariance(K, rounds) * float(self._counts.sum())
        else:
            doubt = sum(in_slabs(one_by_one, len(self._counts), max(_SLAB, len(K))), 0 * K)
            doubt += np.triu(doubt, 1).T
        if len(loose) == len(filled):
            return filled, doubt
        whole = np.zeros_like(model.precision)
        whole[np.ix_(loose, loose)] = doubt
        return filled, whole


def _conjugate_gradients(left: Singles, K: Singles, is_gap: Bools, steps: int) -> Singles:
    """For all rows at once, about the x with K[g, g] · x[g] = left[g], and 0 elsewhere."""
    scale = is_gap / K.diagonal()
    x, direction = np.zeros_like(left), left * scale
    size = np.vecdot(left, direction)
    for _ in range(steps):
        change = direction @ K
        length = (size / np.maximum(np.vecdot(direction, change), 1e-30))[:, None]
        x += length * direction
        change *= length
        left -= change
        np.multiply(left, scale, out=change)
        last, size = size, np.vecdot(left, change)
        direction *= (size / np.maximum(last, 1e-30))[:, None]
        direction += change
    return x


class _MeanField:
    """The mean over rows of (K[g, g])⁻¹, by the coherent potential approximation (Soven 1967).

    It is (K + Λ)⁻¹, where Λ pins each set of features that go blank together just so hard that
    their covariance is their share of blanks times what it would be if they were loose.
    """

    def __init__(self, is_gap: Bools, weights: Floats) -> None:
        self._share = weights @ is_gap / weights.sum()
        sets: dict[bytes, list[int]] = {}
        for at, pattern in enumerate(np.packbits(is_gap, axis=0).T):
            sets.setdefault(pattern.tobytes(), []).append(at)
        sizes = {len(each) for each in sets.values()}
        self._sets = [np.array([each for each in sets.values() if len(each) == n]) for n in sizes]
        self._last: Floats | None = None

    def covariance(self, K: Floats, rounds: int) -> Floats:
        pinned, last = K.copy(), self._last
        for _ in range(rounds):
            for sets in self._sets:
                blocks, share = (sets[:, :, None], sets[:, None]), self._share[sets][:, :, None]
                firm = K[blocks] / share if last is None else np.linalg.inv(last[blocks])
                pinned[blocks] = K[blocks] + (1 - share) * firm
            last = self._last = covariance = inverse(pinned)
        return covariance


@search_kernel
def _fill(
    step: Floats,
    is_gap: Bools,
    weights: Floats,
    pull: Floats,
    K: Floats,
    doubt: Floats,
    gaps: Ints,
    F: Floats,
    line: Floats,
) -> None:
    """Find each row's `step`, and add up the gaps' covariances in the upper triangle of `doubt`."""
    for row in range(len(step)):
        m = 0
        for column in range(len(K)):
            gaps[unsigned(m)] = column
            m += is_gap[row, column]
        factorise(K, gaps, m, F, line)
        _settle_row(step[row], pull[row], weights[row], doubt, gaps[:m], F, line)


@inner_kernel
def _settle_row(
    step: Floats, pull: Floats, weight: float, doubt: Floats, gaps: Ints, F: Floats, line: Floats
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
            step[gap] += value * pull[other]
            step[other] += value * pull[gap]
            doubt[other, gap] -= weight * value
        step[gap] += line[i] * pull[gap]
        doubt[gap, gap] -= weight * line[i]
