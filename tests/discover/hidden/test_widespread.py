"""Causes of many columns are found, counted and described, and none is invented."""

import numpy as np
import polars as pl
import pytest

from nocurl_core import ParameterError, learn_dag
from nocurl_core.graph.metrics import claims, graph_of
from nocurl_core.simulate import additive_problem, everyday, hub_problem
from nocurl_core.simulate.hidden import factors
from tests.learn.graphs import arrows, edge, marks, pairs

ROWS = 2000


def one_factor(d=8, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, d)), rng


def wrong_pairs(table, result):
    return claims(table.truth, graph_of(result, table.names)).wrong_pairs


@pytest.mark.parametrize("d", [4, 8, 30])
def test_one_cause_of_all_columns_leaves_no_edges(d):
    rows, _ = one_factor(d)
    result = learn_dag(rows * np.arange(1, d + 1))
    (cause,) = result.hidden
    assert (cause.name, cause.kind, result.edges) == ("hidden 1", "widespread", [])
    assert sorted(cause.columns) == sorted(result.nodes)
    loadings = [cause.loadings[name] for name in result.nodes]
    np.testing.assert_allclose(loadings, np.arange(1, d + 1), rtol=0.12)


@pytest.mark.parametrize(
    "options",
    [{}, {"shape": "skewed"}, {"shape": "two-valued"}, {"d": 20, "hidden": 1}, {"n": 30_000}],
    ids=str,
)
def test_the_graph_is_learned_given_the_right_number_of_causes(options):
    table = factors(3, **options)
    result = learn_dag(table.frame)
    assert len(result.hidden) == options.get("hidden", 3)
    assert wrong_pairs(table, result) <= 4


def test_more_columns_than_rows():
    table = factors(1, d=200, n=100, hidden=2)
    result = learn_dag(table.frame)
    assert len(result.hidden) == 2
    assert 3 * wrong_pairs(table, result) < wrong_pairs(table, learn_dag(table.frame, hidden=0))


def test_an_edge_is_weighed_given_the_cause_which_also_orients_it():
    rows, rng = one_factor()
    rows[:, 1] += 0.5 * rows[:, 0]
    alone = rng.normal(size=ROWS)
    rows[:, 2] += alone
    result = learn_dag(np.column_stack([rows, alone]), bootstrap=20)
    assert pairs(result) == {frozenset(("x0", "x1")), frozenset(("x8", "x2"))}
    assert ("x8", "x2") in arrows(result)
    assert "x8" not in result.hidden[0].columns
    assert result.hidden[0].confidence == 1
    low, high = edge(result, "x8", "x2").weight_interval
    assert low < 1 < high
    tiered = learn_dag(rows, knowledge={"required": [["x0", "x1"]]})
    assert edge(tiered, "x0", "x1").weight == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("shape", [np.positive, np.square, np.sign, lambda x: 2 * np.tanh(2 * x)])
def test_a_column_with_many_children_is_no_hidden_cause(shape):
    rng = np.random.default_rng(0)
    hub = rng.normal(size=(ROWS, 1))
    children = shape(hub) * rng.uniform(0.6, 1.2, 25) + rng.normal(size=(ROWS, 25))
    result = learn_dag(np.hstack([hub, children]))
    assert result.hidden == []
    assert pairs(result) == {frozenset(("x0", f"x{child}")) for child in range(1, 26)}


def test_a_hub_that_is_read_with_a_little_noise_keeps_its_children():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 12)) * [0.15, *[0.25] * 11]
    result = learn_dag(rows)
    assert result.hidden == []
    assert pairs(result) == {frozenset(("x0", f"x{child}")) for child in range(1, 12)}


def test_a_batch_that_shifts_columns_far_is_still_hidden():
    rng = np.random.default_rng(0)
    rows = rng.choice([-1, 1], (ROWS, 1)) * np.linspace(0.5, 3, 12) + rng.normal(size=(ROWS, 12))
    assert [len(cause.columns) for cause in learn_dag(rows).hidden] == [12]


@pytest.mark.parametrize(
    "make",
    [
        lambda: everyday.plain(1).frame,
        lambda: everyday.ratings(4, n=50_000).frame,
        lambda: additive_problem(15, 4, 0, n=20_000)[0],
        lambda: hub_problem(75, 0)[0],
        lambda: np.random.default_rng(0).normal(size=(20, 500)),
    ],
    ids=["plain", "coarse", "curved", "hubs", "noise"],
)
def test_misfit_and_chance_are_no_hidden_cause(make):
    assert learn_dag(make()).hidden == []


