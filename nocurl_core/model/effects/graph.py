"""Sum over the paths of a result's graph without listing them: there can be exponentially many."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from graphlib import TopologicalSorter
from heapq import heappop, heappush, nlargest
from typing import TYPE_CHECKING, NamedTuple

from nocurl_core.model.effects.effect import CausalPath
from nocurl_core.spec.lag_names import lagged_name, split_lags
from nocurl_core.spec.result import ResultData

if TYPE_CHECKING:
    from nocurl_core.numerics.arrays import Floats

_MOST_PATHS = 5


class _Link(NamedTuple):
    """What an edge passes on. `size` is unit-free, so that paths can be compared."""

    coefficient: float | None
    resamples: list[float] | None
    size: float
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
    """All paths between one node and the anchor. None stands for "no single number"."""

    total: float | None
    resamples: "Floats | float | None"
    is_curved: bool
    routes: list[Route]

    def interval(self) -> tuple[float, float] | None:
        """The central 95% of the resampled totals."""
        if self.resamples is None:
            return None
        import numpy as np

        low, high = np.quantile(self.resamples, [0.025, 0.975])
        return float(low), float(high)


class CausalGraph:
    """The edges of a result, to be walked in either direction."""

    def __init__(self, result: ResultData) -> None:
        self._children: _Links = defaultdict(dict)
        self._parents: _Links = defaultdict(dict)
        for source, target, link in _links(result):
            self._children[source][target] = self._parents[target][source] = link

    def flows_into(self, target: str) -> dict[str, Flow]:
        """The flow to `target` from each of its ancestors."""
        return _flows(target, outward=self._parents, inward=self._children)

    def flows_from(self, source: str) -> dict[str, Flow]:
        """The flow from `source` to each of its descendants."""
        return _flows(source, outward=self._children, inward=self._parents)

    def possible_causes(self, target: str) -> dict[str, int]:
        """The steps to `target` from each node that reaches it, with open edges either way."""
        return _distances(target, lambda node: [*self._parents[node], *self._open(node)])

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

        for neighbour in self._open(source):
            add(neighbour, neighbour)
        while pending:
            _, node, neighbour = heappop(pending)
            yield node, neighbour
            for onward in (*self._children[node], *self._open(node)):
                add(onward, neighbour)

    def _open(self, node: str) -> list[str]:
        links = self._children[node] | self._parents[node]
        return [neighbour for neighbour, link in links.items() if not link.is_oriented]


def _links(result: ResultData) -> Iterator[tuple[str, str, _Link]]:
    scales = result.diagnostics.get("scales", {})
    lags = result.lags
    times = dict(zip(result.nodes, split_lags(result.nodes, lags), strict=True))
    resampled = result.resampled_weights or [None] * len(result.edges)
    for edge, resamples in zip(result.edges, resampled, strict=True):
        size = edge.strength
        if edge.weight is not None and scales.get(edge.source) and scales.get(edge.target):
            size = abs(edge.weight) * scales[edge.source] / scales[edge.target]
        is_curved = edge.weight is None and edge.slope is not None
        link = _Link(
            edge.slope if is_curved else edge.weight, resamples, size, is_curved, edge.oriented
        )
        # The result lists the edges into the present, but they held at every earlier time too.
        cause, lag = times[edge.source]
        for shift in range(lags - lag + 1):
            yield lagged_name(cause, lag + shift), lagged_name(edge.target, shift), link


def _distances(start: str, step: Callable[[str], Iterable[str]]) -> dict[str, int]:
    distances, pending = {start: 0}, deque([start])
    while pending:
        node = pending.popleft()
        for near in step(node):
            if near not in distances:
                distances[near] = distances[node] + 1
                pending.append(near)
    return distances


def _flows(anchor: str, outward: _Links, inward: _Links) -> dict[str, Flow]:
    """Each node's flow is made of those of its neighbours on the way to the anchor."""
    reached = _distances(anchor, outward.__getitem__)
    steps = {node: [near for near in inward[node] if near in reached] for node in reached}
    flows = {anchor: Flow(1.0, 1.0, False, [Route(anchor, None, 1.0, 1.0)])}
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
        is_curved=any(link.is_curved or flow.is_curved for link, flow in branches),
        routes=nlargest(_MOST_PATHS, routes, key=lambda route: route.size),
    )


def _resampled_total(branches: list[tuple[_Link, Flow]]) -> "Floats | float | None":
    total: Floats | float = 0.0
    for link, flow in branches:
        if not link.resamples or flow.resamples is None:
            return None
        import numpy as np

        total = total + np.array(link.resamples) * flow.resamples
    return total


def _times(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left * right
