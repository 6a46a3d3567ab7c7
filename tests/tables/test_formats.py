"""Every format and every kind of frame gives the same table."""

import gzip
import json
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from nocurl_core.errors import DataError, ParameterError
from tests.tables.reading import noise, read

FRAME = pd.DataFrame(
    {
        "tiny": noise(30, 1)[:, 0] * 1e-13,
        "count": np.arange(30) ** 2 % 11,
        "gaps": [np.nan, 1.5, 2.5] * 10,
        "site": ["south", "north", None] * 10,
        "wet": [True, False] * 15,
    }
)
EXPECTED = np.column_stack([FRAME.iloc[:, :3], [1, 0, np.nan] * 10, [1, 0] * 15])
RECORDS = FRAME.astype(object).where(FRAME.notna(), None).to_dict("records")
ROWS = [list(record.values()) for record in RECORDS]
POLARS = pl.from_pandas(FRAME)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "excel": lambda path: FRAME.to_excel(path.open("wb"), index=False, startrow=2, startcol=1),
    "parquet": FRAME.to_parquet,
    "arrow": POLARS.write_ipc,
    "arrow stream": POLARS.write_ipc_stream,
    "records": lambda path: path.write_text(json.dumps(RECORDS, indent=2)),
    "records in utf-16": lambda path: path.write_text(json.dumps(RECORDS), encoding="utf-16"),
    "wrapped records": lambda path: path.write_text(json.dumps({"n": 30, "items": RECORDS})),
    "rows": lambda path: path.write_text(json.dumps({"columns": [*FRAME], "rows": ROWS})),
    "rows under a header": lambda path: path.write_text(json.dumps([[*FRAME], *ROWS])),
    "pandas split": lambda path: path.write_text(json.dumps(FRAME.to_dict("split"))),
    "pandas columns": lambda path: path.write_text(json.dumps(FRAME.to_dict())),
    "pandas index": lambda path: path.write_text(json.dumps(FRAME.to_dict("index"))),
    "json lines": lambda path: path.write_text(json_lines(RECORDS), encoding="utf-8-sig"),
    "json lines in gzip": lambda path: path.write_bytes(
        gzip.compress(json_lines(RECORDS).encode())
    ),
}
IN_MEMORY = {
    "pandas": FRAME,
    "pandas nullable": FRAME.convert_dtypes(),
    "pandas on arrow": FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas objects": FRAME.astype(object),
    "polars": POLARS,
    "polars lazy": POLARS.lazy(),
    "arrow": pa.Table.from_pandas(FRAME),
    "records": RECORDS,
    "columns": FRAME.to_dict("list"),
    "rows": {"columns": [*FRAME], "rows": ROWS},
    "structured array": FRAME.to_records(index=False),
}


def check_is_the_frame(found):
    assert found.names == [*FRAME]
    assert found.levels == {"site": ("north", "south"), "wet": ("false", "true")}
    np.testing.assert_allclose(found.values, EXPECTED, rtol=1e-14)


@pytest.mark.parametrize("format", WRITERS)
def test_a_file_is_told_by_its_content(format, tmp_path):
    path = tmp_path / "a [1]*.dat"
    WRITERS[format](tmp_path / "written")
    check_is_the_frame(read((tmp_path / "written").rename(path)))


@pytest.mark.parametrize("kind", IN_MEMORY)
def test_a_table_in_memory_is_read(kind):
    check_is_the_frame(read(IN_MEMORY[kind]))


@pytest.mark.parametrize("format", ["excel", "parquet", "arrow", "arrow stream", "records"])
def test_a_file_cut_short_is_refused(format, tmp_path, save):
    WRITERS[format](tmp_path / "whole")
    with pytest.raises(DataError):
        read(save((tmp_path / "whole").read_bytes()[:-200]))


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_not_copied(order):
    array = np.array(noise(), order=order)
    found = read(array)
    assert found.names == ["x0", "x1", "x2"]
    assert np.shares_memory(found.chunks[0].values, array)


def test_other_arrays_become_contiguous_floats(tmp_path):
    array = noise()
    assert read(array[::2, ::2]).chunks[0].values.flags.forc
    assert np.array_equal(read(array.astype(">f8")).values, array)
    assert np.array_equal(read(array.astype(str)).values, array)
    assert np.isnan(read(np.ma.masked_greater(array, 60)).values).sum() == (array > 60).sum()
    assert read(array > 50).levels["x0"] == ("false", "true")
    np.save(tmp_path / "a.npy", array)
    assert np.array_equal(read(tmp_path / "a.npy").values, array)


