from itertools import permutations

import numpy as np
import pytest

from nocurl_core.graph.equivalence import equivalence_class, open_edges
from nocurl_core.simulate import random_dag


def colliders(edges):
    return {
        (a, b, c)
        for a, b in edges
        for c, child in edges
        if child == b and a != c and (a, c) not in edges and (c, a) not in edges
    }


def reversible_by_enumeration(d, edges, known):
    reversed_somewhere = set()
    for height in permutations(range(d)):
        turned = {(a, b) if height[a] < height[b] else (b, a) for a, b in edges}
        if known <= turned and colliders(turned) == colliders(edges):
            reversed_somewhere |= edges - turned
    return reversed_somewhere


@pytest.mark.parametrize("seed", range(150))
def test_open_edges_are_those_that_an_equivalent_dag_reverses(seed):
    rng = np.random.default_rng(seed)
    edges = set(map(tuple, np.argwhere(np.triu(rng.random((5, 5)) < 0.7, 1)).tolist()))
    known = {edge for edge in sorted(edges) if rng.random() < seed % 3 * 0.2}
    assert open_edges(5, edges, known) == reversible_by_enumeration(5, edges, known)


@pytest.mark.parametrize("seed", range(30))
def test_the_class_matches_causal_learn(seed, missing):
    try:
        from causallearn.graph.Dag import Dag
        from causallearn.graph.GraphNode import GraphNode
        from causallearn.utils.DAG2CPDAG import dag2cpdag
    except ImportError:
        missing("causal-learn")
    dag = random_dag(15, 2 + seed % 4, "er", np.random.default_rng(seed))
    nodes = [GraphNode(f"X{i}") for i in range(15)]
    theirs = Dag(nodes)
    for a, b in np.argwhere(dag):
        theirs.add_directed_edge(nodes[a], nodes[b])
    # Their matrix has -1 at each tail, and an open edge has two tails.
    assert (equivalence_class(dag) == (dag2cpdag(theirs).graph == -1)).all()
