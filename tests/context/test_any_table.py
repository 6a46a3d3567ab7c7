"""However odd the units, the times and the cells, a run gives a graph or a clear error."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import DataError, ParameterError, learn_dag
from tests.learn.graphs import assert_is_ordered


def table(seed, units, times, blank):
    rng = np.random.default_rng(seed)
    unit, time = np.divmod(np.arange(units * times), times)
    time = [time, time // 2, rng.integers(0, 50, len(time)), time**2][seed % 4]
    walk, noise = rng.normal(size=(2, len(time)))
    columns = {
        "walk": walk.cumsum(),
        "follower": walk.cumsum() + noise + 3 * rng.normal(size=units)[unit],
        "trait": rng.integers(0, 3, units)[unit],
        "shared": rng.normal(size=time.max() + 1)[time],
        "weekend": time % 7 > 4,
        "rare": rng.random(len(time)) < 0.03,
        "stuck": np.ones(len(time)),
        "clock": 2.5 * time,
    }
    kept = {name: line for name, line in columns.items() if rng.random() < 0.6}
    kept = {name: np.where(rng.random(len(time)) < blank, np.nan, x) for name, x in kept.items()}
    kept["colour"] = rng.choice(["red", "blue", "grey"], len(time))
    dates = np.where(rng.random(len(time)) < blank, np.datetime64("NaT"), time.astype("M8[D]"))
    return kept | {"store_id": np.where(rng.random(len(time)) < blank, np.nan, unit), "date": dates}


@given(
    seed=st.integers(0, 1000),
    units=st.sampled_from([1, 2, 5, 30]),
    times=st.sampled_from([1, 2, 3, 8, 60]),
    blank=st.sampled_from([0, 0, 0.1, 0.6]),
    lags=st.sampled_from([0, 0, 1, 3, "auto"]),
    options=st.sampled_from(
        [{}, {"unit": "store_id"}, {"time": "date"}, {"time": None}, {"bootstrap": 2}]
    ),
)
@pytest.mark.filterwarnings("error")
def test_any_units_and_times_give_a_dag_or_a_clear_error(seed, units, times, blank, lags, options):
    data = table(seed, units, times, blank)
    try:
        result = learn_dag(data, lags=lags, **options)
    except (DataError, ParameterError):
        return
    assert_is_ordered(result)
    json.dumps(result.model_dump(), allow_nan=False)
    assert result.lagged_table(data, adjusted=True).columns == result.nodes
