"""Read a time from a timestamp, a counter, or the parts of a date in separate columns."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables.cells import MONTHS
from nocurl_core.tables.source import Batch

_MONTHS_IN = {"year": 12, "quarter": 3, "month": 1}
_SECONDS_IN = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_FIRST = {"year": 1970, "quarter": 1, "month": 1, "week": 1, "day": 1}
WITHIN_A_DAY = ("hour", "minute", "second")


class Reading(NamedTuple):
    """One way to tell each row's time, as NaN where blank and infinity where it cannot be read.

    in_seconds: false for a counter, whose step has no known length.
    is_evident: the columns are a time whatever the rows look like, as a date is and "time" is not.
    """

    positions: list[int]
    read: Callable[[Batch], Floats]
    in_seconds: bool
    is_evident: bool


def without_overlap(parts: dict[str, int]) -> dict[str, int]:
    """The parts that make a date, when others only repeat them, as a quarter does a month."""
    spare = {"quarter"} if parts.keys() & {"month", "week"} else set()
    if parts.keys() >= {"month", "week"}:
        spare.add("week" if "day" in parts else "month")
    return {part: position for part, position in parts.items() if part not in spare}


def from_parts(parts: dict[str, int], date: Reading | None = None) -> Reading:
    """`parts` has the position of each; with a `date`, they are the time of day."""

    def read(batch: Batch) -> Floats:
        values = {part: part_values(batch, at) - _FIRST.get(part, 0) for part, at in parts.items()}
        if list(values) == ["month"] and (np.nan_to_num(values["month"], nan=2e5) > 19e4).all():
            years, values["month"] = np.divmod(values["month"], 100)
            values["year"] = years - _FIRST["year"]
        start = date.read(batch) if date else _month_starts(_total(values, _MONTHS_IN, len(batch)))
        return start + _total(values, _SECONDS_IN, len(batch))

    positions = [*(date.positions if date else ()), *parts.values()]
    return Reading(positions, read, True, parts.keys() >= {"year", "month", "day"})


def part_values(batch: Batch, position: int) -> Floats:
    """Months may be spelled out. Any other word is infinity."""
    if position not in batch.texts:
        return batch.column(position)
    text = batch.texts[position].str.strip_chars().str.to_lowercase().replace("", None)
    month = text.str.slice(0, 3).replace_strict(MONTHS, range(1, 13), default=None)
    numbers = text.str.strip_prefix("q").cast(float, strict=False).fill_null(month)
    return np.where(text.is_null(), np.nan, numbers.fill_null(np.inf))


def _total(values: dict[str, Floats], sizes: dict[str, int], rows: int) -> Floats:
    return sum((values[part] * sizes[part] for part in sizes if part in values), np.zeros(rows))


def _month_starts(months: Floats) -> Floats:
    is_known = np.abs(months) < 1e9
    whole = np.floor(np.where(is_known, months, 0))
    start, end = (
        (whole + later).astype(np.int64).astype("M8[M]").astype("M8[s]").astype(float)
        for later in (0, 1)
    )
    return np.where(is_known, start + (months - whole) * (end - start), months)
