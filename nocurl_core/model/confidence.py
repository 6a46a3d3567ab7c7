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
    """The main graph of the first part, with what the resamples of all say about it."""
    result = parts[0].result
    index = {name: node for node, name in enumerate(result.nodes)}

    def pairs_of(graph: ResultData) -> list[tuple[int, int]]:
        return [(index[edge.source], index[edge.target]) for edge in graph.edges]

    pairs = pairs_of(result)
    # Only a time limit can leave machines with different main graphs.
    resamples = [
        each for part in parts if pairs_of(part.result) == pairs for each in part.resamples
    ]
    result.diagnostics["resamples"] = len(resamples)
    if len(resamples) < result.params["bootstrap"]:
        message = f"Time ran out after {len(resamples)} of {result.params['bootstrap']} resamples."
        result.notes.append(Note(code="bootstrap_cut_short", message=message))
    if not resamples:
        return result

    for at, cause in enumerate(result.hidden):
        cause.confidence = sum(at in each.hidden for each in resamples) / len(resamples)

    votes: Counter[tuple[int, int]] = Counter()
    weights = np.array([each.slopes for each in resamples], float).T.copy()
    for column, each in zip(weights.T, resamples, strict=True):
        halves = {(a, b): 2 - is_open for a, b, is_open in each.edges}
        halves |= {(b, a): 1 for a, b, is_open in each.edges if is_open}
        votes.update(halves)
        # A resample that lacks the edge, or is sure of its reverse, gives it no weight.
        column[[pair not in halves for pair in pairs]] *= 0

    def shares(a: int, b: int) -> dict[str, Any]:
        joined = votes[a, b] + votes[b, a]
        direction = votes[a, b] / joined if joined else 0.0
        return {"confidence": joined / 2 / len(resamples), "direction_confidence": direction}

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
