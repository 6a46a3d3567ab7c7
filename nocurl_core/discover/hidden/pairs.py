"""Find hidden causes of two nodes, where a DAG needs a coincidence to imitate them.

To imitate a → x ↔ y ← b, a DAG draws x → y, and then a → y with just the weight that cancels the
path through x. Real paths cancel too, now and then. So the evidence for a pair is how unlikely so
close a cancellation is by chance, and it must outweigh the number of places where one could occur.
"""

from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import FREE, REQUIRED, Graph
from nocurl_core.discover.descent.regression import regress
from nocurl_core.discover.hidden.cancellations import MOST_PARENTS, cancellations, surprise
from nocurl_core.discover.hidden.joint import may_have_causes
from nocurl_core.discover.hidden.mixed import Change, MixedGraph, Terms
from nocurl_core.graph.equivalence import Pair, open_edges
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import ShouldStop

# Times the edges and triangles, the odds against a first pair. One table in 30 gets a false one.
_ODDS = 0.35
# Where shapes are only roughly right, weak edges go missing and mimic cancellations. The number
# of places is then raised to this power.
_UNSOUND = 1.6
# A table with one pair likely has more. Each further one has these odds, times the triangles².
_FURTHER_ODDS = 1 / 600
# Further pairs may make up this much of the evidence that the first one lacks.
_HELP = 4.0
# By how much the rough evidence may fall short: of acceptance, and for an edge to be tried at all.
_ROUGHNESS, _LOOSENESS = 0.5, 3.0
# Once pairs are this share of the edges, an arrow that could be one is no longer claimed.
_RIFE = 0.05


class Paired(NamedTuple):
    """A graph with its (parent, child) edges of `open` direction, and its hidden `pairs`."""

    graph: Graph
    open: set[Pair]
    pairs: tuple[Pair, ...] = ()


class _Bars(NamedTuple):
    """The evidence that pairs need in a graph with so many edges and triangles."""

    edges: int
    triangles: int
    is_sound: bool

    @property
    def first(self) -> float:
        places = max(self.edges + self.triangles - 3, 1)
        return 2 * log(_ODDS * places ** (1 if self.is_sound else _UNSOUND))

    @property
    def further(self) -> float:
        return min(2 * log(_FURTHER_ODDS * max(self.triangles, 12) ** 2), self.first)

    def accepted(self, evidence: Floats) -> int:
        """How many of the pairs with this evidence, best first, are claimed."""
        if not len(evidence) or evidence[0] < self.first - _HELP:
            return 0
        totals = np.cumsum(evidence - self.further) + self.further
        return int(totals.argmax()) + 1 if totals.max() > self.first else 0


def find_pairs(terms: Terms, found: Paired, is_sound: bool, should_stop: ShouldStop) -> Paired:
    """`found` has no pairs yet. `is_sound` says whether the model fits the rows as it assumes."""
    fitted = regress(terms.S, terms.group, terms.start, terms.owner, terms.partner, found.graph)
    z = np.sqrt(terms.rows[terms.group[fitted.children]] * np.log(np.maximum(fitted.ratio, 1)))
    hints = cancellations(fitted, z)
    bars = _Bars(len(z), hints.triangles, is_sound)
    if not bars.accepted(np.sort(hints.evidence)[::-1] + _ROUGHNESS):
        return found
    suspects = hints.edges_near(bars.further - _LOOSENESS)
    is_open = may_have_causes(terms.rule)
    is_open &= np.bincount(fitted.children, minlength=len(is_open)) <= MOST_PARENTS
    suspects = {(a, b) for a, b in suspects if is_open[a] and is_open[b]}
    edges = map(frozenset, zip(fitted.parents.tolist(), fitted.children.tolist(), strict=True))
    sizes = dict(zip(edges, z.tolist(), strict=True))
    steps = _greedy(MixedGraph(terms, found.graph), suspects, sizes, bars.further, should_stop)
    if not (count := bars.accepted(np.array([evidence for evidence, _ in steps]))):
        return found
    mixed = MixedGraph(terms, found.graph)
    for _, change in steps[:count]:
        mixed.apply(change)
    return _oriented(mixed, found)


