"""Sum over the paths of a result's graph without listing them: there can be exponentially many."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from graphlib import TopologicalSorter
from heapq import heappop, heappush, nlargest
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.model.effects.effect import CausalPath
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.lag_names import lagged_name, split_lags
from nocurl_core.spec.result import Edge, ResultData

_MOST_PATHS = 5


class _Link(NamedTuple):
    """What an edge passes on. `size` is unit-free, so that paths can be compared.

    `error` is the standard error of the size. A link that `is_bent` has a slope that varies, if
    only through a logarithm or a chance; one that `is_curved` has no weight at all.
    """

    coefficient: float | None
    resamples: list[float] | None
    size: float
    error: float
    is_bent: bool
    is_curved: bool
    is_oriented: bool


_Links = dict[str, dict[str, _Link]]


class Route(NamedTuple):
    """A path, as its outermost node and the route from there on to the anchor."""

    node: str
    rest: "Route | None"
    size: float
    effect: float | None

    def path(self, source: str) -> CausalPath:
        """The route spelt out from `source`, which is one of its two ends."""
        nodes = []
        step: Route | None = self
        while step is not None:
            nodes.append(step.node)
            step = step.rest
        return CausalPath(nodes=nodes if nodes[0] == source else nodes[::-1], effect=self.effect)


class Flow(NamedTuple):
    """All paths between one node and the anchor. None stands for "no single number".

    `size` adds up the sizes of the paths, and `error` bounds its standard error.
    """

    total: float | None
    resamples: Floats | float | None
    size: float
    error: float
    is_bent: bool
    is_curved: bool
    routes: list[Route]


class CausalGraph:
    """The edges of a result, to be walked in either direction."""

    def __init__(self, result: ResultData) -> None:
        self._children: _Links = defaultdict(dict)
        self._parents: _Links = defaultdict(dict)
        self._lacking: set[str] = set()
        for source, target, link in _links(result):
            if source is None:
                self._lacking.add(target)
            else:
                self._children[source][target] = self._parents[target][source] = link

    def parents(self, node: str) -> list[str]:
        """As drawn."""
        return list(self._parents[node])

    def lacks_parents(self, node: str) -> bool:
        """Whether a lagged node has a parent further back than the graph looks."""
        return node in self._lacking

    def joins(self, first: str, second: str) -> bool:
        return second in self._children[first] or second in self._parents[first]

    def certain_ancestors(self, nodes: Iterable[str]) -> set[str]:
        """The nodes, and those that reach one of them by oriented edges."""

        def causes(node: str) -> list[str]:
            return [parent for parent, link in self._parents[node].items() if link.is_oriented]

        return set(_distances(nodes, causes))

    def possible_effects(self, nodes: Iterable[str], barred: Iterable[str]) -> set[str]:
        """The nodes, and all that they reach with open edges either way, but not by `barred`."""
        avoided = set(barred)

        def onward(node: str) -> set[str]:
            return {*self._children[node], *self.open_at(node)} - avoided

        return set(_distances(nodes, onward))

    def flows_into(self, target: str) -> dict[str, Flow]:
        """The flow to `target` from each of its ancestors."""
        return _flows(target, outward=self._parents, inward=self._children)

    def flows_from(self, source: str) -> dict[str, Flow]:
        """The flow from `source` to each of its descendants."""
        return _flows(source, outward=self._children, inward=self._parents)

    def possible_causes(self, target: str, around: str | None = None) -> dict[str, int]:
        """The steps to `target` from each node that reaches it, with open edges either way.

        No path goes through the node `around`.
        """
        return _distances(
            [target], lambda node: {*self._parents[node], *self.open_at(node)} - {around}
        )

    def open_start(self, source: str, target: str, causes: dict[str, int]) -> str | None:
        """As `open_starts` for one target, whose `possible_causes` lead the search to it."""
        starts = self.open_starts(source, causes.get)
        return next((neighbour for node, neighbour in starts if node == target), None)

    def open_starts(
        self, source: str, priority: Callable[[str], int | None] = lambda _: 0
    ) -> Iterator[tuple[str, str]]:
        """Yield each node whose effect from `source` is undetermined, and the neighbour to blame.

        An effect is the same in all equivalent graphs just when no path that could be causal
        starts with an open edge (Perković 2020). Open edges further along do not matter.
        Nodes of low `priority` are tried first, and those with None not at all.
        """
        # A path through a certain cause of the source would close a cycle.
        seen = {source, *(node for node, link in self._parents[source].items() if link.is_oriented)}
        pending: list[tuple[int, str, str]] = []

        def add(node: str, neighbour: str) -> None:
            if node not in seen and (rank := priority(node)) is not None:
                seen.add(node)
                heappush(pending, (rank, node, neighbour))

        for neighbour in self.open_at(source):
            add(neighbour, neighbour)
        while pending:
            _, node, neighbour = heappop(pending)
            yield node, neighbour
            for onward in (*self._children[node], *self.open_at(node)):
                add(onward, neighbour)

    def open_at(self, node: str) -> list[str]:
        """The neighbours across open edges."""
        links = self._children[node] | self._parents[node]
        return [neighbour for neighbour, link in links.items() if not link.is_oriented]


def _links(result: ResultData) -> Iterator[tuple[str | None, str, _Link]]:
    """A source is None if it lies before the earliest lag."""
    scales, lags = result.diagnostics.get("scales", {}), result.lags
    times = dict(zip(result.nodes, split_lags(result.nodes, lags), strict=True))
    logged = {column.name for column in result.columns if column.scale}
    bending = logged | {
        column.name
        for column in result.columns
        if column.kind == "yes_no" or (column.formula and column.formula.form == "product")
    }
    context = result.context
    traits = set(context.constant_in_units or () if context else ())
    resampled = result.resampled_weights or [None] * len(result.edges)
    for edge, resamples in (*zip(result.edges, resampled, strict=True), *_at_references(result)):
        size = strength = edge.strength
        if edge.weight is not None and scales.get(edge.source) and scales.get(edge.target):
            size = abs(edge.weight) * scales[edge.source] / scales[edge.target]
        rows = (context and edge.source in traits and context.units) or result.rows_used
        # The strength is a partial correlation, and so gives the t of the weight.
        error = (size / strength if strength else 1) * sqrt((1 - strength**2) / rows)
        is_curved = edge.weight is None and edge.slope is not None
        is_bent = is_curved or edge.source in logged or edge.target in bending
        coefficient = edge.slope if is_curved else edge.weight
        link = _Link(coefficient, resamples, size, error, is_bent, is_curved, edge.oriented)
        # The result lists the edges into the present, but they held at every earlier time too.
        cause, lag = times[edge.source]
        for shift in range(lags + 1):
            source = lagged_name(cause, lag + shift) if lag + shift <= lags else None
            yield source, lagged_name(edge.target, shift), link


def _at_references(result: ResultData) -> Iterator[tuple[Edge, None]]:
    """A one-hot set's reference has no edges, yet is joined to whatever its siblings are."""
    sets = {column.name: column.one_hot for column in result.columns if column.one_hot is not None}
    if not sets:
        return
    lags = dict(zip(result.nodes, split_lags(result.nodes, result.lags), strict=True))
    keys = {name: (one_hot, lags[name][1]) for name, one_hot in sets.items()}
    references = {keys[name]: name for name in result.unconnected if name in sets}
    for edge in sorted(result.edges, key=lambda edge: edge.strength):
        for end, name in (("source", edge.source), ("target", edge.target)):
            if name in keys and (reference := references.get(keys[name])) is not None:
                yield edge.model_copy(update={end: reference, "weight": None, "slope": None}), None


