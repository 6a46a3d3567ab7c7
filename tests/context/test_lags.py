"""Lags."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import DataError, learn_dag
from nocurl_core.simulate import dependent
from nocurl_core.spec.lag_names import split_lags
from tests.context.tables import delayed, fading, stores
from tests.learn.graphs import arrows, edge, note, pairs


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


@pytest.mark.parametrize(
    "times",
    [
        pd.bdate_range("2025-01-01", periods=400),
        pd.bdate_range("2025-01-01", periods=400, tz="Europe/London"),
        pd.bdate_range("2025-01-01", periods=400, tz="Asia/Tokyo"),
        pd.date_range("1990-01-31", periods=400, freq="ME"),
        pd.date_range("2025-03-20", periods=400, freq="h", tz="Europe/Paris").tz_localize(None),
        pd.date_range("2025-10-25", periods=400, freq="h", tz="Europe/Paris").tz_localize(None),
        pd.date_range("2025-11-01", periods=400, freq="10min", tz="America/Chicago").tz_localize(
            None
        ),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_weekends_months_and_changed_clocks_are_no_gaps(times, direction):
    frame = delayed(times, lag=5)
    result = learn_dag(frame[::direction], lags=5)
    assert (arrows(result), result.rows_used) == ({("x[t-5]", "y")}, 395)
    lagged = result.lagged_table(frame[::direction])[::direction]
    assert lagged["x[t-5]"].to_list() == frame["x"][:-5].to_list()


def test_at_uneven_times_a_lag_is_the_row_before():
    waits = np.random.default_rng(0).integers(1, 60, 400)
    result = learn_dag(delayed(pd.Timestamp("2000") + pd.to_timedelta(waits.cumsum(), "D")), lags=1)
    assert (arrows(result), result.rows_used) == ({("x[t-1]", "y")}, 399)


def test_cycles_are_allowed_for_beside_lags():
    noise, hours = np.random.default_rng(0).normal(size=(2, 1500)), np.arange(1500)
    cycles = {
        "a": np.sin(hours * np.pi / 12) * 3 + noise[0],
        "b": np.cos(hours * np.pi / 12) * 3 + noise[1],
    }
    when = pd.date_range("2025", periods=1500, freq="h")
    assert not learn_dag(pd.DataFrame(cycles, index=when), lags=2).edges
    assert not learn_dag(cycles, lags=2).edges
    assert learn_dag(cycles, lags=2, time=None).edges


def lagged_weights(result, shape):
    weights = np.zeros(shape)
    nodes = dict(zip(result.nodes, split_lags(result.nodes, result.lags), strict=True))
    for each in result.edges:
        cause, lag = nodes[each.source]
        weights[lag, int(cause[1:]), int(each.target[1:])] = each.weight
    return weights


@pytest.mark.parametrize(
    ("lags", "size"),
    [(3, {}), (2, {"n": 20, "units": 200}), (1, {"n": 6, "units": 1000})],
    ids=["one series", "panel", "short panel"],
)
def test_auto_finds_the_lags_and_short_units_do_not_bias_them(lags, size):
    problem, weights = dependent.lagged(0, lags=lags, **size)
    result = learn_dag(problem.frame, lags="auto")
    assert (result.lags, result.params["lags"]) == (lags, "auto")
    found = lagged_weights(result, weights.shape)
    assert np.array_equal(found[1:] != 0, weights[1:] != 0)
    assert abs(np.diagonal(found[1] - weights[1]).mean()) < 0.03


def test_auto_may_choose_none_unless_the_knowledge_names_a_lag():
    frame = stores()
    assert learn_dag(frame, lags="auto").nodes == ["price", "sales"]
    assert learn_dag(frame, lags="auto", knowledge={"forbidden": [["*[t]", "*"]]}).lags == 1
    assert learn_dag(frame, lags="auto", graph=[["price[t-3]", "sales"]]).lags == 3


def test_too_many_lags_for_the_units_are_an_error():
    with pytest.raises(DataError, match="No row has 20 rows directly before it"):
        learn_dag(stores(), lags=20)


@pytest.mark.parametrize("kind", [dependent.sluggish, dependent.walks, dependent.economies])
def test_slow_disturbances_are_not_drawn_as_effects_of_the_past(kind):
    problem = kind(0)
    result = learn_dag(problem.frame, lags=1)
    now = {frozenset((f"v{a}", f"v{b}")) for a, b in np.argwhere(problem.truth)}
    own = {frozenset((name, f"{name}[t-1]")) for name in problem.names}
    assert len((pairs(result) - own) ^ now) <= 2
    assert "slow_disturbances" in result.context.allowed_for


def test_an_effect_that_lasts_is_told_from_a_disturbance_that_does():
    x, slow = fading(3000, 2, np.array([0.9, 0.6])).T
    lasting = x + np.random.default_rng(1).normal(size=3000)
    for t in range(1, 3000):
        lasting[t] += 0.6 * lasting[t - 1]
    result = learn_dag(
        {"x": x, "brief": x + slow, "lasting": lasting},
        lags=1,
        bootstrap=40,
        knowledge={"forbidden": [["brief", "x"]]},
    )
    assert arrows(result) == {("x", "brief"), ("x", "lasting"), ("lasting[t-1]", "lasting")}
    assert note(result, "slow_disturbances").columns == ["x", "brief"]
    # Only what is new in x tells of the slope, and it is as large as what is new in the noise.
    error, brief = 3000**-0.5, x + slow
    slope = np.linalg.lstsq(np.column_stack([x[1:], x[:-1], brief[:-1]]), brief[1:])[0][0]
    assert edge(result, "x", "brief").weight == pytest.approx(slope, abs=error / 2)
    low, high = edge(result, "x", "brief").weight_interval
    assert high - low == pytest.approx(4 * error, rel=0.4)


@pytest.mark.parametrize("seed", range(6))
def test_lasting_effects_are_not_taken_for_slow_disturbances(seed):
    assert not note(learn_dag(dependent.lagged(seed)[0].frame, lags=3), "slow_disturbances")
