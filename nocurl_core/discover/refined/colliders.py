"""Say which colliders of a graph the data bears out.

A collider a → c ← b rests on an edge that is absent: that between a and b. Where most neighbours
are joined, as in most real tables, an edge is as often absent because two paths happen to cancel.
So a collider must stand out whichever neighbours are held fixed, as in conservative PC (Ramsey et
al. 2006), and the more so the more triangles surround it.
"""

from itertools import combinations
from math import log, sqrt

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel

# The z that a collider must show for each triangle near it, if all neighbours are joined.
_DOUBT = 3.0
# What is left of a dependence that has vanished: a z that chance gives, or a share of the whole.
_CHANCE, _VANISHED = 3.0, 1 / 3
# Unrelated columns show a collider whatever surrounds it, if it gives them this z in so many rows.
# More rows would only make a chance cancellation look sure.
_INDUCED, _MOST_ROWS = 3.0, 2000
# A gain a row that only an exact relation reaches.
_DETERMINED = 10
# Larger sets cost much and say little, as each of their features is a further chance to cancel.
_MOST_HELD = 12


def borne_out(scoring: Scoring, moments: Moments, edges: set[Pair], known: set[Pair]) -> set[Pair]:
    """The edges (parent, child) that `known` ones, and trios that stand out, give a direction."""
    d, group, start = len(scoring.rule), scoring.dataset.group, scoring.basis.start
    parents: list[set[int]] = [set() for _ in range(d)]
    joined: list[set[int]] = [set() for _ in range(d)]
    # What a formula is computed from is known, and says nothing about any other edge.
    edges = {(a, b) for a, b in edges if b not in scoring.formulas}
    for a, b in edges:
        parents[b].add(a)
        joined[a].add(b)
        joined[b].add(a)
    closed = sum(len(joined[a] & joined[b]) for a, b in edges)
    clustering = closed / max(sum(len(near) * (len(near) - 1) // 2 for near in joined), 1)

    def doubt(a: int, c: int, b: int) -> float:
        return clustering * sum(len(joined[x] & joined[y]) for x, y in ((a, b), (a, c), (b, c)))

    def stands_out(a: int, c: int, b: int) -> bool:
        """Whether the data tells a collider at c from a path through it, as the graph does."""
        S, rows, is_collider = moments.S[group[c]], moments.rows[group[c]], b in parents[c]
        apart, given = _least_dependence(S, rows, start, a, b, np.array([c, -1]))
        arms = [
            _least_dependence(S, rows, start, x, c, np.array([y, -1]))[0]
            for x, y in ((a, b), (b, a))
        ]
        # Columns that share a level, such as "no service", hide each other in any direction.
        if max(apart, *arms) ** 2 > _DETERMINED * rows:
            return False
        # An arm that shows no more than the absent edge could as well end at the other node.
        if is_collider and min(arms) < min(apart + 2, _CHANCE):
            return False
        induced = (given - apart) * sqrt(min(_MOST_ROWS / rows, 1))
        if is_collider and apart < _VANISHED * given and induced > _INDUCED:
            return True
        sets = ({c}, parents[a] | parents[b], joined[a], joined[b], joined[a] & joined[b])
        held = {
            tuple(sorted(each - {c} - scoring.formulas)) for each in sets if len(each) <= _MOST_HELD
        }
        nodes = np.array([node for each in held for node in (c, *each, -1)])
        apart, given = _least_dependence(S, rows, start, a, b, nodes)
        vanished, present = (apart, given) if is_collider else (given, apart)
        is_clear = present - vanished > _DOUBT * doubt(a, c, b)
        return is_clear and vanished < max(_CHANCE, _VANISHED * present)

    arrows = set(known)
    for c in range(d):
        for a, b in combinations(parents[c], 2):
            arms = {(a, c), (b, c)}
            if b not in joined[a] and not arms <= arrows and stands_out(a, c, b):
                arrows |= arms
    # Meek's first two rules: an arrow goes on where turning back would make a collider or a cycle.
    # Among triangles one mistake would run through the whole graph.
    pending = list(arrows)
    while pending:
        a, c = pending.pop()
        onward = {
            (c, b)
            for b in joined[c] - parents[c] - joined[a]
            if (c, b) not in arrows and doubt(a, c, b) < 1 and stands_out(a, c, b)
        }
        onward |= {(a, b) for b in joined[a] & joined[c] if (c, b) in arrows}
        onward |= {(b, c) for b in joined[a] & joined[c] if (b, a) in arrows}
        pending += onward - arrows
        arrows |= onward
    return arrows


@kernel
def _least_dependence(
    S: Floats, rows: float, start: Ints, a: int, b: int, sets: Ints
) -> tuple[float, float]:
    """The least z of a with b given any of the sets: without each set's first node, and with it.

    Each set ends with -1.
    """
    least, first = np.full(2, np.inf), 0
    chance = (start[a + 1] - start[a]) * (start[b + 1] - start[b]) - 1
    for last in range(len(sets)):
        if sets[last] < 0:
            for side in range(2):
                held = sets[first + 1 - side : last]
                gain = _log_variance(S, start, held, -1, b) - _log_variance(S, start, held, a, b)
                least[side] = min(least[side], sqrt(max(rows * gain - chance, 0.0)))
            first = last + 1
    return least[0], least[1]


@kernel
def _log_variance(S: Floats, start: Ints, held: Ints, also: int, node: int) -> float:
    """Of `node` given the nodes `held`, and `also` unless that is -1."""
    features, m = np.empty(len(S), np.int64), 0
    for at in range(len(held) + 2):
        each = held[at] if at < len(held) else also if at == len(held) else node
        for feature in range(start[each], start[each + 1] if each >= 0 else 0):
            features[m] = feature
            m += 1
    L, M, total = np.empty(m * m), np.empty(m * m), 0.0
    factor(S, features, m, L, M)
    for i in range(m - (start[node + 1] - start[node]), m):
        total -= 2 * log(L[i * m + i])
    return total
