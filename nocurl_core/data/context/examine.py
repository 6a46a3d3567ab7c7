"""Hold a table's rows by unit and time, and find what they show."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.context.clusters import part_of
from nocurl_core.data.context.lags import check_order, lags_named
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.planner import Planner
from nocurl_core.data.context.series import Series
from nocurl_core.data.context.timeline import Timeline, lay_out
from nocurl_core.data.describe import Description
from nocurl_core.data.survey import is_among_first
from nocurl_core.errors import ParameterError
from nocurl_core.numerics.clock import Clock, unless_late
from nocurl_core.spec.notes import listing
from nocurl_core.spec.params import Params
from nocurl_core.tables.table import Keys, Table

# The cells that are held in memory, and the cells and the fewest rows in which things are tested.
MOST_CELLS, _CELLS_TESTED, _ROWS_TESTED = 60_000_000, 400_000, 5000
_FEWEST_ROWS = 10
_FEWEST_REPEATS = 0.05


class Findings(NamedTuple):
    """placed: how many rows have their unit and time. held: the share of those in `series`."""

    keys: Keys
    series: Series
    plan: Plan
    placed: int
    held: float


class Examiner:
    """`most_lags` bounds the lags that "auto" may choose."""

    def __init__(
        self, table: Table, described: Description, params: Params, most_lags: int, clock: Clock
    ) -> None:
        self._table, self._params, self._most_lags = table, params, most_lags
        self._is_over = clock.is_over_after_report
        self._rows, self._survey, _ = described
        self._basis = Basis.spanning(self._rows.columns, self._survey.low, self._survey.high)
        self._is_streamed = len(self._survey.sample.numbers) < self._survey.rows

    def may_show_something(self) -> bool:
        """A table too large for its sample is judged by its first rows, and by its drift."""
        if not self._is_streamed:
            return True
        keys, sample = self._table.keys(batches=1), self._survey.sample
        timeline = lay_out(keys)
        # So many units may come before the second time that none has returned yet.
        if keys.units is not None and (timeline.steps == np.inf).mean() > 1 - _FEWEST_REPEATS:
            return True
        if self._examine(keys, is_glance=True).plan.allowed_for:
            return True
        if keys.times is None or not _is_in_order(timeline):
            return False
        count = len(sample.numbers)
        sample = sample.take(
            np.flatnonzero(is_among_first(np.arange(count), 2 * _ROWS_TESTED / count))
        )
        places = np.arange(len(sample.numbers))
        by_row = lay_out(Keys(len(places), None, [], places.astype(float), False))
        series = Series(self._rows, self._basis, [sample._replace(numbers=places)], by_row)
        planner = self._planner(series)
        with unless_late(self._is_over):
            planner.find_patterns(in_seconds=False)
            planner.find_memory()
        return bool(planner.plan.allowed_for)

    def examine(self) -> Findings:
        keys = self._table.keys()
        self._check_named(keys)
        return self._examine(keys)

    def _examine(self, keys: Keys, is_glance: bool = False) -> Findings:
        """One that `is_glance` ends if the units differ."""
        params, timeline = self._params, lay_out(keys)
        placed, most = len(timeline.numbers), MOST_CELLS // len(self._rows.columns)
        if placed > most:
            timeline = timeline.keep(part_of(timeline, most))
        blocks = self._rows.blocks() if self._is_streamed else [self._survey.sample]
        series = Series(self._rows, self._basis, blocks, timeline)
        if params.lags:
            check_order(series.timeline, lags_named(params), self._table.time, self._table.unit)
        plan = Plan.empty(len(series.values), lags_named(params))
        if len(series.timeline.numbers) >= _FEWEST_ROWS:
            planner = self._planner(series)
            plan = planner.plan
            if keys.units is not None and self._may_allow_for(params.unit):
                planner.find_levels(is_named=params.unit != "auto", is_node=self._is_unit_a_node())
            if params.unit == "auto" and not plan.levels and _needs_no_unit(keys):
                return self._examine(keys._replace(units=None))
            if not (is_glance and plan.allowed_for):
                with unless_late(self._is_over):
                    self._find_in_time(planner, keys)
        return Findings(keys, series, plan, placed, len(timeline.numbers) / max(placed, 1))

    def _planner(self, series: Series) -> Planner:
        d, lags = len(series.values), lags_named(self._params)
        most = max(_CELLS_TESTED // d, _ROWS_TESTED, 10 * series.basis.size * (lags + 1))
        part = series.part(part_of(series.timeline, most))
        has_past = 2 * (part.timeline.past >= lags).mean() >= (series.timeline.past >= lags).mean()
        return Planner(part if has_past else series, Plan.empty(d, lags), self._params.lags != 0)

    def _find_in_time(self, planner: Planner, keys: Keys) -> None:
        """Lags make the order of the rows a time, if there is no other."""
        params = self._params
        is_timed = (keys.times is not None or params.lags != 0) and self._may_allow_for(params.time)
        if is_timed:
            planner.find_patterns(keys.in_seconds)
        if params.lags == "auto":
            planner.find_lags(self._most_lags)
        if is_timed:
            planner.find_memory()

    def _may_allow_for(self, key: str | list[str] | None) -> bool:
        return bool(key) and (key != "auto" or self._params.method != "paper")

    def _is_unit_a_node(self) -> bool:
        nodes = [column.name for column in self._rows.columns if column.levels]
        return len(self._table.unit) == 1 and self._table.unit[0] in nodes

    def _check_named(self, keys: Keys) -> None:
        if keys.units is not None and self._params.unit != "auto":
            filled = np.count_nonzero(keys.units >= 0)
            if not len(keys.labels) < (1 - _FEWEST_REPEATS) * filled:
                raise ParameterError(
                    f"unit names {listing(self._table.unit)}, which has {len(keys.labels):,} "
                    f"different values in {filled:,} rows. A unit must come in several rows."
                )
        if keys.times is not None and self._params.time != "auto":
            known = keys.times[~np.isnan(keys.times)]
            if not (len(known) and np.ptp(known)):
                raise ParameterError(
                    f"time names {listing(self._table.time)}, which has fewer than two different "
                    "times. Name another column, or set time to null."
                )


def _is_in_order(timeline: Timeline) -> bool:
    """Whether later rows have later times, or earlier ones; or too few to tell."""
    return not abs(np.corrcoef(timeline.numbers, timeline.times)[0, 1]) < 0.5


def _needs_no_unit(keys: Keys) -> bool:
    """An id that makes no difference, beside times that never repeat, is no unit."""
    if keys.units is None or keys.times is None:
        return False
    return not (lay_out(keys._replace(units=None)).steps == 0).any()
