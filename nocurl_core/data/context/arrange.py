"""Arrange described rows by unit and time."""

import numpy as np

from nocurl_core.data import remarks
from nocurl_core.data.basis import Basis
from nocurl_core.data.context import wording
from nocurl_core.data.context.background import Background
from nocurl_core.data.context.baseline import Usual
from nocurl_core.data.context.clusters import clusters_of, part_of
from nocurl_core.data.context.lags import check_order, lagged_columns, lagged_rows
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.planner import Planner
from nocurl_core.data.context.series import Series
from nocurl_core.data.context.timeline import Timeline, lay_out
from nocurl_core.data.describe import Description, with_unused_marked
from nocurl_core.data.rows import Dependence
from nocurl_core.data.survey import Survey
from nocurl_core.limits import Limits
from nocurl_core.spec.context import Context
from nocurl_core.spec.params import Params
from nocurl_core.tables.table import Keys, Table

# The cells of the rows in which things are looked for, and of those that are held in memory.
_CELLS_TESTED, _FEWEST_ROWS_TESTED, MOST_CELLS = 400_000, 5000, 60_000_000
_FEWEST_ROWS = 10


def arrange(table: Table, described: Description, params: Params, limits: Limits) -> Description:
    """Rows with their lags and their background, and the notes on those."""
    arranger = _Arranger(table, described, params, limits)
    if params.lags or ((table.unit or table.time) and arranger.may_show_something()):
        return arranger.arranged()
    return arranger.as_independent()


