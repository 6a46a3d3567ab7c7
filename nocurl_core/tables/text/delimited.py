"""Delimited text: its first lines show how it is laid out, and the rest streams in blocks."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from nocurl_core.limits import Limits
from nocurl_core.spec.notes import Note
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables import cells
from nocurl_core.tables.source import Batch, Source, bytes_per_block, map_ahead
from nocurl_core.tables.text import dialect, totals
from nocurl_core.tables.text.blocks import BlockParser, Skips
from nocurl_core.tables.text.layout import Layout, Row, find_layout

Blocks = Callable[[int], Iterator[bytes]]

# The room for a title, comments aside, and the lines that are read beyond it.
_TITLE_BYTES = 12_000
_TITLE_LINES = 250
_BODY_LINES = 20
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class _Piece(NamedTuple):
    """`fraction` is about how much of the text had been read with this block."""

    block: bytes
    is_last: bool
    fraction: float


def from_text(
    blocks: Blocks,
    fraction_at: Callable[[int], float],
    options: ReadOptions,
    limits: Limits,
    labels: Sequence[str],
    notes: dict[str, Note],
) -> Source:
    """`blocks` gives UTF-8 text in blocks of whole lines. Columns in `labels` stay as written.

    fraction_at: how much of the text has been read, given the line that was reached.
    """
    head = _head(blocks, options.header_row or 0, limits)
    delimiter = options.delimiter or dialect.find_delimiter(head)
    layout = find_layout(_head_rows(head, delimiter), options.header_row, notes)
    limits.check("max_columns", sum(map(bool, layout.names)))
    decimal = options.decimal or _file_decimal(layout.body, delimiter)
    as_text = _needs_text(layout, decimal or ".", labels)
    parser = BlockParser(delimiter, decimal, as_text)

    def parse(wanted: Sequence[int] | None, skips: Skips) -> Iterator[tuple[Batch, bool]]:
        """Each batch, and whether it is the last."""

        def try_plainly(piece: _Piece) -> tuple[_Piece, Batch | None]:
            return piece, None if piece.is_last else parser.parse_if_plain(piece.block, wanted)

        line, body = layout.skipped, _body(blocks(bytes_per_block(len(as_text))), layout.skipped)
        pieces = (_Piece(block, is_last, fraction_at(line)) for block, is_last in body)
        for (block, is_last, fraction), plain in map_ahead(try_plainly, pieces):
            if is_last:
                block, fraction = parser.without_footer(block, skips), 1.0
                plain = parser.parse_if_plain(block)
            batch, lines = parser.parse(block, line, skips, plain)
            line += lines
            batch.fraction = fraction
            if len(batch):
                yield batch, is_last

    def ends_in_sums(last: Batch, is_only: bool) -> bool:
        if not (is_only or totals.last_row_stands_out(last, decimal or ".")):
            return False
        table = [last] if is_only else (batch for batch, _ in parse(None, Skips()))
        return totals.ends_in_sums(last, table, decimal or ".")

    has_sums = None

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        nonlocal has_sums
        skips = Skips()
        for number, (batch, is_last) in enumerate(parse(wanted, skips)):
            if is_last and has_sums is None:
                has_sums = ends_in_sums(batch, is_only=number == 0)
            if is_last and has_sums:
                batch.keep(np.arange(len(batch)) < len(batch) - 1)
                skips.footer.append("the columns' sums")
            if len(batch):
                yield batch
        if wanted is None:
            skips.report(notes)

    return Source("text", layout.names, batches, decimal=decimal, notes=notes)


def _head(blocks: Blocks, header_row: int, limits: Limits) -> str:
    """Enough lines to reach well below any title."""
    lines: list[bytes] = []
    size = title_bytes = title_lines = rows = 0
    for line in (match[0] for block in blocks(2**16) for match in _LINE.finditer(block)):
        if len(line) > limits.max_columns:
            # Counted before the line is split, which takes many times its size.
            limits.check("max_columns", max(map(line.count, b",;|\t")) // 4)
            limits.check("max_columns", len(line.split(None, 20 * limits.max_columns)) // 10)
        lines.append(line)
        size += len(line)
        if len(lines) > header_row and line.strip(b",;\t\r\n ") and line[:1] != b"#":
            rows += title_bytes > _TITLE_BYTES or title_lines > _TITLE_LINES
            title_bytes, title_lines = title_bytes + len(line), title_lines + 1
        if rows >= (_BODY_LINES if size < 2**19 else 5) or len(lines) > 20_000 or size > 2**24:
            break
    return b"".join(lines).decode()


def _head_rows(head: str, delimiter: str) -> list[Row]:
    width = dialect.aligned_width(head) if delimiter == dialect.SPACES else 0
    rows = (
        Row(line, list(map(str.strip, row)))
        for line, row in dialect.split_rows(head, delimiter, width)
    )
    return [row for row in rows if any(row.cells)]


def _file_decimal(body: list[list[str]], delimiter: str) -> str | None:
    shown = cells.decimal_shown(islice(chain.from_iterable(body), 20_000))
    return shown or ("." if delimiter == "," else None)


def _needs_text(layout: Layout, decimal: str, labels: Sequence[str]) -> list[bool]:
    """Which columns show more than plain numbers. A wrong guess costs only time."""
    width = len(layout.names)
    plain = re.compile(rf"[-+]?[0-9]*[{decimal}]?[0-9]+([eE][-+]?[0-9]+)?").fullmatch
    probe = [row for row in layout.body[: 3 + 400 // width] if len(row) == width]
    return [
        name in labels or not all(plain(row[at]) or row[at] in cells.BLANKS for row in probe)
        for at, name in enumerate(layout.names)
    ]


def _body(blocks: Iterator[bytes], skipped: int) -> Iterator[tuple[bytes, bool]]:
    """The blocks below the first `skipped` lines, and whether each is the last."""
    previous = b""
    for block in blocks:
        cut = 0
        while skipped and cut < len(block):
            cut = next(_LINE.finditer(block, cut)).end()
            skipped -= 1
        # A short block joins the one before, so that a footer is never cut in two.
        if previous and len(block) > 4096:
            yield previous, False
            previous = b""
        previous += block[cut:]
    yield previous, True
