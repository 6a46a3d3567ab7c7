"""Give rows back as a frame, with their other columns and in their own types."""

from typing import Any

import numpy as np
import polars as pl

from nocurl_core.limits import Limits
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.result import ResultData
from nocurl_core.spec.schema import Column
from nocurl_core.tables.asked import with_options
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.reader import open_source
from nocurl_core.tables.source import Batch

_LARGEST_WHOLE = 2**53


def as_frame(result: ResultData, rows: Any, values: Floats, limits: Limits) -> pl.DataFrame:
    """`values` are the nodes as they were read from `rows`."""
    if isinstance(rows, pl.DataFrame) and len(rows) == values.shape[1]:
        return rows
    source = open_source(*with_options(rows), limits, [], KeyRequest([], []))
    batches = list(source.batches(None))
    nodes = {name: node for node, name in enumerate(result.nodes)}
    lines = []
    for position, name in enumerate(source.names):
        node = nodes.get(name)
        if node is not None and _is_numeric(result.columns[node]):
            like = pl.Float64() if result.columns[node].kind == "number" else pl.Int64()
            line = as_series(result.columns[node], values[node], like)
        else:
            line = _as_written(batches, position)
            if source.kinds.get(position) == "timestamp" and line.dtype.is_numeric():
                line = (line * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
            elif node is not None and result.columns[node].levels == ("false", "true"):
                line = as_series(result.columns[node], values[node], pl.Boolean())
        lines.append(line.alias(name or f"Unnamed: {position}"))
    return pl.DataFrame(lines)


def as_series(column: Column, x: Floats, like: pl.DataType) -> pl.Series:
    """In the type of the line that it replaces, if that can hold it."""
    if _is_numeric(column):
        line = _numbers(x)
        if like.is_float() or (like == pl.Boolean and column.values == (0, 1)):
            line = line.cast(like)
    elif like == pl.Boolean or (like.is_numeric() and column.kind == "yes_no"):
        line = _numbers(x).cast(like)
    else:
        line = pl.Series(column.levels).gather(_numbers(x))
        # An Enum may lack a level that no row had.
        typed = line.cast(like, strict=False)
        line = typed if typed.null_count() == line.null_count() else line
    return line.alias(column.name)


def _is_numeric(column: Column) -> bool:
    return not column.levels or bool(column.values)


def _numbers(x: Floats) -> pl.Series:
    """Whole numbers as such, and blanks as null."""
    line = pl.Series(x, nan_to_null=True)
    is_whole = np.isnan(x) | ((x == np.rint(x)) & (np.abs(x) < _LARGEST_WHOLE))
    return line.cast(pl.Int64) if is_whole.all() else line


def _as_written(batches: list[Batch], position: int) -> pl.Series:
    if not any(position in batch.texts for batch in batches):
        return _numbers(np.concatenate([batch.column(position) for batch in batches]))
    parts = (
        batch.texts[position] if position in batch.texts else _numbers(batch.column(position))
        for batch in batches
    )
    return pl.concat([part.cast(pl.String) for part in parts])
