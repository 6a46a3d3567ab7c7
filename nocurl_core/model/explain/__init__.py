"""Find the columns whose own equation changed in new rows, ahead of those that followed."""

from typing import Any

import numpy as np

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.model.explain import wording
from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.evidence import Finding, novelty
from nocurl_core.model.explain.hidden import hidden_moves
from nocurl_core.model.explain.readings import Reader, Reading
from nocurl_core.model.explain.roots import Doubts, Verdict, doubts_of, rivals_of, settle, upstream
from nocurl_core.model.explain.shares import Shift, share_out
from nocurl_core.model.settings import node_named
from nocurl_core.numerics.blas import one_blas_thread
from nocurl_core.spec.answers import Cause, Explanation
from nocurl_core.spec.result import ResultData

# What a score is worth to a target that no path leads to. The graph may lack an edge.
_UNRELATED = 0.5
# What it is worth if it takes no account of the column's causes.
_ON_ITS_OWN = 0.8
# Reversing an edge mixes two residuals, and two below this score make none above 1.
_SUSPECT = 0.7


def explain(
    result: ResultData, rows: Any, target: str | None = None, limits: Limits | None = None
) -> Explanation:
    """`rows` is anything that `learn_dag` reads."""
    index = {name: node for node, name in enumerate(result.nodes)}
    goal = None if target is None else node_named(target, index)
    with one_blas_thread(), np.errstate(all="ignore"):
        batch, doubts = Batch(result, rows, limits), doubts_of(result)
        hidden = hidden_moves(batch, result.hidden)
        verdicts = settle(batch, _readings(batch, doubts, hidden.added), doubts, hidden.added)
        shift, related = None, set(verdicts)
        if goal is not None:
            if not (batch.filled[goal] or goal in batch.unseen):
                raise DataError(
                    f"The rows have no value of the target {target!r}. Add that column."
                )
            scores = {node: verdict.reading.score for node, verdict in verdicts.items()}
            shift = share_out(batch, goal, scores) if batch.filled[goal] else None
            related = upstream(batch, goal, doubts)
        ranked = sorted(verdicts, key=lambda node: _rank(batch, node, verdicts[node], related))
        rivals = [result.nodes[node] for node in rivals_of(ranked[0], verdicts, doubts)]
        causes = [_cause(batch, node, verdicts[node], shift) for node in ranked]
    return Explanation(
        statement=wording.on_whole(batch.rows, causes, rivals, hidden.names, target, shift),
        rows=batch.rows,
        causes=causes,
        hidden=hidden.names,
        target=target,
        level=shift.level if shift else None,
        shift=shift.size if shift else None,
        notes=wording.on_rows(batch),
    )


def _readings(batch: Batch, doubts: Doubts, hidden: dict[int, float]) -> dict[int, list[Reading]]:
    reader, readings, judged = Reader(batch, doubts), {}, set()
    for node in batch.nodes:
        finding = Finding()
        if batch.filled[node] and not batch.columns[node].is_unused:
            finding = reader.as_learned(node)
            judged.add(node)
        if node in batch.unseen:
            count = sum(batch.unseen[node].values())
            new = novelty(count, batch.rows, batch.noise(node), batch.seen_once(node))
            if new.score > min(finding.score, 1):
                finding = new._replace(score=max(new.score, finding.score))
                judged.discard(node)
        readings[node] = [Reading(finding)]
    suspects = {node for node in judged if readings[node][0].score > _SUSPECT}
    for node in judged:
        if node in hidden:
            readings[node].append(Reading(reader.as_learned(node, hidden[node])))
        if batch.has_moved(node) or not suspects.isdisjoint([node, *doubts[node]]):
            readings[node] += reader.others(node)
    return readings


def _rank(batch: Batch, node: int, verdict: Verdict, related: set[int]) -> tuple[bool, float]:
    """If the graph is wrong, a column that followed far is the next likeliest root."""
    score = verdict.reading.score
    if not verdict.has_changed:
        score = max(verdict.suspicion, batch.rarity(node) * _ON_ITS_OWN)
    # A constant has no edges, whatever it may cause.
    is_related = node in related or batch.columns[node].is_unused
    return not verdict.has_changed, -score * (1 if is_related else _UNRELATED)


def _cause(batch: Batch, node: int, verdict: Verdict, shift: Shift | None) -> Cause:
    reading, changed = verdict.reading, verdict.has_changed
    return Cause(
        column=batch.columns[node].name,
        changed=changed,
        contribution=shift.contributions[node] if shift else None,
        score=reading.score,
        change=reading.finding.change if changed else None,
        statement=wording.on_change(batch, node, reading)
        if changed
        else wording.on_steady(batch, node),
    )
