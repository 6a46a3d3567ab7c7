"""The rows that a question is about: a table, a single row, or a table with reader options."""

from collections.abc import Mapping, Sized
from typing import Any, NamedTuple

from nocurl_core.spec.read_options import ReadOptions


class ReadAs(NamedTuple):
    """A table, and how to read it."""

    table: Any
    options: ReadOptions


def with_options(rows: Any) -> tuple[Any, ReadOptions]:
    """What the reader opens, and how."""
    return rows if isinstance(rows, ReadAs) else (as_table(rows), ReadOptions())


def as_table(rows: Any) -> Any:
    """A pandas row, a mapping of single values or a flat array becomes a table; the rest stays."""
    if getattr(rows, "ndim", None) == 1:
        if hasattr(rows, "iloc"):
            return rows.to_frame().T.infer_objects()
        return rows if getattr(rows.dtype, "names", None) else rows[None]
    if isinstance(rows, Mapping) and not any(map(_is_many, rows.values())):
        return {name: [value] for name, value in rows.items()}
    return rows


def _is_many(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str)
