"""The rows that a model is fitted to, where the covariance is not enough."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.found import Found
from nocurl_core.model.features import Features
from nocurl_core.numerics.arrays import Bools, Floats, Ints

# Enough for the quantiles of plain numbers, whose coefficients come from all the rows anyway.
_ROWS_FOR_SHAPES = 4096

Real = TypeVar("Real", np.float32, np.float64)


class Sample(NamedTuple):
    """values: (nodes, rows). z: their standardised features, NaN where blank.

    within: the same less the background, which slopes are fitted to; `z` itself without one.
    usual: what the background adds to each node, on its scale.
    is_own: (nodes, rows) False where a node was set by force; None if none ever was.
    """

    features: Features
    values: Floats
    z: Floats
    within: Floats
    usual: Floats | None
    clusters: Ints | None
    is_own: Bools | None

    def less_usual(self, scales: Floats) -> Floats:
        """`z`, with what is usual taken from every line, since parents pass theirs on."""
        if self.usual is None:
            return self.z
        z = self.z.copy()
        z[self.features.basis.start[: len(scales)]] -= self.usual / scales[:, None]
        return z


def sample_of(dataset: Dataset, found: Found, needs_all: bool) -> Sample:
    """Plain numbers in independent rows make do with some of the dataset's sample."""
    basis, moments, values = found.basis, found.moments, dataset.sample.values
    clusters, usual = dataset.clusters, dataset.usual
    if usual is None and dataset.background:
        # Slow disturbances alone add nothing on average, but the features are free of them.
        usual = np.zeros(values.shape)
    is_own = dataset.counted_rows[dataset.group] if dataset.group.any() else None
    rows = slice(None)
    if not needs_all and clusters is None and usual is None and is_own is None:
        rows = slice(None, None, 1 + values.shape[1] // _ROWS_FOR_SHAPES)
    within = z = dataset.features(basis)[:, rows] - moments.mean[:, None]
    within *= 1 / moments.deviation[:, None]
    mean = moments.mean
    if usual is not None:
        raw = basis.expand(values)
        mean = row_means(raw)
        z = (raw - mean[:, None]) / moments.deviation[:, None]
    features = Features(basis, mean, moments.deviation)
    return Sample(features, values[:, rows], z, within, usual, clusters, is_own)


def row_means(lines: NDArray[Real]) -> NDArray[Real]:
    """The mean of each line's filled cells; 0 if it has none."""
    means: NDArray[Real] = lines.mean(axis=1)
    if (has_blanks := np.isnan(means)).any():
        counts = np.count_nonzero(~np.isnan(lines[has_blanks]), axis=1)
        means[has_blanks] = np.nansum(lines[has_blanks], axis=1) / np.maximum(counts, 1)
    return means


def mean_products(first: NDArray[Real], second: NDArray[Real]) -> NDArray[Real]:
    """`row_means` of `first * second`."""
    means: NDArray[Real] = np.vecdot(first, second) / first.dtype.type(first.shape[1])
    if (has_blanks := np.isnan(means)).any():
        means[has_blanks] = row_means(first[has_blanks] * second[has_blanks])
    return means
