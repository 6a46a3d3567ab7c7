"""The Hodge projection of a directed graph, and the (W, p) form of a DAG.

A potential p gives each variable a height. With grad(p)[i, j] = p[j] - p[i] and a skew-symmetric
W, the matrix W ∘ ReLU(grad p) is a DAG, because its edges only climb; every DAG has this form.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import kernel


def project(matrix: ArrayLike) -> tuple[Floats, Floats]:
    """Project a weighted directed graph to a DAG, and return that DAG and its potential.

    `matrix` is d × d, and entry [i, j] weighs the edge i → j. The edges that climb the potential
    keep their weights; those are just the edges on no cycle, so a DAG comes back unchanged.

    >>> dag, potential = project([[0, 2, 0], [0, 0, 1], [0, 3, 0]])
    >>> dag.tolist()
    [[0.0, 2.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]
    """
    weights = _square_matrix(matrix)
    potential = potential_of(len(weights), *np.nonzero(weights))
    return np.where(potential[:, None] < potential, weights, 0.0), potential


def potential_of(d: int, sources: Ints, targets: Ints) -> Floats:
    """(ancestors - descendants) / 2d for each of d nodes, given the edges sources[k] → targets[k].

    This is the least-squares potential of the graph's reachability. The counts are integers, so
    nodes on a common cycle tie exactly.
    """
    sources, targets = (np.ascontiguousarray(ends, np.int64) for ends in (sources, targets))
    return _reach_balance(d, sources, targets) / (2 * d)


def to_flow(dag: ArrayLike) -> tuple[Floats, Floats]:
    """Return a skew-symmetric W and a potential p for which `from_flow(W, p)` is `dag`."""
    weights = _square_matrix(dag)
    climbing, potential = project(weights)
    on_cycles = np.argwhere(climbing != weights)
    if len(on_cycles):
        source, target = on_cycles[0]
        raise DataError(f"The edge {source} → {target} is on a cycle. Use project to get a DAG.")
    rise = potential - potential[:, None]
    upward = np.divide(weights, rise, out=np.zeros_like(weights), where=rise > 0)
    return upward - upward.T, potential


def from_flow(flow: Floats, potential: Floats) -> Floats:
    """The DAG W ∘ ReLU(grad p)."""
    return flow * np.maximum(potential - potential[:, None], 0.0)


def _square_matrix(matrix: ArrayLike) -> Floats:
    try:
        weights = np.asarray(matrix)
        if np.iscomplexobj(weights):
            raise TypeError
        weights = weights.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise DataError("The matrix must hold real numbers, in rows of equal length.") from None
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1] or not weights.size:
        raise DataError(
            f"The matrix must be square, with a row for each node; its shape is {weights.shape}."
        )
    if not np.isfinite(weights).all():
        row, column = np.argwhere(~np.isfinite(weights))[0]
        raise DataError(
            f"Entry [{row}, {column}] of the matrix is {weights[row, column]}. "
            "Use a finite weight, or 0 for no edge."
        )
    return weights


@kernel
def _reach_balance(d: int, sources: Ints, targets: Ints) -> Ints:
    """Ancestors minus descendants. Each strong component keeps what it reaches as a bitset.

    Every fit needs this twice, and networkx takes 500 times as long on 1000 nodes.
    """
    first, children = _child_lists(d, sources, targets)
    component, sinks_first = _strong_components(first, children)
    reach = np.empty((d, (d + 63) // 64), np.uint64)
    balance = np.zeros(d, np.int64)
    for sign in (-1, 1):
        reach[:] = 0
        for node in range(d):
            reach[component[node], node >> 6] |= np.uint64(1) << np.uint64(node & 63)
        for step in range(d):
            node = sinks_first[step if sign < 0 else d - 1 - step]
            for slot in range(first[node], first[node + 1]):
                upper, lower = component[node], component[children[slot]]
                if upper != lower:
                    taker, giver = (upper, lower) if sign < 0 else (lower, upper)
                    _unite(reach[taker], reach[giver])
        for node in range(d):
            balance[node] += sign * _count_bits(reach[component[node]])
    return balance


@kernel
def _child_lists(d: int, sources: Ints, targets: Ints) -> tuple[Ints, Ints]:
    """The children of node i are children[first[i]:first[i + 1]]."""
    first = np.zeros(d + 1, np.int64)
    for source in sources:
        first[source] += 1
    for node in range(d):
        first[node + 1] += first[node]
    children = np.empty(len(sources), np.int64)
    for edge in range(len(sources)):
        first[sources[edge]] -= 1
        children[first[sources[edge]]] = targets[edge]
    return first, children


@kernel
def _strong_components(first: Ints, children: Ints) -> tuple[Ints, Ints]:
    """Tarjan's algorithm: each node's component, named by a member, and the nodes sinks first."""
    d = len(first) - 1
    found_at = np.zeros(d, np.int64)
    low, path, waiting = np.empty(d, np.int64), np.empty(d, np.int64), np.empty(d, np.int64)
    component, sinks_first = np.empty(d, np.int64), np.empty(d, np.int64)
    component[:] = -1
    slot = first.copy()
    found = placed = 0
    for root in range(d):
        path[0] = root
        depth = -1 if found_at[root] else 0
        while depth >= 0:
            node = path[depth]
            if not found_at[node]:
                waiting[found - placed] = node
                found += 1
                found_at[node] = low[node] = found
            if slot[node] < first[node + 1]:
                child = children[slot[node]]
                if not found_at[child]:
                    depth += 1
                    path[depth] = child
                    continue
                if component[child] < 0:
                    low[node] = min(low[node], low[child])
                slot[node] += 1
                continue
            while low[node] == found_at[node] and component[node] < 0:
                member = waiting[found - placed - 1]
                component[member] = node
                sinks_first[placed] = member
                placed += 1
            depth -= 1
    return component, sinks_first


@kernel
def _unite(into: NDArray[np.uint64], other: NDArray[np.uint64]) -> None:
    for word in range(len(into)):
        into[word] |= other[word]


@kernel
def _count_bits(words: NDArray[np.uint64]) -> int:
    count = 0
    for word in words:
        # LLVM turns this loop into one popcount instruction.
        while word:
            word &= word - np.uint64(1)
            count += 1
    return count
