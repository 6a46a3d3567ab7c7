"""Put rows in order of unit and time, and tell which directly follow each other."""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.tables.table import Keys

HOUR, DAY = 3600.0, 86_400.0
# In steps. On a grid, one missed row is a gap, but not a long month or a late reading.
GRID_GAP, IRREGULAR_GAP = 1.5, 5.0
_JITTER, _MOSTLY = 0.15, 0.6
_CLOCK_CHANGE_MONTHS = (3, 4, 9, 10, 11)


class Pace(NamedTuple):
    """The usual time between rows, the weekdays that do not count, and the steps in a gap."""

    step: float = 1.0
    closed_days: tuple[int, ...] = ()
    gap: float = GRID_GAP


class Timeline(NamedTuple):
    """Rows by unit and then by time. Without a time they keep their order, one step apart.

    numbers: each row's number in the table. units: from 0, and all 0 without a unit.
    steps: the time since the unit's last row; infinity for its first, and 0 at the same time.
    """

    numbers: Ints
    units: Ints
    times: Floats
    steps: Floats
    pace: Pace

    @property
    def past(self) -> Ints:
        """How many rows lie directly before each."""
        rows = np.arange(len(self.steps))
        return rows - np.maximum.accumulate(np.where(self.steps < self.pace.gap, 0, rows))

    @property
    def moments(self) -> Ints:
        """Each row's index among the different times."""
        return np.unique(self.times, return_inverse=True)[1]

    @property
    def unit_count(self) -> int:
        return 1 + int(np.count_nonzero(np.diff(self.units)))

    def keep(self, is_kept: Bools) -> "Timeline":
        """A row that is left out leaves a gap."""
        steps = np.where(np.append(False, is_kept[:-1]), self.steps, np.inf)
        numbers, units, times = self.numbers[is_kept], self.units[is_kept], self.times[is_kept]
        return Timeline(numbers, units, times, steps[is_kept], self.pace)


def lay_out(keys: Keys, pace: Pace | None = None) -> Timeline:
    """The rows whose unit and time are known. Their `pace` is measured unless it is given."""
    units = np.zeros(keys.rows, np.int64) if keys.units is None else keys.units
    given = np.zeros(keys.rows) if keys.times is None else keys.times
    numbers = np.flatnonzero((units >= 0) & ~np.isnan(given))
    numbers = numbers[np.lexsort((given[numbers], units[numbers]))]
    units, times = units[numbers], given[numbers]
    is_first = np.diff(units, prepend=-1) != 0
    if keys.times is None:
        rows = np.arange(len(units))
        times = (rows - np.maximum.accumulate(rows * is_first)).astype(float)
    if keys.in_seconds:
        order = _with_repeated_hours_apart(numbers, units, times)
        numbers, times = numbers[order], times[order]
    elapsed = np.where(is_first, np.inf, np.diff(times, prepend=0))
    pace = pace or _pace(times, elapsed, keys.in_seconds)
    if keys.in_seconds:
        elapsed = _open_time(times, elapsed, pace)
    return Timeline(numbers, units, times, elapsed / pace.step, pace)


def days(times: Floats, step: float) -> Ints:
    """Days since the Monday before 1970. Dates may be the midnights of a distant time zone."""
    shift = 0.0
    if step > 0.9 * DAY and len(times):
        shift = DAY - float(np.median((times[:1000] + DAY / 2) % DAY))
    return ((times + shift) // DAY + 3).astype(np.int64)


def _pace(times: Floats, elapsed: Floats, in_seconds: bool) -> Pace:
    pace = Pace(_usual(elapsed))
    if in_seconds and len(times) and pace.step < 4 * DAY and np.ptp(times) > 10 * DAY:
        counts = np.bincount(days(times, pace.step) % 7, minlength=7)
        pace = pace._replace(closed_days=tuple(np.flatnonzero(20 * counts < counts.max()).tolist()))
        elapsed = _open_time(times, elapsed, pace)
        pace = pace._replace(step=_usual(elapsed))
    steps = elapsed[(elapsed > 0) & (elapsed < np.inf)] / pace.step
    is_grid = np.count_nonzero(np.abs(steps - 1) < _JITTER) >= _MOSTLY * len(steps)
    return pace._replace(gap=GRID_GAP if is_grid else IRREGULAR_GAP)


def _usual(elapsed: Floats) -> float:
    positive = elapsed[(elapsed > 0) & (elapsed < np.inf)]
    return float(np.quantile(positive, 0.5, method="lower")) if len(positive) else 1.0


def _open_time(times: Floats, elapsed: Floats, pace: Pace) -> Floats:
    """`elapsed` without closed days, and without the hour by which the clocks were changed."""
    if pace.closed_days:
        weeks, weekday = np.divmod(days(times, pace.step), 7)
        passed = weeks * len(pace.closed_days) + np.searchsorted(pace.closed_days, weekday)
        less = elapsed - DAY * np.diff(passed, prepend=0)
        elapsed = np.where(less > 0, less, elapsed)
    if pace.step < (1 + _JITTER) * HOUR:
        is_off = np.abs(np.abs(elapsed - pace.step) - HOUR) < _JITTER * pace.step
        is_off[is_off] = _may_change_clocks(times[is_off])
        elapsed = np.where(is_off, pace.step, elapsed)
    return elapsed


def _may_change_clocks(times: Floats) -> Bools:
    """Clocks change in the small hours of a Sunday in spring or autumn."""
    month = times.astype("M8[s]").astype("M8[M]").astype(np.int64) % 12 + 1
    is_night = (days(times, HOUR) % 7 == 6) & (times % DAY <= 4 * HOUR)
    return np.asarray(is_night & np.isin(month, _CLOCK_CHANGE_MONTHS))


def _with_repeated_hours_apart(numbers: Ints, units: Ints, times: Floats) -> Ints:
    """An order in which an hour that local time goes through twice comes twice, in turn."""
    order = np.arange(len(times))
    repeats = 1 + np.flatnonzero((np.diff(times) == 0) & (np.diff(units) == 0))
    repeats = repeats[_may_change_clocks(times[repeats])]
    if not len(repeats):
        return order
    is_newest_first = (np.diff(numbers) < 0).mean() > 0.5
    is_again = np.zeros(len(times), bool)
    is_again[repeats - is_newest_first] = True
    return np.lexsort((order, is_again, times // HOUR, units))
