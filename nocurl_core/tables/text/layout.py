"""Where the table is on the page: title, column names, units, first row, totals."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.spec.notes import Note
from nocurl_core.tables.cells import is_missing, is_number, is_timestamp
from nocurl_core.tables.source import add_note, generated_names, shorten
from nocurl_core.tables.text.dialect import is_comment, usual_width

_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|totaal|totale|mean|average|avg|median):?", re.I
)
_ENDS_IN_NUMBER = re.compile(r"(^|[\s<>~≈=])[-+]?\d+([.,]\d+)?$")
_BODY_ROWS = 12
_PROBED_COLUMNS = 24


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Layout:
    """names: "" where a column has none. skipped: the number of lines above the first row."""

    names: list[str]
    skipped: int
    body: list[list[str]]


def find_layout(rows: list[Row], header_row: int | None, notes: dict[str, Note]) -> Layout:
    """Find the names and the first row of data among the first non-blank rows of a file."""
    plain = [row for row in rows if not is_comment(row.cells)]
    if not plain:
        raise DataError("The table has no rows.")
    page = _Page([row.cells for row in plain if header_row is None or row.line > header_row])
    if header_row is None:
        header = page.header(rows, plain)
    else:
        header = next((row for row in rows if row.line == header_row), None)
        if header is None and header_row:
            raise ParameterError(f"header_row is {header_row}, but that line is blank or absent.")

    if header is None:
        body = plain if header_row == 0 else page.from_first_data(plain)
        names = generated_names(page.width)
        add_note(
            notes,
            "no_header",
            "The table has no header row, so its columns are named x0, x1, … "
            "If a line does hold the names, set header_row.",
        )
    else:
        body = [row for row in plain if row.line > header.line]
        names = _names(header.cells, body, page.width)
        units = page.units(body)
        body = body[len(units) :]
        if units:
            message = f"Line {units[0].line} was taken for units and skipped: {_quote(units[0])}."
            add_note(notes, "units_row", message)
    if not body:
        raise DataError("The table has no rows, only a header.")
    if above := [row for row in rows if row.line < (header or body[0]).line]:
        message = f"{len(above)} line(s) above the table were skipped, from {_quote(above[0])}."
        add_note(notes, "title_rows", message)
    skipped = max((row.line for row in rows if row.line < body[0].line), default=0)
    return Layout(names, skipped, [row.cells for row in body])


def is_footer(cells: list[str], width: int, above: bytes) -> bool:
    """Whether a last row is a total or a remark. A label that is also used above is neither."""
    label, *others = filter(None, cells)
    is_remark = (
        width > 1
        and label == cells[0]
        and not (_is_value(label) or is_missing(label))
        and (": " in label or not (others or _ENDS_IN_NUMBER.search(label)))
    )
    return bool(is_remark or _TOTAL.fullmatch(label)) and label.encode() not in above


class _Page:
    """Tells names from data by the columns in which the last rows hold numbers or times."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.width = usual_width(rows)
        self._body = [row for row in rows[-_BODY_ROWS:] if len(row) == self.width]
        # The first row may be the header, unless it is the only one.
        self._body = self._body[1:] or self._body
        columns = list(zip(*self._body, strict=True))
        self._filled = [index for index, cells in enumerate(columns) if any(cells)]
        probed = self._filled[:: len(self._filled) // _PROBED_COLUMNS + 1]
        self._numeric = [index for index in probed if _mostly_values(columns[index])]
        self._times = {index for index in self._numeric if any(map(is_timestamp, columns[index]))}
        self._labels = {index: set(columns[index]) for index in probed}

    def header(self, rows: list[Row], plain: list[Row]) -> Row | None:
        first_data = next((row for row in plain if self._is_data(row.cells)), plain[-1])
        if len(self._numeric) < 3:
            first_data = self._past_details(plain, first_data)
        above = [row for row in plain if row.line < first_data.line]
        if not self._numeric or not above:
            above = plain if not self._numeric else []
        wordy = [row for row in above if not self._numeric or self._counts(row.cells)[1]]
        if wordy and (best := max(map(self._merit, wordy)))[0] * 2 >= len(self._filled):
            return self._first_of_block([row for row in wordy if self._merit(row) == best])
        if self._is_numbered_header(first_data.cells):
            return first_data
        return self._commented_header([row for row in rows if row.line < first_data.line])

    def from_first_data(self, rows: list[Row]) -> list[Row]:
        first = next((i for i, row in enumerate(rows) if self._counts(row.cells)[0]), 0)
        return rows[first:]

    def units(self, rows: list[Row]) -> list[Row]:
        """The rows of words between the names and the numbers."""
        for count, row in enumerate(rows[:4]):
            values, words = self._counts(row.cells)
            # A dash stands for "no unit".
            words += count == 0 and set(row.cells) <= {"-", ""}
            if values or not words or any(map(_ENDS_IN_NUMBER.search, row.cells)):
                return rows[:count]
            if words == 1 and sum(not is_missing(cell) for cell in row.cells) > 1:
                return rows[:count]
        return []

    def _counts(self, cells: list[str]) -> tuple[int, int]:
        """How many of the numeric columns hold values in this row, and how many hold words."""
        present = [i for i in self._numeric if i < len(cells) and not is_missing(cells[i])]
        # Above a column of numbers, a date is a name.
        values = sum((_is_value if i in self._times else is_number)(cells[i]) for i in present)
        return values, len(present) - values

    def _is_data(self, cells: list[str]) -> bool:
        values, words = self._counts(cells)
        if words and len(cells) >= self.width and any(map(_is_bad_number, cells)):
            values, words = values + bool(values), words - 1
        # Details such as "Serial,123" have a word first, and fill few of the numeric columns.
        enough = 2 * values > len(self._numeric) or not cells[0] or _is_value(cells[0])
        return values > 0 and words == 0 and enough and 2 * len(cells) > self.width

    def _past_details(self, rows: list[Row], first_data: Row) -> Row:
        """In a narrow table, details such as "Serial,123" look like data until names follow."""
        if _is_value(first_data.cells[0]) or self.width == 1:
            return first_data
        for before, names in pairwise(rows):
            is_apart = 0 in self._numeric or names.line > before.line + 1
            if (
                names.line > first_data.line
                and is_apart
                and self._counts(names.cells) == (0, len(self._numeric))
                and not self._has_known_label(names.cells)
            ):
                below = (row for row in rows if row.line > names.line)
                return next((row for row in below if self._is_data(row.cells)), first_data)
        return first_data

    def _has_known_label(self, cells: list[str]) -> bool:
        return any(
            not is_missing(cells[index]) and (cells[index] in labels or is_timestamp(cells[index]))
            for index, labels in self._labels.items()
            if index < len(cells) and index not in self._numeric
        )

    def _merit(self, row: Row) -> tuple[int, bool]:
        """A header names every column, and has no more cells than the rows."""
        cells = row.cells + [""] * (self.width - len(row.cells))
        # The first column may be a frame's index, which has no name.
        named = sum(bool(cells[index]) or index == 0 for index in self._filled)
        return named if any(cells[1:]) or self.width == 1 else 0, not any(cells[self.width :])

    def _first_of_block(self, rows: list[Row]) -> Row:
        """Of the last run of full rows, the first that is not a row of group names."""
        if not self._numeric:
            return rows[0]
        start = max(
            (i + 1 for i, (a, b) in enumerate(pairwise(rows)) if b.line > a.line + 1), default=0
        )
        block = rows[start:]
        top = block[0].cells
        # Group names repeat side by side, and most of them do.
        is_groups = _repeats(top) and 3 * len(set(top)) <= 2 * len(top)
        return block[1] if is_groups and block[1:] and not _repeats(block[1].cells) else block[0]

    def _is_numbered_header(self, cells: list[str]) -> bool:
        """Whole numbers in even steps, such as years or 0, 1, 2, above rows unlike them."""
        numbers = [cell for cell in cells if cell and is_number(cell)]
        if len(numbers) < 2 or not all(cell.isdecimal() and len(cell) < 10 for cell in numbers):
            return False
        steps = {int(b) - int(a) for a, b in pairwise(numbers)}
        from_zero = steps == {1} and numbers[0] == "0"
        whole = [row[i].lstrip("-").isdecimal() for row in self._body for i in self._numeric]
        if 2 * sum(whole) > len(whole):
            return from_zero and len(numbers) > 4
        return from_zero or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)

    def _commented_header(self, above: list[Row]) -> Row | None:
        """The last comment, if it has one name a column: NumPy's savetxt writes it so."""
        for row in reversed(above):
            if row.cells[0].startswith("#"):
                cells = [re.sub(r"^#+(?! of )\s*", "", row.cells[0]), *row.cells[1:]]
                if not cells[0]:
                    cells = cells[1:] if len(cells) > self.width else row.cells
                return Row(row.line, cells) if len(cells) == self.width and all(cells) else None
        return None


