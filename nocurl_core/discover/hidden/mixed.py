"""A DAG with pairs of nodes whose noises are correlated, and a local search over such graphs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Graph, Rule, respecting
from nocurl_core.discover.hidden.districts import district_of, fit_district
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Bools, Floats, Ints

Family = frozenset[int]
# Rounding must not choose between equivalent graphs.
_LEAST_GAIN = 1e-3
# Fits slow down with their size, and a large one is rather a widespread cause.
_LARGEST_DISTRICT = 6
# Each step tries every edge among these nodes. In denser places nothing can be told anyway.
_LARGEST_NEIGHBOURHOOD = 7


class Change(NamedTuple):
    """New families for some nodes, and all the pairs. `gain` is by how much the score falls."""

    families: dict[int, Family]
    pairs: frozenset[Pair]
    gain: float = 0.0


class Terms(NamedTuple):
    """Most fields mean the same as in `Problem`, but `rows` is by group.

    `is_free` marks the nodes whose families may change: of one column, and not made from others.
    `penalty` is that of one edge, or of one pair.
    """

    S: Floats
    rows: Floats
    group: Ints
    start: Ints
    owner: Ints
    partner: Ints
    rule: Rule
    is_free: Bools
    penalty: float


class MixedGraph:
    """An edge that is added or turned is straight. Scores are remembered by district."""

    def __init__(self, terms: Terms, graph: Graph) -> None:
        self.terms, self._order, d = terms, graph.order, len(graph.order)
        self.families = [frozenset(graph.terms_of(node).tolist()) for node in range(d)]
        self.pairs: frozenset[Pair] = frozenset()
        self._nodes_of = [
            {a, b} for a, b in zip(terms.owner.tolist(), terms.partner.tolist(), strict=True)
        ]
        self._is_free = terms.is_free.tolist()
        self._scores: dict[object, float] = {}
        self.children: list[set[int]] = [set() for _ in range(d)]
        for node in range(d):
            for parent in self.parents(node):
                self.children[parent].add(node)

    @property
    def graph(self) -> Graph:
        terms = np.array([term for family in self.families for term in sorted(family)], np.int64)
        children = np.repeat(np.arange(len(self.families)), [len(each) for each in self.families])
        graph = Graph.of(self._order, terms, children)
        edges = graph.pairs(self.terms.owner, self.terms.partner)
        return graph._replace(order=respecting(self._order, *edges))

    def parents(self, node: int, change: Change | None = None) -> set[int]:
        family = self._family(node, change)
        if max(family, default=0) < len(self.families):
            return set(family)
        return set().union(*(self._nodes_of[term] for term in family))

    def joined(self, node: int) -> set[int]:
        paired = (end for pair in self.pairs if node in pair for end in pair if end != node)
        return self.parents(node) | self.children[node] | set(paired)

    def apply(self, change: Change) -> None:
        for node, family in change.families.items():
            for parent in self.parents(node):
                self.children[parent].remove(node)
            self.families[node] = family
            for parent in self.parents(node):
                self.children[parent].add(node)
        self.pairs = change.pairs

    def pair_in_place_of(self, a: int, b: int) -> Change | None:
        """The best graph nearby in which the edge a → b has become a pair; None if it cannot."""
        district = district_of(a, self.pairs)
        both = [*district, *district_of(b, self.pairs)]
        groups = set(self.terms.group[both].tolist()) - {0}
        # Pairs that form no cycle can always be told as independent causes.
        if b in district or len(both) > _LARGEST_DISTRICT or len(groups) > 1:
            return None
        if not (self._is_free[a] and self._may_drop(a, b)):
            return None
        none = Change({}, self.pairs)
        change = self._step(
            none,
            {a: self.families[a], b: self._without(b, a, none)},
            self.pairs | {(min(a, b), max(a, b))},
        )
        near = {a, b} | (self.joined(a) & self.joined(b))
        while len(near) <= _LARGEST_NEIGHBOURHOOD and (better := self._improved(change, near)):
            change = better
            near |= change.families.keys()
        return change

    def _improved(self, change: Change, near: set[int]) -> Change | None:
        options = sorted(self._options(change, near), key=lambda option: -round(option.gain, 4))
        better = (option for option in options if option.gain > change.gain + _LEAST_GAIN)
        return next(filter(self._is_acyclic, better), None)

    def _options(self, change: Change, near: set[int]) -> Iterator[Change]:
        """Drop an edge, add one, or turn one and drop what that makes needless."""
        rule = self.terms.rule
        for child in sorted(near):
            for parent in sorted(self.parents(child, change)):
                if not self._may_drop(parent, child):
                    continue
                dropped = self._step(change, {child: self._without(child, parent, change)})
                yield dropped
                if parent in near and self._is_free[parent] and rule[parent, child] != FORBIDDEN:
                    turned = {parent: self._family(parent, change) | {child}}
                    yield self._thinned(self._step(dropped, turned), (parent, child))
        for child in sorted(node for node in near if self._is_free[node]):
            for parent in sorted(near - self.parents(child, change) - {child}):
                is_paired = (min(parent, child), max(parent, child)) in change.pairs
                if (
                    rule[child, parent] != FORBIDDEN
                    and not is_paired
                    and child not in self.parents(parent, change)
                ):
                    yield self._step(change, {child: self._family(child, change) | {parent}})

    def _thinned(self, change: Change, nodes: Iterable[int]) -> Change:
        for child in sorted({each for node in nodes for each in district_of(node, change.pairs)}):
            for parent in sorted(self.parents(child, change)):
                if self._may_drop(parent, child):
                    dropped = self._step(change, {child: self._without(child, parent, change)})
                    change = dropped if dropped.gain > change.gain else change
        return change

    def _may_drop(self, parent: int, child: int) -> bool:
        return bool(self._is_free[child] and self.terms.rule[child, parent] != REQUIRED)

    def _family(self, node: int, change: Change | None) -> Family:
        return change.families.get(node, self.families[node]) if change else self.families[node]

    def _without(self, child: int, parent: int, change: Change) -> Family:
        family = self._family(child, change)
        return frozenset(term for term in family if parent not in self._nodes_of[term])

    def _step(
        self, change: Change, families: dict[int, Family], pairs: frozenset[Pair] | None = None
    ) -> Change:
        following = Change(change.families | families, pairs or change.pairs)
        nodes = {each for node in families for each in district_of(node, following.pairs)}
        before, after = (
            sum(
                self._score(district, each)
                for district in {district_of(node, each.pairs) for node in nodes}
            )
            for each in (change, following)
        )
        return following._replace(gain=change.gain + before - after)

    def _score(self, nodes: tuple[int, ...], change: Change) -> float:
        families = tuple(self._family(node, change) for node in nodes)
        pairs = frozenset(pair for pair in change.pairs if pair[0] in nodes)
        if (key := (nodes, families, pairs)) not in self._scores:
            group = int(self.terms.group[list(nodes)].max())
            score = self._loss(group, nodes, families, pairs)
            # In the rows where one node was set by force, the others' noises stand alone.
            for node, family in zip(nodes, families, strict=True):
                if self.terms.group[node] != group:
                    alone = [node], [family], frozenset[Pair]()
                    score += self._loss(0, *alone) - self._loss(group, *alone)
            self._scores[key] = score + self.terms.penalty * (sum(map(len, families)) + len(pairs))
        return self._scores[key]

    def _loss(
        self, group: int, nodes: Sequence[int], families: Sequence[Family], pairs: frozenset[Pair]
    ) -> float:
        fitted = fit_district(self.terms.S[group], self.terms.start, nodes, families, pairs)
        return float(self.terms.rows[group] * fitted.log_determinant)

    def _is_acyclic(self, change: Change) -> bool:
        """A new cycle would pass through a changed node."""
        for node in change.families:
            pending, seen = [node], set[int]()
            while pending:
                above = self.parents(pending.pop(), change) - seen
                if node in above:
                    return False
                seen |= above
                pending += above
        return True
