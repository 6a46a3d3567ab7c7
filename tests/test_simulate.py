"""The simulated problems and the error counts."""

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chi2_contingency, f_oneway

from nocurl_core import Edge, Result, simulate
from nocurl_core.graph.metrics import errors, graph_of, pair_f1


@pytest.mark.parametrize("suite", ["paper", "standard"])
@pytest.mark.parametrize("kind", ["er", "sf"])
@pytest.mark.parametrize("noise", ["gauss", "gumbel", "exponential", "uniform"])
def test_linear_problems_are_those_the_targets_are_stated_on(reference, suite, kind, noise):
    options = {"suite": suite, "kind": kind, "noise": noise}
    expected = reference.linear_problem(30, 4, 7, **options)
    for ours, theirs in zip(simulate.linear_problem(30, 4, 7, **options), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_additive_problems_are_those_the_targets_are_stated_on(reference):
    expected = reference.additive_problem(20, 4, 7)
    for ours, theirs in zip(simulate.additive_problem(20, 4, 7), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-9)


def test_a_network_is_sampled_whatever_the_order_of_its_nodes():
    weights = np.array([[0, 0, 0], [0.5, 0, 0], [-1, 2, 0]])
    variances = np.array([1, 0.25, 2])
    mixing = np.linalg.inv(np.eye(3) - weights)
    rows = simulate.sample_network(weights, variances, 100_000, 0)
    np.testing.assert_allclose(np.cov(rows.T), mixing.T * variances @ mixing, atol=0.1)


def test_a_hub_problem_has_hubs_and_the_weights_it_states():
    rows, weights = simulate.hub_problem(50, 0, n=50_000)
    graph = weights != 0
    assert nx.is_directed_acyclic_graph(nx.DiGraph(graph))
    assert min(graph.sum(axis=0).max(), graph.sum(axis=1).max()) >= 20
    hub = graph.sum(axis=0).argmax()
    fitted = np.linalg.lstsq(rows[:, graph[:, hub]], rows[:, hub])[0]
    np.testing.assert_allclose(fitted, weights[graph[:, hub], hub], atol=0.02)


def test_categories_are_causes_and_effects():
    rows, graph, is_category = simulate.mixed_problem(40, 2, 0, n=5000, share=0.5)
    assert is_category.sum() == 20
    assert set(np.unique(rows[:, is_category])) == {0, 1, 2, 3}
    kinds = set()
    for edge in np.argwhere(graph & (graph.sum(axis=0) == 1)):
        kinds.add(tuple(is_category[edge]))
        other, label = edge[np.argsort(is_category[edge])]
        if is_category[label]:
            groups = [rows[rows[:, label] == level, other] for level in np.unique(rows[:, label])]
            if is_category[other]:
                counts = np.array([np.bincount(group.astype(int), minlength=4) for group in groups])
                assert chi2_contingency(counts[:, counts.any(axis=0)]).pvalue < 1e-6
            else:
                assert f_oneway(*groups).pvalue < 1e-6
    assert {(True, False), (False, True), (True, True)} <= kinds


@pytest.mark.parametrize(
    ("found", "count", "f1"),
    [
        ([[0, 2, 0], [0, 0, -1], [0, 0, 0]], 0, 1),
        ([[0, 0, 0], [1, 0, 1], [0, 0, 0]], 1, 1),
        ([[0, 1, 0], [1, 0, 1], [0, 0, 0]], 1, 1),
        ([[0, 1, 1], [0, 0, 0], [0, 0, 0]], 2, 0.5),
        (np.zeros((3, 3)), 2, 0),
    ],
)
def test_errors_and_f1_against_a_chain(found, count, f1):
    assert errors(np.eye(3, k=1), found) == count
    assert pair_f1(np.eye(3, k=1), found) == f1


def test_graphs_of_different_sizes_are_not_compared():
    with pytest.raises(ValueError, match="differ in shape"):
        errors(np.zeros((1, 1)), np.zeros((3, 3)))


def test_an_open_edge_is_set_both_ways():
    edges = [
        Edge(source="a", target="b", weight=1, strength=0.5, oriented=False),
        Edge(source="b", target="c", weight=None, strength=0.5, oriented=True),
    ]
    result = Result(nodes=list("abc"), edges=edges, order=list("abc"), potential={}, rows_used=9)
    assert graph_of(result).tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]
    assert graph_of(result, "cba").tolist() == [[0, 0, 0], [1, 0, 1], [0, 1, 0]]
