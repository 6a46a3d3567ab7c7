"""The columns that could be a table's unit or its time, judged from its first rows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from nocurl_core.errors import DataError, ParameterError
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.tables.keys import names, times
from nocurl_core.tables.keys.times import Reading
from nocurl_core.tables.keys.units import cells_of, distinct
from nocurl_core.tables.kinds import NUMBER, Verdict, is_compact_date
from nocurl_core.tables.source import Batch, Source, add_note

# Fewer levels than this make an ordinary category, which stays a node.
FEWEST_UNITS = 8
_FEWEST_ROWS_EACH = 1.5
# Of a wide table's unnamed whole numbers, only the first are tried: keys come first.
_MOST_TRIED = 30


@dataclass
class Candidates:
    """`offered` are the positions that may be taken without being named."""

    source: Source
    names: list[str]
    verdicts: dict[int, Verdict]
    offered: list[int]
    first: Batch
    is_whole: bool
    date_order: str | None
    survey: Callable[[list[int]], Iterable[Batch]]
    numbers: Callable[[Batch, int], Floats]

    def kind(self, position: int) -> str:
        return self.verdicts.get(position, NUMBER).kind

    def codes(self, position: int) -> Ints:
        return distinct([cells_of(self.first, position)])[0]

    def times(self, must_read: bool) -> list[Reading]:
        """Dates first. One that cannot be read is passed over with a note, unless `must_read`."""
        stamps = [at for at in self.offered if self.kind(at) == "timestamp"]
        # A name that ends in a digit is no time, and most names of a wide table do.
        worded = [at for at in self.offered if not self.names[at][-1].isdigit()]
        parts = times.without_overlap(self._parts(worded))
        counters = [at for at in worded if names.is_counter(self.names[at])]
        counters = [at for at in counters if self.kind(at) in ("number", "id")]
        clock = {part: at for part, at in parts.items() if part in times.WITHIN_A_DAY}
        readings = []
        for position in (at for at in stamps if at not in parts.values()):
            try:
                readings.append(date := self._stamp([position, *stamps]))
            except DataError as error:
                if must_read:
                    raise
                message = f"{error} Until then it is not taken as the time."
                add_note(self.source.notes, "date_order", message, [self.names[position]])
                continue
            if "hour" in clock and not np.nansum(date.read(self.first) % 86_400):
                readings.append(times.from_parts(clock, date))
        # A day may count all days by itself, beside a month that only says the season.
        readings += [times.from_parts({part: at}) for part, at in parts.items()]
        readings += [times.from_parts(parts)] if parts else []
        readings += [self._stamp([at])._replace(is_evident=False) for at in counters]
        return list({tuple(reading.positions): reading for reading in readings}.values())

    def named_time(self, positions: list[int]) -> Reading:
        parts = self._parts(positions)
        others = [at for at in positions if at not in parts.values()]
        for position in others:
            verdict = self.verdicts.get(position, NUMBER)
            is_ordered = verdict.levels is not None and verdict.levels.is_ordered
            if not (verdict.is_numeric or verdict.kind == "timestamp" or is_ordered):
                raise ParameterError(
                    f"time names {self.names[position]!r}, which holds neither dates nor numbers."
                )
        date = self._stamp(others) if others else None
        reading = date if date and not parts else times.from_parts(parts, date)
        for position in set(positions) - set(reading.positions):
            raise ParameterError(
                f"time names {self.names[position]!r}, which does not add up to one time with the "
                "others. Give one column, a date and a time of day, or year, month, day and hour."
            )
        return reading._replace(is_evident=True)

    def evident_units(self) -> list[int]:
        """Ids, text of many values and columns named like a unit, if their values repeat.

        The finest comes first, since a patient's level holds that of the hospital too.
        """
        counts = {}
        for position in self.offered:
            name, verdict = self.names[position], self.verdicts.get(position, NUMBER)
            is_left_out = verdict.kind in ("id", "text")
            if is_left_out or (not name[-1].isdigit() and names.is_unit(name)):
                count = self._count(position)
                levels = len(verdict.levels.names) if verdict.levels else count
                if count and (is_left_out or levels >= FEWEST_UNITS or not self.is_whole):
                    counts[position] = count
        return sorted(counts, key=lambda at: (not self._is_named_unit(at), -counts[at]))

    def other_units(self) -> list[int]:
        """Categories and whole numbers, which are units only if they tell the rows apart."""
        top = self.first.numbers[:16]
        is_whole = (np.floor(top) == top).all(axis=0)
        labels = [at for at in self.offered if self.kind(at) == "category"]
        numbers = [
            at
            for at in self.offered
            if self.kind(at) == "number" and at in self.first.slots
            if is_whole[self.first.slots[at]]
        ]
        found = [at for at in labels + numbers if not names.part_of_date(self.names[at])]
        found.sort(key=lambda at: not names.may_be_key(self.names[at]))
        return [at for at in found[:_MOST_TRIED] if self._count(at)]

    def _is_named_unit(self, position: int) -> bool:
        return self.kind(position) == "id" or names.is_unit(self.names[position])

    def _count(self, position: int) -> int:
        """How many different values a column has; 0 if they are measurements or hardly repeat."""
        if position not in self.first.texts and np.nansum(self.first.column(position) % 1):
            return 0
        count = int(self.codes(position).max()) + 1
        # The first rows of a long table may hold only a few of each unit's rows, or only one unit.
        least = _FEWEST_ROWS_EACH if self.is_whole else 1.02
        return count if self.is_whole < count <= len(self.first) / least else 0

    def _parts(self, positions: list[int]) -> dict[str, int]:
        parts: dict[str, int] = {}
        for position in positions:
            part = names.part_of_date(self.names[position])
            if part and self.source.kinds.get(position) not in ("timestamp", "nested"):
                values = times.part_values(self.first, position)
                known = values[np.isfinite(values)]
                if (
                    2 * len(known) > len(values)
                    and known.max() < 1e8
                    and not is_compact_date(known)
                ):
                    parts.setdefault(part, position)
        return parts

    def _stamp(self, positions: list[int]) -> Reading:
        """The first of `positions`, with a time of day from another if it lacks one."""
        from nocurl_core.tables.timestamps import TimeReader

        reader = TimeReader(self.source, positions, self.date_order, self.first, self.survey)

        def read(batch: Batch) -> Floats:
            return reader.read(batch, partial(self.numbers, batch))

        return Reading(reader.positions, read, reader.is_in_seconds(self.first), True)
