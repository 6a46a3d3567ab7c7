"""Numbers written as text: decimal commas, thousands marks, currencies, missing marks."""

from collections.abc import Collection, Iterable

import numpy as np
import polars as pl

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables import cells
from nocurl_core.tables.source import Source, add_note, shorten

_OTHER_MARK = {".": ",", ",": "."}


class NumberReader:
    """Reads text columns as numbers, and keeps each column to one decimal mark."""

    def __init__(self, source: Source, chosen: str | None) -> None:
        self._source = source
        self._chosen = chosen
        self._marks: dict[int, str] = {}

    def read(self, texts: dict[int, pl.Series]) -> Floats:
        """(rows, columns): NaN where missing, and infinity where a cell is not a number."""
        text = _end_to_end(texts.values())
        usual = self._chosen or self._source.decimal
        values = _parse(text, usual or ".").reshape(len(texts), -1)
        rows = values.shape[1]
        bad_cells = np.isinf(values).sum(axis=1)
        for index, position in enumerate(texts):
            mark = self._marks.get(position)
            if mark is None and (usual is None or bad_cells[index]) and not self._chosen:
                mark = self._settle(position, text.slice(index * rows, rows))
            if mark is not None and mark != (usual or "."):
                values[index] = _parse(text.slice(index * rows, rows), mark)
        return values.T

    def _settle(self, position: int, text: pl.Series) -> str | None:
        """Find the mark of a column that does not fit the file's, or of a file that shows none."""
        present = text.filter(text.str.contains("[0-9]"))
        marked = present.filter(present.str.contains("[.,]"))
        mark = cells.decimal_shown(marked.head(1000))
        if self._source.decimal is not None:
            # A few cells with the other mark are mistakes, not the column's way of writing.
            if mark is None or 2 * marked.str.contains(cells.NUMBER[mark]).sum() <= len(marked):
                return None
        elif mark is None:
            marked = marked.filter(marked.str.contains(cells.NUMBER["."]))
            if marked.is_empty():
                return None
            mark = self._guess(position, marked[0], every_cell=len(marked) == len(present))
        self._marks[position] = mark
        return mark

    def _guess(self, position: int, cell: str, every_cell: bool) -> str:
        name = self._source.names[position]
        if not every_cell:
            raise DataError(
                f"Column {name!r} has {shorten(cell)}, whose mark may be for decimals or for "
                "thousands. Set decimal to '.' or ','."
            )
        # With the mark in every cell, the two readings differ only in their unit.
        add_note(
            self._source.notes,
            "decimal_mark",
            f"The mark in numbers such as {shorten(cell)} was read as a decimal mark. "
            "If it separates thousands, set decimal to the other mark.",
        )
        return "," if "," in cell else "."


def parse_numbers(texts: Collection[pl.Series], mark: str) -> Floats:
    """(columns, rows), with one decimal mark for all."""
    return _parse(_end_to_end(texts), mark).reshape(len(texts), -1)


def _end_to_end(texts: Iterable[pl.Series]) -> pl.Series:
    # One long series, because every Polars call has a fixed cost and tables can be wide.
    return pl.concat([series.alias("") for series in texts]).str.strip_chars()


def _parse(text: pl.Series, mark: str) -> Floats:
    plain = text
    if mark == ",":
        plain = text.str.replace(".", "x", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    values = numbers.to_numpy(writable=True)
    if numbers.null_count() > text.null_count():
        rest = (numbers.is_null() & text.is_not_null()).arg_true()
        values[rest.to_numpy()] = _parse_formatted(text.gather(rest), mark)
    return values


def _parse_formatted(text: pl.Series, mark: str) -> Floats:
    text, cell = text.str.replace_many(cells.FULL_WIDTH), pl.first()
    ornaments = [*_OTHER_MARK[mark], *cells.GROUP_SPACES, *cells.CURRENCIES, "%", ")"]
    bare = cell.str.replace_many(
        dict.fromkeys(ornaments, "") | {mark: ".", "−": "-", "(": "-", "D": "e"}
    )
    number = bare.cast(pl.Float64, strict=False).fill_null(np.inf)
    parsed = (
        pl.when(cell.str.contains(cells.NUMBER[mark]))
        .then(number / pl.when(cell.str.contains("%", literal=True)).then(100).otherwise(1))
        .when(~cell.str.to_lowercase().is_in(list(cells.MISSING)))
        .then(np.inf)
    )
    return text.to_frame().select(parsed).to_series().to_numpy()
