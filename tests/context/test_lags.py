"""Lags."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import DataError, learn_dag
from tests.learn.graphs import arrows, edge, note


def series(n=1500):
    x, y, z = np.random.default_rng(0).normal(size=(3, n))
    for t in range(2, n):
        x[t] += 0.8 * x[t - 1]
        y[t] += 0.6 * x[t - 2] + 0.5 * y[t - 1]
    time = pd.date_range("2026-01-01", periods=n, freq="h")
    return pd.DataFrame({"time": time, "x": x, "y": y, "z": z + y})


SERIES_EDGES = {("x[t-1]", "x"), ("x[t-2]", "y"), ("y[t-1]", "y"), ("y", "z")}


def test_lags_find_edges_within_and_across_time():
    result = learn_dag(series(), lags=2, bootstrap=20)
    assert arrows(result) == SERIES_EDGES
    assert result.rows_used == 1498
    low, high = edge(result, "x[t-2]", "y").weight_interval
    assert 0.5 < low < high < 0.7


def test_time_orders_the_rows_and_a_gap_is_not_bridged():
    result = learn_dag(series().drop(range(500, 510)).sample(frac=1, random_state=0), lags=2)
    assert arrows(result) == SERIES_EDGES
    assert result.rows_used == 1490 - 4


def test_a_repeated_time_is_an_error():
    with pytest.raises(DataError, match="same time in column 'time'"):
        learn_dag(pd.concat([series(100), series(100)]), lags=1)


def test_only_a_time_series_is_told_to_use_lags():
    assert "lags" in note(learn_dag(series().drop(columns="time")), "autocorrelation").message
    assert not note(
        learn_dag(series().drop(columns="time").sample(frac=1, random_state=0)), "autocorrelation"
    )
