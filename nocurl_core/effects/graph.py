"""Sum over the paths of a result's graph without listing them: there can be exponentially many."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from graphlib import TopologicalSorter
from heapq import nlargest
from typing import TYPE_CHECKING, NamedTuple

from nocurl_core.effects.effect import CausalPath
from nocurl_core.lag_names import lagged_name, split_lags
from nocurl_core.result import Result

if TYPE_CHECKING:
    from nocurl_core.arrays import Floats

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

    def __init__(self, result: Result) -> None:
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

    def possible_causes(self, target: str) -> set[str]:
        """The target, and what could lead to it if open edges may be taken either way."""
        return _reach(target, lambda node: [*self._parents[node], *self._open(node)])

    def open_starts(self, source: str, within: Container[str] | None = None) -> dict[str, str]:
        """Map each node whose effect from `source` is undetermined to the neighbour to blame.

        An effect is the same in all equivalent graphs just when no path that could be causal
        starts with an open edge (Perković 2020). Open edges further along do not matter.
        """
        neighbours = self._open(source)
        if not neighbours:
            return {}
        # A path through a certain cause of the source would close a cycle.
        barred = _reach(
            source, lambda node: [p for p, link in self._parents[node].items() if link.is_oriented]
        )
        starts: dict[str, str] = {}

        def is_free(node: str) -> bool:
            return node not in barred and node not in starts and (within is None or node in within)

        def onward(node: str) -> Iterable[str]:
            return filter(is_free, [*self._children[node], *self._open(node)])

        for neighbour in filter(is_free, neighbours):
            starts |= dict.fromkeys(_reach(neighbour, onward), neighbour)
        return starts | {neighbour: neighbour for neighbour in neighbours}

    def _open(self, node: str) -> list[str]:
        links = self._children[node] | self._parents[node]
        return [neighbour for neighbour, link in links.items() if not link.is_oriented]


def _links(result: Result) -> Iterator[tuple[str, str, _Link]]:
    scales = result.diagnostics.get("scales", {})
    lags = result.params.get("lags", 0)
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


def _reach(start: str, step: Callable[[str], Iterable[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        fresh = set(step(pending.pop())) - reached
        reached |= fresh
        pending += fresh
    return reached


def _flows(anchor: str, outward: _Links, inward: _Links) -> dict[str, Flow]:
    """Each node's flow is made of those of its neighbours on the way to the anchor."""
    reached = _reach(anchor, outward.__getitem__)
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
