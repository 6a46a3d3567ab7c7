"""No type that Parquet or Arrow can hold stops the other columns from being read."""

from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from tests.tables.reading import read

X = [1.5, 2.5, 4.0]
AMOUNTS = [Decimal("0.1"), None, Decimal(-3)]
NUMBERS = {
    "decimal256": pa.array(AMOUNTS, pa.decimal256(50, 2)),
    "narrow decimal256": pa.array(AMOUNTS, pa.decimal256(20, 2)),
    "coded decimals": pa.array(AMOUNTS, pa.decimal128(9, 2)).dictionary_encode(),
    "runs": pa.RunEndEncodedArray.from_arrays([1, 2, 3], [0.1, None, -3]),
}
OTHERS = {
    "interval": pa.array([(1, 2, 3)] * 3, pa.month_day_nano_interval()),
    "union": pa.UnionArray.from_sparse(pa.array([0] * 3, pa.int8()), [pa.array(X)]),
    "list view": pa.array([[1], [2], None], pa.list_view(pa.int8())),
    "list of times": pa.array([[1], [2], []], pa.list_(pa.timestamp("s", "+05:30"))),
    "uuid": pa.array([bytes(16)] * 3, pa.uuid()),
}
NOT_IN_PARQUET = {"runs", "interval", "union", "list view"}


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table)


WRITERS = {"parquet": parquet.write_table, "file": feather.write_feather, "stream": write_stream}


def forms(name, column, folder):
    table = pa.table({"x": X, name: column})
    yield table
    for format, write in WRITERS.items():
        if format != "parquet" or name not in NOT_IN_PARQUET:
            write(table, folder / format)
            yield folder / format


@pytest.mark.parametrize("zone", ["+05:30", "Asia/Kathmandu", "No/Such_Zone"])
def test_a_time_in_any_zone_is_read(zone, tmp_path):
    for data in forms("when", pa.array([60, 120, 180], pa.timestamp("s", zone)), tmp_path):
        assert read(data, lags=1).times.tolist() == [60, 120, 180]


@pytest.mark.parametrize("name", NUMBERS)
def test_numbers_of_any_type_are_read(name, tmp_path):
    for data in forms(name, NUMBERS[name], tmp_path):
        np.testing.assert_equal(read(data).values.T, [X, [0.1, np.nan, -3]])


@pytest.mark.parametrize("name", OTHERS)
def test_a_column_of_another_type_is_left_out_with_a_note(name, tmp_path):
    for data in forms(name, OTHERS[name], tmp_path):
        found = read(data)
        assert (found.names, found.notes["nested_column"].columns) == (["x"], [name])
        assert not read(data, exclude=[name]).notes


def test_a_name_with_a_dot_is_not_a_field_of_a_struct(tmp_path):
    parquet.write_table(pa.table({"a": [{"b": 1}] * 3, "a.b": X}), tmp_path / "t")
    assert read(tmp_path / "t", columns=["a.b"]).values[:, 0].tolist() == X
