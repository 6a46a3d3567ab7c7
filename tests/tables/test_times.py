"""Timestamps as seconds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nocurl_core.errors import DataError
from tests.tables.reading import noise, read

HOURS = pd.date_range("2026-02-27", periods=40, freq="7h")
DAYS = pd.date_range("2026-02-20", periods=40)
MONTHS = pd.date_range("2023-01-01", periods=40, freq="MS")


def seconds(times):
    return times.as_unit("s").asi8


def table(times, name="when"):
    return {name: list(times), "y": noise(len(times), 1)[:, 0]}


@pytest.mark.parametrize(
    ("times", "style"),
    [
        (HOURS, "%Y-%m-%dT%H:%M:%S.000Z"),
        (HOURS, "%Y-%m-%d %H:%M:%S UTC"),
        (HOURS, "%Y/%m/%d %H:%M"),
        (HOURS, "%d/%m/%Y %H:%M"),
        (HOURS, "%m/%d/%y %I:%M %p"),
        (HOURS, "%d.%m.%Y, %H:%M"),
        (HOURS, "%a, %d %b %Y %H:%M:%S GMT"),
        (DAYS, "%d-%b-%y"),
        (DAYS, "%B %d, %Y"),
        (MONTHS, "%Y-%m"),
        (MONTHS, "%b %Y"),
        (MONTHS, "%d/%m/%Y"),
        (MONTHS, "%m/%d/%Y"),
    ],
)
def test_written_times(times, style):
    found = read(table(times.strftime(style)), lags=1)
    assert (found.names, found.table.time) == (["y"], ["when"])
    assert np.array_equal(found.times, seconds(times))


def test_an_offset_is_applied():
    times = ["2026-03-29T01:30:00+01:00", "2026-03-29T03:30:00+02:00", "2026-03-28 23:00-03:30"]
    assert np.diff(read(table(times), lags=1).times).tolist() == [3600, 3600]


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(table(DAYS)),
        pd.DataFrame(table(DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"))),
        pd.DataFrame(table(DAYS)).set_index("when"),
        pl.DataFrame(table(DAYS.date)),
        table(seconds(DAYS) * 1000, "timestamp"),
        table(DAYS.strftime("%Y%m%d").astype(int), "date"),
    ],
)
def test_typed_and_numeric_times(data):
    assert np.array_equal(read(data, lags=1).times, seconds(DAYS))


def test_a_date_and_a_time_of_day_are_added():
    data = {"clock": list(HOURS.strftime("%H:%M"))} | table(HOURS.strftime("%Y-%m-%d"))
    assert np.array_equal(read(data, lags=1).times, seconds(HOURS))


def test_doubtful_dates_matter_only_when_times_are_wanted():
    data = table(["01/02/2026", "02/02/2026", "07/02/2026", "03/04/2026"])
    assert read(data, time="auto").times is None
    with pytest.raises(DataError, match="date_order"):
        read(data, lags=1)
    assert np.diff(read(data, lags=1, date_order="day-first").times)[0] == 86400


def test_a_late_date_settles_the_order(small_batches):
    times = pd.date_range("2026-03-01", periods=4000, freq="5min")
    found = read(table(times.strftime("%m/%d/%Y %H:%M")), lags=1)
    assert np.array_equal(found.times, seconds(times))


def test_blank_and_bad_times():
    times = list(DAYS.strftime("%Y-%m-%d"))
    assert np.isnan(read(table([*times, None, "NA"]), lags=1).times[-2:]).all()
    with pytest.raises(DataError, match="'2026-02-30' in row 41"):
        read(table([*times, "2026-02-30"]), lags=1).table.keys()


def test_an_excluded_timestamp_gives_no_times():
    assert read(table(DAYS), lags=1, exclude=["when"]).table.time == []
    assert read(table(DAYS), lags=1, columns=["y"]).table.time == ["when"]
