"""What each column is: a number, a category, a timestamp, an id or free text.

The first batch settles most columns. The others are surveyed in a pass over those columns alone,
with tallies that do not depend on the order of the rows.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables import cells
from nocurl_core.tables.labels import count_labels
from nocurl_core.tables.levels import Levels, as_written, evident_levels, unordered_levels
from nocurl_core.tables.scales import are_yes_and_no
from nocurl_core.tables.source import Batch, Kind, Source

MOST_LEVELS = 50
MOST_LABELS = 1000

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|row[\W_]?(no|nr|num|number|names?|index|id)"
    r"|unnamed: ?0(\.\d+)?|__index_level_\d+__)|.*[a-z]I[dD]"
).fullmatch
_COUNTER_NAME = re.compile(
    r"(?i)(.*[\W_])?(index|idx|row|key|no\.?|nr\.?|num|number|#|serial|record|obs|observation"
    r"|sample|case|subject|patient|participant|run|trial|seq)|n|i|(?-i:X)|v1|column ?1|\.\.\.1"
).fullmatch
_TIME_NAME = re.compile(
    r"(?i)(.*[\W_])?(t|ts|time|time ?stamp|date|datetime|epoch|zeit|datum)([\W_].*)?"
    r"|(created|updated)_at|year|day|week|month|hour|step"
).fullmatch
_STAMP_NAME = re.compile(r"(?i)time[ _]?stamp|date[ _]?time").fullmatch
# Quantities that an experiment may well step through as 1, 2, 3, …
_DESIGN_NAME = re.compile(r"(?i)(^|[\W_])(dose|dosage|age|rank|level|size|depth|temp\w*)($|[\W_])")
_HAS_DECIMALS = re.compile(r"(-?\d+[.,]\d*[1-9]\d*(\n|$)){4}").match
_IS_BOUND = re.compile(r"([<>≤≥~≈]=?|about|approx\.?|ca\.)\s*[-+]?[\d.,]+").fullmatch
_FEWEST_COUNTED_ROWS = 10
_FEWEST_UNNAMED_COUNTED_ROWS = 100


@dataclass(frozen=True)
class Verdict:
    """`is_numeric`: an id or a timestamp that `columns` can bring back."""

    kind: Kind
    levels: Levels | None = None
    is_numeric: bool = False


NUMBER = Verdict("number", is_numeric=True)
_COUNTS_ROWS = Verdict("id", is_numeric=True)


def classify(
    source: Source,
    first: Batch,
    survey: Callable[[list[int]], Iterable[Batch]],
    wanted: Sequence[int],
    declared: set[int],
    condition: int | None,
    for_lags: bool,
) -> dict[int, Verdict]:
    """The wanted columns that are not plain numbers, and what they are."""
    verdicts: dict[int, Verdict] = {}
    tallies: dict[int, _Labels | _Spacing] = {}
    top = first.numbers[:16]
    has_fraction = (np.floor(top) < top).sum(axis=0).tolist()
    for position in wanted:
        name = source.names[position]
        stated = source.kinds.get(position)
        found: Verdict | _Labels | _Spacing
        if stated == "timestamp" or stated == "nested":
            found = Verdict(stated)
        elif position in declared or stated == "category":
            order = None if position == condition else source.orders.get(position, ())
            found = _Labels(name, declared=True, order=order)
        elif position in first.texts:
            found = _judge_text(name, first, position)
        elif has_fraction[first.slots[position]] and not _may_be_time(name):
            continue
        else:
            found = _judge_numbers(name, first.column(position), position, for_lags)
        if not isinstance(found, Verdict):
            tallies[position] = found
        elif found is not NUMBER:
            verdicts[position] = found
    if tallies:
        for batch in survey(list(tallies)):
            for position, tally in tallies.items():
                tally.add(batch, position)
        verdicts |= {position: tally.verdict() for position, tally in tallies.items()}
    # Row numbers with no telling name come one to a table. Several such columns are ranks.
    if sum(verdict is _COUNTS_ROWS for verdict in verdicts.values()) > 1:
        verdicts = {at: verdict for at, verdict in verdicts.items() if verdict is not _COUNTS_ROWS}
    return {position: verdict for position, verdict in verdicts.items() if verdict is not NUMBER}


def _may_be_time(name: str) -> bool:
    return not name[-1:].isdigit() and _TIME_NAME(name) is not None


def _judge_text(name: str, first: Batch, position: int) -> "Verdict | _Labels | _Spacing":
    series = first.texts[position]
    if _HAS_DECIMALS("\n".join(filter(None, series.head(6).to_list()))) and not _may_be_time(name):
        return NUMBER
    spread = series.gather_every(len(series) // 24 + 1).to_list()
    sample = [cell.strip() for cell in spread if cell and not cells.is_missing(cell.strip())]
    if len(sample) > 8 and all(map(cells.is_number, sample)) and not _are_bits(sample):
        return _judge_numbers(name, _plain_numbers(first, position), position, False, text=True)
    tally = _Labels(name)
    tally.add(first, position)
    verdict = tally.verdict()
    if verdict is NUMBER and not _are_bits(tally.counts):
        return _judge_numbers(name, _plain_numbers(first, position), position, False, text=True)
    is_final = verdict.kind in ("timestamp", "id") or len(tally.counts) > MOST_LEVELS
    return verdict if is_final else _Labels(name)


def _are_bits(labels: Iterable[str]) -> bool:
    """Whether a column has shown only 0, 1 and blanks, so that yes and no may yet come."""
    return all(label in ("0", "1") or cells.is_missing(label) for label in labels)


def _plain_numbers(batch: Batch, position: int) -> Floats:
    if position in batch.texts:
        return batch.texts[position].str.strip_chars().cast(float, strict=False).to_numpy()
    return batch.column(position)


def _judge_numbers(
    name: str, column: Floats, position: int, for_lags: bool, text: bool = False
) -> "Verdict | _Labels | _Spacing":
    values = np.sort(column[np.isfinite(column)])
    if len(values) == 0:
        # Blank so far, so words may yet come.
        return NUMBER if text else _Labels(name)
    is_whole = bool((values == np.floor(values)).all())
    is_distinct = bool((values[1:] > values[:-1]).all())
    if _may_be_time(name):
        is_epoch = any(1e8 * unit < values[0] <= values[-1] < 5e9 * unit for unit in EPOCH_UNITS)
        is_date = is_whole and is_compact_date(values) and "dat" in name.lower()
        is_clock = for_lags and name.lower() in ("t", "time")
        if is_epoch or is_date or is_clock or _STAMP_NAME(name):
            return Verdict("timestamp", is_numeric=True)
        return _Spacing(name, values[0]) if is_distinct else NUMBER
    if is_whole and (_ID_NAME(name) or (position == 0 and not name)):
        return Verdict("id", is_numeric=True)
    if is_whole and is_distinct and not _DESIGN_NAME.search(name):
        return _Spacing(name, values[0])
    return NUMBER


EPOCH_UNITS = (1.0, 1e3, 1e6, 1e9)


def is_compact_date(values: Floats) -> bool:
    """Whether numbers are dates such as 20260131."""
    months, days = values // 100 % 100, values % 100
    valid = (values > 19e6) & (values < 22e6) & (months >= 1) & (months <= 12) & (days <= 31)
    return bool(valid.all())


@dataclass
class _Labels:
    """Counts a column's labels. `order` is the table's own; None keeps the labels as written."""

    name: str
    declared: bool = False
    order: Sequence[object] | None = ()
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, batch: Batch, position: int) -> None:
        if len(self.counts) <= MOST_LABELS:
            self.counts += count_labels(batch, position, MOST_LABELS)

    def verdict(self) -> Verdict:
        levels, filled = len(self.counts), self.counts.total()
        if levels > MOST_LABELS and self.declared:
            return Verdict("text")
        if self.declared:
            return Verdict("category", self._levels()) if levels else NUMBER
        if not levels and not self.name:
            return Verdict("padding")
        present = {label: n for label, n in self.counts.items() if not cells.is_missing(label)}
        numbers = [count for label, count in present.items() if cells.is_number(label)]
        # Among 0 and 1, "yes" is a spelling; among numbers, "4+" may be a mistake.
        is_yes_no = len(numbers) < len(present) <= MOST_LEVELS and are_yes_and_no(present)
        is_scale = not numbers and levels <= MOST_LEVELS and evident_levels(self.counts)
        if (is_yes_no or is_scale) and not any(map(cells.is_timestamp, present)):
            return Verdict("category", self._levels())
        if (levels < 2 and not present) or _are_numbers(numbers, present):
            return NUMBER
        if 2 * sum(map(cells.is_timestamp, present)) > len(present):
            return Verdict("timestamp")
        if _ID_NAME(self.name):
            return Verdict("id")
        if levels > MOST_LEVELS or (levels > 2 and 2 * levels > filled):
            return Verdict("text")
        return Verdict("category", self._levels())

    def _levels(self) -> Levels:
        if self.order is None:
            return as_written(self.counts)
        return evident_levels(self.counts, self.order) or unordered_levels(self.counts)


def _are_numbers(numbers: list[int], present: dict[str, int]) -> bool:
    """Whether the words in a column are bad cells among numbers. `numbers` are their counts."""
    words = len(present) - len(numbers)
    if words > MOST_LEVELS and 10 * words > len(present):
        return False  # Codes, such as ticket numbers, of which some have letters.
    if numbers and words == sum(map(bool, map(_IS_BOUND, present))):
        return True
    return 2 * sum(numbers) > sum(present.values()) or len(numbers) > max(words, 4)


@dataclass
class _Spacing:
    """Tells from sums, in flat memory, whether values are evenly spaced once sorted."""

    name: str
    origin: float
    count: int = 0
    low: float = np.inf
    high: float = -np.inf
    total: float = 0.0
    squares: float = 0.0

    def add(self, batch: Batch, position: int) -> None:
        column = _plain_numbers(batch, position)
        with np.errstate(over="ignore", invalid="ignore"):
            values = column[np.isfinite(column)] - self.origin
            self.total += float(values.sum())
            self.squares += float(np.square(values).sum())
        self.count += len(values)
        self.low = min(self.low, float(values.min(initial=np.inf)))
        self.high = max(self.high, float(values.max(initial=-np.inf)))

    def verdict(self) -> Verdict:
        count, span = self.count, self.high - self.low
        if count < _FEWEST_COUNTED_ROWS or not 0 < span < 1e100:
            return NUMBER
        step, mean = span / (count - 1), self.total / count
        variance = self.squares / count - mean**2
        is_even = (
            abs(mean - (self.low + self.high) / 2) < 1e-6 * span
            and abs(variance - step**2 * (count**2 - 1) / 12) < 1e-6 * span**2
        )
        if _may_be_time(self.name):
            return Verdict("timestamp", is_numeric=True) if is_even else NUMBER
        counts_rows = is_even and step == 1
        if _COUNTER_NAME(self.name) and (counts_rows or (len(self.name) > 1 and 1 <= step < 2)):
            return Verdict("id", is_numeric=True)
        from_start = self.origin + self.low in (0, 1)
        if counts_rows and from_start and count >= _FEWEST_UNNAMED_COUNTED_ROWS:
            return _COUNTS_ROWS
        return NUMBER
