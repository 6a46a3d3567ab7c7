"""Find columns that are exact linear functions of others, such as a total beside its parts."""

from collections.abc import Iterator

import numpy as np

from nocurl_core.arrays import Bools, Floats, Ints
from nocurl_core.moments.links import strongest_links

_NEIGHBOURS = 12


def dependent_sets(S: Floats, rows: float, tolerance: float, keep: Bools) -> dict[int, list[int]]:
    """For each exact relation, the one to leave out and those that determine it.

    `S` is a correlation matrix. A relation is exact if it leaves less than `tolerance` of a
    variance unexplained. Columns marked in `keep` are never left out.
    """
    found: dict[int, list[int]] = {}
    for group in _suspect_groups(S, rows, tolerance):
        group = np.array([member for member in group if member not in found], np.int64)
        while relation := _first_relation(S[np.ix_(group, group)], tolerance):
            members, signs = group[relation[0]], relation[1]
            # A total stands alone on its side of the equation; of two copies the later one goes.
            is_alone = np.array([np.count_nonzero(signs * sign > 0) == 1 for sign in signs])
            ranking = np.lexsort((members, np.abs(signs).round(4), is_alone, ~keep[members]))
            leaving = members[ranking[-1]]
            if not keep[leaving]:
                found[int(leaving)] = members[members != leaving].tolist()
            group = group[group != leaving]
    return found


def _pivots(S: Floats, tolerance: float) -> tuple[Floats, Floats]:
    factor = np.linalg.cholesky(S + tolerance / 10 * np.eye(S.shape[-1]))
    return factor, np.diagonal(factor, axis1=-2, axis2=-1) ** 2


def _suspect_groups(S: Floats, rows: float, tolerance: float) -> Iterator[Ints]:
    if rows > len(S) + 5:
        yield np.arange(len(S))
        return
    # With fewer rows than columns, any large set is dependent by chance: look at near ones only.
    size = min(_NEIGHBOURS, int(rows) // 2, len(S))
    if size >= 2 and rows >= 5:
        groups = np.sort(strongest_links(S, np.arange(len(S)), size)[0], axis=1)
        pivots = _pivots(S[groups[:, :, None], groups[:, None, :]], tolerance)[1]
        yield from groups[pivots.min(axis=1) < tolerance]


def _first_relation(S: Floats, tolerance: float) -> tuple[Ints, Floats] | None:
    """Some columns, and coefficients with which they add up to zero."""
    factor, pivots = _pivots(S, tolerance)
    if not (pivots < tolerance).any():
        return None
    last = int((pivots < tolerance).argmax())
    coefficients = np.append(np.linalg.solve(factor[:last, :last].T, factor[last, :last]), -1)
    members = np.flatnonzero(np.abs(coefficients) > 10 * tolerance**0.5)
    return members, coefficients[members]
