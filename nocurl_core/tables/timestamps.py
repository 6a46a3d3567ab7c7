"""A timestamp column as seconds."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables import cells
from nocurl_core.tables.kinds import EPOCH_UNITS, is_compact_date
from nocurl_core.tables.source import Batch, Source, add_note, shorten

_MONTH = f"({'|'.join(cells.MONTHS)})[a-z]*\\.?"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)$"
_SWAP = {"day-first": "${3}-${2}-${1}", "month-first": "${3}-${1}-${2}"}


class TimeReader:
    """Reads one column of times. Two are added up when one has the date and one the time of day."""

    def __init__(
        self,
        source: Source,
        positions: list[int],
        order: str | None,
        first: Batch,
        survey: Callable[[list[int]], Iterable[Batch]],
    ) -> None:
        self._source = source
        clocks = [position for position in positions if _is_clock_only(first, position)]
        self.position = next((at for at in positions if at not in clocks), positions[0])
        self._clock = clocks[0] if clocks and _is_date_only(first, self.position) else None
        self._order = order or self._find_order(first, survey)
        self.positions = [self.position] if self._clock is None else [self.position, self._clock]

    def is_in_seconds(self, first: Batch) -> bool:
        """False for plain numbers, whose step has no known length."""
        if self.position in first.texts:
            return self._is_written(first)
        is_typed = self._source.kinds.get(self.position) == "timestamp"
        return is_typed or bool(
            np.nanmax(_from_numbers(first.column(self.position)), initial=0) > 1e8
        )

    def read(self, batch: Batch, numbers: Callable[[int], Floats]) -> Floats:
        """NaN where blank, and infinity where a cell is not a time."""
        if self._is_written(batch):
            seconds = _seconds(batch.texts[self.position], self._order)
        else:
            seconds = numbers(self.position)
            if self.position not in self._source.kinds:
                seconds = _from_numbers(seconds)
        if self._clock in batch.texts:
            seconds = seconds + _seconds(batch.texts[self._clock], self._order)
        return seconds

    def _is_written(self, batch: Batch) -> bool:
        series = batch.texts.get(self.position)
        return series is not None and any(
            cells.is_timestamp(cell.strip()) for cell in series.drop_nulls().head(100)
        )

    def _find_order(self, first: Batch, survey: Callable[[list[int]], Iterable[Batch]]) -> str:
        def dates_in(batch: Batch) -> set[str]:
            if self.position not in batch.texts:
                return set()
            dates = batch.texts[self.position].to_frame().select(_date_part()).to_series().unique()
            return set(dates.filter(dates.str.contains(_YEAR_LAST)))

        if not (dates := dates_in(first)):
            return "day-first"
        if len(_readings(dates)) > 1:
            for batch in survey([self.position]):
                dates |= dates_in(batch)
        readings = _readings(dates)
        if len(readings) == 1:
            return next(iter(readings))
        if len(dates) == 1 or "." in min(dates):
            return "day-first"
        # Both can be read. A record has regular dates: days, weeks or months one after another.
        gaps = {order: np.diff(np.sort(seconds)) for order, seconds in readings.items()}
        regular = [order for order in gaps if gaps[order].max() < 1.2 * gaps[order].min()]
        name = self._source.names[self.position]
        if not regular:
            raise DataError(
                f"In column {name!r}, {shorten(min(dates))} may have the day or the month first. "
                "Set date_order to day-first or month-first."
            )
        order = min(regular, key=lambda order: gaps[order].max())
        message = f"Dates in {name!r} were read {order}, which spaces them evenly. "
        add_note(self._source.notes, "date_order", message + "If not, set date_order.", [name])
        return order


def _readings(dates: set[str]) -> dict[str, Floats]:
    """The order or orders under which the most dates exist."""
    series = pl.Series(sorted(dates))
    readings = {order: _seconds(series, order) for order in _SWAP}
    fewest = min(np.isinf(seconds).sum() for seconds in readings.values())
    best = {order: s for order, s in readings.items() if np.isinf(s).sum() == fewest}
    return dict([next(iter(best.items()))]) if fewest else best


def _first_cell(batch: Batch, position: int) -> str:
    series = batch.texts.get(position)
    return "" if series is None else next(iter(series.drop_nulls()), "").strip()


def _is_clock_only(batch: Batch, position: int) -> bool:
    return ":" in _first_cell(batch, position)[:3]


def _is_date_only(batch: Batch, position: int) -> bool:
    if position in batch.texts:
        return ":" not in _first_cell(batch, position)
    return bool(np.nanmax(batch.column(position) % 86400, initial=0) == 0)


def _lower() -> pl.Expr:
    return pl.first().str.strip_chars().str.to_lowercase()


def _date_part() -> pl.Expr:
    return _lower().str.replace(cells.WEEKDAY, "").str.replace(f"(?:t|,?\\s+|^){cells.CLOCK}$", "")


def _seconds(series: pl.Series, order: str) -> Floats:
    date = _date_part()
    year_first = (
        date.str.replace(_YEAR_LAST, _SWAP[order])
        .str.replace(r"^(q\d)[-/ ](\d{4})$", "${2}${1}")
        .str.replace(r"^(\d{4})[- ]?(q\d)$", "${1}-${2}")
        .str.replace_many(["q1", "q2", "q3", "q4"], ["1", "4", "7", "10"])
        .str.replace(rf"^{_MONTH} (\d\d?),? (\d{{4}})$", "${3}-${1}-${2}")
        .str.replace(rf"^(\d\d?)[-./ ] ?{_MONTH}[-/ ](\d+)$", "${3}-${2}-${1}")
        .str.replace(rf"^{_MONTH}[-/ ](\d+)$", "${2}-${1}")
        .str.replace_many(cells.MONTHS, [str(month) for month in range(1, 13)])
        .str.replace_all("[/.]", "-")
        .str.replace(r"^(\d+-\d+)$", "${1}-1")
        .str.replace(r"^([0-6]\d-)", "20${1}")
        .str.replace(r"^([7-9]\d-)", "19${1}")
    )
    parts = series.to_frame().select(
        date=date,
        blank=_lower().fill_null("").is_in(list(cells.MISSING)),
        clock=_lower().str.extract_groups(f"{cells.CLOCK}$"),
    )
    # Dates repeat, so each is parsed once.
    dates = parts["date"].unique()
    monday = pl.first().str.replace(r"-?w(\d\d)$", "w${1}-1").str.to_date("%Gw%V-%u", strict=False)
    day = year_first.str.to_date("%Y-%m-%d", strict=False).fill_null(monday)
    days = dates.to_frame().select(day).to_series()
    midnight = pl.col("date").replace_strict(dates, days.dt.epoch("s").cast(float))
    hour, minute, second, half, zone, zone_minute = (
        pl.col("clock").struct[index] for index in range(6)
    )

    def amount(part: pl.Expr) -> pl.Expr:
        return part.str.replace(",", ".", literal=True).cast(float, strict=False).fill_null(0)

    hours = pl.when(half.is_null()).then(amount(hour))
    zone_sign = pl.when(zone.str.starts_with("-")).then(-1).otherwise(1)
    seconds = (
        pl.when(pl.col("date") == "").then(0).otherwise(midnight.fill_null(np.inf))
        + 3600 * (hours.otherwise(amount(hour) % 12 + 12 * (half == "pm")) - amount(zone))
        + 60 * (amount(minute) - zone_sign * amount(zone_minute))
        + amount(second)
    )
    return parts.select(pl.when(~pl.col("blank")).then(seconds)).to_series().to_numpy()


def _from_numbers(values: Floats) -> Floats:
    present = values[np.isfinite(values)]
    if len(present) and is_compact_date(present):
        return _seconds(
            pl.Series(values, nan_to_null=True)
            .cast(pl.Int64, strict=False)
            .cast(pl.String)
            .str.replace(r"(\d{4})(\d\d)(\d\d)", "${1}-${2}-${3}"),
            "day-first",
        )
    low = present.min(initial=np.inf)
    return values / next((unit for unit in EPOCH_UNITS if 1e8 * unit < low < 5e9 * unit), 1.0)
