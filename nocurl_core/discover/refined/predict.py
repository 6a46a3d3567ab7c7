"""A starting order: peeled where the rows allow it, or else from a short NoCurl prediction."""

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.data.links import strongest_links
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Graph, Rule, respecting
from nocurl_core.discover.refined.peel import peeled_order
from nocurl_core.graph.hodge import potential_of
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import kernel

_LINKS = 9
_STEPS = 10
_LAST_PENALTY = 100.0
_CUT = 0.2
# Fewer nodes are soon sorted from any start, and more take longer to peel than it saves.
_FEWEST_PEELED, _MOST_PEELED, _ROWS_PER_PEELED = 30, 300, 3


def starting_graph(dataset: Dataset, rule: Rule) -> Graph:
    """The required edges, and an order that no choice of units, names or column order affects."""
    d, is_ruled = len(rule), rule.any()
    basis, moments = dataset.basis, dataset.moments
    is_joinable = (rule != FORBIDDEN).any(axis=0) if is_ruled else True
    numbers = np.flatnonzero(dataset.is_number & is_joinable)
    columns, S = basis.start[numbers], moments.S[0]
    links, totals = strongest_links(S, columns, min(_LINKS, max(len(numbers), 1)))
    turn, rows = np.argsort(totals.round(9), kind="stable"), moments.rows[0]
    if _FEWEST_PEELED <= len(numbers) <= min(_MOST_PEELED, rows / _ROWS_PER_PEELED):
        height, correlations = np.zeros(d), S[columns[turn]].take(columns[turn], axis=1)
        height[numbers[turn]] = np.argsort(peeled_order(correlations, rows))
    else:
        children, slots = np.nonzero(np.abs(_predict(S, columns, links, turn)) > _CUT)
        height = potential_of(d, numbers[links[children, slots]], numbers[children])
    tie_break = np.zeros(d)
    tie_break[numbers] = totals
    for node in np.flatnonzero(basis.is_category):
        shares = moments.mean[basis.start[node] : basis.start[node + 1]]
        height[node], tie_break[node] = -1, shares @ shares + (1 - shares.sum()) ** 2
    # Nodes that may have fewer causes come first, which puts tiers and the past in order.
    freedom = np.count_nonzero(rule != FORBIDDEN, axis=1) if is_ruled else np.zeros(d)
    freedom[dataset.is_unused] = -1
    order = np.lexsort((tie_break.round(9), height, freedom))
    children, parents = np.nonzero(rule == REQUIRED) if is_ruled else np.zeros((2, 0), np.int64)
    return Graph.of(respecting(order, parents, children), parents, children)


@kernel
def _predict(S: Floats, columns: Ints, links: Ints, turn: Ints) -> Floats:
    """Coordinate descent on F(A) + λ·h(A) with λ rising. A[j, k] weighs links[j, k] → j.

    h is cut to its first term, the cycles of two, so that a step is linear in the nodes.
    """
    A = np.zeros(links.shape)
    for step in range(_STEPS):
        penalty = _LAST_PENALTY * (step / (_STEPS - 1)) ** 2
        for j in turn:
            for k, i in enumerate(links[j]):
                unexplained, reverse = S[columns[j], columns[i]], 0.0
                for other in range(links.shape[1]):
                    unexplained -= S[columns[i], columns[links[j, other]]] * A[j, other]
                    reverse += A[i, other] * (links[i, other] == j)
                A[j, k] = (unexplained + A[j, k]) / (1 + 2 * penalty * reverse**2) * (i != j)
    return A
