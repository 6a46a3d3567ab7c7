"""Say how sure each edge is, from the resamples of a bootstrap."""

from collections import Counter
from typing import Any

import numpy as np
from pydantic import BaseModel

from nocurl_core.discover.bootstrap import Resample
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.notes import Note
from nocurl_core.spec.result import AbsentEdge, ResultData

_FREQUENT = 0.3
_MOST_KEPT_WEIGHTS = 400


class Part(BaseModel):
    """The main graph and some of its resamples: what one machine adds to a bootstrap."""

    result: ResultData
    resamples: list[Resample]


def central_interval(resampled: Floats) -> Floats:
    """The ends of the central 95% along the last axis. This rule holds 95% with few draws too."""
    ends: Floats = np.quantile(resampled, [0.025, 0.975], axis=-1, method="weibull") + 0.0
    return ends


def with_confidence(parts: list[Part]) -> ResultData:
    """The main graph of the first part, with what the resamples of all say about it.

    A time limit, or an upgrade in mid-job, can leave parts with other main graphs. Their
    resamples still vote, but their weights and hidden causes are not this graph's.
    """
    result = next((part for part in parts if part.result.model), parts[0]).result
    index = {name: node for node, name in enumerate(result.nodes)}
    pairs = [(index[edge.source], index[edge.target]) for edge in result.edges]
    count = result.diagnostics["resamples"] = sum(len(part.resamples) for part in parts)
    if count < result.params["bootstrap"]:
        message = f"Time ran out after {count} of {result.params['bootstrap']} resamples."
        result.notes.append(Note(code="bootstrap_cut_short", message=message))

    votes: Counter[tuple[int, int]] = Counter()
    alike, slopes = [], []
    for part in parts:
        is_alike = _outline(part.result) == _outline(result)
        nodes = [index.get(name) for name in part.result.nodes]
        for each in part.resamples:
            halves = _half_votes(each, nodes)
            votes.update(halves)
            if is_alike:
                alike.append(each)
                # A resample that lacks the edge, or is sure of its reverse, gives it no weight.
                slopes.append(np.array(each.slopes, float) * [pair in halves for pair in pairs])
    if not alike:
        return result
    weights = np.transpose(slopes)
    for at, cause in enumerate(result.hidden):
        cause.confidence = sum(at in each.hidden for each in alike) / len(alike)

    def shares(a: int, b: int) -> dict[str, Any]:
        joined = votes[a, b] + votes[b, a]
        direction = votes[a, b] / joined if joined else 0.0
        return {"confidence": joined / 2 / count, "direction_confidence": direction}

    has_weight = ~np.isnan(weights).any(axis=1)
    intervals = central_interval(weights).T
    for at, pair in enumerate(pairs):
        interval = tuple(intervals[at].tolist()) if has_weight[at] else None
        update = shares(*pair) | {"weight_interval": interval}
        result.edges[at] = result.edges[at].model_copy(update=update)
    kept = (weights[:, :_MOST_KEPT_WEIGHTS] + 0.0).tolist()
    result.resampled_weights = [
        row if has else None for row, has in zip(kept, has_weight, strict=True)
    ]

    drawn = {*pairs, *((b, a) for a, b in pairs)}
    absent = [
        AbsentEdge(source=result.nodes[a], target=result.nodes[b], **shares(a, b))
        for a, b in sorted(votes.keys() - drawn)
        if (votes[a, b], b) > (votes[b, a], a) and shares(a, b)["confidence"] >= _FREQUENT
    ]
    result.absent_edges = sorted(absent, key=lambda edge: -edge.confidence)
    return result


def _outline(result: ResultData) -> tuple[bool, list[tuple[str, str]]]:
    return result.model is None, [(edge.source, edge.target) for edge in result.edges]


def _half_votes(resample: Resample, nodes: list[int | None]) -> dict[tuple[int, int], int]:
    """Two for an arrow, and one each way for an open edge. `nodes` renumbers the resample's."""
    halves: dict[tuple[int, int], int] = {}
    for parent, child, is_open in resample.edges:
        a, b = nodes[parent], nodes[child]
        if a is not None and b is not None:
            halves |= {(a, b): 1, (b, a): 1} if is_open else {(a, b): 2}
    return halves
