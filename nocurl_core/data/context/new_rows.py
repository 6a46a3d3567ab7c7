"""Read any rows as the nodes of a result, with their lags and what is usual for them."""

from typing import Any, NamedTuple

import numpy as np

from nocurl_core.data.context.baseline import errors_of, usual_at
from nocurl_core.data.context.clusters import clusters_of
from nocurl_core.data.context.timeline import GRID_GAP, Pace, Timeline, lay_out
from nocurl_core.data.rows import conditions_of
from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Context
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.notes import listing
from nocurl_core.spec.params import Params
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.spec.result import ResultData
from nocurl_core.spec.schema import Column
from nocurl_core.tables.asked import with_options
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.levels import find_level
from nocurl_core.tables.reader import open_source, open_table
from nocurl_core.tables.table import Chunk, Keys, Table, Variable


class NewRows(NamedTuple):
    """Rows in the order given.

    values: (nodes, rows) in the user's units, a level as its code. NaN for a blank, a level that
        the result does not know, a column that is absent, or a past that the rows do not hold.
    usual: (nodes, rows), what the unit and the time add to each node, on its scale.
    errors: (nodes, some), ways in which `usual` may be wrong for the rows as a whole.
    is_known: false where the result has levels for units, but none for the row's.
    clusters: each row's unit or run of time; None if the result took rows as independent.
    unseen: for each column that has any, the levels that the result does not know, with their rows.
    earlier: for each lag from 0, the row that lies so far before each, or -1.
    forced: for each column that the result's interventions set in some of these rows, in which.
    """

    values: Floats
    usual: Floats
    is_known: Bools
    clusters: Ints | None
    unseen: dict[str, dict[str, int]]
    errors: Floats
    earlier: list[Ints]
    forced: dict[str, Bools]

    @property
    def has_past(self) -> Bools:
        """True where as many rows as there are lags lie directly before it."""
        return self.earlier[-1] >= 0


def read_nodes(result: ResultData, data: Any, limits: Limits | None = None) -> NewRows:
    """`data` is anything that `learn_dag` reads, a single row, or a `ReadAs`.

    A lagged node is read from a column of its own name if there is one.
    """
    context = result.context or Context(unit=[], time=[], lags=result.lags, allowed_for=[])
    schema = {column.name: column for column in result.columns}
    table = _open(result, schema, context, *with_options(data), limits or Limits())
    chunks = list(table.chunks())
    cells = np.concatenate([chunk.values for chunk in chunks]).T
    given = {
        variable.name: _coded(line, variable, schema[variable.name])
        for variable, line in zip(table.variables, cells, strict=True)
    }
    keys = table.keys()
    pace = Pace(context.step or 1.0, tuple(context.closed_days or ()), context.gap or GRID_GAP)
    timeline = lay_out(keys, pace)
    present, wrong, is_known = _usual(context, keys)
    errors = np.zeros((len(schema), max(map(len, wrong.values()), default=1)))
    values, usual = np.full((len(schema), keys.rows), np.nan), np.zeros((len(schema), keys.rows))
    earlier = [_earlier(timeline, lag, keys.rows) for lag in range(context.lags + 1)]
    for node, (name, lag) in enumerate(split_lags(result.nodes, context.lags)):
        rows = earlier[lag]
        if result.nodes[node] in given:
            values[node] = given[result.nodes[node]]
        elif name in given:
            values[node] = np.where(rows < 0, np.nan, given[name][rows])
        if name in present:
            usual[node] = np.where(rows < 0, present[name], present[name][rows])
            errors[node] = wrong[name]
    clusters = None
    if (context.lags or context.allowed_for) and len(timeline.numbers):
        clusters = keys.rows**2 + np.arange(keys.rows)
        clusters[timeline.numbers] = clusters_of(timeline, context.lags)
        clusters = np.unique(clusters, return_inverse=True)[1]
    unseen = {
        variable.name: labels
        for variable, line in zip(table.variables, cells, strict=True)
        if (labels := _unseen(line, given[variable.name], variable))
    }
    forced = _forced(result, table, chunks)
    return NewRows(values, usual, is_known, clusters, unseen, errors, earlier, forced)


