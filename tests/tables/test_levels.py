"""Yes and no in any spelling, and levels whose order is evident."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nocurl_core.client.upload import open_upload
from nocurl_core.tables.levels import find_level
from tests.tables.reading import noise, read

ROWS = 120
RANDOM = np.random.default_rng(0)
BITS = RANDOM.integers(2, size=ROWS)


def column(values, **options):
    found = read({"c": values, "y": noise(len(values), 1)[:, 0]}, **options)
    return found.table.variables[0], found.values[:, 0]


@pytest.mark.parametrize(
    ("no", "yes"),
    [
        (["false"], ["true"]),
        (["False", "FALSE"], ["TRUE", " true "]),
        (["no", "No ", "NO"], ["Yes", "YES", " yes"]),
        (["N", "n"], ["Y", "y"]),
        (["no", "N", "0", "false"], ["yes", "Y", "1", "TRUE"]),
        (["0"] * 30 + ["no"], ["1"] * 30 + ["yes"]),
        (["off"], ["ON"]),
        (["F"], ["T"]),
        (["Nein"], ["Ja"]),
        (["N"], ["J"]),
        (["non"], ["oui"]),
        (["No"], ["Sí", "si"]),
        (["Não"], ["Sim"]),
        (["FALSCH"], ["WAHR"]),
        (["нет"], ["Да"]),
        (["hayır"], ["evet"]),
        (["いいえ"], ["はい"]),
    ],
)
def test_no_is_zero_and_yes_is_one_however_they_are_spelt(no, yes):
    spelt = [(no, yes)[bit][row % len((no, yes)[bit])] for row, bit in enumerate(BITS)]
    variable, codes = column([*spelt, "-", None])
    assert len(variable.levels) == 2 and variable.is_ordered
    np.testing.assert_equal(codes, [*BITS, np.nan, np.nan])


def test_a_level_goes_by_its_commonest_spelling():
    assert column(["Yes", "Yes", "y", "No", "NO", "No"] * 5)[0].levels == ("No", "Yes")


def test_labels_that_read_the_same_are_one_level():
    labels = ["Genève", "Gene\u0300ve", "New York", "New\xa0York", "New  York.", "Aa", "AA"]
    variable, codes = column(labels + ["Genève", "New York"] * 9)
    assert variable.levels == ("AA", "Aa", "Genève", "New York")
    assert codes[:7].tolist() == [2, 2, 3, 3, 3, 1, 0]


def test_a_spelling_may_first_appear_late(save, small_batches):
    found = read(save("ok,y\n" + "no,1.5\nyes,2.5\n" * 3000 + "Y,3.5\n"))
    assert (found.levels, found.values[-1, 0]) == ({"ok": ("no", "yes")}, 1)


@pytest.mark.parametrize(
    "levels",
    [
        ("low", "medium", "high"),
        ("Never.", "Sometimes.", "Always."),
        ("None", "Low", "High", "Very high"),
        ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"),
        ("very_dissatisfied", "somewhat_dissatisfied", "neutral", "satisfied"),
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("5 - never", "4 - sometimes", "3 - always"),
        ("S", "M", "L", "XL"),
        ("under 18", "18-24", "25-64", "65+"),
        ("<$20k", "$20-50k", "$50,000 to $100,000", "over $100k"),
        ("(0, 5]", "(5, 10]", "(10, 100]"),
    ],
)
def test_an_evident_order_is_kept(levels):
    codes = RANDOM.integers(len(levels), size=ROWS)
    variable, found = column([levels[code] for code in codes])
    assert (variable.levels, variable.is_ordered) == (levels, True)
    assert np.array_equal(found, codes)


@pytest.mark.parametrize(
    "levels",
    [
        ("N", "O", "S"),
        ("N", "S", "Y"),
        ("F", "N", "T"),
        ("maybe later", "no", "yes"),
        ("high", "low", "unknown"),
        ("10-500", "12-345", "20-100"),
        ("F", "M"),
    ],
)
def test_other_labels_have_no_order(levels):
    variable, _ = column(list(levels) * 40)
    assert (variable.levels, variable.is_ordered) == (levels, False)


ORDER = ["seed", "sprout", "unused", "flower"]
STAGES = ["flower", "seed", "sprout"] * 10


PANDAS = pd.DataFrame({"stage": pd.Categorical([*STAGES, None], ORDER, ordered=True)})
POLARS = pl.DataFrame({"stage": STAGES}, {"stage": pl.Enum(ORDER)})


def uploaded(frame, path):
    with open_upload(frame, {}) as (_, file):
        file.seek(0)
        path.write_bytes(file.read())


FORMS = {
    "pandas": lambda path: PANDAS,
    "polars": lambda path: POLARS,
    "arrow": lambda path: pa.table(PANDAS),
    "parquet from pandas": PANDAS.to_parquet,
    "feather from pandas": PANDAS.to_feather,
    "parquet from polars": POLARS.write_parquet,
    "sent by the client": lambda path: uploaded(PANDAS, path),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frames_own_order_is_kept(form, tmp_path):
    frame = FORMS[form](tmp_path / "saved")
    (variable,) = read(tmp_path / "saved" if frame is None else frame).table.variables
    assert (variable.levels, variable.is_ordered) == (("seed", "sprout", "flower"), True)


def test_conditions_stay_as_written():
    found = read({"run": ["on", "ON", "off"] * 9, "y": noise(27, 1)[:, 0]}, condition_column="run")
    assert found.table.conditions == ["ON", "off", "on"]


def test_a_value_finds_its_level():
    assert [find_level(("No", "Yes"), v) for v in (1, 0.0, True, " y", "NEIN")] == [1, 0, 1, 1, 0]
    assert find_level(("false", "true"), "Y") == 1
    assert find_level(("low", "high"), "HIGH") == 1
    assert [find_level(("No", "Yes"), value) for value in (2, None, "maybe")] == [None] * 3
