"""Learn the graph again from resamples of the rows, and say how sure each edge is."""

import os
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from pydantic import BaseModel

from nocurl_core.arrays import Floats
from nocurl_core.clock import ShouldStop
from nocurl_core.edges import EdgeWriter
from nocurl_core.fitted import Fitted
from nocurl_core.moments.dataset import Dataset, Moments
from nocurl_core.moments.rows import Block
from nocurl_core.notes import Note
from nocurl_core.params import Params
from nocurl_core.result import AbsentEdge, Result

_FREQUENT = 0.3
_MOST_KEPT_WEIGHTS = 400
# The covariance entries held at once, when one pass over a large table serves several resamples.
_ENTRIES_PER_PASS = 2**23
_DRAWS_AT_ONCE = 4096


class Resample(BaseModel):
    """Its graph as (parent, child, is_open), and its slope for each edge of the main graph."""

    edges: list[tuple[int, int, bool]]
    slopes: list[float | None]


class Part(BaseModel):
    """The main graph and some of its resamples: what one machine adds to a bootstrap."""

    result: Result
    resamples: list[Resample]


def resample(
    dataset: Dataset,
    fitted: Fitted,
    params: Params,
    numbers: range,
    threads: int | None,
    should_stop: ShouldStop,
) -> list[Resample]:
    """A resample depends only on its number, however the work is shared out."""
    writer = EdgeWriter(dataset, fitted)
    # Rows close in time are not independent, so runs of them are drawn together.
    run = max(params.lags + 1, round(dataset.rows ** (1 / 3))) if params.lags else 1
    threads = threads or os.cpu_count() or 1
    threads = min(threads, max(1, 8 * _ENTRIES_PER_PASS // fitted.moments.S.size))
    at_once = max(1, _ENTRIES_PER_PASS // fitted.moments.S.size) if dataset.is_streamed else 1

    def relearn(number: int, weighting: Callable[[Block], Floats], moments: Moments) -> Resample:
        edges, open_pairs = fitted.relearn(moments, weighting(dataset.sample), number)
        slopes = writer.slopes(moments, fitted.weigh(moments))
        return Resample(
            edges=[(*edge, edge in open_pairs) for edge in sorted(edges)],
            slopes=[float(f"{slope:.6g}") if np.isfinite(slope) else None for slope in slopes],
        )

    # A thread does not inherit its caller's handling of 0/0, which an empty resample meets.
    @np.errstate(all="ignore")
    def batch(first: int) -> list[Resample]:
        some = numbers[first : first + at_once]
        weightings = [_poisson_weights(params.seed, number, run) for number in some]
        return list(map(relearn, some, weightings, dataset.remeasure(fitted.basis, weightings)))

    found: list[Resample] = []
    if should_stop(0.0):
        return found
    pool = ThreadPoolExecutor(threads)
    try:
        for done in pool.map(batch, range(0, len(numbers), at_once)):
            found += done
            if len(found) < len(numbers) and should_stop(len(found) / len(numbers)):
                break
    finally:
        pool.shutdown(cancel_futures=True)
    return found


def _poisson_weights(seed: int, number: int, run: int) -> Callable[[Block], Floats]:
    """Draw each run of rows a Poisson number of times, which needs no count of the rows."""

    def weights(block: Block) -> Floats:
        if not len(block.numbers):
            return np.zeros(0)
        runs = (block.numbers + number) // run
        pages = range(runs[0] // _DRAWS_AT_ONCE, runs[-1] // _DRAWS_AT_ONCE + 1)
        draws = [np.random.default_rng([seed, number, p]).poisson(1, _DRAWS_AT_ONCE) for p in pages]
        return np.concatenate(draws)[runs - pages[0] * _DRAWS_AT_ONCE].astype(float)

    return weights


def with_confidence(parts: list[Part]) -> Result:
    """The main graph of the first part, with what the resamples of all say about it."""
    result = parts[0].result
    index = {name: node for node, name in enumerate(result.nodes)}

    def pairs_of(graph: Result) -> list[tuple[int, int]]:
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
    intervals = np.quantile(weights, [0.025, 0.975], axis=1, method="weibull").T + 0.0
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
