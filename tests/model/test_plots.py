import numpy as np
import polars as pl
import pytest

from nocurl_core import ParameterError, learn_dag
from nocurl_core.model.plots import edge_plot

N = 3000


def plot(columns, graph, source, target, **params):
    table = pl.DataFrame(columns)
    return edge_plot(learn_dag(table, graph=graph, **params), table, source, target)


def off_the_line(found):
    return np.array(found.y) - np.interp(found.x, found.line.x, found.line.y)


@pytest.fixture
def confounded():
    """`y` falls with `x` across the rows, though `x` raises it."""
    z, x, y = np.random.default_rng(0).normal(size=(3, N))
    x += 2 * z
    return {"z": z, "x": x, "y": y + x - 5 * z}


GRAPH = [["z", "x"], ["z", "y"], ["x", "y"]]


def test_points_and_line_are_adjusted_alike(confounded):
    found = plot(confounded, GRAPH, "x", "y")
    for points in (found, found.line):
        assert np.polyfit(points.x, points.y, 1)[0] == pytest.approx(1, abs=0.08)
    assert off_the_line(found).std() == pytest.approx(1, abs=0.1)
    assert len(found.x) == 1000 and "adjusted for 'z'" in found.caption


@pytest.mark.parametrize("column", ["x", "y", "z"])
def test_one_wild_cell_spoils_nothing(confounded, column):
    confounded[column][0] = 9999
    found = plot(confounded, GRAPH, "x", "y")
    assert found.left_out == 1
    assert np.abs(off_the_line(found)).max() < 5 and max(found.line.x) < 10


def test_a_yes_or_no_is_drawn_as_shares_that_rise_with_the_line(confounded):
    confounded["y"] = np.where(confounded["y"] > 0, "yes", "no")
    found = plot(confounded, GRAPH, "x", "y")
    assert found.y_level == "yes" and len(found.x) == 20
    assert found.y[-1] > found.y[0] + 0.3
    assert np.abs(off_the_line(found)).max() < 0.1


def test_levels_are_places_on_the_axis():
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=N)
    columns = {"c": np.array(["ant", "bee", "cat"])[level], "y": level**2 + rng.normal(size=N)}
    found = plot(columns, [["c", "y"]], "c", "y")
    assert set(found.x) == set(found.line.x) == {0, 1, 2}
    means = dict(zip(found.x_levels, found.line.y, strict=True))
    assert means == pytest.approx({"ant": 0, "bee": 1, "cat": 4}, abs=0.1)


def test_a_log_scale_comes_back_in_the_users_units():
    x, noise = np.random.default_rng(0).normal(size=(2, N))
    found = plot({"x": x, "y": np.exp(x + noise / 3)}, [["x", "y"]], "x", "y", scales={"y": "log"})
    assert found.y_log and not found.x_log
    assert np.interp(1, found.line.x, found.line.y) == pytest.approx(np.e, rel=0.1)


def test_each_units_level_is_taken_out():
    rng = np.random.default_rng(0)
    store = np.repeat(np.arange(50), 40)
    level = rng.normal(0, 3, 50)[store]
    x = level + rng.normal(size=2000)
    columns = {"store": store, "x": x, "y": x - 3 * level + rng.normal(size=2000)}
    found = plot(columns, [["x", "y"]], "x", "y", unit="store")
    assert np.polyfit(found.x, found.y, 1)[0] == pytest.approx(1, abs=0.1)
    assert off_the_line(found).std() < 1.1


def test_a_hidden_cause_is_taken_out_of_the_points_too():
    rng = np.random.default_rng(0)
    x = 1.5 * rng.normal(size=(N, 1)) + rng.normal(size=(N, 12))
    x[:, 1] -= x[:, 0]
    found = edge_plot(learn_dag(x, knowledge={"required": [["x0", "x1"]]}), x, "x0", "x1")
    assert np.polyfit(found.x, found.y, 1)[0] == pytest.approx(-1, abs=0.1)
    assert "hidden causes" in found.caption


def test_rows_where_the_target_was_forced_are_left_out():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    arm = np.repeat(["free", "forced"], [300, 100])
    columns = {"arm": arm, "x": x, "y": np.where(arm == "free", x + noise / 10, noise)}
    forcing = {"column": "arm", "targets": {"forced": ["y"]}}
    found = plot(columns, [["x", "y"]], "x", "y", interventions=forcing)
    assert len(found.x) == 300 and np.abs(off_the_line(found)).max() < 0.5


def test_only_an_edge_has_a_plot(confounded):
    with pytest.raises(ParameterError, match="'y' → 'x'"):
        plot(confounded, GRAPH, "y", "x")
