"""Choose the unit and the time. The best pair gives each row a place of its own."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.tables.keys.candidates import Candidates
from nocurl_core.tables.keys.times import Reading
from nocurl_core.tables.keys.units import combined

_FEWEST_ROWS = 10
# Rows that share a place, as a share of all rows, and of those that chance would give.
_MOST_SHARED, _MOST_OF_CHANCE = 0.02, 0.1
_FEWEST_BY_CHANCE = 8
_ON_A_GRID = 0.8
_MOST_COMBINED = 5


class Choice(NamedTuple):
    """Positions. `rivals` would have done as well as the unit or the time that was taken."""

    unit: list[int]
    time: Reading | None
    rivals: list[int]


class _Fit(NamedTuple):
    """How a unit and a time place the first rows."""

    is_unique: bool
    is_beyond_chance: bool
    is_sorted: bool


def choose(
    candidates: Candidates, unit: list[int] | None, time: list[int] | None, for_lags: bool
) -> Choice:
    """`unit` and `time` are the positions that were named, or None to look for them."""
    if time is None:
        readings = [
            r for r in candidates.times(for_lags) if set(r.positions).isdisjoint(unit or ())
        ]
    else:
        readings = [candidates.named_time(time)] if time else []
    taken = {position for reading in readings for position in reading.positions}
    evident = [at for at in candidates.evident_units() if at not in taken] if unit is None else []
    plain = evident[:1] if unit is None else unit
    ranked = []
    for reading in readings:
        times = reading.read(candidates.first)
        if time is None and not _are_usable(times, candidates.is_whole):
            continue
        options = _unit_options(candidates, evident, reading) if unit is None else [(unit, True)]
        for columns, is_evident in options:
            fit = _fit([candidates.codes(at) for at in columns], times)
            is_time = reading.is_evident or fit.is_beyond_chance or fit.is_sorted
            is_time |= candidates.kind(reading.positions[0]) == "timestamp"
            if fit.is_unique and is_time and (is_evident or fit.is_beyond_chance):
                ranked.append(((True, reading.is_evident, fit.is_sorted), columns, reading))
                break
        else:
            if reading.is_evident:
                columns = plain or (_late_unit(candidates, times) if unit is None else [])
                ranked.append(((False, True, _fit([], times).is_sorted), columns, reading))
    if not ranked:
        return Choice(plain, None, evident[1:])
    best, columns, reading = max(ranked, key=lambda each: each[0])
    rivals = [other.positions[0] for rank, _, other in ranked if rank == best]
    rivals += [] if best[0] else evident
    return Choice(columns, reading, sorted(set(rivals) - {*columns, *reading.positions}))


def _are_usable(times: Floats, is_whole: bool) -> bool:
    known = times[np.isfinite(times)]
    return 2 * len(known) > len(times) and (not is_whole or known.min() < known.max())


def _unit_options(
    candidates: Candidates, evident: list[int], reading: Reading
) -> Iterator[tuple[list[int], bool]]:
    """The likeliest first, each with whether it is a unit by its name or its kind alone."""
    yield from (([position], True) for position in evident)
    others = [at for at in candidates.other_units() if at not in (*evident, *reading.positions)]
    # In a table sorted by unit, a category may not change until after the first rows.
    unchanged = [
        at for at in others if candidates.kind(at) == "category" and not candidates.codes(at).any()
    ]
    yield unchanged, True
    yield from (([position], False) for position in others)
    for size in (2, 3):
        for columns in combinations([*evident, *others][:_MOST_COMBINED], size):
            yield sorted(columns), False


def _late_unit(candidates: Candidates, times: Floats) -> list[int]:
    """The first id, if the first rows are too few for a second time and so for a unit to return."""
    if candidates.is_whole or len(np.unique(times)) > 1:
        return []
    return [at for at in candidates.offered if candidates.kind(at) in ("id", "text")][:1]


def _fit(columns: list[Ints], times: Floats) -> _Fit:
    is_known = np.isfinite(times)
    units = combined(columns)[is_known] if columns else np.zeros(is_known.sum(), np.int64)
    rows = len(units)
    if rows < _FEWEST_ROWS:
        return _Fit(False, False, False)
    different, moments = np.unique(times[is_known], return_inverse=True)
    places = combined([units, moments])
    by_chance = _pairs(units) * _pairs(moments) / (rows * (rows - 1) / 2)
    is_beyond = by_chance >= _FEWEST_BY_CHANCE and _pairs(places) <= _MOST_OF_CHANCE * by_chance
    if not columns and len(gaps := np.diff(different)):
        # Measurements do not fall on every step of an even grid, once each.
        is_beyond = bool((gaps < 1.2 * gaps.min()).mean() > _ON_A_GRID)
    order = np.argsort(units, kind="stable")
    steps = np.diff(moments[order])[np.diff(units[order]) == 0]
    is_sorted = (
        len(steps) >= _FEWEST_ROWS - 1 and min((steps < 0).mean(), (steps > 0).mean()) < 0.01
    )
    return _Fit(rows - places.max() - 1 <= _MOST_SHARED * rows, is_beyond, bool(is_sorted))


def _pairs(codes: Ints) -> float:
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / 2)
