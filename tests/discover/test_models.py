"""Curves, categories, shapes of noise and equal noise."""

import numpy as np
import pandas as pd
import pytest

from nocurl_core import learn_dag
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of, pair_f1
from nocurl_core.simulate import additive_problem, linear_problem
from tests.learn.graphs import arrows, chain, edge, joined, note, pairs, standard_frame


def test_a_gaussian_chain_is_linear_and_open():
    result = learn_dag(chain())
    assert (pairs(result), arrows(result)) == (joined("ab", "bc"), set())
    assert result.diagnostics["model"] == "linear"


def test_weight_and_strength_are_the_coefficient_and_the_partial_correlation():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    result = learn_dag(pd.DataFrame({"a": a, "b": 10 * b, "c": a - 2 * b + noise}))
    assert arrows(result) == {("a", "c"), ("b", "c")}
    found = [(each.weight, each.strength) for each in result.edges]
    np.testing.assert_allclose(found, [(1, 0.5**0.5), (-0.2, 0.8**0.5)], rtol=0.03)


def test_the_standard_problems_are_nearly_solved():
    problems = [linear_problem(50, 4, seed, suite="standard") for seed in range(10)]
    assert sum(errors(equivalence_class(w), graph_of(learn_dag(x))) for x, w in problems) <= 20


def test_a_bowl_that_no_correlation_shows_is_found_with_its_curve():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 2000))
    result = learn_dag(pd.DataFrame({"y": 5 * x**2 + noise, "x": x, "other": other}))
    assert (arrows(result), result.diagnostics["model"]) == ({("x", "y")}, "additive")
    bowl = edge(result, "x", "y")
    assert bowl.weight is None
    assert abs(bowl.slope) < 0.5
    assert np.interp([-1, 0, 2], bowl.curve.x, bowl.curve.y) == pytest.approx([0, -5, 15], abs=0.6)


@pytest.mark.parametrize("seed", range(3))
def test_additive_problems_are_nearly_solved(seed):
    rows, truth = additive_problem(20, 4, seed)
    assert errors(truth, graph_of(learn_dag(rows))) <= 4


@pytest.mark.parametrize("model", ["auto", "additive"])
@pytest.mark.parametrize("noise", ["exponential", "uniform", "gumbel"])
def test_noise_that_is_not_gaussian_orients_edges_and_invents_no_curves(noise, model):
    problems = [linear_problem(20, 3, seed, suite="standard", noise=noise) for seed in range(4)]
    assert sum(errors(w, graph_of(learn_dag(x, model=model))) for x, w in problems) <= 4


def test_gaussian_noise_orients_next_to_nothing():
    claimed = open_edges = 0
    for seed in range(20):
        result = learn_dag(standard_frame(30, seed, degree=2)[0])
        marks, graph = equivalence_class(result.adjacency), graph_of(result)
        open_edges += (marks & marks.T).sum()
        claimed += (marks & marks.T & ~(graph & graph.T)).sum()
    assert claimed <= open_edges / 20


def test_noise_that_grows_with_the_level_keeps_the_graph():
    total = 0
    for seed in range(4):
        _, weights = standard_frame(20, seed, degree=4)
        rows, noise = np.zeros((1000, 20)), np.random.default_rng(seed).normal(0, 0.6, (1000, 20))
        for _ in range(20):
            fit = rows @ weights
            rows = fit + noise * np.exp(0.3 * np.clip(fit / (fit.std(axis=0) + 1e-9), -2, 2))
        total += errors(equivalence_class(weights), equivalence_class(learn_dag(rows).adjacency))
    assert total <= 12


def test_categories_are_single_nodes_as_causes_and_effects():
    rng = np.random.default_rng(0)
    soil, rain = rng.integers(3, size=2000), rng.normal(size=2000)
    growth = np.array([0.0, 2.0, -1.0])[soil] + rain + rng.normal(size=2000)
    frame = pd.DataFrame({"soil": np.array(["clay", "loam", "sand"])[soil], "rain": rain})
    frame = frame.assign(growth=growth, sold=growth + rng.normal(size=2000) > 0.5)
    result = learn_dag(frame)
    assert arrows(result) == {("soil", "growth"), ("rain", "growth"), ("growth", "sold")}
    levels = edge(result, "soil", "growth")
    assert (levels.weight, levels.curve.x) == (None, ["clay", "loam", "sand"])
    assert np.diff(levels.curve.y) == pytest.approx([2, -3], abs=0.2)
    assert note(learn_dag(frame, method="paper"), "category_left_out").columns == ["soil", "sold"]


@pytest.mark.parametrize("seed", range(3))
def test_equal_noise_orients_every_edge(seed):
    rows, weights = linear_problem(30, 4, seed, suite="paper")
    result = learn_dag(rows, noise="equal")
    assert all(each.oriented for each in result.edges)
    assert errors(weights, result.adjacency) <= 1


def test_sparsity_sets_the_number_of_edges():
    frame, _ = standard_frame(20)
    counts = [len(learn_dag(frame, sparsity=sparsity).edges) for sparsity in (0.1, 1, 20)]
    assert counts[0] > counts[1] > counts[2]


def test_sachs_is_within_twelve_errors(shared):
    result = learn_dag(shared / "data/sachs_obs/data.csv")
    truth = np.zeros((11, 11), bool)
    for source, target in pd.read_csv(shared / "data/sachs_obs/truth.csv").to_numpy():
        truth[result.nodes.index(source), result.nodes.index(target)] = True
    assert errors(equivalence_class(truth), graph_of(result)) <= 12
    assert errors(equivalence_class(truth), equivalence_class(result.adjacency)) <= 12
    assert pair_f1(truth, result.adjacency) > 0.6