class _Arranger:
    def __init__(self, table: Table, described: Description, params: Params, limits: Limits):
        self._table, self._params, self._limits = table, params, limits
        self._rows, self._survey, _ = described
        self._is_streamed = len(self._survey.sample.numbers) < self._survey.rows

    def as_independent(self) -> Description:
        rows, survey = self._rows, self._survey
        is_asked = self._params.time is None or self._table.time
        notes = [] if is_asked else remarks.on_order(rows.names, survey.sample, survey.rows)
        return Description(rows, survey, notes)

    def may_show_something(self) -> bool:
        """A table too large for its sample is judged by its first rows, and by its drift."""
        if not self._is_streamed:
            return True
        keys, sample = self._table.keys(batches=1), self._survey.sample
        timeline = lay_out(keys)
        # So many units may come before the second time that none has returned yet.
        if keys.units is not None and (timeline.steps == np.inf).all():
            return True
        if self._plan(self._series(timeline), keys)[0].allowed_for:
            return True
        if keys.times is None or abs(np.corrcoef(timeline.numbers, timeline.times)[0, 1]) < 0.9:
            return False
        rows = int(sample.numbers[-1]) + 1
        by_row = Keys(rows, None, [], np.full(rows, np.nan), False)
        np.put(by_row.times, sample.numbers, sample.numbers)  # type: ignore[arg-type]
        series = Series(self._rows, self._basis(), [sample], lay_out(by_row))
        return bool(self._plan(series, by_row)[0].allowed_for)

    def arranged(self) -> Description:
        table, params, rows = self._table, self._params, self._rows
        if isinstance(params.lags, int):
            lagged_columns(rows.columns, params.lags, self._limits.max_columns)
        keys = table.keys()
        timeline = lay_out(keys)
        placed = len(timeline.numbers)
        if placed * len(rows.columns) > MOST_CELLS:
            timeline = timeline.keep(part_of(timeline, MOST_CELLS // len(rows.columns)))
        kept = len(timeline.numbers) / max(placed, 1)
        series = self._series(timeline)
        if params.lags != "auto" and params.lags:
            check_order(series.timeline, params.lags, table.time, table.unit)
        plan, has_units = self._plan(series, keys)
        chosen = [wording.on_chosen_lags(plan.lags)] if params.lags == "auto" else []
        if not (plan.lags or plan.allowed_for):
            context = Context(unit=[], time=[], lags=0, allowed_for=[]) if chosen else None
            rows, survey, notes = self.as_independent()
            dependence = context and Dependence(context)
            return Description(rows._replace(dependence=dependence), survey, chosen or notes)
        if keys.units is not None and not has_units:
            keys = keys._replace(units=None)
            series = self._series(lay_out(keys))
        timeline = series.timeline
        explained = np.flatnonzero(timeline.past >= plan.reach)
        columns = lagged_columns(rows.columns, plan.lags, self._limits.max_columns)
        rows = lagged_rows(rows, columns, series, explained)
        survey = Survey(rows)
        usual = Usual(series, plan) if plan.levels or plan.patterns else None
        context = self._context(keys, timeline, plan, usual)
        dependence = Dependence(
            context,
            clusters_of(timeline, plan.lags)[explained],
            usual.at(explained[survey.sample.numbers]) if usual else None,
        )
        rows = rows._replace(
            columns=with_unused_marked(columns, survey),
            background=Background(series, plan, explained) if plan.allowed_for else None,
            dependence=dependence,
        )
        gaps = int(np.count_nonzero(timeline.past == 0)) - timeline.unit_count
        notes = wording.on_unit(context) + wording.on_time(context, keys.in_seconds, gaps) + chosen
        unexplained = len(timeline.numbers) - len(explained)
        notes += wording.on_rows(context, keys.rows - placed, unexplained, kept)
        return Description(rows, survey, notes)

    def _basis(self) -> Basis:
        return Basis.spanning(self._rows.columns, self._survey.low, self._survey.high)

    def _series(self, timeline: Timeline) -> Series:
        blocks = self._rows.blocks() if self._is_streamed else [self._survey.sample]
        return Series(self._rows, self._basis(), blocks, timeline)

    def _plan(self, series: Series, keys: Keys) -> tuple[Plan, bool]:
        """What to allow for, and whether the units count for anything."""
        params, d = self._params, len(series.values)
        plan = Plan(*np.zeros((3, d), bool), lags=0 if params.lags == "auto" else params.lags)
        if len(series.timeline.numbers) < _FEWEST_ROWS:
            return plan, keys.units is not None
        most = max(_CELLS_TESTED // d, _FEWEST_ROWS_TESTED, 10 * series.basis.size)
        part = series.part(part_of(series.timeline, most))
        planner = Planner(
            part if part.timeline.past.max(initial=-1) > plan.lags else series,
            plan,
            params.lags != 0,
        )
        by_default = params.method != "paper"
        if keys.units is not None and (by_default or params.unit != "auto") and self._has_levels():
            planner.find_levels(is_named=params.unit != "auto")
        if keys.units is not None and params.unit == "auto" and not plan.levels:
            # An id that makes no difference, beside times that never repeat, is no unit.
            whole = keys._replace(units=None)
            if keys.times is not None and not ((timeline := lay_out(whole)).steps == 0).any():
                return self._plan(self._series(timeline), whole)
        is_timed = keys.times is not None and (by_default or params.time != "auto")
        if is_timed:
            planner.find_patterns(keys.in_seconds)
        if params.lags == "auto":
            planner.find_lags(self._limits.max_columns // d - 1)
        if is_timed and (series.timeline.past > plan.lags).sum() >= _FEWEST_ROWS:
            planner.find_memory()
        return plan, keys.units is not None

    def _has_levels(self) -> bool:
        """A unit that is a node shows its levels as edges."""
        unit = self._table.unit
        nodes = [column for column in self._rows.columns if column.name in unit and column.levels]
        return not (len(unit) == len(nodes) == 1)

    def _context(self, keys: Keys, timeline: Timeline, plan: Plan, usual: Usual | None) -> Context:
        has_units, has_times, pace = keys.units is not None, keys.times is not None, timeline.pace
        return Context(
            unit=self._table.unit if has_units else [],
            time=self._table.time,
            lags=plan.lags,
            allowed_for=plan.allowed_for,
            units=timeline.unit_count if has_units else None,
            step=pace.step if has_times else None,
            closed_days=list(pace.closed_days) or None,
            gap=pace.gap if has_times else None,
            constant_in_units=np.array(self._rows.names)[plan.in_units].tolist() or None,
            baseline=usual.as_data(keys.labels) if usual else None,
        )