def _greedy(
    mixed: MixedGraph,
    suspects: set[Pair],
    sizes: dict[frozenset[int], float],
    least: float,
    should_stop: ShouldStop,
) -> list[tuple[float, Change]]:
    """Turn suspect edges into pairs, the best founded first, each with its evidence."""
    steps: list[tuple[float, Change]] = []
    trials: dict[Pair, tuple[float, Change]] = {}
    pending, stale = set(suspects), set[Pair]()
    while True:
        for a, b in sorted(pending):
            if should_stop(0.5):
                return steps
            if a in mixed.parents(b) and (change := mixed.pair_in_place_of(a, b)):
                trials[a, b] = _evidence(mixed, change, sizes), change
        best = max(trials, key=lambda edge: round(trials[edge][0], 4), default=None)
        if best is None or trials[best][0] < least:
            return steps
        evidence, change = trials.pop(best)
        # A trial that was made before other changes counts only once it is made again.
        if best in stale:
            pending, stale = {best}, stale - {best}
            continue
        touched = {near for node in change.families for near in mixed.joined(node)}
        mixed.apply(change)
        steps.append((evidence, change))
        suspects = suspects - {best}
        pending = {edge for edge in suspects if not touched.isdisjoint(edge)}
        trials = {edge: trial for edge, trial in trials.items() if edge not in pending}
        stale = set(trials)


def _evidence(mixed: MixedGraph, change: Change, sizes: dict[frozenset[int], float]) -> float:
    """The change's gain, with each edge that it saves worth its surprise instead of its penalty."""
    before, after = (
        {
            frozenset((parent, node))
            for node in change.families
            for parent in mixed.parents(node, each)
        }
        for each in (None, change)
    )
    saved, penalty = len(before) - len(after) - 1, mixed.terms.penalty
    if saved <= 0:
        # A better fit alone may come from curves or coarse columns.
        return -np.inf
    weakest = sorted(sizes.get(gone, penalty**0.5) for gone in before - after)[:saved]
    # Each common parent that stays was a further chance for a cancellation.
    ((a, b),) = change.pairs - mixed.pairs
    chances = 1 + len(mixed.parents(a, change) & mixed.parents(b, change))
    return change.gain + sum(surprise(z) - 2 * log(chances) - penalty for z in weakest)


def _oriented(mixed: MixedGraph, before: Paired) -> Paired:
    """Each pair is a parent of its two nodes, and keeps them from forming a collider elsewhere."""
    graph, pairs, terms = mixed.graph, tuple(sorted(mixed.pairs)), mixed.terms
    d, height = len(graph.order), np.argsort(graph.order)
    edges, old = (each.edges(terms.owner, terms.partner) for each in (graph, before.graph))
    causes = {(d + at, end) for at, pair in enumerate(pairs) for end in pair}
    shields = {(a, b) if height[a] < height[b] else (b, a) for a, b in pairs}
    imposed = {(a, b) for a, b in edges if terms.rule[b, a] == REQUIRED}
    known = {
        (a, b) for a, b in edges if terms.rule[a, b] != FREE or terms.group[a] != terms.group[b]
    }
    undecided = open_edges(d + len(pairs), edges | causes | shields, known | imposed)
    # Elsewhere the earlier verdict stands, which also knew of shapes and of doubtful colliders.
    changed, ends = ({node for edge in some for node in edge} for some in (edges ^ old, shields))
    judged = {edge for edge in edges - imposed if edge not in old or not ends.isdisjoint(edge)}
    doubted = {edge for edge in edges - imposed if not changed.isdisjoint(edge)}
    is_open = (before.open & edges) - judged | undecided & (judged | doubted)
    if len(pairs) > _RIFE * len(edges - imposed):
        # Only a cause of its tail tells an arrow from a pair.
        caused = {child for _, child in edges | causes}
        is_open |= {(a, b) for a, b in edges - known - imposed if a not in caused}
    return Paired(graph, is_open, pairs)
