"""JSON in the shapes that tables are saved in, and JSON Lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from typing import Any

import numpy as np
from pydantic_core import from_json

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.tables import memory
from nocurl_core.tables.source import Batch, Source, bytes_per_block
from nocurl_core.tables.streams import TextFile

_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEP = np.zeros(256, np.int8)
_STEP[list(b"[{")] = 1
_STEP[list(b"]}")] = -1


def from_value(value: Any, limits: Limits, format: str) -> Source:
    """Take records, rows, columns by name, or one of these under a key such as "data"."""
    if isinstance(value, list | tuple):
        if value and isinstance(value[0], Mapping):
            return memory.from_records(value, memory.record_keys(value, limits), format)
        if len(value) > 1 and _is_header(value[0]) and not _is_header(value[1]):
            return memory.from_rows(value[0], value[1:], limits, format)
        return memory.from_rows(None, value, limits, format)
    rows = value.get("rows", value.get("data"))
    if isinstance(rows, list) and isinstance(value.get("columns"), list):
        return memory.from_rows(value["columns"], rows, limits, format)
    tables = [v for v in value.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(tables) == 1:
        return from_value(tables[0], limits, format)
    if value and all(isinstance(column, Mapping) for column in value.values()):
        if all(str(key).isdecimal() for key in value) and not all(
            str(key).isdecimal() for key in next(iter(value.values()))
        ):
            return from_value(list(value.values()), limits, format)
        if isinstance(rows, Mapping) and len(value) == 1:
            return from_value(rows, limits, format)
        limits.check("max_columns", len(value))
        index = dict.fromkeys(key for column in value.values() for key in column)
        value = {name: list(map(column.get, index)) for name, column in value.items()}
    return memory.from_columns(value, limits, format)


def _is_header(row: Any) -> bool:
    return isinstance(row, list | tuple) and all(isinstance(cell, str) for cell in row)


def from_json_file(file: TextFile, limits: Limits) -> Source:
    pieces = file.pieces(bytes_per_block())
    start = next(pieces)
    if re.match(rb"[^{\[]*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", start):
        source = _from_lines(file, limits)
    else:
        # The start alone is checked first, so that a bomb is not unpacked.
        _check_depth(start, limits)
        limits.check("max_document_bytes", file.size)
        # A packed file is measured before any of it is kept.
        for size in accumulate(map(len, chain([start], pieces))):
            limits.check("max_document_bytes", size)
        text = b"".join(file.pieces(bytes_per_block()))
        source = from_value(_load(file.as_utf8(text), limits), limits, "json")
    source.notes = file.notes
    return source


def _from_lines(file: TextFile, limits: Limits) -> Source:
    def parts() -> Iterator[list[Any]]:
        above = 0
        for block in file.blocks(bytes_per_block(), quoted=False):
            _check_depth(block, limits)
            lines = block.splitlines()
            yield [_parse(line, above + at) for at, line in enumerate(lines, 1) if line.strip()]
            above += len(lines)

    # A key may first appear on any line, so the names take a pass of their own.
    keys: list[str] = []
    for number, records in enumerate(parts()):
        keys = memory.record_keys(records, limits, keys)
        if number == 0:
            first = records
    source = memory.from_records(first, keys, "jsonl")

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        for records in parts():
            for batch in memory.from_records(records, keys).batches(wanted):
                yield replace(batch, fraction=file.fraction)

    if number:
        source.batches = batches
    return source


def _load(text: bytes, limits: Limits) -> Any:
    _check_depth(text, limits)
    return _parse(text)


def _parse(text: bytes, line: int = 0) -> Any:
    try:
        return from_json(text, cache_strings="keys")
    except ValueError as error:
        where = f"Line {line}" if line else "The file"
        raise DataError(f"{where} is not valid JSON: {error}.") from None


def _check_depth(text: bytes, limits: Limits) -> None:
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in text else text
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE), np.uint8)
    in_string = np.logical_xor.accumulate(marks == ord('"'))
    depths = np.cumsum(_STEP[marks[~in_string]], dtype=np.int32)
    limits.check("max_json_depth", int(depths.max(initial=0)))
