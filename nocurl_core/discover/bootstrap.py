"""Learn the graph again from resamples of the rows."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import numpy as np
from pydantic import BaseModel

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.data.rows import Block
from nocurl_core.discover.found import Found
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.clock import Clock, give_up_if_late, unless_late
from nocurl_core.spec.params import Params

# The covariance entries held at once, when one pass over a large table serves several resamples.
_ENTRIES_PER_PASS = 2**23
# More would hardly save reading, and would be lost together when time runs out.
_MOST_PER_PASS = 8
_DRAWS_AT_ONCE = 4096
_SECONDS_BETWEEN_REPORTS = 0.2


class Resample(BaseModel):
    """Its graph as (parent, child, is_open), and its slope for each edge of the main graph.

    `hidden` says which of the main graph's hidden causes it has too.
    """

    edges: list[tuple[int, int, bool]]
    slopes: list[float | None]
    hidden: list[int] = []


def resample(
    dataset: Dataset,
    found: Found,
    slopes_of: Callable[[Moments], Floats],
    params: Params,
    numbers: range,
    threads: int | None,
    clock: Clock,
) -> list[Resample]:
    """A resample depends only on its number, however the work is shared out."""
    threads = threads or os.cpu_count() or 1
    threads = min(threads, max(1, 8 * _ENTRIES_PER_PASS // found.moments.S.size))
    most = _MOST_PER_PASS if dataset.is_streamed else 1
    at_once = min(max(1, _ENTRIES_PER_PASS // found.moments.S.size), most)

    def weights_of(number: int, block: Block) -> Floats:
        give_up_if_late()
        return _poisson_weights(params.seed, number, dataset.row_clusters, block)

    def relearn(number: int, moments: Moments) -> Resample:
        edges, open_pairs, hidden = found.relearn(
            moments, weights_of(number, dataset.sample), number
        )
        slopes = slopes_of(moments)
        return Resample(
            edges=[(*edge, edge in open_pairs) for edge in sorted(edges)],
            slopes=[float(f"{slope:.6g}") if np.isfinite(slope) else None for slope in slopes],
            hidden=list(hidden),
        )

    # A thread does not inherit its caller's handling of 0/0, which an empty resample meets.
    @np.errstate(all="ignore")
    def batch(first: int) -> list[Resample]:
        some = numbers[first : first + at_once]
        with unless_late(clock.is_over):
            moments = dataset.remeasure(found.basis, [partial(weights_of, each) for each in some])
            done = list(map(relearn, some, moments))
            # A search that was cut short stays near the main graph, and would flatter it.
            return [] if clock.ran_out else done
        return []

    resamples: list[Resample] = []
    pool = ThreadPoolExecutor(threads)
    try:
        with clock.phase("bootstrap") as should_stop:
            for future in [pool.submit(batch, at) for at in range(0, len(numbers), at_once)]:
                while not should_stop(len(resamples) / len(numbers)) and not future.done():
                    wait([future], _SECONDS_BETWEEN_REPORTS)
                if not (done := future.result()):
                    break
                resamples += done
    finally:
        pool.shutdown(cancel_futures=True)
    return resamples


def _poisson_weights(seed: int, number: int, clusters: Ints | None, block: Block) -> Floats:
    """Draw each row, or each whole cluster, a Poisson number of times, which needs no count."""
    if not len(block.numbers):
        return np.zeros(0)
    runs = block.numbers + number if clusters is None else clusters[block.numbers]
    pages = range(runs.min() // _DRAWS_AT_ONCE, runs.max() // _DRAWS_AT_ONCE + 1)
    draws = [np.random.default_rng([seed, number, p]).poisson(1, _DRAWS_AT_ONCE) for p in pages]
    return np.concatenate(draws)[runs - pages[0] * _DRAWS_AT_ONCE].astype(float)
