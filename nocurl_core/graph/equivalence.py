"""Which directions of a DAG's edges are shared by every DAG that fits equally well."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from nocurl_core.numerics.arrays import Bools

Pair = tuple[int, int]


def open_edges(d: int, edges: Iterable[Pair], known: Iterable[Pair] = ()) -> set[Pair]:
    """The edges (parent, child) of a DAG that an equivalent DAG reverses.

    Only DAGs that keep the `known` edges as they are count.
    """
    undecided = set(edges)
    parents: list[set[int]] = [set() for _ in range(d)]
    joined: list[set[int]] = [{node} for node in range(d)]
    for a, b in undecided:
        parents[b].add(a)
        joined[a].add(b)
        joined[b].add(a)
    # An unshielded collider shows in the data: its parents are independent until it is given.
    undecided = {(a, b) for a, b in undecided if parents[b] <= joined[a]} - set(known)

    def causes(node: int) -> set[int]:
        return {parent for parent in parents[node] if (parent, node) not in undecided}

    def is_forced(a: int, b: int) -> bool:
        """Meek's four rules: b → a would make a new collider or a cycle."""
        beside = causes(b)
        return (
            not causes(a) <= joined[b]
            or any(a in causes(c) for c in beside)
            or any(
                c not in joined[e] for c, e in combinations(beside, 2) if not {c, e} <= parents[a]
            )
            or any(e in joined[a] and e not in joined[b] for c in beside for e in causes(c))
        )

    pending = set(undecided)
    while pending:
        a, b = edge = pending.pop()
        if is_forced(a, b):
            undecided.remove(edge)
            near = (pair for node in joined[b] for pair in ((p, node) for p in parents[node]))
            pending.update(undecided.intersection(near))
    return undecided


def equivalence_class(dag: Bools) -> Bools:
    """The CPDAG of a d × d DAG: an edge whose direction is open is set both ways."""
    marks: Bools = np.asarray(dag) != 0
    for a, b in open_edges(len(marks), ((a, b) for a, b in np.argwhere(marks).tolist())):
        marks[b, a] = True
    return marks
