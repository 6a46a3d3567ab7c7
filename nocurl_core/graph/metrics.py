"""Compare a learned graph with the true one.

A graph is a d × d matrix whose nonzero entry [i, j] is the edge i → j. An edge of open
direction is set both ways.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nocurl_core.numerics.arrays import Bools
from nocurl_core.spec.result import ResultData


def errors(truth: ArrayLike, found: ArrayLike) -> int:
    """The structural Hamming distance: how many pairs the two graphs join differently."""
    true_edges, found_edges = _comparable(truth, found)
    return int(np.count_nonzero(_pairs(true_edges ^ found_edges)))


def pair_f1(truth: ArrayLike, found: ArrayLike) -> float:
    """The F1 score of the joined pairs, whatever their direction; 1 for two empty graphs."""
    true_pairs, found_pairs = map(_pairs, _comparable(truth, found))
    total = np.count_nonzero(true_pairs) + np.count_nonzero(found_pairs)
    return float(2 * np.count_nonzero(true_pairs & found_pairs) / total) if total else 1.0


class Claims(NamedTuple):
    """A wrong pair is joined in just one of two graphs. A wrong arrow follows no true path."""

    wrong_pairs: int
    right_arrows: int
    wrong_arrows: int


def claims(truth: ArrayLike, found: ArrayLike) -> Claims:
    """How the claims of a graph hold up against the true DAG. An open edge claims no direction."""
    from scipy.sparse.csgraph import shortest_path

    true_edges, found_edges = _comparable(truth, found)
    arrows = found_edges & ~found_edges.T
    has_no_path = np.isinf(shortest_path(true_edges, "D", unweighted=True))
    counted = (_pairs(true_edges) ^ _pairs(found_edges), arrows & true_edges, arrows & has_no_path)
    return Claims(*(int(each.sum()) for each in counted))


def graph_of(result: ResultData, nodes: Sequence[str] | None = None) -> Bools:
    """A result's edges among `nodes` (by default its own), with open edges set both ways."""
    index = {name: place for place, name in enumerate(result.nodes if nodes is None else nodes)}
    graph = np.zeros((len(index), len(index)), bool)
    for edge in (each for each in result.edges if each.source in index and each.target in index):
        source, target = index[edge.source], index[edge.target]
        graph[source, target] = True
        graph[target, source] = not edge.oriented
    return graph


def _comparable(truth: ArrayLike, found: ArrayLike) -> tuple[Bools, Bools]:
    true_edges, found_edges = np.asarray(truth, bool), np.asarray(found, bool)
    if true_edges.shape != found_edges.shape:
        raise ValueError(f"The graphs differ in shape: {true_edges.shape} and {found_edges.shape}.")
    return true_edges, found_edges


def _pairs(graph: Bools) -> Bools:
    return np.triu(graph | graph.T, 1)
