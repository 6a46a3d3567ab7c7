"""Delimited text, a block at a time. Polars parses; a block it cannot take is tidied first."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import polars as pl

from nocurl_core.arrays import Ints
from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.notes import Note
from nocurl_core.read_options import ReadOptions
from nocurl_core.tables import cells, dialect
from nocurl_core.tables.frames import to_batch
from nocurl_core.tables.layout import Row, find_layout, is_footer
from nocurl_core.tables.source import BATCH_BYTES, Batch, Source, add_note, read_ahead, shorten

Blocks = Callable[[int], Iterator[bytes]]

_HEAD_BYTES = 2**16
_HEAD_ROWS = 40
_MOST_TITLE_ROWS = 1000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")
_NULLS = sorted(cells.BLANKS - {"", "NaN", "nan"})


def from_text(
    blocks: Blocks,
    options: ReadOptions,
    limits: Limits,
    labels: Sequence[str],
    notes: dict[str, Note],
) -> Source:
    """`blocks` gives UTF-8 text in blocks of whole lines. Columns in `labels` stay as written."""
    head = _head(blocks, options.header_row or 0)
    delimiter = options.delimiter or dialect.find_delimiter(head)
    limits.check("max_columns", head.count(delimiter) // (head.count("\n") + 1) // 20)
    layout = find_layout(_head_rows(head, delimiter), options.header_row, notes)
    # One more is let through for now, since it may be a trailing separator.
    limits.check("max_columns", len(layout.names) - 1)
    decimal = options.decimal or _file_decimal(layout.body, delimiter)
    plain = re.compile(rf"[-+]?[0-9]*[{decimal or '.'}]?[0-9]+([eE][-+]?[0-9]+)?").fullmatch
    probe = [row for row in layout.body[:3] if len(row) == len(layout.names)]
    as_text = [
        name in labels or not all(plain(row[at]) or row[at] in cells.BLANKS for row in probe)
        for at, name in enumerate(layout.names)
    ]
    parser = _Parser(delimiter, decimal, as_text, layout.names)

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        skips = _Skips()
        line = layout.skipped
        size = max(BATCH_BYTES, 4096 * len(as_text))
        for block, is_last in _body(blocks(size), layout.skipped):
            if is_last:
                block = parser.without_footer(block, skips)
            batch, lines = parser.parse(block, line, wanted, skips)
            line += lines
            if len(batch):
                yield batch
        if wanted is None:
            skips.report(notes)

    return Source("text", layout.names, batches, decimal=decimal, notes=notes)


def _head(blocks: Blocks, header_row: int) -> str:
    """Enough lines to reach well below any title."""
    lines: list[bytes] = []
    of_data = size = 0
    for block in blocks(_HEAD_BYTES):
        for match in _LINE.finditer(block):
            line = match[0]
            if not line:
                break
            lines.append(line)
            size += len(line)
            # A title is mostly letters, and a row of data mostly digits.
            mostly_digits = 2 * len(line.translate(None, b"0123456789")) < len(line) + 2
            of_data += len(lines) > header_row and len(line) > 2 and mostly_digits
            enough = of_data >= _HEAD_ROWS or (of_data > 5 and size > 4 * _HEAD_BYTES)
            if enough or len(lines) > header_row + _MOST_TITLE_ROWS or size > 2 * BATCH_BYTES:
                return b"".join(lines).decode()
    return b"".join(lines).decode()


def _head_rows(head: str, delimiter: str) -> list[Row]:
    width = 0
    if delimiter == dialect.SPACES:
        width = dialect.usual_width([row for _, row in dialect.split_rows(head, delimiter) if row])
    rows = (
        Row(line, list(map(str.strip, row)))
        for line, row in dialect.split_rows(head, delimiter, width)
    )
    return [row for row in rows if any(row.cells)]


def _file_decimal(body: list[list[str]], delimiter: str) -> str | None:
    shown = cells.decimal_shown(islice(chain.from_iterable(body), 20_000))
    return shown or ("." if delimiter == "," else None)


def _body(blocks: Iterator[bytes], skipped: int) -> Iterator[tuple[bytes, bool]]:
    """The blocks below the first `skipped` lines, and whether each is the last."""
    held = None
    for number, block in enumerate(blocks):
        if number == 1:
            break
        held = block
    else:
        block = b""
    previous = b""
    rest = chain([block], read_ahead(blocks)) if block else ()
    for block in chain([held or b""], rest):
        start = 0
        while skipped and start < len(block):
            start = next(_LINE.finditer(block, start)).end()
            skipped -= 1
        if len(block) < 4096:
            # So that a footer is never cut from the block before it.
            previous += block[start:]
            continue
        if previous:
            yield previous, False
        previous = block[start:]
    yield previous, True


@dataclass
class _Skips:
    """What one pass skipped or filled in."""

    blank: int = 0
    comments: int = 0
    short: int = 0
    first_short: int = 0
    footer: list[str] = field(default_factory=list)

    def report(self, notes: dict[str, Note]) -> None:
        if self.blank or self.comments:
            message = f"{self.blank + self.comments:,} blank or comment line(s) were skipped."
            add_note(notes, "blank_rows", message)
        if self.short:
            message = (
                f"{self.short:,} row(s) have fewer cells than the header, first at line "
                f"{self.first_short}. Their last columns were taken as missing."
            )
            add_note(notes, "short_rows", message)
        if self.footer:
            message = f"{len(self.footer)} line(s) below the table were skipped, from "
            add_note(notes, "footer_rows", f"{message}{shorten(self.footer[-1])}.")


class _Parser:
    def __init__(
        self, delimiter: str, decimal: str | None, as_text: list[bool], names: list[str]
    ) -> None:
        self._delimiter = delimiter
        self._separator = "\t" if delimiter == dialect.SPACES else delimiter
        self._decimal = decimal
        self._width = len(names)
        text, number = pl.String(), pl.Float64()
        self._typed = {str(at): text if flag else number for at, flag in enumerate(as_text)}
        self._untyped = dict.fromkeys(self._typed, text)

    def without_footer(self, block: bytes, skips: _Skips) -> bytes:
        end = len(block := block.rstrip(b"\r\n\x1a "))
        for _ in range(_MOST_TITLE_ROWS):
            start = max(block.rfind(b"\n", 0, end), block.rfind(b"\r", max(end - 4096, 0), end)) + 1
            line = block[start:end].decode()
            row = [c.strip() for _, row in dialect.split_rows(line, self._delimiter) for c in row]
            if start == 0 or line.count('"') % 2:
                break
            if any(row):
                if not (dialect.is_comment(row) or is_footer(row, self._width)):
                    break
                skips.footer.append(line)
            end = start - 1
        return block[:end]

    def parse(
        self, block: bytes, above: int, wanted: Sequence[int] | None, skips: _Skips
    ) -> tuple[Batch, int]:
        """The block's rows and its number of lines; `above` lines come before it."""
        count = _count(block, "\n") + (not block.endswith(b"\n"))
        frame = self._read_as_it_is(block, count)
        if frame is not None:
            lines = np.arange(above + 1, above + 1 + count)
        else:
            block, lines, count = self._tidy(block, above, skips)
            frame = self._read(block)
            if frame is None:
                raise DataError(f"The lines after line {above} cannot be split into cells.")
        batch = to_batch(frame, range(self._width))
        batch.lines = lines
        if frame.to_series(0).has_nulls():
            skips.blank += _drop_blank_rows(batch)
        return batch, count

    def _read_as_it_is(self, block: bytes, lines: int) -> pl.DataFrame | None:
        """None if the block has anything that Polars would refuse or get wrong."""
        if self._delimiter == dialect.SPACES or lines * self._width > len(block) + 2**20:
            return None
        if b"#" in block and re.search(rb"(?:^|\n)#(?![A-Z])", block):
            return None
        if b'"' in block and f'{self._delimiter} "'.encode() in block:
            return None
        frame = self._read(block)
        if frame is None or frame.height != lines:
            return None
        last = frame.to_series(self._width - 1)
        if last.has_nulls() and self._has_short_rows(block, frame):
            return None
        return frame

    def _has_short_rows(self, block: bytes, frame: pl.DataFrame) -> bool:
        separators = _count(block, self._separator)
        if b'"' in block:
            separators -= _count_in_texts(frame, self._separator)
        return separators != frame.height * (self._width - 1)

    def _read(self, block: bytes) -> pl.DataFrame | None:
        for schema in (self._typed, self._untyped):
            try:
                frame = pl.read_csv(
                    block,
                    has_header=False,
                    separator=self._separator,
                    schema=schema,
                    null_values=_NULLS,
                    decimal_comma=self._decimal == "," and self._separator != ",",
                )
            except pl.exceptions.PolarsError:
                continue
            # Polars takes any point for a decimal mark, even where it may separate thousands.
            doubtful = self._decimal != "." and b"." in block and schema is self._typed
            if not doubtful or _count(block, ".") == _count_in_texts(frame, "."):
                return frame
        return None

    def _tidy(self, block: bytes, above: int, skips: _Skips) -> tuple[bytes, Ints, int]:
        """Write the block again with no comments or blank lines, and every row of full width."""
        out = io.StringIO()
        writer = csv.writer(out, delimiter=self._separator, lineterminator="\n")
        lines = []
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

    def _fit(self, row: list[str], line: int, skips: _Skips) -> list[str]:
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


def _count(block: bytes, mark: str) -> int:
    # Several times as fast as bytes.count, in pieces that fit the cache.
    codes = np.frombuffer(block, np.uint8)
    pieces = (codes[start : start + 2**18] for start in range(0, len(codes), 2**18))
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in pieces)


def _count_in_texts(frame: pl.DataFrame, mark: str) -> int:
    texts = [series for series in frame if series.dtype == pl.String]
    return int(pl.concat(texts).str.count_matches(mark, literal=True).sum()) if texts else 0


def _drop_blank_rows(batch: Batch) -> int:
    blank = np.isnan(batch.numbers[:, :1]).all(axis=1)
    blank[blank] = np.isnan(batch.numbers[blank]).all(axis=1)
    for series in batch.texts.values():
        if blank.any():
            blank &= series.fill_null("").str.strip_chars().eq("").to_numpy()
    if blank.any():
        keep = ~blank
        batch.numbers = batch.numbers[keep]
        batch.texts = {position: series.filter(keep) for position, series in batch.texts.items()}
        batch.lines = None if batch.lines is None else batch.lines[keep]
    return int(blank.sum())
