"""Tell the columns that broke from those that followed, clearest first."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nocurl_core.graph.constraints import resolve
from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.readings import Reading
from nocurl_core.numerics.arrays import Bools
from nocurl_core.spec.knowledge import Knowledge
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.result import ResultData

# What a score is worth if it needs an edge reversed: one that is open, or one that has an arrow.
OPEN, _ORIENTED = 0.97, 0.8

Doubts = dict[int, dict[int, float]]


class Verdict(NamedTuple):
    """`suspicion` is the column's score under the reading that suits it least."""

    reading: Reading
    suspicion: float

    @property
    def has_changed(self) -> bool:
        return self.reading.score > 1


def doubts_of(result: ResultData) -> Doubts:
    """For each node, the neighbours whose edge could be reversed, and how credibly.

    Open edges come first, then strong ones. What time, a formula or the user settles is certain.
    """
    index = {name: node for node, name in enumerate(result.nodes)}
    may_reverse = _allowed(result)
    doubts: Doubts = defaultdict(dict)
    for edge in sorted(result.edges, key=lambda edge: (edge.oriented, -edge.strength)):
        cause, effect = index[edge.source], index[edge.target]
        if may_reverse[effect, cause] and not (edge.imposed or result.columns[effect].formula):
            doubts[cause][effect] = doubts[effect][cause] = _ORIENTED if edge.oriented else OPEN
    return doubts


def _allowed(result: ResultData) -> Bools:
    is_present = np.array([not lag for _, lag in split_lags(result.nodes, result.lags)])
    allowed = np.broadcast_to(is_present, (len(is_present),) * 2)
    if knowledge := result.params.get("knowledge"):
        rules = Knowledge.model_validate(knowledge)
        named = [name for names in (*rules.forbidden, *rules.tiers) for name in names]
        left_out = sorted(set(named) - set(result.nodes))
        allowed = (
            allowed & resolve(rules, result.nodes, left_out=left_out, lags=result.lags).allowed
        )
    return allowed


def settle(
    batch: Batch, readings: Mapping[int, list[Reading]], doubts: Doubts, disturbed: Iterable[int]
) -> dict[int, Verdict]:
    """One reading for each node. It has changed if that scores above 1.

    A node is judged by the reading that suits it least, unless a clearer root has already reached
    it or a neighbour. Then it has only followed if any reading through those neighbours says so.
    """
    children = defaultdict(list)
    for node in range(len(batch.columns)):
        for parent in batch.equations.parents(node):
            children[parent].append(node)
    reached: set[int] = set()

    def reach(pending: list[int]) -> None:
        while pending:
            if (node := pending.pop()) not in reached:
                reached.add(node)
                pending += children[node]

    reach(list(disturbed))
    worst = {node: max(each, key=lambda reading: reading.score) for node, each in readings.items()}
    settled = {}
    for node in sorted(readings, key=lambda node: -worst[node].score):
        settled[node] = worst[node]
        if node in reached or not reached.isdisjoint(children[node]):
            # Making a child the cause takes the blame off any root, so that edge must be open.
            closed = {child for child in children[node] if doubts[node].get(child) != OPEN}
            excuses = [each for each in readings[node] if each.reversed <= reached - closed]
            settled[node] = min(excuses, key=lambda each: each.finding.score / each.weight)
        if worst[node].score > 1:
            reach([node])
    return {node: Verdict(settled[node], worst[node].score) for node in readings}


def rivals_of(root: int, verdicts: dict[int, Verdict], doubts: Doubts) -> list[int]:
    """The neighbours that would explain the rows about as well, were their edge as they need it."""
    least = verdicts[root].reading.score * _ORIENTED
    near = (node for node, weight in doubts[root].items() if weight == OPEN and node in verdicts)
    return [node for node in near if verdicts[node].suspicion > max(least, 1)]


def upstream(batch: Batch, target: int, doubts: Doubts) -> set[int]:
    """The target and its ancestors, whichever way the open edges point."""
    found, pending = set(), [target]
    while pending:
        node = pending.pop()
        if (node := batch.present.get(node, node)) not in found:
            found.add(node)
            pending += batch.equations.parents(node)
            pending += [each for each, weight in doubts[node].items() if weight == OPEN]
    return found
