"""Covariances of weighted rows. Partly filled rows count too, by expectation maximisation."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.data.rows import Block
from nocurl_core.data.sums import Sums
from nocurl_core.numerics.arrays import Bools, Floats
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel

# Each row's weight, or None if all are 1.
Weighting = Callable[[Block], Floats | None]
Pass = Callable[[], Iterable[tuple[Block, Floats]]]


class Estimate(NamedTuple):
    rows: float
    mean: Floats
    covariance: Floats


class _Model(NamedTuple):
    """The Gaussian that missing values are expected from."""

    mean: Floats
    precision: Floats


def estimate(
    features: Pass, size: int, weightings: Sequence[Weighting], models: Sequence[_Model] = ()
) -> list[Estimate]:
    """One pass for all weightings. `features` gives blocks, each with its (size, rows) columns."""
    all_sums = [Sums(size) for _ in weightings]
    for block, columns in features():
        for which, (weighting, sums) in enumerate(zip(weightings, all_sums, strict=True)):
            weights = weighting(block)
            used = columns
            if weights is not None:
                used, weights = columns.compress(weights > 0, axis=1), weights[weights > 0]
            if not models:
                sums.add(used, weights)
                continue
            filled, unexplained = used.T.copy(), np.zeros((size, size))
            counts = np.ones(len(filled)) if weights is None else weights
            _fill(filled, counts, *models[which], unexplained)
            sums.add(filled.T, weights)
            sums.cross += unexplained
    return [Estimate(sums.rows, *sums.finish()) for sums in all_sums]


def estimate_with_gaps(
    sample: Pass,
    everything: Pass | None,
    size: int,
    weightings: Sequence[Weighting],
    is_over: Callable[[], bool],
) -> list[Estimate]:
    """Converge on the sample; then, if the table is larger, take a few passes over all of it."""
    models = [_Model(np.zeros(size), np.eye(size))] * len(weightings)
    estimates = estimate(sample, size, weightings, models)
    for features, most_passes in ((sample, 50), (everything, 3)):
        for done in range(most_passes if features else 0):
            previous, models = models, [_model_of(each) for each in estimates]
            if done and (_have_converged(previous, models) or is_over()):
                break
            estimates = estimate(features or sample, size, weightings, models)
    return estimates


def expected_cells(lines: Floats, is_blank: Bools) -> Floats:
    """Centred `lines`, with each blank at what the rest of its row leads one to expect."""
    size, count = lines.shape
    model = _model_of(Estimate(count, np.zeros(size), lines @ lines.T / count))
    rows = np.where(is_blank, np.nan, lines).T.copy()
    _fill(rows, np.ones(count), *model, np.zeros((size, size)))
    return rows.T


def _model_of(fit: Estimate) -> _Model:
    # With few rows for the columns, the full covariance would explain every gap by chance.
    shrinkage = np.clip(0.3 * (len(fit.mean) / max(fit.rows, 1) - 0.1), 1e-11, 0.3)
    variance = fit.covariance.diagonal()
    ridge = np.where(variance > 1e-12, shrinkage * variance, 1.0)
    return _Model(fit.mean, np.linalg.inv(fit.covariance + np.diag(ridge)))


def _have_converged(previous: Sequence[_Model], models: Sequence[_Model]) -> bool:
    """No column's variance given the others has moved by a hundredth."""
    return all(
        np.allclose(old.precision.diagonal(), new.precision.diagonal(), rtol=0.01, atol=0)
        for old, new in zip(previous, models, strict=True)
    )


@kernel
def _fill(rows: Floats, weights: Floats, mean: Floats, K: Floats, unexplained: Floats) -> None:
    """Put its expectation in place of each NaN, and add up the covariance left around those."""
    size = len(mean)
    gaps, centred, pull = np.empty(size, np.int64), np.empty(size), np.empty(size)
    L, M = np.empty(size * size), np.empty(size * size)
    for row in range(len(rows)):
        m = 0
        for column in range(size):
            is_gap = np.isnan(rows[row, column])
            centred[column] = 0.0 if is_gap else rows[row, column] - mean[column]
            gaps[m] = column
            m += is_gap
        for i in range(m):
            rows[row, gaps[i]], total = mean[gaps[i]], 0.0
            for column in range(size):
                total += K[gaps[i], column] * centred[column]
            pull[i] = total
        factor(K, gaps, m, L, M)
        for i in range(m):
            # Row i of MᵀM, the covariance of the gaps given the rest.
            for j in range(m):
                L[j] = 0.0
            for k in range(i, m):
                for j in range(k + 1):
                    L[j] += M[k * m + i] * M[k * m + j]
            for j in range(m):
                rows[row, gaps[i]] -= L[j] * pull[j]
                unexplained[gaps[i], gaps[j]] += weights[row] * L[j]