def _distances(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> dict[str, int]:
    distances = dict.fromkeys(starts, 0)
    pending = deque(distances)
    while pending:
        node = pending.popleft()
        for near in step(node):
            if near not in distances:
                distances[near] = distances[node] + 1
                pending.append(near)
    return distances


def _flows(anchor: str, outward: _Links, inward: _Links) -> dict[str, Flow]:
    """Each node's flow is made of those of its neighbours on the way to the anchor."""
    reached = _distances([anchor], outward.__getitem__)
    steps = {node: [near for near in inward[node] if near in reached] for node in reached}
    flows = {anchor: Flow(1.0, 1.0, 1.0, 0.0, False, False, [Route(anchor, None, 1.0, 1.0)])}
    for node in TopologicalSorter(steps).static_order():
        if node != anchor:
            flows[node] = _join(node, [(inward[node][near], flows[near]) for near in steps[node]])
    del flows[anchor]
    return flows


def _join(node: str, branches: list[tuple[_Link, Flow]]) -> Flow:
    parts = [_times(link.coefficient, flow.total) for link, flow in branches]
    routes = (
        Route(node, route, link.size * route.size, _times(link.coefficient, route.effect))
        for link, flow in branches
        for route in flow.routes
    )
    return Flow(
        total=None if None in parts else sum(filter(None, parts), 0.0),
        resamples=_resampled_total(branches),
        size=sum(link.size * flow.size for link, flow in branches),
        # Different edges err independently, but paths may share their further ones.
        error=hypot(
            *(link.error * flow.size for link, flow in branches),
            sum(link.size * flow.error for link, flow in branches),
        ),
        is_bent=any(link.is_bent or flow.is_bent for link, flow in branches),
        is_curved=any(link.is_curved or flow.is_curved for link, flow in branches),
        routes=nlargest(_MOST_PATHS, routes, key=lambda route: route.size),
    )


def _resampled_total(branches: list[tuple[_Link, Flow]]) -> Floats | float | None:
    total: Floats | float = 0.0
    for link, flow in branches:
        if not link.resamples or flow.resamples is None:
            return None
        total = total + np.array(link.resamples) * flow.resamples
    return total


def _times(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left * right
