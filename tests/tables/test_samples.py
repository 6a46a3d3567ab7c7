"""The public sample files."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core.errors import DataError
from tests.tables.reading import read


def test_every_way_of_saving_gives_the_clean_table(shared):
    clean = read(shared / "cases" / "clean.csv")
    paths = sorted((shared / "cases").glob("same-*"))
    assert paths
    for path in paths:
        found = read(path)
        assert found.names == clean.names, path.name
        assert np.array_equal(found.values, clean.values), path.name


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("long-row", "Line 91 has 5 cells"),
        ("repeated-name", "repeated: 'growth'"),
        ("word-in-number", "'température' has 'about 19.55' in row 40"),
    ],
)
def test_a_bad_sample_is_refused(shared, name, cause):
    with pytest.raises(DataError, match=cause):
        read(shared / "cases" / f"refuse-{name}.csv")


def test_real_tables_keep_every_column(shared):
    paths = sorted((shared / "data").glob("*/data.csv"))
    assert paths
    for path in paths:
        found, expected = read(path), pd.read_csv(path)
        assert found.names == list(expected), path
        numeric = [name not in found.levels for name in found.names]
        assert np.allclose(found.values[:, numeric], expected.select_dtypes("number")), path
