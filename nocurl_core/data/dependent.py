"""Find columns that are exact linear functions of others, such as a total beside its parts."""

from collections.abc import Iterator

import numpy as np

from nocurl_core.data.links import strongest_links
from nocurl_core.numerics.arrays import Bools, Floats, Ints

_NEIGHBOURS = 12


def dependent_sets(S: Floats, rows: float, tolerance: float, keep: Bools) -> dict[int, list[int]]:
    """For each exact relation, the one to leave out and those that determine it.

    `S` is a correlation matrix. A relation is exact if it leaves less than `tolerance` of a
    variance unexplained. Columns marked in `keep` are never left out.
    """
    found: dict[int, list[int]] = {}
    for suspects in _suspect_groups(S, rows, tolerance):
        gone = set(found)
        while relations := _relations(
            S, [c for c in suspects.tolist() if c not in gone], tolerance
        ):
            for members, coefficients in relations:
                # A relation that has lost a member is looked for again in the next round.
                if gone.isdisjoint(members.tolist()):
                    leaving = _least_needed(members, coefficients, keep)
                    gone.add(leaving)
                    if not keep[leaving]:
                        found[leaving] = members[members != leaving].tolist()
    return found


def _least_needed(members: Ints, coefficients: Floats, keep: Bools) -> int:
    """A total stands alone on its side of the equation; of two copies the later one goes."""
    is_alone = [np.count_nonzero(coefficients * each > 0) == 1 for each in coefficients]
    ranking = np.lexsort((members, np.abs(coefficients).round(4), is_alone, ~keep[members]))
    return int(members[ranking[-1]])


def _unexplained(S: Floats, ridge: float) -> Floats:
    """The share of each column's variance that the columns before it leave."""
    try:
        factor = np.linalg.cholesky(S + ridge * np.eye(S.shape[-1]))
    except np.linalg.LinAlgError:
        return _unexplained(S, 30 * ridge)
    shares: Floats = np.diagonal(factor, axis1=-2, axis2=-1) ** 2
    return shares


def _suspect_groups(S: Floats, rows: float, tolerance: float) -> Iterator[Ints]:
    if rows > len(S) + 5:
        yield np.arange(len(S))
        return
    # With fewer rows than columns, any large set is dependent by chance: look at near ones only.
    size = min(_NEIGHBOURS, int(rows) // 2, len(S))
    if size >= 2 and rows >= 5:
        groups = np.sort(strongest_links(S, np.arange(len(S)), size)[0], axis=1)
        shares = _unexplained(S[groups[:, :, None], groups[:, None, :]], tolerance / 1000)
        yield from groups[shares.min(axis=1) < tolerance]


def _relations(S: Floats, columns: list[int], tolerance: float) -> list[tuple[Ints, Floats]]:
    """Sets of `columns`, each with the coefficients that make it add up to zero."""
    group = np.array(columns, np.int64)
    is_dependent = _unexplained(S[np.ix_(group, group)], tolerance / 1000) < tolerance
    if not is_dependent.any():
        return []
    free, dependent = group[~is_dependent], group[is_dependent]
    solved = np.linalg.solve(S[np.ix_(free, free)], S[np.ix_(free, dependent)])
    relations = []
    for column, coefficients in zip(dependent, solved.T, strict=True):
        is_used = np.abs(coefficients) > 10 * tolerance**0.5
        relations.append((np.append(free[is_used], column), np.append(coefficients[is_used], -1)))
    return relations