def _names(header: list[str], body: list[Row], width: int) -> list[str]:
    if len(header) == width - 1 and _has_row_names(body):
        return ["", *header]
    # A separator at the end of the header alone, or of the rows alone, makes no column.
    shared = min(len(header), width)
    if not any(header[shared:]) and not any(any(row.cells[shared:]) for row in body):
        return (header + [""] * width)[:width]
    return header


def _has_row_names(body: list[Row]) -> bool:
    """R and pandas can write row numbers with no cell above them. Years are a column."""
    first = [row.cells[0] for row in body]
    if len(first) < 2 or not re.fullmatch(r"(?!(19|20)\d\d$)[0-9]{1,15}", first[0]):
        return False
    start = int(first[0])
    # Rows that merely end in a separator are also one cell longer than the header.
    is_full = any(row.cells[-1] for row in body)
    return is_full and first == [str(number) for number in range(start, start + len(first))]


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_timestamp(cell)


def _is_bad_number(cell: str) -> bool:
    """Such as "about 12"."""
    return _ENDS_IN_NUMBER.search(cell) is not None and not _is_value(cell)


def _mostly_values(cells: tuple[str, ...]) -> bool:
    present = [cell for cell in cells if not is_missing(cell)]
    return bool(present) and 2 * sum(map(_is_value, present)) >= len(present)


def _repeats(cells: list[str]) -> bool:
    return any(a and a == b for a, b in pairwise(cells))


def _quote(row: Row) -> str:
    return shorten(" ".join(cell for cell in row.cells if cell))
