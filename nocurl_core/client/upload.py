"""Turn any table into a file to upload, which the service reads as `learn_dag` reads the table."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from nocurl_core.errors import DataError

if TYPE_CHECKING:
    import polars as pl

    from nocurl_core.tables.source import Batch, Source


@contextmanager
def open_upload(data: Any, params: Mapping[str, Any]) -> Iterator[tuple[str, IO[bytes]]]:
    """A file name and an open file, which is streamed and never held in memory.

    A pandas index goes with it if a run under `params` would look there for a unit or a time.
    """
    if isinstance(data, str | os.PathLike):
        path = Path(data).expanduser()
        try:
            file = path.open("rb")
        except OSError as error:
            raise DataError(f"Cannot read {str(path)[:300]!r}: {error.strerror}.") from None
        with file:
            yield path.name.encode(errors="replace").decode(), file
    else:
        with TemporaryFile() as saved:
            _as_frame(data, params).sink_parquet(saved, compression="lz4")
            yield "table.parquet", saved


def _as_frame(data: Any, params: Mapping[str, Any]) -> "pl.LazyFrame":
    # Imported here, so that sending a file loads no numeric library.
    import polars as pl

    from nocurl_core.limits import Limits
    from nocurl_core.spec.params import parse_params
    from nocurl_core.spec.read_options import ReadOptions
    from nocurl_core.tables.keys.request import KeyRequest
    from nocurl_core.tables.reader import open_source
    from nocurl_core.tables.source import check_unique

    if isinstance(data, pl.LazyFrame):
        return data
    # How wide a table may be is for the service to say.
    limits = Limits(max_columns=sys.maxsize)
    asked = {name: params[name] for name in ("unit", "time", "lags", "method") if name in params}
    source = open_source(data, ReadOptions(), limits, [], KeyRequest.of(parse_params(asked)))
    check_unique(source.names)
    frames = [
        pl.DataFrame({name: _column(batch, at, source) for at, name in enumerate(source.names)})
        for batch in source.batches(None)
    ]
    if not frames:
        raise DataError("The table has no rows.")
    return pl.concat(frames, how="vertical_relaxed").lazy()


def _column(batch: "Batch", position: int, source: "Source") -> "pl.Series":
    """The reader's numbers or text, with the type from which it will tell the same kind."""
    import polars as pl

    from nocurl_core.tables.labels import codes, label_of

    if position in source.orders:
        order = list(dict.fromkeys(filter(None, map(label_of, source.orders[position]))))
        found = codes(batch, position, {label: code for code, label in enumerate(order)})
        return pl.Series(order, dtype=pl.Enum(order)).gather(
            pl.Series(found).fill_nan(None).cast(int)
        )
    kind, column = source.kinds.get(position), batch.texts.get(position)
    if column is None:
        column = pl.Series(batch.column(position)).fill_nan(None)
    if kind == "timestamp":
        return (column * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
    if kind == "category":
        return column.cast(pl.String).cast(pl.Categorical)
    return column.to_frame("value").to_struct() if kind == "nested" else column
