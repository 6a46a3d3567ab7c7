"""Typed columns, through Polars."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.tables.source import Batch, Kind, Source, rows_per_batch, steps


def to_batch(frame: pl.DataFrame, positions: Sequence[int]) -> Batch:
    """Split a frame of floats and strings, whose columns are at `positions` in the table."""
    is_text = [isinstance(dtype, pl.String) for dtype in frame.dtypes]
    texts = {positions[index]: frame.to_series(index) for index in np.flatnonzero(is_text).tolist()}
    numeric = [position for position in positions if position not in texts]
    if not numeric:
        return Batch(np.empty((frame.height, 0)), {}, texts)
    if texts:
        frame = pl.DataFrame([s for s, text in zip(frame, is_text, strict=True) if not text])
    numbers = frame.to_numpy().astype(np.float64, copy=False)
    return Batch(numbers, {position: slot for slot, position in enumerate(numeric)}, texts)


def from_polars(data: Any, limits: Limits) -> Source:
    """Take a Polars frame, lazy or not."""
    with explained("frame"):
        schema = data.collect_schema()

    def frames(positions: list[int], step: int) -> Iterator[tuple[pl.DataFrame, float]]:
        if isinstance(data, pl.LazyFrame):
            # Its length is not known until the query has run.
            parts = data.select(pl.nth(positions)).collect_batches(chunk_size=step)
            return ((part, 0.0) for part in parts)
        chosen = data[:, positions]
        return ((chosen[rows], fraction) for rows, fraction in steps(data.height, step))

    return from_frames("frame", schema.dtypes(), schema.names(), frames, limits)


def from_frames(
    format: str,
    dtypes: list[pl.DataType],
    names: list[str],
    frames: Callable[[list[int], int], Iterable[tuple[pl.DataFrame, float]]],
    limits: Limits,
) -> Source:
    """`frames` gives the columns wanted, so many rows at a time, with the fraction read."""
    limits.check("max_columns", len(names))
    kind_of = {dtype: _kind(dtype) for dtype in set(dtypes)}
    kinds = {position: kind for position, dtype in enumerate(dtypes) if (kind := kind_of[dtype])}
    awkward = {dtype for dtype in kind_of if not _is_plain(dtype)}

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        positions = list(range(len(dtypes)) if wanted is None else wanted)
        casts = [
            _plain(pl.nth(index), dtypes[position])
            for index, position in enumerate(positions)
            if dtypes[position] in awkward
        ]

        with explained(format):
            for frame, fraction in frames(positions, rows_per_batch(len(positions))):
                batch = to_batch(frame.with_columns(casts) if casts else frame, positions)
                batch.fraction = fraction
                yield batch

    source = Source(format, names, batches, kinds, is_columnar=True)
    for position, dtype in enumerate(dtypes):
        if isinstance(dtype, pl.Enum):
            source.orders[position] = dtype.categories.to_list()
    return source


def _kind(dtype: pl.DataType) -> Kind | None:
    if dtype in (pl.Date, pl.Datetime):
        return "timestamp"
    if dtype in (pl.Categorical, pl.Enum):
        return "category"
    scalar = dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.String, pl.Boolean, pl.Null)
    return None if scalar else "nested"


def _is_plain(dtype: pl.DataType) -> bool:
    return dtype in (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.String)


def _plain(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype in (pl.Date, pl.Datetime):
        return column.dt.epoch("us") / 1e6
    if dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if _kind(dtype) == "nested":
        return column.is_not_null().cast(pl.Float64).replace(0.0, None)
    return column.cast(pl.Float64 if dtype.is_numeric() or dtype == pl.Null else pl.String)


@contextmanager
def explained(
    format: str, error_type: type[Exception] = pl.exceptions.PolarsError
) -> Iterator[None]:
    """Turn a library's errors into ours."""
    try:
        yield
    except (error_type, pl.exceptions.PanicException, OSError, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(f"The {format} data is damaged or not supported: {cause}") from None
