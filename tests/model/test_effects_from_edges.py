from itertools import combinations, pairwise, permutations, product

import networkx as nx
import numpy as np
import pytest

from nocurl_core import ParameterError
from nocurl_core.model.confidence import central_interval
from tests.faces.graphs import edge, graph


def random_weights(seed, size, density):
    rng = np.random.default_rng(seed)
    return np.triu(rng.normal(size=(size, size)) * (rng.random((size, size)) < density), 1)


def result_of(weights, is_oriented=lambda i, j: True):
    pairs = zip(*np.nonzero(weights), strict=True)
    edges = [edge(str(i), str(j), weights[i, j], oriented=is_oriented(i, j)) for i, j in pairs]
    alone = np.flatnonzero(~weights.any(0) & ~weights.any(1))
    return graph(edges, loose=list(map(str, alone)))


def total_effects(weights):
    return np.linalg.inv(np.eye(len(weights)) - weights)


@pytest.mark.parametrize("seed", range(5))
def test_totals_equal_the_matrix_inverse_from_either_end(seed):
    weights = random_weights(seed, 8, 0.5)
    result, totals = result_of(weights), total_effects(weights)
    for i, j in permutations(range(8), 2):
        assert result.effect(str(i), str(j)).effect == pytest.approx(totals[i, j], abs=1e-9)
    for node in result.nodes:
        for each in result.drivers(node) + result.consequences(node):
            assert each.effect == pytest.approx(totals[int(each.source), int(each.target)])
            for path in each.paths:
                assert (path.nodes[0], path.nodes[-1]) == (each.source, each.target)
                steps = [weights[int(a), int(b)] for a, b in pairwise(path.nodes)]
                assert path.effect == pytest.approx(np.prod(steps))


def equivalent_dags(weights):
    """Every DAG with the same pairs and colliders, by trying all directions."""

    def colliders(dag):
        return {
            (frozenset(pair), node)
            for node in dag
            for pair in combinations(dag.predecessors(node), 2)
            if not weights[min(pair), max(pair)]
        }

    original = nx.DiGraph(weights)
    for edges in product(*([pair, pair[::-1]] for pair in original.edges)):
        dag = nx.DiGraph(edges)
        if nx.is_directed_acyclic_graph(dag) and colliders(dag) == colliders(original):
            yield dag


@pytest.mark.parametrize("seed", range(40))
def test_determined_means_the_same_in_every_equivalent_graph(seed):
    weights = random_weights(seed, 5, 0.55)
    dags = list(equivalent_dags(weights))
    if seed % 2 and weights.any():
        # As if knowledge had settled one direction.
        known = np.argwhere(weights)[seed % np.count_nonzero(weights)]
        dags = [dag for dag in dags if dag.has_edge(*known)]
    covariance = total_effects(weights).T @ total_effects(weights)
    totals = []
    for dag in dags:
        refit = np.zeros_like(weights)
        for node in dag:
            parents = list(dag.predecessors(node))
            block = covariance[np.ix_(parents, parents)]
            refit[parents, node] = np.linalg.solve(block, covariance[parents, node])
        totals.append(total_effects(refit))
    varies = np.ptp(totals, axis=0) > 1e-9

    result = result_of(weights, lambda i, j: all(dag.has_edge(i, j) for dag in dags))
    expected = {(str(i), str(j)) for i, j in np.argwhere(varies)}
    for effects in (
        [result.effect(*pair) for pair in permutations(result.nodes, 2)],
        [each for node in result.nodes for each in result.drivers(node)],
        [each for node in result.nodes for each in result.consequences(node)],
    ):
        assert {(each.source, each.target) for each in effects if not each.determined} == expected


def test_an_open_direction_is_said_plainly():
    result = graph([edge("a", "b", 2.0, oriented=False)])
    forward, backward = result.effect("a", "b"), result.effect("b", "a")
    assert (forward.effect, backward.effect, forward.open_edge) == (2.0, 0.0, ("a", "b"))
    assert str(forward).startswith("The effect is undetermined")
    assert "as drawn, no path leads from 'b' to 'a'" in str(backward)


def test_exponentially_many_paths_are_not_listed():
    weights = np.triu(np.ones((80, 80)), 1)
    found = result_of(weights).effect("0", "79")
    assert found.effect == 2.0**78
    assert len(found.paths) == 5 and found.paths[0].nodes == ["0", "79"]


def test_a_long_chain_needs_no_recursion():
    found = graph([edge(str(n), str(n + 1)) for n in range(5000)]).effect("0", "5000")
    assert (found.effect, len(found.paths[0].nodes)) == (1.0, 5001)


def test_the_interval_combines_weights_resample_by_resample():
    first = np.linspace(1, 3, 201)
    edges = [edge("a", "b", 2.0), edge("b", "c", -0.5), edge("z", "c", None)]
    result = graph(edges, resampled_weights=[list(first), list(-1 / first), None])
    assert result.effect("a", "b").interval == pytest.approx(central_interval(first))
    assert result.effect("a", "c").interval == pytest.approx((-1, -1))
    assert result.effect("z", "c").interval is None
    assert str(result.effect("b", "c")).startswith(
        "Raising 'b' by 1 lowers 'c' by 0.5 (95% interval 0.338 to 0.961)."
    )


def test_drivers_are_ranked_free_of_units():
    edges = [
        edge("grams", "y", 0.001),
        edge("tonnes", "y", -100.0),
        edge("u_shaped", "y", None, slope=0.0, strength=0.4),
        edge("kind", "y", None, strength=0.3),
        edge("y", "after"),
    ]
    scales = {"grams": 1000, "tonnes": 0.001, "u_shaped": 1, "y": 2, "after": 3}
    ranking = graph(edges, diagnostics={"scales": scales}).drivers("y")
    assert [each.source for each in ranking] == ["grams", "u_shaped", "kind", "tonnes"]
    assert ranking[-1].standardized == pytest.approx(-0.05)


def test_curves_and_categories():
    edges = [
        edge("smoker", "dose", 3.0),
        edge("dose", "ill", None, slope=0.1),
        edge("ill", "ward", None),
        edge("ward", "cost", None),
    ]
    levels = {"smoker": ["no", "yes"], "ill": ["no", "yes"], "ward": ["a", "b", "c"]}
    result = graph(edges, levels=levels)
    curved = result.effect("smoker", "ill")
    assert curved.approximate and curved.effect == pytest.approx(0.3)
    assert "'no' to 'yes' raises the probability that 'ill' is 'yes' by about 0.3" in str(curved)
    assert not result.effect("smoker", "dose").approximate
    assert result.effect("smoker", "cost").effect is None
    assert "Run the job again" in str(result.effect("smoker", "cost"))


def test_edges_also_hold_at_earlier_times():
    edges = [edge("x[t-1]", "x", 0.5), edge("x", "y", 2.0), edge("y[t-1]", "y", 0.25)]
    result = graph(edges, loose=["x[t-2]", "y[t-2]"], params={"lags": 2})
    # By x's own memory, and by y's: 0.5 × 2 + 2 × 0.25.
    assert result.effect("x[t-1]", "y").effect == 1.5
    assert result.effect("x[t-2]", "x").effect == 0.25


def test_bad_names_are_refused():
    result = graph([edge("rain", "wet")])
    with pytest.raises(ParameterError, match="Did you mean 'rain'"):
        result.drivers("rian")
    with pytest.raises(ParameterError, match="both 'wet'"):
        result.effect("wet", "wet")
