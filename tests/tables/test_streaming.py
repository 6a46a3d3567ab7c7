"""A large table is read in chunks, and what comes late in it counts as much as what comes first."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nocurl_core.errors import DataError
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables.describe import describe, sample_rows
from nocurl_core.tables.reader import open_table
from tests.tables.reading import noise, read

ROWS = 6000
FRAME = pd.DataFrame(noise(ROWS, 2), columns=["a", "b"]).assign(
    counter=np.random.default_rng(0).permutation(ROWS),
    site=["north", "south"] * (ROWS // 2 - 1) + ["east", None],
    late=[None] * (ROWS - 4) + ["yes"] * 4,
)
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "european": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "gzip": lambda frame, path: frame.to_csv(path, index=False, compression="gzip"),
    "utf-16": lambda frame, path: frame.to_csv(path, index=False, encoding="utf-16"),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "arrow": lambda frame, path: frame.to_feather(path, chunksize=700),
    "json lines": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.fixture(params=WRITERS)
def saved(request, tmp_path, small_batches):
    def write(frame):
        WRITERS[request.param](frame, tmp_path / "large")
        return tmp_path / "large"

    return write


def test_chunks_add_up_to_the_table_on_every_pass(saved):
    found = read(saved(FRAME))
    assert len(found.chunks) > 3
    assert found.table.left_out == ["counter"]
    assert found.levels == {"site": ("east", "north", "south"), "late": ("yes",)}
    assert np.array_equal(found.values[:, :2], FRAME[["a", "b"]])
    np.testing.assert_equal(found.values[-3:, 2], [2, 0, np.nan])
    again = np.concatenate([chunk.values for chunk in found.table.chunks()])
    np.testing.assert_equal(again, found.values)


def test_a_late_word_is_an_error_with_its_row(saved):
    frame = FRAME.assign(b=(FRAME["b"] * 100).astype(int).astype(str))
    frame.loc[5499, "b"] = "about 12"
    with pytest.raises(DataError, match="'b' has 'about 12' in row 5500"):
        read(saved(frame))


def test_a_late_legacy_character_is_read(save, small_batches):
    text = "site,size\n" + "north,1.5\n" * 9000 + "Genève,2.5\n"
    assert read(save(text.encode("cp1252"))).levels == {"site": ("Genève", "north")}


def test_a_late_long_row_names_its_line(save, small_batches):
    with pytest.raises(DataError, match="Line 9003 has 3 cells"):
        read(save("a,b\r\n\r\n" + "1.5,2.5\r\n" * 9000 + "1,2,3\r\n4,5\r\n"))


def test_describe_tells_how_each_column_is_read(saved):
    info = describe(saved(FRAME), ReadOptions(exclude=["b"]))
    assert info.rows == ROWS
    assert [(c.name, c.type, c.missing, c.used) for c in info.columns] == [
        ("a", "number", 0, True),
        ("b", "number", 0, False),
        ("counter", "id", 0, False),
        ("site", "category", 1, True),
        ("late", "category", ROWS - 4, True),
    ]
    assert info.columns[1].reason == "excluded"
    assert [note.code for note in info.notes] == ["id_column"]


def test_a_sample_is_spread_over_the_table(saved):
    sample = sample_rows(saved(FRAME.assign(a=np.arange(ROWS))), ReadOptions(), ["site", "a"], 20)
    assert sample["a"] == pytest.approx(np.linspace(0, ROWS, 20), abs=40)
    assert sample["site"] == [FRAME["site"][int(row)] for row in sample["a"]]


def test_a_sample_can_look_back_in_time():
    data = {"when": ["2026-01-03", "2026-01-01", "2026-01-02"], "x": [3.5, 1.5, None]}
    sample = sample_rows(data, ReadOptions(), ["x[t-1]", "x"], 10)
    assert sample == {"x[t-1]": [None, 1.5, None], "x": [1.5, None, 3.5]}


def test_an_array_imports_no_format_library():
    program = (
        "import sys, numpy; from tests.tables.reading import read; read(numpy.eye(9) / 3);"
        "assert not {'polars', 'pandas', 'pyarrow', 'chardet', 'clevercsv'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("rows", [200, ROWS])
@pytest.mark.parametrize("label", ["", "Every site"])
@pytest.mark.parametrize("spell", ["{:.2f}", '"{:,.2f}"'])
def test_a_row_of_sums_is_skipped_at_any_size(rows, label, spell, save, small_batches):
    frame = FRAME[["site", "a", "b"]][:rows].assign(row=np.arange(rows))
    sums = ",".join(map(spell.format, frame[["a", "b", "row"]].sum()))
    found = read(save(f"{frame.to_csv(index=False)}{label},{sums}\n"))
    clean = read(frame)
    assert (found.names, found.levels) == (["site", "a", "b"], clean.levels)
    np.testing.assert_equal(found.values, clean.values)
    assert "sums" in found.notes["footer_rows"].message


def test_a_large_last_row_that_is_no_sum_is_kept(save, small_batches):
    found = read(save(FRAME[["a", "b"]].to_csv(index=False) + "9999,9999\n"))
    assert found.values[-1].tolist() == [9999, 9999]


def test_each_pass_says_how_far_it_is(saved):
    fractions = []
    table = open_table(path := saved(FRAME), ReadOptions(), on_read=fractions.append)
    assert fractions[-1] == 1, "the survey of the columns is a pass too"
    fractions.clear()
    list(table.chunks())
    assert fractions == sorted(fractions) and fractions[-1] == 1
    # So small a gzip file is taken from the disk at once.
    assert fractions[0] < 0.5 or path.read_bytes().startswith(b"\x1f\x8b")


def test_a_read_can_be_stopped_between_batches(saved):
    def stop(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        open_table(saved(FRAME), ReadOptions(), on_read=stop)
