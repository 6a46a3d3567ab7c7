"""Say which directions the data bears out, where the model is not sound.

A collider a → c ← b rests on an edge that is absent: that between a and b. Where most neighbours
are joined, as in most real tables, an edge is as often absent because two paths happen to cancel.
So a collider must stand out whichever neighbours are held fixed, as in conservative PC (Ramsey et
al. 2006), and the more so the more triangles surround it.

In such tables many graphs score alike, and the best one's colliders are much a matter of chance.
A *witness* needs no graph: if b is unrelated to a until c is given, then c does not cause a.
"""

from functools import cache
from itertools import combinations
from math import inf, log, sqrt

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel

# The z that a collider must show for each triangle near it, if all neighbours are joined.
_DOUBT = 7.0
# What is left of a dependence that has vanished: a z that chance gives, or a share of the whole.
_CHANCE, _VANISHED = 3.0, 1 / 3
# The share of neighbours that are joined, past which a graph is dense. Simulations have about 0.15.
_DENSE = 0.3
# The z of a witness, in at most so many rows: more would only make a cancellation look sure.
_WITNESS, _MOST_ROWS = 3.0, 2000
# In a dense graph, a correlation below this comes from a hidden cause as often as from an edge.
_FAINT = 0.2
# The share of rows in which a slip of the pen breaks a definition.
_SLIPS = 0.01
# A gain a row that only an exact relation reaches.
_DETERMINED = 10
# Larger sets cost much and say little, as each of their features is a further chance to cancel.
_MOST_HELD = 12
_END = -2


