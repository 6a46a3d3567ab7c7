"""Take out of each line what groups of rows and other lines explain, by least squares."""

from collections.abc import Sequence

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints

_MOST_SWEEPS = 100
# A regressor that leaves less than this share of itself beside the others adds nothing.
_REDUNDANT = 1e-9


class Groups:
    """A coefficient for each group of rows: on `shape`, or a level if that is all ones."""

    def __init__(self, codes: Ints, weights: Floats, shape: Floats | None = None) -> None:
        self.codes, self.shape = codes, shape
        self.weighted = weights if shape is None else weights * shape
        totals = np.bincount(codes, self.weighted * (1 if shape is None else shape))
        is_used = totals > _REDUNDANT * totals.mean()
        self.count = int(is_used.sum())
        self.inverse = is_used / np.where(is_used, totals, 1)

    def fit(self, line: Floats) -> Floats:
        coefficients: Floats = np.bincount(self.codes, self.weighted * line) * self.inverse
        return coefficients

    def remove(self, line: Floats) -> float:
        """In place. Returns the size of what was removed."""
        fitted = self.fit(line)[self.codes]
        if self.shape is not None:
            fitted *= self.shape
        line -= fitted
        return float(fitted @ fitted)


def groups_for(
    units: Ints | None, shapes: Floats, moments: Ints | None, weights: Floats
) -> list[Groups]:
    """A level and a multiple of each of `shapes` for each unit, and a level for each moment."""
    codes = np.zeros(len(weights), np.int64) if units is None else units
    groups = [Groups(codes, weights)]
    for shape in shapes:
        groups.append(Groups(codes, weights, absorbed(shape[None], groups)[0]))
    return groups if moments is None else [*groups, Groups(moments, weights)]


def group_means(lines: Floats, codes: Ints) -> Floats:
    """(lines, groups), without blanks. A group with only blanks has the mean of all rows."""
    means = np.empty((len(lines), codes.max() + 1))
    for line, mean in zip(lines, means, strict=True):
        is_known = ~np.isnan(line)
        counts, sums = np.bincount(codes, is_known), np.bincount(codes, np.where(is_known, line, 0))
        mean[:] = np.where(counts, sums / np.maximum(counts, 1), sums.sum() / max(counts.sum(), 1))
    return means


def absorbed(lines: Floats, groups: Sequence[Groups]) -> Floats:
    return absorb(lines.copy(), groups)


def absorb(lines: Floats, groups: Sequence[Groups]) -> Floats:
    """In place. Units and moments take turns, which a balanced panel needs only once."""
    if len(groups) == 1 == len(groups[0].inverse):
        lines -= (lines @ groups[0].weighted * groups[0].inverse)[:, None]
        return lines
    are_crossed = groups[0].codes is not groups[-1].codes
    for line in lines:
        for sweep in range(_MOST_SWEEPS if are_crossed else 1):
            removed = sum(each.remove(line) for each in groups)
            if sweep and removed <= 1e-8 * (line @ line) + 1e-20:
                break
    return lines


def whitener(gram: Floats, sizes: Floats) -> Floats:
    """The matrix that makes lines orthonormal, without those that are nil beside their `sizes`."""
    scale = np.where(gram.diagonal() > _REDUNDANT * sizes, gram.diagonal(), np.inf) ** -0.5
    values, vectors = np.linalg.eigh(gram * scale * scale[:, None])
    is_kept = values > _REDUNDANT
    matrix: Floats = (vectors[:, is_kept] / np.sqrt(values[is_kept])).T * scale
    return matrix


class Projection:
    """Takes over `regressors`, which are (regressors, rows)."""

    def __init__(self, groups: list[Groups], regressors: Floats, weights: Floats) -> None:
        self.groups, self._weights = groups, None if (weights == 1).all() else weights
        sizes = np.einsum("ij,ij->i", regressors, regressors)
        self.regressors = absorb(regressors, groups)
        root = whitener(self._cross(regressors), sizes)
        self._inverse = root.T @ root
        self.rank = len(root) + sum(each.count for each in groups)

    def remove(self, lines: Floats) -> Floats:
        """In place. Returns the coefficients, as (lines, regressors)."""
        coefficients: Floats = self._cross(absorb(lines, self.groups)) @ self._inverse
        # In slabs, so that a long table needs no second copy.
        for low in range(0, lines.shape[1] if len(self.regressors) else 0, 8192):
            lines[:, low : low + 8192] -= coefficients @ self.regressors[:, low : low + 8192]
        return coefficients

    def _cross(self, lines: Floats) -> Floats:
        return (lines if self._weights is None else lines * self._weights) @ self.regressors.T
