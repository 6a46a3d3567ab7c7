"""What every format is turned into: column names, and batches of numbers and text."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeVar

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.notes import Note, listing

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["number", "category", "timestamp", "id", "text", "nested", "padding"]
Item = TypeVar("Item")
Made = TypeVar("Made")

LONGEST_LINE = 64 * 2**20
_BATCH_BYTES = 8 * 2**20


@dataclass
class Batch:
    """Consecutive rows. A column may be in `numbers` in one batch and in `texts` in the next.

    numbers: (rows, len(slots)); `slots` maps a column's position in the table to its place here.
    lines: each row's line in the file, where the format has lines.
    fraction: about how much of the table has been read with this batch.
    """

    numbers: Floats
    slots: dict[int, int]
    texts: dict[int, pl.Series] = field(default_factory=dict)
    lines: Ints | None = None
    fraction: float = 1.0

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, position: int) -> Floats:
        return self.numbers[:, self.slots[position]]

    def keep(self, rows: Bools) -> None:
        self.numbers = self.numbers[rows]
        self.texts = {position: series.filter(rows) for position, series in self.texts.items()}
        self.lines = None if self.lines is None else self.lines[rows]


@dataclass
class Source:
    """A table in any format.

    batches: called with the positions wanted, or None for all; it may give more than was asked.
    kinds: what the format itself says of a column. Its timestamps come as seconds.
    is_columnar: reading some columns alone skips no check, and saves time.
    orders: the levels, from least to most, of each category that the format says is ordered.
    decimal: the decimal mark of numbers written as text; None if the file does not show it.
    notes: by code, so that a second pass replaces a note rather than repeats it.
    """

    format: str
    names: list[str]
    batches: Callable[[Sequence[int] | None], Iterator[Batch]]
    kinds: dict[int, Kind] = field(default_factory=dict)
    decimal: str | None = "."
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    notes: dict[str, Note] = field(default_factory=dict)
    orders: dict[int, Sequence[object]] = field(default_factory=dict)
    is_columnar: bool = False


def add_note(notes: dict[str, Note], code: str, message: str, columns: Sequence[str] = ()) -> None:
    notes[code] = Note(code=code, message=message, columns=list(columns))


def generated_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(count)]


def check_unique(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise DataError(
            f"Column names are repeated: {listing(repeated)}. Give each column its own name."
        )


def rows_per_batch(width: int) -> int:
    # A wide table gets larger batches, because each batch has a cost per column.
    return max(_BATCH_BYTES // (8 * max(width, 1)), 512)


def steps(rows: int, step: int) -> Iterator[tuple[slice, float]]:
    """Runs of `step` rows, each with the fraction of all rows that ends with it."""
    for start in range(0, rows, step):
        yield slice(start, start + step), min((start + step) / rows, 1.0)


def bytes_per_block(width: int = 1) -> int:
    return min(max(_BATCH_BYTES, 4096 * width), LONGEST_LINE)


def shorten(text: str, most: int = 60) -> str:
    """Quote a user's text for a message."""
    return repr(text if len(text) <= most else text[:most] + "…")


def draining(items: list[Item]) -> Iterator[Item]:
    """Iterate, and let go of each item."""
    while items:
        yield items.pop(0)


def read_ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Make the next item in a thread while the caller works on this one."""
    iterator = iter(items)
    with ThreadPoolExecutor(1, thread_name_prefix="read-ahead") as pool:
        coming = pool.submit(next, iterator, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, iterator, None)
            yield item


def map_ahead(work: Callable[[Item], Made], items: Iterable[Item]) -> Iterator[Made]:
    """`map`, with threads at work on the next two items."""
    with ThreadPoolExecutor(2, thread_name_prefix="map-ahead") as pool:
        coming: deque[Future[Made]] = deque()
        for item in items:
            coming.append(pool.submit(work, item))
            if len(coming) > 2:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
