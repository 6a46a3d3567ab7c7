import numpy as np
import polars as pl
import pytest

from nocurl_core import Result, learn_dag
from nocurl_core.data.context.new_rows import read_nodes
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit.chances import fit_logistic
from nocurl_core.simulate import everyday

ROWS = 4000


def in_order(table, **params):
    """Each column may be caused only by those before it."""
    return learn_dag(table, knowledge={"tiers": [[name] for name in table]}, **params)


def last_mechanism(table, **params):
    result = in_order(table, **params)
    equations = Equations(result)
    return result, equations.mechanism(len(table) - 1), read_nodes(result, table).values


@pytest.mark.parametrize("kind", [everyday.plain, everyday.counts, everyday.assorted])
def test_the_model_goes_to_json_and_back_and_knows_its_spread(kind):
    frame = kind(1, d=8).frame
    result = learn_dag(frame)
    again = Result.model_validate_json(result.export("json"))
    assert again == result == Result.from_dict(result.to_dict())
    equations, values = Equations(again), read_nodes(again, frame).values
    for node in equations.order:
        mechanism = equations.mechanism(node)
        is_whole = ~np.isnan(values[[node, *mechanism.parents]]).any(axis=0)
        residual = mechanism.residual(values)[is_whole]
        assert abs(residual.mean()) < 0.1 * mechanism.spread
        assert residual.std() == pytest.approx(mechanism.spread, rel=0.02)


def test_the_model_does_not_grow_with_the_rows():
    few, many = (learn_dag(everyday.plain(0, d=5, n=n).frame) for n in (500, 20_000))
    assert len(many.export("json")) < 1.2 * len(few.export("json"))


def test_a_wide_result_takes_under_three_times_the_room_of_its_edges_and_names():
    result = learn_dag(everyday.plain(0, d=1100, n=300).frame, model="linear")
    bare = result.model_dump_json(exclude={"model": True, "columns": True})
    assert len(result.export("json")) < 2.5 * len(bare)


def test_a_log_scale_predicts_means_and_weighs_in_the_users_units():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    y = np.exp(0.5 * x + 0.8 * rng.normal(size=ROWS))
    result, mechanism, values = last_mechanism({"x": x, "y": y}, scales={"y": "log"})
    assert mechanism.predict(values).mean() == pytest.approx(y.mean(), rel=0.01)
    rise = 2 * np.sinh(0.5 * 1.645) * np.exp(0.32)
    assert result.edges[0].weight == pytest.approx(rise / (2 * 1.645), rel=0.1)


def test_a_logistic_cause_has_a_weight_and_chances_stay_between_0_and_1():
    rng = np.random.default_rng(0)
    x = rng.normal(size=ROWS)
    chance = 1 / (1 + np.exp(-3 * x))
    result, mechanism, values = last_mechanism({"x": x, "y": rng.random(ROWS) < chance})
    assert np.abs(mechanism.predict(values) - chance).max() < 0.05
    assert 0 <= mechanism.predict(values * [[100], [1]]).min() < 1e-9
    assert (result.edges[0].curve, result.edges[0].sign) == (None, 1)


def test_levels_that_interact_are_tabled():
    rng = np.random.default_rng(0)
    a, b = rng.integers(3, size=(2, ROWS))
    chance = np.where(a == b, 0.9, 0.1)
    labels = np.array(["ash", "elm", "oak"])
    table = {"a": labels[a], "b": labels[b], "c": rng.random(ROWS) < chance}
    result = learn_dag(table, graph=[["a", "c"], ["b", "c"]])
    predicted = Equations(result).mechanism(2).predict(read_nodes(result, table).values)
    assert np.abs(predicted - chance).max() < 0.06


def test_a_blank_parent_counts_as_average_and_a_blank_node_has_no_residual():
    rng = np.random.default_rng(0)
    x = rng.normal(5, 1, ROWS)
    _, mechanism, _ = last_mechanism({"x": x, "y": 2 * x + rng.normal(size=ROWS)})
    rows = np.array([[np.nan, 6.0], [11.0, np.nan]])
    assert mechanism.predict(rows) == pytest.approx([10, 12], abs=0.1)
    assert mechanism.residual(rows) == pytest.approx([1, np.nan], abs=0.1, nan_ok=True)


@pytest.mark.parametrize(
    ("shape", "sign"), [(np.tanh, 1), (lambda x: np.exp(-x), -1), (np.square, 0)]
)
def test_the_sign_and_the_adjacency_follow_the_curve(shape, sign):
    rng = np.random.default_rng(0)
    x = rng.uniform(-2, 2, ROWS)
    result = in_order({"x": x, "y": shape(x) + 0.1 * rng.normal(size=ROWS)})
    assert result.edges[0].sign == sign
    assert np.sign(result.adjacency[0, 1]) == (sign or 1)


def test_products_and_formulas_are_marked():
    rng = np.random.default_rng(0)
    gain, offset, noise = rng.normal(size=(3, ROWS))
    output = gain * offset + 0.3 * noise
    result = in_order({"gain": gain, "offset": offset, "output": output, "total": output - gain})
    edges = {(edge.source, edge.target): edge for edge in result.edges}
    product, formula = edges["gain", "output"], edges["gain", "total"]
    assert (product.interacts_with, product.weight, product.sign) == (["offset"], None, 0)
    assert formula.formula and formula.weight == pytest.approx(-1)


def test_a_poor_start_does_not_lead_the_logistic_fit_astray():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(1, ROWS))
    yes = 1.0 * (rng.random((1, ROWS)) < 1 / (1 + np.exp(4 - z)))
    fitted = fit_logistic(z, yes, 1e-3, np.array([[0.0, 90.0]])).coefficients
    assert fitted[0] == pytest.approx([-4, 1], abs=0.3)


def test_made_up_rows_are_distributed_like_the_table():
    frame = everyday.skewed(2, d=6).frame
    equations = Equations(learn_dag(frame))
    rows = equations.typical_rows(equations.order, 4096)
    made = pl.DataFrame({column.name: rows[at] for at, column in enumerate(equations.columns)})
    assert made.mean().row(0) == pytest.approx(frame.mean().row(0), rel=0.05)
