"""Which columns become variables, and of which kind."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core.errors import DataError, ParameterError
from tests.tables.reading import noise, read

ROWS = 200
COUNT = np.arange(ROWS)
RANDOM = np.random.default_rng(1)


@pytest.fixture(params=["frame", "shuffled frame", "text"])
def beside_noise(request, save):
    def build(columns):
        frame = pd.DataFrame({**columns, "y": noise(ROWS, 1)[:, 0]})
        if request.param == "text":
            return save(frame.to_csv(index=False))
        return frame.sample(frac=1, random_state=0) if "shuffled" in request.param else frame

    return build


LEFT_OUT = [
    ("id", RANDOM.integers(1e6, size=ROWS), "id"),
    ("PassengerId", COUNT + 892, "id"),
    ("store_id", COUNT % 7, "id"),
    ("Unnamed: 0", COUNT, "id"),
    ("sample", COUNT + 5001, "id"),
    ("index", np.sort(RANDOM.choice(260, ROWS, replace=False)), "id"),
    ("laufend", COUNT + 1, "id"),
    ("time", COUNT / 10, "timestamp"),
    ("time_s", COUNT * 5, "timestamp"),
    ("timestamp", 1.7e12 + RANDOM.integers(1e9, size=ROWS), "timestamp"),
    ("date", 20260101 + COUNT % 28, "timestamp"),
]
KEPT = [
    ("dose", COUNT + 1),
    ("dose", COUNT * 5),
    ("age", np.sort(RANDOM.integers(18, 90, ROWS))),
    ("age", COUNT),
    ("load", COUNT + 100),
    ("salary", np.sort(RANDOM.choice(10**6, ROWS, replace=False))),
    ("price index", RANDOM.choice(10**4, ROWS, replace=False)),
    ("time", RANDOM.exponential(size=ROWS)),
    ("reaction time", np.sort(RANDOM.choice(900, ROWS, replace=False))),
    ("year", 1970 + COUNT % 13),
    ("acid", COUNT % 9),
    ("Id", noise(ROWS, 1, seed=2)[:, 0]),
    ("shifted", 1e9 + noise(ROWS, 1, seed=3)[:, 0]),
]


@pytest.mark.parametrize(("name", "values", "kind"), LEFT_OUT, ids=[case[0] for case in LEFT_OUT])
def test_an_id_or_a_timestamp_is_left_out_unless_named(name, values, kind, beside_noise):
    data = beside_noise({name: values})
    found = read(data)
    assert (found.names, found.table.left_out) == (["y"], [name])
    assert found.notes[f"{kind}_column"].columns == [name]
    assert read(data, columns=[name, "y"]).names == [name, "y"]


@pytest.mark.parametrize(("name", "values"), KEPT, ids=[case[0] for case in KEPT])
def test_a_measurement_is_kept(name, values, beside_noise):
    assert read(beside_noise({name: values})).names == [name, "y"]


def test_free_text_is_left_out(beside_noise):
    data = beside_noise(
        {
            "remark": [f"note {n}" for n in COUNT],
            "town": [f"town {n % 60}" for n in COUNT],
            "ticket": [f"PC {n}" if n % 3 == 0 else str(n * 77) for n in COUNT],
        }
    )
    assert read(data).notes["text_column"].columns == ["remark", "town", "ticket"]
    assert len(read(data, categorical=["town"]).levels["town"]) == 60


def test_levels_are_sorted_and_coded(beside_noise):
    data = beside_noise({"size": [10, 9, 2.5, None] * 50, "care": ["none", "-", " Na ", "NA"] * 50})
    found = read(data, categorical=["size"])
    assert found.levels == {"size": ("2.5", "9", "10"), "care": ("-", "Na", "none")}
    pairs = np.unique(np.nan_to_num(found.values[:, :2], nan=-1), axis=0)
    assert pairs.tolist() == [[-1, -1], [0, 1], [1, 0], [2, 2]]


def test_a_frames_own_category_of_numbers_is_a_category():
    frame = pd.DataFrame({"gear": pd.Categorical([3, 4, 5, 3])})
    assert read(frame).levels == {"gear": ("3", "4", "5")}


def test_a_word_among_few_numbers_is_never_a_category(beside_noise):
    data = beside_noise({"rooms": ["1", "2", "3", "4+"] * 50})
    with pytest.raises(DataError, match=r"'rooms' has '4\+'.*categorical"):
        read(data)
    assert read(data, categorical=["rooms"]).levels["rooms"] == ("1", "2", "3", "4+")
    assert read(data, exclude=["rooms"]).names == ["y"]


def test_a_blank_column_is_a_number(beside_noise):
    found = read(beside_noise({"empty": [None] * ROWS}))
    assert (found.names, found.levels) == (["empty", "y"], {})
    assert np.isnan(found.values[:, 0]).all()


@pytest.mark.parametrize("option", ["columns", "exclude", "categorical"])
def test_an_unknown_name_gets_the_nearest(option):
    with pytest.raises(ParameterError, match=f"{option} names 'Rian'.*Did you mean 'rain'"):
        read({"rain": [1.5], "wet": [2.5]}, **{option: ["Rian"]})


def test_the_condition_is_not_a_variable(beside_noise):
    found = read(beside_noise({"drug": [1, 2, None, 1] * 50}), condition_column="drug")
    assert (found.names, found.table.conditions) == (["y"], ["1", "2"])
    assert np.bincount(found.chunks[0].conditions + 1).tolist() == [50, 100, 50]


def test_the_callers_frame_is_unchanged():
    frame = pd.DataFrame({"a": [" 1", "NA"], "b": [1.5, None]}, pd.date_range("2026", periods=2))
    before = frame.copy()
    read(frame, lags=1, categorical=["b"])
    pd.testing.assert_frame_equal(frame, before)


def test_ranks_are_not_row_numbers():
    ranks = pd.DataFrame(RANDOM.normal(size=(ROWS, 3)), columns=["x", "y", "z"]).rank()
    assert read(ranks.assign(row=COUNT)).names == ["x", "y", "z"]
