from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nocurl_core import DataError, ParameterError, learn_dag
from nocurl_core.model.what_if import what_if
from nocurl_core.simulate.studies import worlds

ROWS = 3000


def in_order(table, **params):
    names = table.columns if isinstance(table, pl.DataFrame) else table
    return learn_dag(table, knowledge={"tiers": [[name] for name in names]}, **params)


@pytest.fixture(scope="module")
def shop():
    rng = np.random.default_rng(0)
    rain, noise = rng.normal(size=(2, ROWS))
    price = rng.uniform(8, 14, ROWS)
    sold = 100 - 5 * price + 3 * rain + noise
    frame = pl.DataFrame(
        {
            "rain": rain,
            "price": price,
            "sold": sold,
            "revenue": price * sold,
            "queue": np.where(rng.logistic(size=ROWS) < (sold - 45) / 4, "yes", "no"),
            "returns": rng.poisson(np.exp((sold - 45) / 12)),
        }
    )
    return frame, in_order(frame)


@pytest.mark.parametrize("mixed", [False, True])
def test_rows_come_near_their_true_counterfactuals(mixed):
    seen, changes, unseen = worlds(0, mixed)
    found = in_order(seen).what_if(seen, changes)
    for name in seen.select(pl.selectors.numeric()).columns:
        assert ((found[name] - unseen[name]) ** 2).mean() ** 0.5 < 0.15 * seen[name].std()


def test_each_row_keeps_its_noise_and_formulas_stay_exact(shop):
    frame, result = shop
    found = result.what_if(frame, {"price": 12})
    assert found.schema == frame.schema and found["rain"].equals(frame["rain"])
    np.testing.assert_allclose(found["sold"], frame["sold"] - 5 * (12 - frame["price"]), atol=0.2)
    np.testing.assert_allclose(found["revenue"], 12 * found["sold"], rtol=1e-6)


def test_levels_and_counts_stay_possible_and_move_one_way(shop):
    frame, result = shop
    found = result.what_if(frame, {"price": 8})
    sold = frame["sold"] + 5 * (frame["price"] - 8)
    chance = (1 / (1 + np.exp(-(sold - 45) / 4))).mean()
    assert (found["queue"] == "yes").mean() == pytest.approx(chance, abs=0.02)
    assert (found["queue"] >= frame["queue"]).all() and (found["returns"] >= frame["returns"]).all()


def test_setting_what_a_row_already_has_changes_nothing(shop):
    frame, result = shop
    row = frame.head(1)
    assert_frame_equal(result.what_if(row, {"price": row["price"][0]}), row)


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas", "records"])
def test_any_table_comes_back_with_its_other_columns_and_its_blanks(shop, form, tmp_path):
    frame, result = shop
    rows = frame.head(3).with_columns(till=pl.Series(["a", "b", "c"]), day=date(2024, 5, 1))
    rows = rows.with_columns(queue=pl.Series(["no", None, "yes"]), rain=pl.Series([None, 1.0, 2]))
    given = rows.to_pandas() if form == "pandas" else rows.to_dicts()
    if form in ("csv", "parquet"):
        getattr(rows, f"write_{form}")(given := tmp_path / f"rows.{form}")
    found, expected = (result.what_if(each, {"price": "9.5"}) for each in (given, rows))
    assert_frame_equal(found.drop("day"), expected.drop("day"))
    assert str(found["day"][0]).startswith("2024-05-01")
    assert found["queue"][1] is None and found["sold"].null_count() == 0


def test_a_far_value_and_an_open_direction_are_flagged(shop):
    frame, result = shop
    with pytest.warns(UserWarning, match="30 is far outside the values of 'price'"):
        result.what_if(frame, {"price": 30})
    assert what_if(result, frame, {"price": 14.2}).notes == []
    x, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    pair = {"x": x, "y": x + noise}
    assert [note.code for note in what_if(learn_dag(pair), pair, {"x": 1}).notes] == [
        "open_direction"
    ]


def test_a_change_is_followed_through_time():
    heat, temp = np.random.default_rng(0).normal(size=(2, ROWS))
    warm = temp.copy()
    for t in range(1, ROWS):
        warm[t] += 0.7 * warm[t - 1] + 0.5
        temp[t] += 0.7 * temp[t - 1] + 0.5 * heat[t - 1]
    table = {"heat": heat, "temp": temp}
    found = learn_dag(table, lags=1).what_if(table, {"heat": 1})
    assert found.columns == ["heat", "temp"] and np.abs(found["temp"] - warm).max() < 0.3


def test_one_hot_columns_stay_exclusive_as_causes_and_as_effects():
    rng = np.random.default_rng(0)
    wage = rng.normal(size=ROWS)
    region = (np.outer([0, 1, -1], wage) + np.eye(3, 1) + rng.gumbel(size=(3, ROWS))).argmax(0)
    table = {
        "wage": wage,
        **{f"region_{name}": 1 * (region == at) for at, name in enumerate("abc")},
    }
    table["sales"] = np.take([0, 3, -2], region) + rng.normal(size=ROWS)
    result = learn_dag(table, knowledge={"tiers": [["wage"], ["region_*"], ["sales"]]})
    for changes in ({"wage": 1}, {"region_a": 1}, {"region_a": 0}, {"region_b": 1}):
        found = result.what_if(table, changes)
        regions = found.select("^region_.*$").to_numpy()
        assert (regions.sum(axis=1) == 1).all()
        moved = regions @ [0, 3, -2] - np.take([0, 3, -2], region)
        np.testing.assert_allclose(found["sales"] - table["sales"], moved, atol=0.2)


def test_bad_questions_name_their_fault(shop):
    frame, result = shop
    for changes, message in (
        ({"prize": 1}, "Did you mean 'price'"),
        ({"queue": "maybe"}, "'queue' has no level 'maybe'"),
        ({"price": None}, "'price' takes a finite number"),
        ({}, "Name a column"),
    ):
        with pytest.raises(ParameterError, match=message):
            result.what_if(frame, changes)
    for name in ("price", "sold"):
        with pytest.raises(DataError, match=f"lack '{name}'"):
            result.what_if(frame.drop(name), {"price": 9})
    with pytest.raises(DataError, match="'queue' has 'maybe'"):
        result.what_if(frame.with_columns(queue=pl.lit("maybe")), {"price": 9})
    assert result.what_if(frame.drop("rain"), {"price": 9}).width == frame.width - 1


def test_noise_that_grows_with_the_mean_is_carried_in_proportion():
    rng = np.random.default_rng(0)
    size, luck = rng.uniform(2, 10, ROWS), 1 + 0.3 * rng.normal(size=ROWS)
    table = {"size": size, "revenue": size * luck}
    result = in_order(table, scales=dict.fromkeys(table, "linear"))
    assert np.abs(result.what_if(table, {"size": 9})["revenue"] - 9 * luck).mean() < 0.2
