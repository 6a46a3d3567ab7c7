"""Read an order off the inverse covariance, by taking away one likely sink after another.

The inverse joins each node to its parents, its children and their other parents. Leaving out a sink
parts its parents again, and leaving out any other node joins its neighbours. So the next to go is
the one that leaves the fewest links.
"""

from math import sqrt

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import inverse
from nocurl_core.numerics.jit import inner_kernel, kernel, unsigned

# The z² at which a link makes a neighbour, and at which it counts in full.
_NEAR, _CLEAR = 9.0, 12.0
# A node with more neighbours waits its turn untried, since a try costs their square.
_MOST_NEIGHBOURS = 48
# Of two that leave as many links, the one with fewer neighbours goes first.
_PER_NEIGHBOUR = 0.01
_RIDGE = 1e-6


def peeled_order(correlations: Floats, rows: float) -> Ints:
    """The nodes, sinks last. Among equals, their given order decides."""
    return _peel(inverse(correlations, _RIDGE), rows)


@kernel
def _peel(K: Floats, rows: float) -> Ints:
    """The nodes that are left have the first places in `K`, and in the arrays beside it."""
    d = len(K)
    order, near, others = (
        np.empty(d, np.int64),
        np.empty(d + 1, np.int64),
        np.empty(d + 1, np.int64),
    )
    cost, variance, work = np.zeros(d), np.empty(d), np.empty((4, d))
    for node in range(d):
        order[node], near[node], variance[node] = node, node, 1 / K[node, node]
    count, gone = d, work[3]
    for last in range(d - 1, 0, -1):
        for at in range(count):
            cost[near[at]] = _links_gained(K, variance[: last + 1], near[at], rows, others, work)
        sink = 0
        for node in range(last + 1):
            sink = node if cost[node] < cost[sink] - 1e-6 else sink
        for node in range(last + 1):
            K[sink, node], K[last, node] = K[last, node], K[sink, node]
        for node in range(last + 1):
            K[node, sink], K[node, last] = K[node, last], K[node, sink]
        order[sink], order[last], cost[sink] = order[last], order[sink], cost[last]
        variance[sink], variance[last] = variance[last], variance[sink]
        count = _neighbours(K, variance[: last + 1], last, rows, near)
        for node in range(last):
            gone[node] = K[last, node]
        for node in range(last):
            line, slope = K[node], gone[node] * variance[last]
            for other in range(last):
                line[other] -= slope * gone[other]
            variance[node] = 1 / line[node]
    return order


@inner_kernel
def _neighbours(K: Floats, variance: Floats, node: int, rows: float, out: Ints) -> int:
    """`variance` is 1 / diag(K), for the nodes that are left."""
    line, bar, count = K[node], _NEAR / rows / variance[node], 0
    for other in range(len(variance)):
        out[unsigned(count)] = other
        count += (line[other] * line[other] * variance[other] > bar) & (other != node)
    return count


@inner_kernel
def _links_gained(
    K: Floats, variance: Floats, node: int, rows: float, near: Ints, work: Floats
) -> float:
    count = _neighbours(K, variance, node, rows, near)
    if count > _MOST_NEIGHBOURS:
        return float(count * count)
    loading, before, after, gained = work[0], work[1], work[2], _PER_NEIGHBOUR * count
    for i in range(count):
        line = K[near[i]]
        loading[i], before[i] = line[node] * sqrt(variance[node]), variance[near[i]]
        after[i] = 1 / (line[near[i]] - loading[i] * loading[i])
        was, becomes = before[i] * rows / _CLEAR, after[i] * rows / _CLEAR
        for j in range(i):
            link = line[unsigned(near[j])]
            left = link - loading[i] * loading[j]
            gained += min(left * left * becomes * after[j], 1.0)
            gained -= min(link * link * was * before[j], 1.0)
    return gained
