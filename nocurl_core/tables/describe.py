"""Show how a table is read, before anything is learned from it."""

import sys
from math import isnan
from typing import Any

import numpy as np

from nocurl_core.errors import ParameterError
from nocurl_core.limits import Limits
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.params import Params
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.cells import BLANKS, MISSING
from nocurl_core.tables.info import ColumnInfo, TableInfo
from nocurl_core.tables.keys.request import NO_KEYS
from nocurl_core.tables.kinds import NUMBER
from nocurl_core.tables.reader import OpenTable, open_source
from nocurl_core.tables.source import Batch, read_ahead

_EXAMPLES = 3


def describe(data: Any, options: ReadOptions, limits: Limits | None = None) -> TableInfo:
    """Read the whole table. A bad cell in a column that would be used raises `DataError`."""
    return describe_open(OpenTable(data, options, limits, every_column=True))


def describe_open(table: OpenTable) -> TableInfo:
    """As `describe`, of a table that was opened with `every_column`."""
    rows = 0
    examples: dict[int, list[float]] = {}
    missing = np.zeros(len(table.names), np.int64)
    for batch, chunk in read_ahead(table.batches_and_chunks()):
        if not rows:
            examples = dict(zip(table.positions, map(_first_values, chunk.values.T), strict=True))
        rows += len(batch)
        missing[table.positions] += np.isnan(chunk.values).sum(axis=0)
        for position in table.reasons:
            is_numeric = table.verdicts.get(position, NUMBER).is_numeric
            missing[position] += _count_missing(batch, position, is_numeric)
    columns = []
    for position, name in enumerate(table.names):
        verdict = table.verdicts.get(position, NUMBER)
        if position not in table.padding:
            columns.append(
                ColumnInfo(
                    name=name,
                    type=verdict.kind,
                    missing=int(missing[position]),
                    used=position not in table.reasons,
                    reason=table.reasons.get(position),
                    levels=None if verdict.levels is None else list(verdict.levels.names),
                    is_numeric=verdict.is_numeric,
                    examples=[] if verdict.levels else examples.get(position, []),
                )
            )
    source = table.source
    return TableInfo(
        rows=rows,
        format=source.format,
        sheets=source.sheets,
        sheet=source.sheet,
        notes=table.notes,
        columns=columns,
    )


def _first_values(values: Floats) -> list[float]:
    return [float(value) for value in values[~np.isnan(values)][:_EXAMPLES]]


def _count_missing(batch: Batch, position: int, is_numeric: bool) -> int:
    if position not in batch.texts:
        return int(np.isnan(batch.column(position)).sum())
    text = batch.texts[position].fill_null("").str.strip_chars()
    blank = text.str.to_lowercase().is_in(list(MISSING)) if is_numeric else text.is_in(list(BLANKS))
    return int(blank.sum())


def sample_rows(
    data: Any, options: ReadOptions, columns: list[str], count: int, limits: Limits | None = None
) -> dict[str, list[float | str | None]]:
    """Up to `count` evenly spread rows of some columns: numbers, labels, and None where missing.

    A name such as `x[t-1]` gives the column `x` one row earlier, in the order of time.
    """
    names = open_source(data, options, limits or Limits(), [], NO_KEYS).names
    lagged = [name for name in columns if name not in names]
    split = dict(zip([*names, *lagged], split_lags([*names, *lagged], sys.maxsize), strict=True))
    wanted = {name: split[name] if name in lagged else (name, 0) for name in columns}
    chosen = [column for column, _ in wanted.values()]
    has_lags = any(lag for _, lag in wanted.values())
    excluded = [name for name in options.exclude or [] if name not in chosen]
    options = options.model_copy(update={"columns": chosen, "exclude": excluded})
    if has_lags:
        options = Params(**options.model_dump(include=set(ReadOptions.model_fields)), lags=1)
    table = OpenTable(data, options, limits)
    for position, reason in table.reasons.items():
        if table.names[position] in chosen:
            raise ParameterError(f"Column {table.names[position]!r} cannot be plotted: {reason}.")

    rows = _in_time_order(table) if has_lags else _thinned(table, 16 * max(count, 1))
    picked = np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(np.int64)
    index_of = {variable.name: index for index, variable in enumerate(table.variables)}
    sample: dict[str, list[float | str | None]] = {}
    for name, (column, lag) in wanted.items():
        levels = table.variables[index_of[column]].levels
        earlier = picked - min(lag, len(rows))
        values = np.where(earlier < 0, np.nan, rows[earlier, index_of[column]]).tolist()
        sample[name] = [None if isnan(v) else levels[int(v)] if levels else v for v in values]
    return sample


def _thinned(table: OpenTable, most: int) -> Floats:
    """The number of rows is not known ahead, so the stride doubles whenever too many are held."""
    kept = np.empty((0, len(table.variables)))
    stride, seen = 1, 0
    for chunk in table.chunks():
        kept = np.concatenate([kept, chunk.values[-seen % stride :: stride]])
        seen += len(chunk.values)
        while len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept


def _in_time_order(table: OpenTable) -> Floats:
    values = np.concatenate([chunk.values for chunk in table.chunks()])
    keys = table.keys()
    order = [key for key in (keys.times, keys.units) if key is not None]
    return values[np.lexsort(order)] if order else values
