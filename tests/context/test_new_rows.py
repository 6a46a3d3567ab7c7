"""New rows as a result's nodes, and beside what is usual for them."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import DataError, Result, learn_dag
from nocurl_core.data.context import baseline
from nocurl_core.data.context.new_rows import read_nodes
from tests.context.tables import stores


def test_lags_stay_within_units_and_rows_in_their_order():
    frame = stores(effect=1).assign(open=["yes", "no", "no"] * 400).drop([25, 26])
    result = learn_dag(frame, lags=1)
    shuffled = frame.sample(frac=1, random_state=0)
    before = frame.assign(date=frame["date"] + pd.Timedelta("7D"))
    expected = shuffled.merge(before, on=["store_id", "date"], suffixes=("", "[t-1]"))
    table = result.lagged_table(shuffled, library="pandas")
    pd.testing.assert_frame_equal(table, expected[result.nodes], check_dtype=False)
    assert len(table) == result.rows_used


def test_an_adjusted_table_gives_the_slope_within_units():
    frame = stores(effect=-1)
    table = learn_dag(frame).lagged_table(frame, adjusted=True)
    assert np.polyfit(table["price"], table["sales"], 1)[0] == pytest.approx(-1, abs=0.1)


def test_a_stored_result_knows_what_is_usual_at_later_times():
    hours = pd.date_range("2025", periods=1200, freq="h")
    cycle, noise = (
        3 * np.sin(np.arange(1200) * np.pi / 12),
        np.random.default_rng(0).normal(size=(2, 1200)),
    )
    frame = pd.DataFrame({"when": hours, "a": cycle + noise[0], "b": noise[1] - cycle})
    result = Result.from_dict(learn_dag(frame[:960]).to_dict())
    np.testing.assert_allclose(
        read_nodes(result, frame[960:]).usual, [cycle[960:], -cycle[960:]], atol=0.25
    )
    assert read_nodes(result, frame[-1:]).usual[0, 0] == pytest.approx(cycle[-1], abs=0.25)
    assert not read_nodes(result, frame.drop(columns="when")).usual.any()


def test_a_new_unit_has_no_level():
    frame = stores()
    rows = read_nodes(learn_dag(frame[frame["store_id"] > 0]), frame[:40])
    assert rows.is_known.tolist() == [False] * 20 + [True] * 20
    level = frame["sales"][20:40].mean() - frame["sales"][20:].mean()
    np.testing.assert_allclose(rows.usual[1], [0] * 20 + [level] * 20, atol=1e-4)


def test_the_levels_kept_are_bounded(monkeypatch):
    monkeypatch.setattr(baseline, "_MOST_LEVELS", 50)
    assert len(learn_dag(stores()).context.baseline.levels) == 25


def test_rows_that_do_not_fit_are_an_error():
    result = learn_dag(stores())
    with pytest.raises(DataError, match="none of the graph's columns"):
        read_nodes(result, {"a": [1.0]})
    with pytest.raises(DataError, match="have 'Price' where the graph has 'price'"):
        read_nodes(result, {"Price": [2.0], "sales": [1.0]})
    with pytest.raises(DataError, match="'price' holds text"):
        read_nodes(result, {"price": ["dear"], "sales": [1.0]})