class Trios:
    """What the paths a – c – b of a graph, whose ends are not joined, say about directions."""

    def __init__(self, scoring: Scoring, moments: Moments, edges: set[Pair]) -> None:
        self._scoring, self._moments = scoring, moments
        # What a formula is computed from is known, and says nothing about any other edge.
        self._edges = {(a, b) for a, b in edges if b not in scoring.formulas}
        self._parents: list[set[int]] = [set() for _ in scoring.rule]
        self._joined = joined = [set[int]() for _ in scoring.rule]
        for a, b in self._edges:
            self._parents[b].add(a)
            joined[a].add(b)
            joined[b].add(a)
        closed = sum(len(joined[a] & joined[b]) for a, b in self._edges)
        self._clustering = closed / max(sum(len(n) * (len(n) - 1) // 2 for n in joined), 1)
        self._least_z = cache(self._least_z_given)

    def witnessed(self) -> set[Pair]:
        """The arrows with a witness and none against, in either direction; in dense graphs only."""
        pairs = [*self._edges, *((b, a) for a, b in self._edges)]
        return {
            (a, c)
            for a, c in (pairs if self._clustering > _DENSE else ())
            if (z := self._witness(a, c, _VANISHED)) > _WITNESS and self._objection(a, c) < z / 2
        }

    def borne_out(self, known: set[Pair]) -> set[Pair]:
        """The edges to which `known` ones, and trios that stand out, give their direction."""
        parents, joined, arrows = self._parents, self._joined, set(known)
        for c, causes in enumerate(parents):
            for a, b in combinations(causes, 2):
                arms = {(a, c), (b, c)}
                if b not in joined[a] and not arms <= arrows and self._stands_out(a, c, b):
                    arrows |= {arm for arm in arms if self._objection(*arm) < _WITNESS / 2}
        # Meek's first two rules: an arrow goes on where turning back makes a collider or a cycle.
        pending = list(arrows)
        while pending:
            a, c = pending.pop()
            beyond, common = joined[c] - parents[c] - joined[a] - {a}, joined[a] & joined[c]
            onward = {(c, b) for b in beyond if (c, b) not in arrows and self._goes_on(a, c, b)}
            onward |= {(a, b) for b in common if (c, b) in arrows}
            onward |= {(b, c) for b in common if (b, a) in arrows}
            pending += onward - arrows
            arrows |= onward
        return arrows

    def _witness(self, a: int, c: int, vanished: float) -> float:
        """How far giving c raises the z of a with a neighbour of c that it hardly depends on."""
        rows, best = self._moments.rows[0], 0.0
        for b in self._joined[c] - self._joined[a] - {a} - self._scoring.formulas:
            apart, given = self._least_z(*sorted((a, b)), c)
            if apart < vanished * given and not self._is_exact(a, c, b):
                best = max(best, given - apart)
        return best * sqrt(min(_MOST_ROWS / rows, 1))

    def _objection(self, a: int, c: int) -> float:
        """Against a → c, even a doubtful witness of the reverse counts."""
        if self._clustering <= _DENSE:
            return 0.0
        is_faint = self._z(a, c) ** 2 < _FAINT**2 * self._moments.rows[0]
        return inf if is_faint or self._implies(a, c) else self._witness(c, a, 2 * _VANISHED)

    def _implies(self, a: int, c: int) -> bool:
        """Whether two yes/no columns all but never give some pair of answers, as by definition."""
        dataset = self._scoring.dataset
        if not dataset.columns[a].kind == dataset.columns[c].kind == "yes_no":
            return False
        answers = dataset.sample.values[[a, c]]
        first, second = answers[:, ~np.isnan(answers).any(axis=0)]
        counts = np.histogram2d(first, second, bins=2)[0]
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        return bool((counts < _SLIPS * expected).any())

    def _goes_on(self, a: int, c: int, b: int) -> bool:
        """Among triangles one mistake would run through the whole graph."""
        is_clear = self._doubt(a, c, b) < 1 / 2 and self._objection(c, b) < _WITNESS / 2
        return is_clear and self._stands_out(a, c, b)

    def _stands_out(self, a: int, c: int, b: int) -> bool:
        """Whether the data tells a collider at c from a path through it, as the graph does."""
        parents, joined, is_collider = self._parents, self._joined, b in self._parents[c]
        # An arm that shows no more than the absent edge could as well end at the other node.
        faintest = min(self._z(a, c), self._z(b, c))
        if self._is_exact(a, c, b) or (is_collider and faintest < min(self._z(a, b) + 2, _CHANCE)):
            return False
        sets = (parents[a] | parents[b], joined[a], joined[b], joined[a] & joined[b])
        skipped = self._scoring.formulas | {c}
        held = {tuple(sorted(each - skipped)) for each in sets if len(each) <= _MOST_HELD}
        apart, given = self._least_z(a, b, c, *held)
        vanished, present = (apart, given) if is_collider else (given, apart)
        # A path is what any weak dependence looks like, so it has more to show.
        doubt = self._doubt(a, c, b) + (0 if is_collider else 2 * self._clustering**2)
        return present - vanished > _DOUBT * doubt and vanished < max(_CHANCE, _VANISHED * present)

    def _doubt(self, a: int, c: int, b: int) -> float:
        joined = self._joined
        return self._clustering**2 * sum(
            len(joined[x] & joined[y]) for x, y in combinations((a, b, c), 2)
        )

    def _is_exact(self, *trio: int) -> bool:
        """Columns that share a level, such as "no service", hide each other in any direction."""
        most = max(self._z(a, b) for a, b in combinations(trio, 2))
        return bool(most**2 > _DETERMINED * self._moments.rows[0])

    def _z(self, a: int, b: int) -> float:
        return self._least_z(min(a, b), max(a, b), -1)[0]

    def _least_z_given(self, a: int, b: int, c: int, *held: tuple[int, ...]) -> tuple[float, float]:
        """The least z of a with b given nothing or any of `held`: without c, and with it."""
        group = self._scoring.dataset.group[c] if c >= 0 else 0
        sets = np.array([node for each in {(), *held} for node in (c, *each, _END)])
        S, rows = self._moments.S[group], self._moments.rows[group]
        return _least_dependence(S, rows, self._scoring.basis.start, a, b, sets)


@kernel
def _least_dependence(
    S: Floats, rows: float, start: Ints, a: int, b: int, sets: Ints
) -> tuple[float, float]:
    """The least z of a with b given any of the sets: without each set's first node, and with it.

    Each set ends with `_END`, and -1 stands for no node.
    """
    least, first = np.full(2, np.inf), 0
    chance = (start[a + 1] - start[a]) * (start[b + 1] - start[b]) - 1
    for last in range(len(sets)):
        if sets[last] == _END:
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
