"""What each column is taken to be, and the user's word against it."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import ParameterError, learn_dag
from nocurl_core.data.scales import from_scale, to_scale
from nocurl_core.spec.schema import LogScale
from tests.learn.graphs import marks, note


def shop(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    demand, noise = rng.normal(size=n), rng.normal(size=(5, n))
    region = rng.integers(4, size=n)
    return pd.DataFrame(
        {
            "demand": demand + np.array([1.0, -1.0, 1.5, -0.5])[region],
            "region": region,
            "member": 1 * (demand + noise[0] > 0),
            "rating": 1 + np.digitize(demand + noise[1], [-1.5, -0.5, 0.5, 1.5]),
            "visits": rng.poisson(np.exp(1 + 0.7 * demand)),
            "refund": (demand + noise[2] > 0.5) * rng.gamma(3, 10, n),
            "sales": np.exp(5 + demand + 0.5 * noise[3]),
        }
    )


def schema(result):
    return {column.name: column for column in result.columns}


def test_each_kind_is_told():
    columns = schema(learn_dag(shop()))
    assert {name: column.kind for name, column in columns.items()} == {
        "demand": "number",
        "region": "category",
        "member": "yes_no",
        "rating": "ordinal",
        "visits": "count",
        "refund": "mostly_zero",
        "sales": "number",
    }
    assert columns["rating"].levels == ("1", "2", "3", "4", "5")
    assert (columns["demand"].scale, columns["sales"].scale is None) == (None, False)


@pytest.mark.parametrize("seed", range(3))
def test_units_origins_and_order_change_no_edge(seed):
    frame, rng = shop(seed=seed), np.random.default_rng(seed)
    changed = (frame + rng.normal(0, 100, 7)) * 10 ** rng.uniform(-6, 6, 7)
    changed = changed.iloc[rng.permutation(len(frame)), rng.permutation(7)]
    assert marks(learn_dag(changed)) == marks(learn_dag(frame))


def test_skewed_noise_on_straight_lines_keeps_its_scale():
    rows = np.random.default_rng(0).exponential(size=(2000, 4)).cumsum(axis=1)
    assert not any(column.scale for column in learn_dag(rows).columns)


def test_the_user_overrules_kinds_and_scales():
    kinds = {"region": "number", "rating": "category", "visits": "number"}
    columns = schema(learn_dag(shop(), kinds=kinds, scales={"sales": "linear", "visits": "log"}))
    assert {name: columns[name].kind for name in kinds} == kinds
    assert (columns["sales"].scale, columns["visits"].scale) == (None, LogScale(origin=-1, edge=0))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kinds": {"sale": "count"}}, "'sale' is not a column in use. Did you mean 'sales'"),
        ({"kinds": {"rating": "yes_no"}}, "'rating' cannot be 'yes_no': it has 5 values"),
        ({"kinds": {"demand": "category"}}, "'demand' cannot be 'category': it has 2,000"),
        ({"kinds": {"town": "count"}}, "'town' cannot be 'count', as it holds text"),
        ({"scales": {"member": "log"}}, "'member' is 'yes_no', which has no logarithm"),
    ],
)
def test_an_impossible_kind_or_scale_is_named(params, message):
    with pytest.raises(ParameterError, match=message):
        learn_dag(shop().assign(town=["a", "b", "c", "d"] * 500), **params)


@pytest.mark.parametrize("scale", [LogScale(origin=1, edge=3), LogScale(origin=9, edge=7)])
def test_a_scale_rises_and_can_be_undone_even_past_its_origin(scale):
    x = np.linspace(-20, 30, 101)
    assert (np.diff(to_scale(x, scale)) > 0).all()
    np.testing.assert_allclose(from_scale(to_scale(x, scale), scale), x, atol=1e-9)


def experiment(n=600):
    rng = np.random.default_rng(0)
    length, speed = rng.choice([0.1, 0.25, 0.3, 0.8], n), rng.choice([31.7, 39.6, 55.5, 71.3], n)
    angle = np.where(length > 0.2, rng.choice([0, 1.5, 4, 9.9], n), rng.choice([4, 9.9], n))
    drag = angle + rng.normal(size=n)
    return pd.DataFrame({"length": length, "speed": speed, "angle": angle, "drag": drag})


def test_the_settings_of_an_experiment_are_causes():
    result = learn_dag(experiment())
    assert note(result, "settings").columns == ["length", "speed", "angle"]
    assert ("angle", "drag") in marks(result)[1]


def test_the_user_overrules_settings():
    assert not note(learn_dag(experiment(), kinds={"angle": "number"}), "settings")
    result = learn_dag(experiment(), knowledge={"tiers": [["drag"], ["angle"]]})
    assert ("drag", "angle") in marks(result)[1]


def test_logarithms_of_counts_are_no_settings():
    counts = np.random.default_rng(0).poisson(3, (1000, 4))
    assert not note(learn_dag(np.log1p(counts)), "settings")
