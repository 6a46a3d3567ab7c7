"""Typed columns, through Polars: its frames, Arrow data, and Parquet and Arrow files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.tables.source import Batch, Kind, Source, rows_per_batch

# A slice unpacks every page that it touches, so it spans whole row groups of the usual sizes.
_SLICE_ROWS = 250_000
_SLICE_BYTES = 2**29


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


def from_frame(data: Any, limits: Limits, format: str = "frame") -> Source:
    """Take a Polars frame, lazy or not, or anything with Arrow's stream interface."""
    with _explained(format):
        if isinstance(data, pl.LazyFrame):
            return _from_frames(
                format,
                data.collect_schema(),
                lambda names, step: data.select(pl.nth(names)).collect_batches(chunk_size=step),
                limits,
            )
        frame = data if isinstance(data, pl.DataFrame) else pl.DataFrame(data)
    return _from_frames(
        format, frame.schema, lambda at, step: frame[:, at].iter_slices(step), limits
    )


def from_file(path: Path, format: str, limits: Limits) -> Source:
    with _explained(format):
        if format == "arrow-stream":
            limits.check("max_document_bytes", path.stat().st_size)
            with path.open("rb") as stream:
                return from_frame(pl.read_ipc_stream(stream), limits, "arrow")
        scan = pl.scan_parquet if format == "parquet" else pl.scan_ipc
        lazy = scan(path, glob=False, hive_partitioning=False)
        schema = lazy.collect_schema()
        limits.check("max_columns", len(schema))
        rows = lazy.select(pl.len()).collect().item()
    limits.check("max_unpacked_bytes", 8 * rows * len(schema))

    def frames(positions: list[int], step: int) -> Iterator[pl.DataFrame]:
        # Polars' own streaming reads far ahead, so that its memory grows with the file.
        size = max(min(_SLICE_ROWS, _SLICE_BYTES // (8 * len(positions))), step)
        # It also loads a row group whole, however large, unless asked for few columns at a time.
        groups = np.array_split(positions, min(len(positions), 6) if rows > size else 1)
        parts = [
            lazy if len(at) == len(schema) else lazy.select(pl.nth(at.tolist())) for at in groups
        ]
        for start in range(0, rows, size):
            pieces = (part.slice(start, size).collect() for part in parts)
            yield from reduce(pl.DataFrame.hstack, pieces).iter_slices(step)

    return _from_frames(format, schema, frames, limits)


def _from_frames(
    format: str,
    schema: pl.Schema,
    frames: Callable[[list[int], int], Iterable[pl.DataFrame]],
    limits: Limits,
) -> Source:
    limits.check("max_columns", len(schema))
    dtypes = schema.dtypes()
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

        def convert(frame: pl.DataFrame) -> Batch:
            return to_batch(frame.with_columns(casts) if casts else frame, positions)

        with _explained(format):
            # No loop variable, which would keep one slice of a file while the next is read.
            yield from map(convert, frames(positions, rows_per_batch(len(positions))))

    source = Source(format, schema.names(), batches, kinds)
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
def _explained(format: str) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.DuplicateError as error:
        raise DataError(f"Column names are repeated: {str(error).splitlines()[0]}.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise DataError(f"The {format} data is damaged or not supported: {cause}") from None
