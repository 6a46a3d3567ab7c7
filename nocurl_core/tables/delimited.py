"""Delimited text: its first lines show how it is laid out, and the rest streams in blocks."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

from nocurl_core.limits import Limits
from nocurl_core.notes import Note
from nocurl_core.read_options import ReadOptions
from nocurl_core.tables import cells, dialect
from nocurl_core.tables.blocks import BlockParser, Skips
from nocurl_core.tables.layout import Row, find_layout
from nocurl_core.tables.source import BATCH_BYTES, Batch, Source, draining, read_ahead

Blocks = Callable[[int], Iterator[bytes]]

_HEAD_BYTES = 2**16
_HEAD_ROWS = 40
_MOST_TITLE_ROWS = 1000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")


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
    parser = BlockParser(delimiter, decimal, as_text)

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        skips = Skips()
        line = layout.skipped
        size = max(BATCH_BYTES, 4096 * len(as_text))
        for block, is_last in _body(blocks(size), layout.skipped):
            if is_last:
                block = parser.without_footer(block, skips)
            if wanted is not None and (batch := parser.peek(block, wanted)) is not None:
                lines = len(batch)
            else:
                batch, lines = parser.parse(block, line, skips)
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
    previous = b""
    # A small file is one block, and starts no thread.
    start = list(islice(blocks, 2))
    for block in chain(draining(start), read_ahead(blocks)) if len(start) == 2 else start:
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
