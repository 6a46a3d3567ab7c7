"""Tables that are already in memory: arrays, pandas frames, and Python rows and records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables.keys.request import KeyRequest
from nocurl_core.tables.source import Batch, Kind, Source, generated_names, rows_per_batch, steps

if TYPE_CHECKING:
    import polars as pl

_NUMBER_TYPES = {int, float, type(None)}


def from_array(array: np.ndarray, limits: Limits) -> Source:
    if array.dtype.names and array.ndim == 1:
        return from_columns({name: array[name] for name in array.dtype.names}, limits, "array")
    if array.ndim != 2:
        raise DataError(f"The array has shape {array.shape}. It must be rows by columns.")
    limits.check("max_columns", array.shape[1])
    names = generated_names(array.shape[1])
    if array.dtype.kind == "c":
        raise DataError("The array holds complex numbers. Pass their real parts or magnitudes.")
    if array.dtype.kind not in "fiu":
        return _from_columns("array", names, list(array.T))
    return _from_numbers("array", names, array)


def from_pandas(frame: Any, limits: Limits, request: KeyRequest) -> Source:
    limits.check("max_columns", frame.shape[1])
    if request.looks or request.named:
        frame = _with_keys_of_index(frame, request)
    names = [_name(label) for label in frame.columns.tolist()]
    if all(dtype.kind in "fiu" for dtype in set(frame.dtypes.tolist())):
        return _from_numbers("frame", names, frame.to_numpy(np.float64, na_value=np.nan))
    columns = [series for _, series in frame.items()]
    source = _from_columns("frame", names, [_pandas_values(series) for series in columns])
    for position, series in enumerate(columns):
        if series.dtype.name == "category":
            source.kinds[position] = "category"
            if series.dtype.ordered:
                source.orders[position] = series.dtype.categories.tolist()
    return source


def _with_keys_of_index(frame: Any, request: KeyRequest) -> Any:
    """Make columns of the index's levels, if one is a time or is named like a unit or a time."""
    index = frame.index
    levels = [index.get_level_values(at) for at in range(index.nlevels)]
    is_time = [level.dtype.kind in "Mm" or _is_period(level) for level in levels]
    is_key = [level.name is not None and request.may_want(_name(level.name)) for level in levels]
    if not (any(is_time) or any(is_key)):
        return frame
    frame = frame.copy(deep=False)
    for at, level in reversed(list(enumerate(levels))):
        name = level.name if level.name is not None else "index" if is_time[at] else f"id {at}"
        if name not in frame.columns:
            is_span = level.dtype.kind == "m"
            frame.insert(0, name, level + np.datetime64(0, "s") if is_span else level)
    return frame


def _is_period(values: Any) -> bool:
    return bool(values.dtype.name.startswith("period"))


def _pandas_values(series: Any) -> Any:
    if _is_period(series):
        series = series.dt.to_timestamp()
    if series.dtype.kind in "fiu":
        return series.to_numpy(np.float64, na_value=np.nan)
    if series.dtype.kind in "Mm":
        unit = f"{series.dtype.kind}8[us]"
        return series.to_numpy(unit, na_value=np.array("NaT", unit)[()])
    return series.astype(object).to_numpy(na_value=None)


def from_rows(
    columns: Sequence[Any] | None, rows: Sequence[Any], limits: Limits, format: str
) -> Source:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list | tuple | np.ndarray):
            raise DataError(f"Row {number:,} is not a list of values.")
        width = len(rows[0] if columns is None else columns)
        if len(row) != width:
            raise DataError(
                f"Row {number:,} has {len(row)} values, but there are {width} columns. "
                "Give null for a missing value."
            )
    if len(rows) == 0:
        raise DataError("The table has no rows.")
    limits.check("max_columns", width)
    names = generated_names(width) if columns is None else list(map(_name, columns))
    return _from_columns(format, names, list(zip(*rows, strict=True)))


