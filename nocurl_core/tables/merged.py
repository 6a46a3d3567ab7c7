"""Cells that are merged down a sheet. The file keeps the value in the top cell alone."""

import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers import expat

from python_calamine import CalamineSheet


class Merge(NamedTuple):
    """Counted from 0. The column counts from the sheet's first filled one."""

    top: int
    bottom: int
    column: int


def is_open_document(path: Path) -> bool:
    """Calamine gives the merged cells of every format but this one."""
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def find_merges(sheet: CalamineSheet, path: Path) -> list[Merge]:
    """The merged cells that span several rows."""
    if is_open_document(path):
        spans = _open_document_spans(path, sheet.name)
    else:
        spans = [(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
    first = sheet.start[1] if sheet.start else 0
    return [
        Merge(top, bottom, left - first)
        for top, bottom, left in spans
        if bottom > top and 0 <= left - first < sheet.width
    ]


def filled_down(rows: Iterable[list[Any]], merges: list[Merge]) -> Iterator[list[Any]]:
    """The rows, with a merged cell's value in each row that it spans."""
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.top].append(merge)
    held: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        # A row with nothing of its own is the lower part of a tall title, remark or record.
        if held and row.count("") < len(row):
            held = {column: cell for column, cell in held.items() if cell[0] >= number}
            for column, (_, value) in held.items():
                row[column] = value
        for merge in starting.get(number, ()):
            held[merge.column] = (merge.bottom, row[merge.column])
        yield row


def _open_document_spans(path: Path, sheet: str) -> list[tuple[int, int, int]]:
    spans = []
    name, next_row, row, column = "", 0, 0, 0

    def visit(tag: str, attributes: dict[str, str]) -> None:
        nonlocal name, next_row, row, column
        if tag == "table:table":
            name, next_row = attributes.get("table:name", ""), 0
        elif tag == "table:table-row":
            row, column = next_row, 0
            next_row += int(attributes.get("table:number-rows-repeated", 1))
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            if name == sheet and (height := attributes.get("table:number-rows-spanned")):
                spans.append((row, row + int(height) - 1, column))
            column += int(attributes.get("table:number-columns-repeated", 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = visit
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        parser.ParseFile(content)
    return spans