def _open(
    result: ResultData,
    schema: dict[str, Column],
    context: Context,
    data: Any,
    options: ReadOptions,
    limits: Limits,
) -> Table:
    request = KeyRequest(context.unit, context.time)
    names = set(open_source(data, options, limits, [], request).names)
    _refuse_other_case(result.nodes, names)
    if not (wanted := [name for name in result.nodes if name in names]):
        raise DataError(f"The rows have none of the graph's columns: {listing(result.nodes)}.")
    asked = options.model_dump(include=set(ReadOptions.model_fields)) | {
        "columns": wanted,
        "exclude": None,
        "categorical": [name for name in wanted if schema[name].levels and not schema[name].values],
        "date_order": options.date_order or result.params.get("date_order"),
        "unit": context.unit if names.issuperset(context.unit) else None,
        "time": context.time if names.issuperset(context.time) else None,
    }
    labels = (result.params.get("interventions") or {}).get("column")
    labels = labels if labels in names else None
    return open_table(data, Params(**asked), limits=limits, condition_column=labels)


def _refuse_other_case(nodes: list[str], names: set[str]) -> None:
    """Such a column is surely meant, and would otherwise count as absent."""
    spelt = {name.casefold(): name for name in names.difference(nodes)}
    for node in nodes:
        if node not in names and node.casefold() in spelt:
            raise DataError(
                f"The rows have {spelt[node.casefold()]!r} where the graph has {node!r}. "
                "Spell each column's name as the graph does."
            )


def _forced(result: ResultData, table: Table, chunks: list[Chunk]) -> dict[str, Bools]:
    if not table.conditions:
        return {}
    conditions = np.concatenate([conditions_of(chunk) for chunk in chunks])
    forced: dict[str, Bools] = {}
    for code, label in enumerate(table.conditions):
        for name in result.params["interventions"]["targets"].get(label, ()):
            forced[name] = (conditions == code) | forced.get(name, False)
    return forced


def _coded(line: Floats, variable: Variable, column: Column) -> Floats:
    if variable.levels is None:
        return line
    if column.levels is None:
        raise DataError(
            f"Column {column.name!r} holds text, such as {variable.levels[-1]!r}, where the graph "
            "has numbers. Correct or clear those cells."
        )
    found = [find_level(column.levels, label) for label in variable.levels]
    codes = np.array([np.nan if at is None else column.codes[at] for at in [*found, None]])
    return codes[np.nan_to_num(line, nan=-1).astype(np.int64)]


def _unseen(line: Floats, coded: Floats, variable: Variable) -> dict[str, int]:
    lost = line[np.isnan(coded) & ~np.isnan(line)].astype(np.int64)
    return {
        label: int(n)
        for label, n in zip(variable.levels or (), np.bincount(lost), strict=False)
        if n
    }


def _earlier(timeline: Timeline, lag: int, count: int) -> Ints:
    """The row that lies `lag` before each, or -1."""
    if not lag:
        return np.arange(count)
    rows, places = np.full(count, -1), np.flatnonzero(timeline.past >= lag)
    rows[timeline.numbers[places]] = timeline.numbers[places - lag]
    return rows


def _usual(context: Context, keys: Keys) -> tuple[dict[str, Floats], dict[str, Floats], Bools]:
    if context.baseline is None:
        return {}, {}, np.ones(keys.rows, bool)
    units = np.full(keys.rows, -1) if keys.units is None else keys.units
    times = np.full(keys.rows, np.nan) if keys.times is None else keys.times
    usual, is_known = usual_at(context.baseline, keys.labels, units, times, context.step or 1.0)
    errors = errors_of(context.baseline, times, is_known, context.step or 1.0)
    names = context.baseline.columns
    return dict(zip(names, usual, strict=True)), dict(zip(names, errors, strict=True)), is_known
