"""Choose what to adjust for, from the graph, the knowledge and the arrow of time."""

from collections.abc import Container, Iterator
from itertools import combinations, islice

import numpy as np

from nocurl_core.graph.constraints import precedence
from nocurl_core.model.effects.estimate import Adjustment
from nocurl_core.model.effects.graph import CausalGraph
from nocurl_core.spec.knowledge import Knowledge
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.result import ResultData

_MOST_ALTERNATIVES = 32


class Adjuster:
    """Adjusting for all that the source cannot reach is valid in any DAG without hidden causes."""

    def __init__(self, result: ResultData, graph: CausalGraph) -> None:
        self._result, self._graph = result, graph
        self._index = {name: node for node, name in enumerate(result.nodes)}
        self._lags = np.array([lag for _, lag in split_lags(result.nodes, result.lags)])
        self._is_unused = np.array([column.is_unused for column in result.columns])
        self._allowed = self._tiers = None
        if knowledge := result.params.get("knowledge"):
            parsed = Knowledge.model_validate(knowledge)
            self._allowed, self._tiers = precedence(parsed, result.nodes, result.lags)

    def is_ruled_out(self, source: str, target: str) -> bool:
        """Whether an effect along no drawn path is impossible, rather than merely unseen."""
        start, end = self._index[source], self._index[target]
        if self._result.params.get("graph") is not None or self._lags[end] > self._lags[start]:
            return True
        if self._allowed is not None and self._tiers is not None:
            if 0 <= self._tiers[end] < self._tiers[start]:
                return True
            reached = fresh = self._allowed[start]
            while fresh.any() and not reached[end]:
                fresh = self._allowed[fresh].any(axis=0) & ~reached
                reached = reached | fresh
            if not reached[end]:
                return True
        return target in self._graph.certain_ancestors([source])

    def ways(self, source: str, target: str, causes: Container[str]) -> list[Adjustment]:
        """One for each way to direct the open edges that matter; the drawn one comes first.

        Those are the source's open edges to the target's possible `causes`, if there are any.
        """
        graph = self._graph
        doubtful = [near for near in graph.open_at(source) if near in causes]
        fixed = [parent for parent in graph.parents(source) if parent not in doubtful]
        drawn = tuple(near for near in doubtful if near in graph.parents(source))
        others = (each for each in self._parent_sets(fixed, doubtful, source) if each != drawn)
        return [
            self._way(source, target, [*fixed, *chosen], doubtful)
            for chosen in (drawn, *islice(others, _MOST_ALTERNATIVES - 1))
        ]

    def _parent_sets(
        self, fixed: list[str], doubtful: list[str], source: str
    ) -> Iterator[tuple[str, ...]]:
        """Those that make neither a new collider nor a cycle (Maathuis, Kalisch and Bühlmann)."""
        graph = self._graph
        certain = [parent for parent in fixed if parent not in graph.open_at(source)]
        able = [near for near in doubtful if all(graph.joins(near, each) for each in certain)]
        cliques: list[tuple[str, ...]] = [()]
        for chosen in cliques:
            if graph.certain_ancestors(chosen).isdisjoint(set(doubtful) - set(chosen)):
                yield chosen
            later = able[able.index(chosen[-1]) + 1 :] if chosen else able
            grown = ((*chosen, near) for near in later)
            cliques += [c for c in grown if all(graph.joins(*two) for two in combinations(c, 2))]

    def _way(self, source: str, target: str, parents: list[str], doubtful: list[str]) -> Adjustment:
        index, start = self._index, self._index[source]
        directions = [
            (index[near], start) if near in parents else (start, index[near]) for near in doubtful
        ]
        if doubtful and target in self._graph.certain_ancestors(parents):
            return Adjustment([], [], directions, is_zero=True)
        # The target's own effects are the source's too, if a path too weak to draw joins the two.
        reached = self._graph.possible_effects(
            [*self._members(source), *self._members(target)], barred=parents
        )
        is_free = ~self._is_unused & (self._lags >= self._lags[start])
        if self._allowed is not None:
            # What may follow the source but cannot cause it may be on such a path.
            is_free &= self._allowed[:, start] | ~self._allowed[start]
        is_free[[index[name] for name in (*reached, *parents)]] = False
        others = np.flatnonzero(is_free).tolist()
        return Adjustment([index[name] for name in parents], others, directions, is_zero=False)

    def _members(self, name: str) -> list[str]:
        """The indicators of a one-hot set act as one node."""
        node, columns = self._index[name], self._result.columns
        if columns[node].one_hot is None:
            return [name]
        same_time = (columns[at] for at in np.flatnonzero(self._lags == self._lags[node]))
        return [each.name for each in same_time if each.one_hot == columns[node].one_hot]
