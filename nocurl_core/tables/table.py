"""What the reader hands to the learner: named columns, and their rows in chunks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.notes import Note


@dataclass(frozen=True)
class Variable:
    """A column that becomes a node. A category has `levels`; a number has none.

    is_ordered: the levels run from least to most, as no and yes do, or low, medium and high.
    """

    name: str
    levels: tuple[str, ...] | None = None
    is_ordered: bool = False


class Chunk(NamedTuple):
    """Consecutive rows. The learner never writes to them.

    values: (rows, variables), contiguous in either order. NaN is missing, nothing is infinite,
        and a category holds the index of its level.
    conditions: each row's index into `Table.conditions`, -1 if blank; None unless asked for.
    """

    values: Floats
    conditions: Ints | None = None


class Keys(NamedTuple):
    """Whose each of the first `rows` rows is, and when it was taken.

    units: each row's index into `labels`, -1 if blank; None without a unit.
    times: NaN if blank; None without a time. They are `in_seconds` since 1970, or a counter.
    """

    rows: int
    units: Ints | None
    labels: list[str]
    times: Floats | None
    in_seconds: bool


class Table(Protocol):
    """A table that can be read more than once. `notes` is complete after one pass."""

    variables: list[Variable]
    left_out: list[str]
    conditions: list[str]
    unit: list[str]
    time: list[str]

    @property
    def notes(self) -> list[Note]:
        """What the reader did to the data."""
        ...

    def chunks(self) -> Iterator[Chunk]:
        """All rows in order. Bad cells raise `DataError` when they are reached."""
        ...

    def keys(self, batches: int | None = None) -> Keys:
        """What the columns `unit` and `time` say of all rows, or of those in the first batches."""
        ...
