"""Parquet and Arrow. PyArrow reads them, since it knows every type that they can hold."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow import parquet, types

from nocurl_core.limits import Limits
from nocurl_core.tables.frames import explained, from_frames
from nocurl_core.tables.source import Source, check_unique

# Called with the positions wanted and a number of rows. Gives each batch and the fraction read.
RecordBatches = Callable[[list[int], int], Iterator[tuple[pa.RecordBatch, float]]]

_SCALARS = (
    types.is_integer,
    types.is_floating,
    types.is_boolean,
    types.is_null,
    types.is_string,
    types.is_large_string,
    types.is_string_view,
    types.is_date,
    types.is_time,
    types.is_duration,
)
_BUFFER_BYTES = 2**16


def from_stream(data: Any, limits: Limits) -> Source:
    """Take anything with Arrow's stream interface. A stream can be read once, so it is kept."""
    with explained("frame", pa.ArrowException):
        table = pa.RecordBatchReader.from_stream(data).read_all()

    def batches(positions: list[int], step: int) -> Iterator[tuple[pa.RecordBatch, float]]:
        return _counted(iter(table.select(positions).to_batches(step)), len(table))

    return _from_batches("frame", table.schema, batches, limits)


def from_parquet(path: Path, limits: Limits) -> Source:
    with explained("parquet", pa.ArrowException), parquet.ParquetFile(path) as file:
        schema, metadata = file.schema_arrow, file.metadata
    limits.check("max_unpacked_bytes", 8 * metadata.num_rows * len(schema))
    names = schema.names

    def batches(positions: list[int], step: int) -> Iterator[tuple[pa.RecordBatch, float]]:
        # Buffered, so that memory does not grow with the size of a row group.
        with parquet.ParquetFile(
            path, metadata=metadata, buffer_size=_BUFFER_BYTES, pre_buffer=False
        ) as file:
            wanted = [names[at] for at in positions]
            # A name with a dot can also bring in the struct whose field it spells.
            read = (batch.select(wanted) for batch in file.iter_batches(step, columns=wanted))
            yield from _counted(read, metadata.num_rows)

    return _from_batches("parquet", schema, batches, limits)


def from_ipc(path: Path, limits: Limits, is_stream: bool) -> Source:
    """An Arrow file or stream."""
    open_ipc = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    with explained("arrow", pa.ArrowException), pa.OSFile(str(path)) as file:
        schema = open_ipc(file).schema

    def batches(positions: list[int], step: int) -> Iterator[tuple[pa.RecordBatch, float]]:
        rows = 0
        with pa.OSFile(str(path)) as file:
            reader = open_ipc(file)
            count = 0 if is_stream else reader.num_record_batches
            for number, batch in enumerate(
                reader if is_stream else map(reader.get_batch, range(count)), 1
            ):
                rows += len(batch)
                limits.check("max_unpacked_bytes", 8 * rows * len(schema))
                # Offsets come from the file, and nothing else checks them.
                (batch := batch.select(positions)).validate(full=True)
                fraction = file.tell() / file.size() if is_stream else number / count
                for start in range(0, len(batch), step):
                    yield batch.slice(start, step), fraction

    return _from_batches("arrow", schema, batches, limits)


def _counted(
    batches: Iterator[pa.RecordBatch], rows: int
) -> Iterator[tuple[pa.RecordBatch, float]]:
    done = 0
    for batch in filter(len, batches):
        done += len(batch)
        yield batch, done / rows


def _from_batches(format: str, schema: pa.Schema, batches: RecordBatches, limits: Limits) -> Source:
    limits.check("max_columns", len(schema))
    check_unique(schema.names)

    def frames(positions: list[int], step: int) -> Iterator[tuple[pl.DataFrame, float]]:
        with explained(format, pa.ArrowException):
            for batch, fraction in batches(positions, step):
                yield _to_polars(batch), fraction

    with explained(format, pa.ArrowException):
        empty = pa.RecordBatch.from_arrays([pa.nulls(0, f.type) for f in schema], schema=schema)
        source = from_frames(format, _to_polars(empty).dtypes, schema.names, frames, limits)
        ordered = [at for at, field in enumerate(schema) if getattr(field.type, "ordered", False)]
        if ordered and (first := next(batches(ordered, 1), None)):
            for position, column in zip(ordered, first[0].columns, strict=True):
                source.orders.setdefault(position, column.dictionary.to_pylist())
    return source


def _to_polars(batch: pa.RecordBatch) -> pl.DataFrame:
    for position, kind in enumerate(batch.schema.types):
        if not _polars_loads(kind):
            batch = batch.set_column(position, batch.field(position).name, _plain(batch[position]))
    return pl.DataFrame(batch.rename_columns(list(map(str, range(batch.num_columns)))))


def _polars_loads(kind: pa.DataType) -> bool:
    if types.is_dictionary(kind):
        return _polars_loads(kind.value_type)
    return kind == pa.float64() or any(is_scalar(kind) for is_scalar in _SCALARS)


def _plain(column: pa.Array) -> pa.Array:
    """The column in a type that Polars loads."""
    kind = column.type
    if _polars_loads(kind):
        return column
    if types.is_timestamp(kind):
        # The values are in UTC, and Polars knows few of the zones.
        return column.view(pa.timestamp(kind.unit))
    if types.is_decimal(kind):
        # By way of text, which rounds as a CSV of the same table would.
        return column.cast(pa.string()).cast(pa.float64())
    if types.is_dictionary(kind):
        return _plain(column.dictionary_decode())
    if types.is_run_end_encoded(kind):
        from pyarrow import compute

        return _plain(compute.run_end_decode(column))
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(column.storage)
    # Of any other type, only which cells are filled is read.
    return pa.StructArray.from_arrays([column.is_valid()], ["filled"], mask=column.is_null())