def test_objects_in_an_npy_file_are_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}, {}]]), allow_pickle=True)
    with pytest.raises(DataError, match="Python objects"):
        read(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.zeros(5), "rows by columns"),
        (np.zeros((0, 3)), "no rows"),
        (np.zeros((3, 0)), "no columns"),
        (np.ones((9, 2), complex), "complex"),
        (np.array([[1, 2], [3, np.inf]]), "'x1' has 'inf' in row 2"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "repeated: 'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), "repeated"),
        (pl.DataFrame({"a": []}), "no rows"),
        ({"columns": ["a", "b"], "rows": [[1, 2], [3]]}, "Row 2 has 1 values"),
        ({"columns": ["a"], "rows": [[1], [10**400], [2]]}, "row 2"),
        ({"columns": ["a"], "rows": [[1], [True], [2]]}, "'True' in row 2"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values"),
        ({"a": 1}, "not a list"),
        ([], "no rows"),
        (42, "not a table"),
        ("https://example.com/a.csv", "no file"),
        ("*.csv", "no file"),
    ],
)
def test_what_is_not_a_table_is_refused(data, cause):
    with pytest.raises(DataError, match=cause):
        read(data)


@pytest.mark.parametrize("library", [pd, pl])
def test_typed_columns(library):
    frame = library.DataFrame(
        {
            "money": [Decimal("1.5"), None, Decimal(2)],
            "wait": np.array([1000, 2000, 3000], "m8[ms]"),
            "when": [datetime(2026, 1, day) for day in (1, 2, 3)],
            "list": [[1], [2], [3]],
            "none": [None] * 3,
        }
    )
    found = read(frame)
    assert found.table.left_out == ["when", "list"]
    np.testing.assert_equal(found.values.T, [[1.5, np.nan, 2], [1, 2, 3], [np.nan] * 3])


def test_a_key_may_first_appear_late(save, small_batches):
    records = [{"a": n / 7} for n in range(2000)] + [{"b": 2.5, "a": 1}]
    found = read(save(json_lines(records)))
    assert found.names == ["a", "b"]
    assert found.values[-1].tolist() == [1, 2.5]


def test_bad_json_names_its_line(save):
    with pytest.raises(DataError, match="Line 31 is not valid JSON"):
        read(save(json_lines(RECORDS) + "{oops\n"))


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "About"
    book.active.append(["Measured in March"])
    for name in ("North", "South"):
        sheet = book.create_sheet(name)
        for row in [[f"{name} trial"], [], ["when", name, "v1.0"], [None, "mm", "g"]]:
            sheet.append(row)
        for day in range(1, 21):
            sheet.append([datetime(2026, 3, day), day**2 / 8, "#DIV/0!" if day == 3 else day % 4])
    book["South"]["B12"] = "about 12"
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


def test_the_first_sheet_with_a_table_is_read(workbook):
    found = read(workbook, lags=1)
    assert found.names == ["North", "v1.0"]
    assert "'South'" in found.notes["sheet"].message
    assert np.isnan(found.values).sum() == 1
    assert set(np.diff(found.times)) == {86400}


@pytest.mark.parametrize("sheet", ["South", 3])
def test_a_sheet_can_be_chosen(workbook, sheet):
    with pytest.raises(DataError, match=r"'South' has 'about 12' in row 8 \(line 12\)"):
        read(workbook, sheet=sheet)


def test_an_unknown_sheet_is_refused(workbook):
    with pytest.raises(ParameterError, match="Did you mean 'South'"):
        read(workbook, sheet="Suoth")
    with pytest.raises(ParameterError, match="not a workbook"):
        read(FRAME, sheet="South")


def test_a_sheets_own_numbers_stand_beside_text_with_decimal_commas(tmp_path):
    pd.DataFrame({"a": ["1.234,5"] * 99 + [1.234]}).to_excel(tmp_path / "a.xlsx", index=False)
    assert read(tmp_path / "a.xlsx").values[-2:, 0].tolist() == [1234.5, 1.234]
