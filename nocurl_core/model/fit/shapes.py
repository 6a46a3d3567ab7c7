"""Describe how each node and its residual are distributed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from nocurl_core.model.equations import TAIL
from nocurl_core.model.fit.sample import Real, Sample, mean_products, row_means
from nocurl_core.model.mechanisms import is_discrete, outcomes
from nocurl_core.numerics.arrays import Floats, Singles
from nocurl_core.numerics.threads import in_slabs_of_lines
from nocurl_core.spec.model import Array, ProfileData
from nocurl_core.spec.schema import Column

# The lower halves of the levels of quantiles. They crowd in the tails, which means depend on.
_FINE = (0.0, 0.001, 0.005, 0.01, 0.025, TAIL, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45)
_COARSE = (0.0, TAIL)
_MOST_FINE_NODES = 1000


def standardised(residuals: Floats) -> tuple[Floats, Singles]:
    """The spread of each line, and the lines with mean 0 and spread 1."""
    noise = residuals.astype(np.float32)
    noise -= row_means(noise)[:, None]
    spread = np.sqrt(mean_products(noise, noise))
    noise *= 1 / np.maximum(spread, 1e-30)[:, None]
    return spread.astype(float), noise


def profile_of(
    columns: Sequence[Column], sample: Sample, scales: Floats, whole: Floats, noise: Singles
) -> ProfileData:
    """`noise` holds the standardised residuals.

    `scales` are the deviations of the nodes' lines, and `whole` the dataset's whole sample.
    """
    features, basis = sample.features, sample.features.basis
    lower = _FINE if len(columns) <= _MOST_FINE_NODES else _COARSE
    levels = np.array([*lower, 0.5, *(1 - share for share in reversed(lower))])
    mean = basis.centre + basis.scale * features.mean[basis.start[: len(columns)]]
    deviation, shares = np.where(basis.is_unused, 0, scales), {}
    quantiles = _quantiles(sample.values, levels)
    if whole.shape != sample.values.shape:
        quantiles[:, 0], quantiles[:, -1] = np.fmin.reduce(whole, 1), np.fmax.reduce(whole, 1)
    measured = []
    for node, column in enumerate(columns):
        if is_discrete(column):
            later = row_means(outcomes(column, sample.values[node]))
            shares[node] = [max(1 - later.sum(), 0.0), *later.tolist()]
            mean[node], deviation[node] = later[-1], np.sqrt(later[-1] * (1 - later[-1]))
        elif column.is_unused:
            mean[node] = quantiles[node, 0]
        elif column.scale or sample.usual is not None:
            measured.append(node)
    if measured:
        x, reach = sample.values[measured], np.ptp(quantiles[measured], axis=1) + 1e-300
        mean[measured] = row_means(x)
        x = (x - mean[measured, None]) / reach[:, None]
        deviation[measured] = reach * np.sqrt(row_means(x * x))
    squares = noise * noise
    return ProfileData(
        mean=Array.of(mean),
        deviation=Array.of(np.nan_to_num(deviation)),
        levels=tuple(levels.tolist()),
        quantiles=Array.of(quantiles),
        residual_quantiles=Array.of(_quantiles(noise, levels), "f4"),
        kurtosis=Array.of(mean_products(squares, squares), "f4"),
        autocorrelation=Array.of(mean_products(noise[:, 1:], noise[:, :-1]), "f4"),
        shares=shares,
    )


def _quantiles(lines: NDArray[Real], levels: Floats) -> NDArray[Real]:
    """Each is a value that was seen, so that levels and counts stay possible ones."""
    slabs = in_slabs_of_lines(lambda slab: _pick(np.sort(lines[slab]), levels), *lines.shape)
    return np.concatenate(slabs)


def _pick(ranked: NDArray[Real], levels: Floats) -> NDArray[Real]:
    if not np.isnan(ranked[:, -1]).any():
        return ranked[:, np.rint((ranked.shape[1] - 1) * levels).astype(np.intp)]
    last = np.maximum(np.count_nonzero(~np.isnan(ranked), axis=1) - 1, 0)
    places = np.rint(np.outer(last, levels)).astype(np.intp)
    return np.nan_to_num(np.take_along_axis(ranked, places, axis=1), copy=False)