def from_columns(columns: Mapping[Any, Any], limits: Limits, format: str = "columns") -> Source:
    limits.check("max_columns", len(columns))
    for name, values in columns.items():
        if isinstance(values, str | bytes | Mapping | set) or not hasattr(values, "__len__"):
            raise DataError(f"Column {name!r} is not a list of values.")
        if len(values) != (rows := len(next(iter(columns.values())))):
            raise DataError(f"Column {name!r} has {len(values):,} values, not {rows:,}.")
    listed = [v if isinstance(v, np.ndarray | list) else list(v) for v in columns.values()]
    return _from_columns(format, list(map(_name, columns)), listed)


def record_keys(records: Sequence[Any], limits: Limits, known: Sequence[Any] = ()) -> list[Any]:
    """The known keys, then the others in the order in which they first appear."""
    if not all(isinstance(record, Mapping) for record in records):
        raise DataError("Each record must be an object of column names and values.")
    keys = list(dict.fromkeys(chain(known, *records)))
    limits.check("max_columns", len(keys))
    return keys


def from_records(records: Sequence[Any], keys: list[Any], format: str = "records") -> Source:
    def batches(_: Sequence[int] | None) -> Iterator[Batch]:
        for rows, fraction in steps(len(records), rows_per_batch(len(keys))):
            part = records[rows]
            yield _batch([[record.get(key) for record in part] for key in keys], fraction)

    kinds = _kinds([[record.get(key) for record in records[:100]] for key in keys])
    return Source(format, list(map(_name, keys)), batches, kinds)


def _name(label: Any) -> str:
    name = " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)
    return name.encode(errors="replace").decode()


def _from_numbers(format: str, names: list[str], array: np.ndarray) -> Source:
    slots = dict(enumerate(range(len(names))))
    step = 4 * rows_per_batch(len(names))

    def batches(_: Sequence[int] | None) -> Iterator[Batch]:
        for rows, fraction in steps(len(array), step):
            yield Batch(_floats(array[rows]), slots, fraction=fraction)

    return Source(format, names, batches)


def _floats(array: np.ndarray) -> Floats:
    values = np.asarray(array, np.float64)
    # Asked this way so that a plain array does not cost the import of numpy.ma.
    return np.where(array.mask, np.nan, values) if hasattr(array, "mask") else values


def _from_columns(format: str, names: list[str], columns: list[Any]) -> Source:
    def batches(_: Sequence[int] | None) -> Iterator[Batch]:
        for rows, fraction in steps(len(columns[0]), rows_per_batch(len(names))):
            yield _batch([values[rows] for values in columns], fraction)

    return Source(format, names, batches, _kinds(columns))


def _kinds(columns: list[Any]) -> dict[int, Kind]:
    kinds: dict[int, Kind] = {}
    for position, values in enumerate(columns):
        if isinstance(values, np.ndarray) and values.dtype.kind == "M":
            kinds[position] = "timestamp"
        elif len(values) and isinstance(values[0], dict | list | tuple | np.ndarray):
            kinds[position] = "nested"
    return kinds


def _batch(columns: list[Any], fraction: float) -> Batch:
    numbers = np.empty((len(columns), len(columns[0])))
    slots: dict[int, int] = {}
    texts: dict[int, pl.Series] = {}
    for position, values in enumerate(columns):
        if (floats := _as_numbers(values)) is None:
            texts[position] = _as_text(values)
        else:
            numbers[len(slots)] = floats
            slots[position] = len(slots)
    return Batch(numbers[: len(slots)].T, slots, texts, fraction=fraction)


def _as_numbers(values: Any) -> Floats | None:
    if isinstance(values, np.ndarray) and values.ndim == 1:
        if values.dtype.kind in "fiu":
            return _floats(values)
        if values.dtype.kind == "M":
            values = values.astype("M8[us]") - np.datetime64(0, "s")
        if values.dtype.kind == "m":
            return np.asarray(values / np.timedelta64(1, "s"))
    if set(map(type, values)) <= _NUMBER_TYPES:
        try:
            return np.array(values, np.float64)
        except OverflowError:
            return None
    return None


def _as_text(values: Any) -> pl.Series:
    import polars as pl

    values = values.tolist() if isinstance(values, np.ndarray) else values
    return pl.Series([v if v is None else _text(v) for v in values], dtype=pl.String)


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    text = str(value)
    return text if text.isascii() else text.encode(errors="replace").decode()
