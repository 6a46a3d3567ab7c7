"""The theorems behind the projection."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import DataError, project
from nocurl_core.graph.hodge import from_flow, potential_of, to_flow

seeds = st.integers(0, 2**32)
sizes = st.integers(1, 140)


def weighted_graph(d, seed):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(d, d)) * (rng.random((d, d)) < rng.uniform(0, 3) / d)


def weighted_dag(d, seed):
    order = np.random.default_rng(seed).permutation(d)
    return np.triu(weighted_graph(d, seed) + weighted_graph(d, seed + 1), 1)[order][:, order]


@given(sizes, seeds)
def test_every_gradient_flow_is_a_dag(d, seed):
    rng = np.random.default_rng(seed)
    half = weighted_graph(d, seed)
    dag = from_flow(half - half.T, rng.integers(d, size=d).astype(float))
    assert nx.is_directed_acyclic_graph(nx.DiGraph(dag))


@given(sizes, seeds)
def test_every_dag_is_a_gradient_flow(d, seed):
    dag = weighted_dag(d, seed)
    flow, potential = to_flow(dag)
    assert np.array_equal(flow, -flow.T)
    np.testing.assert_allclose(from_flow(flow, potential), dag, rtol=1e-12)


@given(sizes, seeds)
def test_the_potential_solves_the_hodge_least_squares_problem(d, seed):
    matrix = weighted_graph(d, seed)
    reach = np.isfinite(nx.floyd_warshall_numpy(nx.DiGraph(matrix), weight=None)).astype(float)
    divergence = ((reach - reach.T) / 2).sum(axis=1)
    expected = -np.linalg.pinv(d * np.eye(d) - 1, rcond=1e-9) @ divergence
    np.testing.assert_allclose(project(matrix)[1], expected, atol=1e-10)


@given(sizes, seeds)
def test_projection_removes_just_the_edges_on_cycles(d, seed):
    matrix = weighted_graph(d, seed)
    given_matrix, expected = matrix.copy(), matrix.copy()
    dag, potential = project(matrix)
    for component in map(list, nx.strongly_connected_components(nx.DiGraph(matrix))):
        expected[np.ix_(component, component)] = 0
        assert len(set(potential[component])) == 1
    assert np.array_equal(dag, expected)
    assert np.array_equal(project(dag)[0], dag)
    assert np.array_equal(matrix, given_matrix)


def test_a_long_chain_and_a_long_cycle():
    d = 10_000
    nodes = np.arange(d)
    assert np.array_equal(potential_of(d, nodes[:-1], nodes[1:]), (2 * nodes - d + 1) / (2 * d))
    assert not potential_of(d, nodes, np.roll(nodes, 1)).any()


def test_a_cycle_has_no_flow():
    with pytest.raises(DataError, match="0 → 1 is on a cycle"):
        to_flow([[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, 1, 2], [0, 0, 1]], "square"),
        ([1, 2], "square"),
        (np.zeros((0, 0)), "square"),
        ([[0, 1], [0]], "equal length"),
        ([["a", "b"], ["c", "d"]], "real numbers"),
        ([[0, 1j], [0, 0]], "real numbers"),
        ([[0, 10**400], [0, 0]], "real numbers"),
        ([[0, np.nan], [0, 0]], r"\[0, 1\] of the matrix is nan"),
        ([[0, 0], [np.inf, 0]], r"\[1, 0\] of the matrix is inf"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, message):
    with pytest.raises(DataError, match=message):
        project(matrix)
