"""Total effects: what happens to one variable when another is set, by every path between them."""

from collections.abc import Iterable

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.model.effects.effect import CausalPath, Effect
from nocurl_core.model.effects.graph import CausalGraph, Flow
from nocurl_core.model.effects.wording import describe
from nocurl_core.spec.result import ResultData

__all__ = ["CausalPath", "Effect", "rank_consequences", "rank_drivers", "total_effect"]


def total_effect(result: ResultData, source: str, target: str) -> Effect:
    """The change in `target` when `source` is raised by one of its units."""
    _check_names(result, source, target)
    if source == target:
        raise ParameterError(f"The source and the target are both {source!r}. Choose two nodes.")
    graph = CausalGraph(result)
    flow = graph.flows_into(target).get(source)
    start = graph.open_start(source, target, graph.possible_causes(target))
    return _effect(result, source, target, flow, start)


def rank_drivers(result: ResultData, target: str) -> list[Effect]:
    """The effect on `target` of each node that causes it or may do, the most important first."""
    _check_names(result, target)
    graph = CausalGraph(result)
    flows, candidates = graph.flows_into(target), graph.possible_causes(target)
    starts = {node: graph.open_start(node, target, candidates) for node in candidates}
    return _ranked(
        _effect(result, node, target, flows.get(node), starts[node])
        for node in result.nodes
        if node in flows or starts.get(node) is not None
    )


def rank_consequences(result: ResultData, source: str) -> list[Effect]:
    """The effect of `source` on each node that it causes or may do, the most important first."""
    _check_names(result, source)
    graph = CausalGraph(result)
    flows, starts = graph.flows_from(source), dict(graph.open_starts(source))
    return _ranked(
        _effect(result, source, node, flows.get(node), starts.get(node))
        for node in result.nodes
        if node in flows or node in starts
    )


def _check_names(result: ResultData, *names: str) -> None:
    for name in names:
        if name not in result.nodes:
            raise ParameterError(f"{name!r} is not in the graph.{suggest(name, result.nodes)}")


def _ranked(effects: Iterable[Effect]) -> list[Effect]:
    return sorted(effects, key=lambda effect: -effect.importance)


def _effect(
    result: ResultData, source: str, target: str, flow: Flow | None, open_neighbour: str | None
) -> Effect:
    total = flow.total if flow else 0.0
    is_curved = flow is not None and flow.is_curved
    scales = result.diagnostics.get("scales", {})
    standardized = None
    if total is not None and scales.get(source) and scales.get(target):
        standardized = total * scales[source] / scales[target]

    importance = abs(standardized or 0.0)
    # A U-shaped curve matters although its average slope is zero.
    if flow and (standardized is None or is_curved):
        importance = max(importance, flow.routes[0].size)

    effect = Effect(
        source=source,
        target=target,
        effect=total,
        interval=flow.interval() if flow else None,
        standardized=standardized,
        importance=importance,
        determined=open_neighbour is None,
        open_edge=None if open_neighbour is None else (source, open_neighbour),
        approximate=is_curved and total is not None,
        paths=[route.path(source) for route in flow.routes] if flow else [],
        statement="",
    )
    effect.statement = describe(effect, result.levels or {})
    return effect
