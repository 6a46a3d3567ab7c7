"""Arrange described rows by unit and time."""

import numpy as np

from nocurl_core.data import remarks
from nocurl_core.data.context import wording
from nocurl_core.data.context.background import Background
from nocurl_core.data.context.baseline import Usual
from nocurl_core.data.context.clusters import clusters_of
from nocurl_core.data.context.examine import Examiner, Findings
from nocurl_core.data.context.lags import lagged_columns, lagged_rows, lags_named
from nocurl_core.data.describe import Description, with_unused_marked
from nocurl_core.data.rows import Dependence
from nocurl_core.data.survey import Survey
from nocurl_core.limits import Limits
from nocurl_core.numerics.clock import Clock
from nocurl_core.spec.context import Context
from nocurl_core.spec.params import Params
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.table import Table


def arrange(
    table: Table, described: Description, params: Params, limits: Limits, clock: Clock
) -> Description:
    """Rows with their lags and their background, and the notes on those."""
    rows, survey, _ = described
    if not (params.lags or table.unit or table.time):
        notes = remarks.on_order(rows.names, survey.sample, survey.rows) if params.time else []
        return Description(rows, survey, notes)
    # Too many nodes are refused before any more rows are read.
    lagged_columns(rows.columns, lags_named(params), limits.max_columns)
    most_lags = limits.max_columns // len(rows.columns) - 1
    examiner = Examiner(table, described, params, most_lags, clock)
    is_asked = bool(params.lags or KeyRequest.of(params).named)
    if not is_asked and (clock.is_over() or not examiner.may_show_something()):
        return Description(rows, survey, [])
    found = examiner.examine()
    if (found.plan.lags or found.plan.allowed_for) and (is_asked or not clock.is_over()):
        return _arranged(table, described, found, params, limits)
    if not is_asked:
        return Description(rows, survey, [])
    context = _context(table, found, None)
    notes = wording.on_context(context, found.keys.in_seconds, params, gaps=0)
    return Description(rows._replace(dependence=Dependence(context)), survey, notes)


def _arranged(
    table: Table, described: Description, found: Findings, params: Params, limits: Limits
) -> Description:
    keys, series, plan, placed, held = found
    timeline = series.timeline
    explained = np.flatnonzero(timeline.past >= plan.reach)
    columns = lagged_columns(described.rows.columns, plan.lags, limits.max_columns)
    rows = lagged_rows(described.rows, columns, series, explained)
    survey = Survey(rows)
    usual = Usual.of(series, plan, has_times=keys.times is not None)
    context = _context(table, found, usual)
    rows = rows._replace(
        columns=with_unused_marked(columns, survey),
        background=Background(series, plan, explained) if plan.allowed_for or plan.levels else None,
        dependence=Dependence(
            context,
            clusters_of(timeline, plan.lags)[explained],
            usual.at(explained[survey.sample.numbers]) if usual else None,
        ),
    )
    gaps = int(np.count_nonzero(timeline.past == 0)) - timeline.unit_count
    notes = wording.on_context(context, keys.in_seconds, params, gaps)
    unexplained = len(timeline.numbers) - len(explained)
    notes += wording.on_rows(context, keys.rows - placed, unexplained, held)
    return Description(rows, survey, notes)


def _context(table: Table, found: Findings, usual: Usual | None) -> Context:
    keys, series, plan, _, _ = found
    has_units, has_times, pace = (
        keys.units is not None,
        keys.times is not None,
        series.timeline.pace,
    )
    names = np.array([column.name for column in series.basis.columns])
    return Context(
        unit=table.unit if has_units else [],
        time=table.time,
        lags=plan.lags,
        allowed_for=plan.allowed_for,
        units=series.timeline.unit_count if has_units else None,
        step=pace.step if has_times else None,
        closed_days=list(pace.closed_days) or None,
        gap=pace.gap if has_times else None,
        constant_in_units=names[plan.in_units & (not plan.keeps_levels)].tolist() or None,
        baseline=usual.as_data(keys.labels) if usual else None,
    )
