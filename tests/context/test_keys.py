"""Which columns are taken as the unit and the time."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from nocurl_core import DataError, ParameterError, learn_dag
from nocurl_core.spec.params import Params
from nocurl_core.tables.reader import open_table
from tests.context.tables import delayed, stores
from tests.learn.graphs import arrows, note

HOURS = pd.date_range("2025-12-20", periods=600, freq="h")


def keys(data, **params):
    table = open_table(data, Params(**params))
    return table.unit, table.time, [variable.name for variable in table.variables]


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("store_id", int),
        ("Store", int),
        ("nr", lambda code: 13 + 7 * code),
        ("place", lambda code: f"Town {code}"),
    ],
)
@pytest.mark.parametrize("count", [12, 60])
def test_a_unit_is_found_by_its_name_or_by_telling_rows_apart(name, spell, count):
    frame = stores(count).sample(frac=1, random_state=0)
    frame[name] = frame.pop("store_id").map(spell)
    assert keys(frame) == ([name], ["date"], ["price", "sales"])


def test_a_unit_needs_no_time():
    assert keys(stores().drop(columns="date")) == (["store_id"], [], ["price", "sales"])


def test_two_columns_can_make_one_unit():
    frame = stores()
    shop, item = np.divmod(frame.pop("store_id"), 10)
    frame = frame.assign(shop_id=shop, item_id=item)
    assert keys(frame)[0] == ["shop_id", "item_id"]
    assert learn_dag(frame, lags=1).context.units == 60


def test_ordinary_columns_stay_nodes():
    rng, n = np.random.default_rng(0), 600
    columns = {
        "region": rng.choice(list("NESW"), n),
        "state": rng.choice([f"S{code}" for code in range(30)], n),
        "year": rng.integers(1970, 1983, n),
        "month": rng.integers(1, 13, n),
        "time": rng.exponential(size=n),
        "visit": rng.poisson(3, n),
    }
    assert keys(columns) == ([], [], list(columns))
    dated = columns | {"date": HOURS.floor("D")}
    assert keys(dated) == ([], ["date"], list(columns))


def test_a_measured_time_is_no_time_of_the_row():
    frame = stores().drop(columns="date")
    frame["time"] = np.random.default_rng(0).integers(300, 900, len(frame))
    assert keys(frame) == (["store_id"], [], ["price", "sales", "time"])


def test_a_few_sites_order_the_lags_and_stay_a_node():
    days = pd.date_range("2025-01-01", periods=300)
    sites = [delayed(days, seed=at).assign(site=site) for at, site in enumerate("ABC")]
    sites[1]["y"] += 3
    result = learn_dag(pd.concat(sites).sort_values("when"), lags=1)
    assert arrows(result) == {("x[t-1]", "y"), ("site", "y")}
    assert (result.context.unit, result.rows_used) == (["site"], 897)


@pytest.mark.parametrize(
    "times",
    [
        {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
        {"Year": HOURS.year, "Month": HOURS.month_name(), "Day": HOURS.day, "Hour": HOURS.hour},
        {"dteday": HOURS.strftime("%Y-%m-%d"), "hr": HOURS.hour},
        {"year": 1400 + np.arange(600)},
        {"period": np.arange(600)},
        {"year": 1950 + np.arange(600) // 12, "month": 1 + np.arange(600) % 12},
        {"year": 1850 + np.arange(600) // 4, "quarter": 1 + np.arange(600) % 4},
        {"month": pd.date_range("1970", periods=600, freq="MS").strftime("%Y%m").astype(int)},
        {"when": pd.period_range("1900", periods=600, freq="Q").astype(str)},
        {"when": pd.period_range("1900", periods=600, freq="Q")},
        {"when": pd.date_range("2010-01-04", periods=600, freq="7D").strftime("%G-W%V")},
    ],
)
def test_any_form_of_time_orders_the_rows(times):
    frame = delayed(HOURS).drop(columns="when").assign(**times).sample(frac=1, random_state=0)
    result = learn_dag(frame, lags=1)
    assert (arrows(result), result.rows_used) == ({("x[t-1]", "y")}, 599)
    assert result.context.time == list(times)


@pytest.mark.parametrize("index", [HOURS, HOURS.to_period("h"), HOURS - HOURS[0]])
def test_an_index_of_times_may_come_newest_first(index):
    frame = delayed(HOURS).drop(columns="when").set_axis(index)[::-1]
    assert arrows(learn_dag(frame, lags=1)) == {("x[t-1]", "y")}
    assert learn_dag(frame, time=None).nodes == learn_dag(frame).nodes == ["x", "y"]


def test_a_panel_may_have_its_keys_in_the_index():
    frame = stores().set_index(["store_id", "date"])
    assert keys(frame) == (["store_id"], ["date"], ["price", "sales"])
    assert keys(frame.rename_axis([None, None]))[:2] == (["id 0"], ["index"])


def test_the_date_that_tells_rows_apart_is_taken():
    frame = stores()
    frame.insert(0, "opened", frame["date"].min() - pd.to_timedelta(frame["store_id"], "D"))
    assert keys(frame)[:2] == (["store_id"], ["date"])


def test_an_equal_reading_is_named():
    frame = stores().assign(paid=lambda frame: frame["date"] + pd.Timedelta("2D"))
    said = note(learn_dag(frame), "other_keys")
    assert said.columns == ["paid"]
    assert "'date' as the time" in said.message
    assert not note(learn_dag(frame, time="paid"), "other_keys")


def test_keys_are_found_beside_chosen_columns_but_not_among_excluded_ones(tmp_path):
    frame = stores().assign(date=lambda frame: frame["date"].astype(str))
    pl.DataFrame(frame.to_dict("list")).write_parquet(path := tmp_path / "stores.parquet")
    assert keys(path, columns=["price", "sales"])[:2] == (["store_id"], ["date"])
    assert keys(path, exclude=["store_id", "date"])[:2] == ([], [])
    assert keys(path, exclude=["store_id"], unit="store_id")[0] == ["store_id"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"unit": "store"}, "unit names 'store', which is not a column.*'store_id'"),
        ({"time": "dat"}, "time names 'dat', which is not a column.*'date'"),
        ({"unit": "price"}, "unit names 'price', which has 1,200 different values"),
        ({"unit": "nothing"}, "unit names 'nothing', which has 0 different values"),
        ({"time": "colour"}, "time names 'colour', which holds neither"),
        ({"time": "one"}, "time names 'one', which has fewer than two"),
        ({"time": "nothing"}, "time names 'nothing', which has fewer than two"),
        ({"time": ["date", "price"]}, "time names 'price', which does not add up"),
        ({"unit": "date", "time": "date"}, "'date' cannot be both"),
        ({"unit": 3}, "unit: give a column's name"),
        ({"lags": "some"}, "lags: give 'auto' or a whole number"),
    ],
)
def test_a_column_that_cannot_be_the_key_is_named(params, message):
    frame = stores().assign(colour=["red", "blue", "grey"] * 400, one=1, nothing=np.nan)
    with pytest.raises(ParameterError, match=message):
        learn_dag(frame, **params)


def test_a_bad_date_is_an_error_only_where_the_time_was_asked_for():
    frame = stores().assign(date=lambda frame: frame["date"].astype(str))
    frame.loc[5, "date"] = "2025-02-30"
    assert "1 rows lack" in note(learn_dag(frame), "blank_keys").message
    with pytest.raises(DataError, match="'2025-02-30' in row 6"):
        learn_dag(frame, time="date")
