"""NoCurl as published."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from benchmarks.baseline import untuned_nocurl
from nocurl_core.discover.paper.fit import fit_paper
from nocurl_core.discover.paper.objective import Objective
from nocurl_core.graph.metrics import errors
from nocurl_core.simulate import linear_problem

seeds = st.integers(0, 999)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On small matrices, the thread pools of NumPy and SciPy only slow each other."""
    with threadpool_limits(1):
        yield


def fit(rows, threshold=0.3, allowed=None, required=None, should_stop=lambda _: False):
    covariance = np.cov(rows.T, bias=True)
    return fit_paper(covariance, [10, 1000], threshold, allowed, required, should_stop)


def is_finite_dag(weights):
    return np.isfinite(weights).all() and nx.is_directed_acyclic_graph(nx.DiGraph(weights))


def objective_at_random(d, seed, weight, required):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(50, d)) @ rng.normal(size=(d, d))
    free = ~np.eye(d, dtype=bool)
    objective = Objective(np.corrcoef(rows.T), rows.var(axis=0), free, required, weight)
    return objective, rng.normal(0, 0.3, (d, d)) * free, rows - rows.mean(axis=0)


@given(st.integers(2, 20), seeds, st.sampled_from([10.0, 1000.0]))
def test_the_objective_is_the_published_one(d, seed, weight):
    objective, z, rows = objective_at_random(d, seed, weight, np.zeros((d, d), bool))
    a = z * rows.std(axis=0) / rows.std(axis=0)[:, None]
    loss = np.sum((rows - rows @ a) ** 2) / (2 * len(rows))
    h = np.trace(np.linalg.matrix_power(np.eye(d) + a * a / d, d)) - d
    assert objective(z).value == pytest.approx(loss + weight * h, rel=1e-5)


@given(st.integers(2, 12), seeds, st.sampled_from([0.0, 10.0, 1000.0]), st.booleans())
def test_the_gradient_matches_finite_differences(d, seed, weight, chained):
    objective, z, _ = objective_at_random(d, seed, weight, np.eye(d, k=1, dtype=bool) & chained)
    point, step = objective(z), 1e-2
    differences = np.zeros((d, d))
    for i, j in np.argwhere(objective.free):
        nudge = np.zeros((d, d))
        nudge[i, j] = step
        differences[i, j] = (objective(z + nudge).value - objective(z - nudge).value) / (2 * step)
    np.testing.assert_allclose(point.gradient, differences, rtol=2e-3, atol=1e-4 * point.value)


def test_the_penalty_vanishes_just_for_dags():
    penalised, z, _ = objective_at_random(30, 0, 1.0, np.zeros((30, 30), bool))
    plain = replace(penalised, weight=0.0)
    dag = np.triu(z)
    assert penalised(dag).value - plain(dag).value == pytest.approx(0, abs=1e-11)
    dag[0, 1], dag[1, 0] = 1, 1e-3
    assert penalised(dag).value - plain(dag).value == pytest.approx(1e-6 * 29 / 30, rel=1e-3)


@pytest.mark.parametrize(("d", "degree", "runs"), [(10, 3, 30), (30, 4, 8)])
def test_as_accurate_as_the_untuned_program(d, degree, runs):
    ours = theirs = 0
    for seed in range(runs):
        rows, truth = linear_problem(d, degree, seed, suite="paper")
        found = fit(rows)
        assert found.converged
        ours += errors(truth, found.weights)
        theirs += errors(truth, untuned_nocurl(rows))
    assert ours <= 1.1 * theirs


def test_the_baseline_gives_the_graphs_of_the_textbook_program(reference):
    for seed in range(10):
        rows, _ = linear_problem(10, 3, seed, suite="paper")
        assert errors(untuned_nocurl(rows), reference.textbook_nocurl(rows)) == 0


@given(seeds)
def test_the_weights_are_least_squares_in_the_units_of_the_data(seed):
    rows, _ = linear_problem(8, 2, seed, suite="paper")
    weights = fit(rows, threshold=0).weights
    centred = rows - rows.mean(axis=0)
    for child, is_parent in enumerate(weights.T != 0):
        expected = np.linalg.lstsq(centred[:, is_parent], centred[:, child])[0]
        np.testing.assert_allclose(weights[is_parent, child], expected, atol=1e-4)


@pytest.mark.parametrize("threshold", [0, 1e-6, 0.01, 0.1])
def test_a_low_threshold_gives_a_dag_that_keeps_the_strong_edges(threshold):
    rows, truth = linear_problem(30, 4, 1, suite="paper")
    weights = fit(rows, threshold).weights
    assert is_finite_dag(weights)
    assert errors(truth, np.abs(weights) > 0.3) <= 12


@given(st.integers(2, 12), seeds, st.sampled_from([0, 0.3, 5]), st.sampled_from([1, 1e4]))
def test_knowledge_is_a_hard_constraint(d, seed, threshold, unit):
    rows, _ = linear_problem(d, 3, seed, suite="paper")
    rng = np.random.default_rng(seed + 1)
    heights = rng.permutation(d)
    required = (heights[:, None] < heights) & (rng.random((d, d)) < 0.25)
    allowed = required | ((rng.random((d, d)) < 0.7) & ~np.eye(d, dtype=bool))
    weights = fit(rows * unit, threshold, allowed, required).weights
    assert is_finite_dag(weights)
    assert weights[required].all()
    assert not weights[~allowed].any()


def test_the_rest_is_refitted_around_a_forbidden_edge():
    a, b, c = np.random.default_rng(0).normal(size=(3, 5000))
    b = b + 2 * a
    c = c + 1.5 * b
    allowed = np.triu(np.ones((3, 3), bool), 1)
    allowed[1, 2] = False
    weights = fit(np.c_[a, b, c], allowed=allowed).weights
    np.testing.assert_allclose(weights, [[0, 2, 3], [0, 0, 0], [0, 0, 0]], atol=0.1)


AWKWARD = {
    "two rows": lambda rows: rows[:2],
    "fewer rows than columns": lambda rows: rows[:8],
    "a copy": lambda rows: np.c_[rows, 10 * rows[:, 0]],
    "a constant": lambda rows: np.c_[rows, np.ones(len(rows))],
    "only constants": np.ones_like,
    "huge": lambda rows: rows * 1e100,
    "tiny": lambda rows: rows * 1e-100,
    "mixed units": lambda rows: rows * np.logspace(-8, 8, rows.shape[1]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_tables_give_a_finite_dag(case):
    rows, _ = linear_problem(12, 3, 0, suite="paper")
    assert is_finite_dag(fit(AWKWARD[case](rows)).weights)


def test_progress_rises_and_a_stop_is_reported():
    rows, _ = linear_problem(20, 4, 0, suite="paper")
    fractions = []
    whole = fit(rows, should_stop=lambda fraction: bool(fractions.append(fraction)))
    assert fractions == sorted(fractions)
    assert 0 == fractions[0] < 0.5 < fractions[-1] < 1
    cut = fit(rows, should_stop=lambda fraction: fraction > 0.1)
    assert whole.converged and not cut.converged
    assert cut.evaluations < whole.evaluations
    assert is_finite_dag(cut.weights)
