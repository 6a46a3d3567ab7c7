"""Turn the user's own graph into masks: it requires its edges, and forbids all others."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.graph.constraints import Constraints, refuse_cycles
from nocurl_core.numerics.arrays import Bools
from nocurl_core.spec.given import Pairs
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.notes import Note, listing


def resolve_graph(
    pairs: Pairs, nodes: list[str], is_unused: Bools, left_out: Sequence[str], lags: int
) -> Constraints:
    """Names are exact. Edges at a constant or empty column are dropped, with a note."""
    present = {column for column, lag in split_lags(nodes, lags) if not lag}
    index = {name: node for node, name in enumerate(nodes)}
    if lags:
        index = {f"{name}[t]": index[name] for name in present} | index
    _refuse_unknown([name for name in chain(*pairs) if name not in index], nodes, left_out)
    edges = [(index[cause], index[effect]) for cause, effect in pairs]
    for cause, effect in edges:
        if nodes[effect] not in present:
            raise ParameterError(
                f"graph: {nodes[cause]!r} → {nodes[effect]!r} ends in the past. Drop that edge."
            )
    refuse_cycles(edges, nodes, "The edges of the graph")
    required = np.zeros((len(nodes), len(nodes)), bool)
    required[*np.array(edges, int).reshape(-1, 2).T] = True
    notes = []
    is_joined = required.any(axis=0) | required.any(axis=1)
    if unused := [nodes[node] for node in np.flatnonzero(is_joined & is_unused)]:
        message = f"The graph's edges at {listing(unused)} are left out: the values do not vary."
        notes.append(Note(code="edges_left_out", columns=unused, message=message))
    required[is_unused], required[:, is_unused] = False, False
    return Constraints(required, required, notes)


def _refuse_unknown(unknown: list[str], nodes: list[str], left_out: Sequence[str]) -> None:
    if not unknown:
        return
    first, *others = dict.fromkeys(unknown)
    if first in left_out:
        fault = f"the column {first!r} is not in use. Use it, or drop its edges."
    else:
        fault = f"{first!r} is no column.{suggest(first, nodes)}"
    rest = f" Also unknown: {listing(others)}." if others else ""
    raise ParameterError(f"graph: {fault}{rest}")