def test_gaps_units_and_other_kinds_of_column():
    rows, rng = one_factor(12)
    rows += np.repeat(rng.normal(size=(100, 12)), 20, axis=0) * (np.arange(12) > 2)
    rows[:, 3:][rng.random((ROWS, 9)) < 0.05] = np.nan
    frame = pl.DataFrame(rows[:, 3:]).with_columns(
        store_id=np.repeat(np.arange(100), 20),
        passed=rows[:, 0] > 0,
        amount=np.exp(rows[:, 1]),
        colour=np.array(["red", "blue", "green"])[np.digitize(rows[:, 2], [-1, 1])],
    )
    result = learn_dag(frame)
    (cause,) = result.hidden
    assert (len(cause.columns), result.edges, cause.loadings["colour"]) == (12, [], None)


@pytest.mark.parametrize("delay", [0, 1])
def test_a_slow_or_delayed_cause_fakes_no_lagged_edges(delay):
    rng = np.random.default_rng(0)
    cause, rows = rng.normal(size=ROWS), rng.normal(size=(ROWS, 12))
    for t in range(1, ROWS):
        cause[t] = 0.7 * (cause[t - 1] + cause[t])
    rows[:, :6] += cause[:, None]
    rows[:, 6:] += np.roll(cause, delay)[:, None]
    rows[1:, 3] += 0.6 * rows[:-1, 0]
    result = learn_dag(rows, lags=1)
    assert arrows(result) == {("x0[t-1]", "x3")}
    assert len({name for cause in result.hidden for name in cause.columns}) == 12


def test_rows_set_by_force_do_not_blur_the_cause():
    rows, rng = one_factor(10)
    is_forced = rng.random(ROWS) < 0.25
    rows[is_forced, 0] = rng.normal(3, 1, is_forced.sum())
    rows[:, 1] += 0.7 * rows[:, 0]
    frame = pl.DataFrame(rows, schema=list("abcdefghij"))
    frame = frame.with_columns(run=np.where(is_forced, "set", "free"))
    result = learn_dag(frame, interventions={"column": "run", "targets": {"set": ["a"]}})
    assert marks(result) == ({frozenset("ab")}, {("a", "b")})
    assert result.hidden[0].loadings["a"] == pytest.approx(1, abs=0.12)


def test_units_and_order_change_nothing():
    frame = factors(0, d=30, hidden=2).frame
    changed = frame.reverse().select(pl.col(frame.columns[::-1]) * -1000 + 5)
    first, second = learn_dag(frame), learn_dag(changed)
    assert marks(first) == marks(second)
    assert [cause.columns for cause in first.hidden] == [cause.columns for cause in second.hidden]


def test_the_number_can_be_given():
    rows, _ = one_factor()
    assert learn_dag(rows, hidden=0).hidden == learn_dag(rows, method="paper").hidden == []
    assert [c.confidence for c in learn_dag(rows, hidden=2, bootstrap=4).hidden] == [1, 0]
    assert len(learn_dag(rows[:, :3], hidden=1, bootstrap=2).hidden) == 1
    with pytest.raises(ParameterError, match="at most 3 hidden causes"):
        learn_dag(rows, hidden=4)
    with pytest.raises(ParameterError, match="'auto' or a whole number"):
        learn_dag(rows, hidden="many")


def test_a_cause_never_takes_the_name_of_a_column():
    frame = pl.DataFrame(one_factor(5)[0], schema=["hidden 1", *"abcd"])
    assert learn_dag(frame).hidden[0].name == "hidden 2"


def test_categories_that_share_a_level_get_no_hidden_cause():
    rows, rng = one_factor()
    answers = np.where(rng.random((ROWS, 1)) < 0.3, "none", np.where(rows > 0, "red", "blue"))
    assert learn_dag(pl.DataFrame(answers)).hidden == []


def test_customers_leave_for_measured_reasons(shared):
    tiers = [["gender", "SeniorCitizen", "Partner", "Dependents"], ["*"], ["Churn"]]
    result, without = (
        learn_dag(shared / "real" / "churn" / "data.csv", knowledge={"tiers": tiers}, hidden=hidden)
        for hidden in ("auto", 0)
    )
    assert (result.hidden, marks(result)) == ([], marks(without))


def test_causes_are_found_although_the_first_of_them_leave_the_graph_dense():
    table = factors(2002)
    result = learn_dag(table.frame)
    assert len(result.hidden) == 3
    assert wrong_pairs(table, result) <= 3


@pytest.mark.parametrize(("d", "seed"), [(10, 52), (20, 32)])
def test_a_hub_that_acts_through_curves_leaves_its_children_their_edges(d, seed):
    rows, truth = additive_problem(d, 4, seed)
    assert claims(truth, graph_of(learn_dag(rows)))[0] <= 1


@pytest.mark.parametrize("seed", [21, 53, 65])
def test_a_skewed_cause_does_not_yield_to_a_column_that_merely_bends_with_it(seed):
    table = factors(seed, shape="skewed")
    result = learn_dag(table.frame)
    assert len(result.hidden) == 3
    assert wrong_pairs(table, result) <= 8
