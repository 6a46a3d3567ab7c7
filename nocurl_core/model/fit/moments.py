"""Keep the second moments from which any effect can be adjusted, with its interval."""

from collections.abc import Mapping

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.found import Found
from nocurl_core.model.fit.sample import Sample, row_means
from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.spec.model import Array, MomentData

# The covariance grows with the square of its lines, and takes about a megabyte at this many.
MOST_FEATURES = 400


def moments_of(
    dataset: Dataset, found: Found, sample: Sample, noise: Singles, bent: Mapping[int, Floats]
) -> MomentData:
    """`noise` holds each node's residual, and `bent` those that are no sum of features."""
    moments, hidden = found.moments, found.hidden.posterior
    covariance, rows = moments.S[0], moments.rows[dataset.group] * dataset.observed
    rows[list(bent)] *= _share(dataset, sample)
    if bent:
        residuals = np.concatenate(list(bent.values()))
        residuals -= row_means(residuals)[:, None]
        border = _pairwise(residuals, sample.within)
        covariance = np.block([[covariance, border.T], [border, _pairwise(residuals, residuals)]])
    inflation = _inflation(noise, sample.clusters)
    clusters = None
    if sample.clusters is not None:
        clusters = len(np.unique(sample.clusters))
        # A thinned sample holds only a share of each cluster's pairs of rows.
        plain = _inflation(noise, None)
        inflation = plain + (inflation - plain) / _share(dataset, sample)
    inflation = np.maximum(inflation, dataset.least_inflation)
    return MomentData(
        covariance=Array.of(covariance[np.tri(len(covariance), dtype=bool)]),
        nodes=list(bent),
        rows=Array.of(rows, "f4"),
        inflation=Array.of(inflation[np.tri(len(inflation), dtype=bool)], "f4"),
        hidden_weights=Array.of(hidden.weights),
        hidden_spread=Array.of(hidden.spread),
        clusters=clusters,
    )


def _share(dataset: Dataset, sample: Sample) -> float:
    return len(sample.values.T) / dataset.rows


def _pairwise(first: Floats, second: Floats) -> Floats:
    """The covariances of centred lines, each over the rows in which both are filled."""
    covariance: Floats = first @ second.T / first.shape[1]
    if np.isfinite(covariance).all():
        return covariance
    is_first, is_second = np.isfinite(first), np.isfinite(second)
    counts = is_first.astype(np.float32) @ is_second.astype(np.float32).T
    covariance = np.where(is_first, first, 0) @ np.where(is_second, second, 0).T
    covariance /= np.maximum(counts, 1)
    return covariance


def _inflation(noise: Singles, clusters: Ints | None) -> Floats:
    """The sandwich variance of each pair's slope over the textbook one."""
    if (is_blank := np.isnan(noise)).any():
        noise = np.where(is_blank, 0, noise)
    squares = noise * noise
    if clusters is None:
        sandwich = squares @ squares.T
    else:
        order = np.argsort(clusters, kind="stable")
        groups = np.split(noise[:, order], np.flatnonzero(np.diff(clusters[order])) + 1, axis=1)
        sandwich = sum(((group @ group.T) ** 2 for group in groups), np.zeros(1))
    totals = squares.sum(axis=1)
    factors: Floats = sandwich * noise.shape[1] / (np.outer(totals, totals) + 1e-9)
    return factors
