"""One block of delimited lines. Polars parses it; a block it cannot take is tidied first."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Ints
from nocurl_core.spec.notes import Note
from nocurl_core.tables import cells
from nocurl_core.tables.frames import to_batch
from nocurl_core.tables.source import Batch, add_note, shorten
from nocurl_core.tables.streams import count_bytes, line_start
from nocurl_core.tables.text import dialect
from nocurl_core.tables.text.layout import is_footer

_MOST_FOOTER_LINES = 1000
_BLANKS = sorted(cells.BLANKS - {""})


@dataclass
class Skips:
    """What one pass skipped or filled in."""

    blank: int = 0
    comments: int = 0
    short: int = 0
    first_short: int = 0
    footer: list[str] = field(default_factory=list)

    def report(self, notes: dict[str, Note]) -> None:
        if self.blank or self.comments:
            message = f"{self.blank + self.comments:,} blank or comment line(s) were skipped."
            add_note(notes, "blank_lines", message)
        if self.short:
            message = (
                f"{self.short:,} row(s) have fewer cells than the header, first at line "
                f"{self.first_short}. Their last columns were taken as missing."
            )
            add_note(notes, "short_rows", message)
        if self.footer:
            message = f"{len(self.footer)} line(s) below the table were skipped, from "
            add_note(notes, "footer_rows", f"{message}{self.footer[-1]}.")


class BlockParser:
    """`as_text` says, for each column, whether it needs more than a plain reading as a number."""

    def __init__(self, delimiter: str, decimal: str | None, as_text: list[bool]) -> None:
        self._delimiter = delimiter
        self._separator = "\t" if delimiter == dialect.SPACES else delimiter
        self._decimal = decimal
        self._width = len(as_text)
        text, number = pl.String(), pl.Float64()
        self._typed: dict[str, pl.DataType] = {
            str(at): text if flag else number for at, flag in enumerate(as_text)
        }
        self._untyped: dict[str, pl.DataType] = dict.fromkeys(self._typed, text)

    def without_footer(self, block: bytes, skips: Skips) -> bytes:
        # Old programs end a file with Control-Z.
        end = len(block := block.rstrip(b"\r\n\x1a "))
        for _ in range(_MOST_FOOTER_LINES):
            start = line_start(block, end - 1)
            line = block[start:end].decode()
            if start == 0 or line.count('"') % 2:
                break
            row = [c.strip() for _, row in dialect.split_rows(line, self._delimiter) for c in row]
            if any(row):
                if not (dialect.is_comment(row) or is_footer(row, self._width, block[:start])):
                    break
                skips.footer.append(shorten(line.strip()))
            end = start
        return block[:end]

    def parse_if_plain(self, block: bytes, wanted: Sequence[int] | None = None) -> Batch | None:
        """The block's rows if each line is one, as it stands. No block above has a say in this.

        The `wanted` columns alone are quicker, where they can be had so.
        """
        if wanted is not None and (batch := self._peek(block, wanted)) is not None:
            return batch
        frame = None if block.isspace() else self._read_as_it_is(block)
        return None if frame is None else to_batch(frame, range(self._width))

    def parse(
        self, block: bytes, above: int, skips: Skips, plain: Batch | None
    ) -> tuple[Batch, int]:
        """The block's rows and its number of lines; `above` lines come before it.

        `plain` is what `parse_if_plain` gave.
        """
        if plain is not None:
            batch, count = plain, len(plain)
            lines = np.arange(above + 1, above + 1 + count)
        elif block.isspace():
            count = _count_lines(block)
            skips.blank += count
            return Batch(np.empty((0, 0)), {}), count
        else:
            block, lines, count = self._tidy(block, above, skips)
            if not block:
                return Batch(np.empty((0, 0)), {}), count
            if (frame := self._read(block)) is None:
                raise DataError(f"The lines after line {above} cannot be split into cells.")
            batch = to_batch(frame, range(self._width))
        batch.lines = lines
        if len(batch.slots) + len(batch.texts) == self._width:
            skips.blank += _drop_blank_rows(batch)
        return batch, count

    def _peek(self, block: bytes, wanted: Sequence[int]) -> Batch | None:
        if self._needs_tidying(block, count_bytes(block, "\n")) or b'"' in block:
            return None
        if self._decimal != "." and any(self._typed[str(at)] != pl.String for at in wanted):
            return None
        scan = pl.scan_csv(block, has_header=False, separator=self._separator, schema=self._typed)
        try:
            return to_batch(scan.select(pl.nth(wanted)).collect(), wanted)
        except pl.exceptions.PolarsError:
            return None

    def _needs_tidying(self, block: bytes, lines: int) -> bool:
        """Whether the block has anything that Polars would get wrong without saying so."""
        return (
            self._delimiter == dialect.SPACES
            # Short lines would be padded to a size far beyond the file's.
            or lines * self._width > len(block) + 2**20
            or (b"#" in block and re.search(rb"(?m)^#(?![A-Z]+[/!?])", block) is not None)
            or (b'"' in block and f'{self._delimiter} "'.encode() in block)
            or (b"\r" in block and _has_lone_return(block))
        )

    def _read_as_it_is(self, block: bytes) -> pl.DataFrame | None:
        lines = _count_lines(block)
        frame = None if self._needs_tidying(block, lines) else self._read(block)
        if frame is None or frame.height != lines:
            return None
        last = frame.to_series(self._width - 1)
        if last.has_nulls() and self._has_short_rows(block, frame):
            return None
        return frame

    def _has_short_rows(self, block: bytes, frame: pl.DataFrame) -> bool:
        separators = count_bytes(block, self._separator)
        if b'"' in block:
            separators -= _count_in_texts(frame, self._separator)
        return separators != frame.height * (self._width - 1)

    def _read(self, block: bytes) -> pl.DataFrame | None:
        # Quickest first: each missing mark slows Polars down.
        usual = ["NA"] if b"N" in block else None
        attempts = [(self._typed, usual), (self._typed, _BLANKS), (self._untyped, usual)]
        for schema, blanks in attempts:
            try:
                frame = pl.read_csv(
                    block,
                    has_header=False,
                    separator=self._separator,
                    schema=schema,
                    null_values=blanks,
                    decimal_comma=self._decimal == "," and self._separator != ",",
                )
            except pl.exceptions.PolarsError:
                continue
            # Polars takes any point for a decimal mark, even where it may separate thousands.
            doubtful = self._decimal != "." and b"." in block and schema is self._typed
            if not doubtful or count_bytes(block, ".") == _count_in_texts(frame, "."):
                return frame
        return None

    def _tidy(self, block: bytes, above: int, skips: Skips) -> tuple[bytes, Ints, int]:
        """Write the block again with no comments or blank lines, and every row of full width."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=self._separator, lineterminator="\n")
        lines: list[int] = []
        count = 0
        for count, row in dialect.split_rows(block.decode(), self._delimiter, self._width):
            if not row or (len(row) == 1 and not row[0].strip()):
                skips.blank += 1
            elif dialect.is_comment(row):
                skips.comments += 1
            else:
                if len(row) != self._width:
                    row = self._fit(row, above + count, skips)
                    if len(lines) * self._width > 4 * len(block) + 2**20:
                        raise DataError("Most rows have far fewer cells than the header.")
                writer.writerow(row)
                lines.append(above + count)
        return out.getvalue().encode(), np.array(lines, np.int64), count

    def _fit(self, row: list[str], line: int, skips: Skips) -> list[str]:
        is_long = any(cell.strip() for cell in row[self._width :])
        if is_long or self._delimiter == dialect.SPACES or "\n" in row[-1]:
            raise DataError(
                f"Line {line} has {len(row)} cells, but the table has {self._width} columns: "
                f"{shorten(self._delimiter.join(row))}. Correct that row (quote a cell that holds "
                "the delimiter), or set delimiter or header_row."
            )
        if len(row) < self._width and any(row):
            skips.short += 1
            skips.first_short = skips.first_short or line
        return row[: self._width] + [""] * (self._width - len(row))


def _count_lines(block: bytes) -> int:
    return count_bytes(block, "\n") + (not block.endswith(b"\n"))


def _has_lone_return(block: bytes) -> bool:
    codes = np.frombuffer(block, np.uint8)
    return bool((codes[1:][codes[:-1] == ord("\r")] != ord("\n")).any())


def _count_in_texts(frame: pl.DataFrame, mark: str) -> int:
    texts = [series for series in frame if series.dtype == pl.String]
    return int(pl.concat(texts).str.count_matches(mark, literal=True).sum()) if texts else 0


def _drop_blank_rows(batch: Batch) -> int:
    blank = np.ones(len(batch), bool)
    if batch.slots:
        blank = np.isnan(batch.numbers[:, 0])
        blank[blank] = np.isnan(batch.numbers[blank]).all(axis=1)
    for series in batch.texts.values():
        if blank.any():
            blank &= series.fill_null("").str.strip_chars().eq("").to_numpy()
    if blank.any():
        batch.keep(~blank)
    return int(blank.sum())
