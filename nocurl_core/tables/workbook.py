"""Excel and OpenDocument workbooks. A sheet is laid out like a text file, and is read as one."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import chain, islice
from pathlib import Path
from threading import Thread
from typing import IO
from xml.parsers.expat import ExpatError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from nocurl_core.errors import DataError, LimitError, ParameterError, suggest
from nocurl_core.limits import Limits
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.cells import decimal_shown
from nocurl_core.tables.merged import Merge, filled_down, find_merges, is_open_document
from nocurl_core.tables.source import Source, add_note
from nocurl_core.tables.streams import DAMAGED, check_unpacked
from nocurl_core.tables.text.delimited import from_text

_UNREADABLE: tuple[type[Exception], ...] = (CalamineError, ExpatError, *DAMAGED)
_TOP_ROWS = 60
_SMALL_AREA = 10_000_000
# What follows a cell's address if the cell holds something. One that only has a style is empty.
_HAS_VALUE = rb"[\"'][^<>]*+(?<!/)>\s*+<(?!/)"


def from_workbook(
    path: Path, options: ReadOptions, limits: Limits, labels: Sequence[str]
) -> Source:
    notes: dict[str, Note] = {}
    try:
        if zipfile.is_zipfile(path):
            _check_size(path, limits)
        limits.check("max_document_bytes", path.stat().st_size)
        with path.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names = [sheet.name for sheet in sheets]
        if options.sheet is not None:
            sheet = _load(book, _named(options.sheet, names), path)
        else:
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet = _first_table(book, visible or names, path)
        merges = find_merges(sheet, path)
    except _UNREADABLE as error:
        raise DataError(f"The workbook is damaged, locked or not supported: {error}") from None
    if options.sheet is None and len(names) > 1:
        message = f"Sheet {sheet.name!r} was read, of {listing(names)}. Set sheet for another."
        add_note(notes, "sheet", message)
    if merges:
        message = f"{len(merges):,} merged cell(s) gave their value to each row that they span."
        add_note(notes, "merged_cells", message)
    limits.check("max_columns", sheet.width)
    top = chain.from_iterable(islice(sheet.iter_rows(), _TOP_ROWS))
    decimal = options.decimal or decimal_shown(c.strip() for c in top if isinstance(c, str)) or "."
    as_csv = options.model_copy(update={"delimiter": ";", "decimal": decimal})
    blocks, lines = partial(_csv_blocks, sheet, merges, decimal), sheet.total_height + 1
    source = from_text(blocks, lambda line: min(line / lines, 1.0), as_csv, limits, labels, notes)
    source.format, source.sheets, source.sheet = "excel", names, sheet.name
    return source


def _load(book: CalamineWorkbook, name: str, path: Path) -> CalamineSheet:
    """One long call, so it is left to a thread while this one can hear Ctrl+C."""
    sheet: Future[CalamineSheet] = Future()

    def load() -> None:
        try:
            merged = not is_open_document(path)
            sheet.set_result(book.get_sheet_by_name(name, load_merged_cells=merged))
        except BaseException as error:
            sheet.set_exception(error)

    # Not a pool, whose threads the process would wait for on its way out.
    Thread(target=load, daemon=True).start()
    return sheet.result()


def _named(wanted: str, names: list[str]) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    if wanted not in names and wanted not in by_number:
        raise ParameterError(
            f"The workbook has no sheet {wanted!r}, only {listing(names)}.{suggest(wanted, names)}"
        )
    return wanted if wanted in names else by_number[wanted]


def _first_table(book: CalamineWorkbook, names: list[str], path: Path) -> CalamineSheet:
    """The first sheet that is more than a cover note, or else the first with anything in it."""
    filled = []
    for name in names:
        sheet = _load(book, name, path)
        if sheet.height >= 10 and sheet.width >= 2:
            return sheet
        if sheet.height:
            filled.append(sheet)
    if not filled:
        raise DataError("The workbook has no rows.")
    return max(filled, key=lambda sheet: sheet.height * sheet.width)


def _csv_blocks(
    sheet: CalamineSheet, merges: list[Merge], decimal: str, size: int
) -> Iterator[bytes]:
    """Numbers are written with the mark that the sheet's text cells use."""

    def spell(cell: object) -> object:
        return str(cell).removesuffix(".0").replace(".", decimal) if type(cell) is float else cell

    # A sheet keeps 2026 as 2026.0, which matters only at the top, where names may stand.
    rows = (
        map(spell, row) if number < _TOP_ROWS or decimal == "," else row
        for number, row in enumerate(filled_down(sheet.iter_rows(), merges))
    )
    step = max(size // (16 * max(sheet.width, 1)), 10)
    while part := list(islice(rows, step)):
        out = io.StringIO()
        csv.writer(out, delimiter=";", lineterminator="\n").writerows(part)
        yield out.getvalue().encode()


def _check_size(path: Path, limits: Limits) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_unpacked(size, path.stat().st_size, limits)
        limits.check("max_document_bytes", size)
        for member in archive.infolist():
            # Reading a member to its end also proves that its stated size is true.
            with archive.open(member) as stream:
                area = _area(stream)
            # A sheet is loaded as a full grid, out to its farthest value.
            if area > max(_SMALL_AREA, member.file_size):
                raise LimitError(
                    f"A sheet spans {area:,} cells, nearly all of them empty. "
                    "Delete the stray cells far from the table."
                )


def _area(sheet_xml: IO[bytes]) -> int:
    rows = columns = 0
    text = b""
    while piece := sheet_xml.read(2**22):
        text = text[-512:] + piece
        for letters in set(re.findall(rb"r=[\"']([A-Z]{1,3})[0-9]+" + _HAS_VALUE, text)):
            number = sum((code - 64) * 26**place for place, code in enumerate(letters[::-1]))
            columns = max(columns, number)
        deep = set(re.findall(rb"r=[\"'][A-Z]+([0-9]{3,12})" + _HAS_VALUE, text))
        rows = max([rows, *map(int, deep)])
    return rows * columns
