"""Decide which variables need curves, from what a straight model leaves unexplained."""

from typing import TYPE_CHECKING

import numpy as np

from nocurl_core.arrays import Bools, Floats, Ints
from nocurl_core.descent.problem import FORBIDDEN, Graph
from nocurl_core.descent.regression import Regression
from nocurl_core.jit import kernel
from nocurl_core.moments.basis import WAVES, Waves, waves_of
from nocurl_core.moments.dataset import Moments
from nocurl_core.refined.residuals import residuals

if TYPE_CHECKING:
    from nocurl_core.refined.fit import Score

# Above the price of an edge, as a false alarm costs time and there are two tests a pair.
_MARGIN = 8.0
# Where this share of the variables bends, the others probably do too.
_WIDESPREAD = 0.25
_MOST_CURVED_COLUMNS = 4000


def choose_waves(score: "Score", moments: Moments, graph: Graph, every: bool) -> dict[int, Waves]:
    """Waves for every number, or for those that show a curve beyond the straight `graph`."""
    dataset = score.dataset
    is_number = ~dataset.basis.is_category & ~dataset.is_idle
    nodes = np.flatnonzero(is_number)
    if not every:
        evidence = _bending(score, moments, graph, nodes)
        nodes = nodes[np.argsort(-evidence[nodes], kind="stable")]
        if np.count_nonzero(evidence) < _WIDESPREAD * len(nodes):
            nodes = nodes[evidence[nodes] > 0]
        nodes = np.sort(nodes[: _MOST_CURVED_COLUMNS // WAVES[-1]])
    return {int(node): w for node in nodes if (w := waves_of(dataset.sample.values[node]))}


def _bending(score: "Score", moments: Moments, graph: Graph, sources: Ints) -> Floats:
    """For each node, the largest significant gain of a curve that starts or ends there."""
    dataset, d = score.dataset, len(graph.order)
    fitted = score.regress(moments, graph)
    features = dataset.features(score.basis)
    left = residuals(features, moments, score.basis.start, fitted)
    for node in np.flatnonzero(dataset.group):
        left[node] *= dataset.counts_for(node)
    left[dataset.is_idle | score.basis.is_category] = 0
    bar = score.prices.usual + _MARGIN
    evidence = np.zeros(d)
    is_below = _descendants(fitted, graph.order)
    # In slabs, so that thousands of nodes need no matrix of all pairs.
    for slab in np.array_split(sources, len(sources) // 256 + 1):
        columns = score.basis.start[slab]
        bends = _bends(features[columns], moments.mean[columns], moments.deviation[columns])
        targets, which = np.nonzero(np.abs(left @ bends.T) > np.sqrt(bar * left.shape[1]))
        causes = slab[which // 2]
        # Under skewed noise a residual bends with its own effects, though every edge is straight.
        is_fair = ~is_below[targets, causes] & (score.rule[targets, causes] != FORBIDDEN)
        for target, cause, bend in zip(targets[is_fair], causes[is_fair], which[is_fair], strict=True):
            products = left[target] * bends[bend]
            # This form of z² holds up under heavy tails and uneven noise.
            gain = products.sum() ** 2 / (products @ products)
            if gain > bar:
                evidence[[target, cause]] = np.maximum(evidence[[target, cause]], gain)
    return evidence


def _descendants(fitted: Regression, order: Ints) -> Bools:
    """[a, b] is true if b is a, or can be reached from it."""
    is_below = np.eye(len(order), dtype=bool)
    last_first = np.argsort(-np.argsort(order)[fitted.children])
    for parent, child in zip(fitted.parents[last_first], fitted.children[last_first], strict=True):
        is_below[parent] |= is_below[child]
    return is_below


@kernel
def _bends(lines: Floats, mean: Floats, deviation: Floats) -> Floats:
    """A bowl and an S of each line, bounded, standardised and uncorrelated with it; 0 if missing."""
    d, n = lines.shape
    bends = np.empty((2 * d, n), np.float32)
    z, seen, shape = np.empty(n), np.empty(n), np.empty(n)
    for node in range(d):
        for row in range(n):
            value = (lines[node, row] - mean[node]) / deviation[node]
            seen[row] = not np.isnan(value)
            z[row] = 0.0 if np.isnan(value) else value
        for is_odd in range(2):
            count = sum_z = sum_zz = sum_f = sum_fz = sum_ff = 0.0
            for row in range(n):
                f = (z[row] if is_odd else seen[row]) / (1 + z[row] * z[row] / 2)
                shape[row] = f
                count += seen[row]
                sum_z += z[row]
                sum_zz += z[row] * z[row]
                sum_f += f
                sum_fz += f * z[row]
                sum_ff += f * f
            slope = (sum_fz - sum_f * sum_z / count) / (sum_zz - sum_z * sum_z / count)
            level = (sum_f - slope * sum_z) / count
            left = (sum_ff - level * sum_f - slope * sum_fz) / count
            scale = left**-0.5 if left > 1e-9 else 0.0
            for row in range(n):
                bends[2 * node + is_odd, row] = (shape[row] - level * seen[row] - slope * z[row]) * scale
    return bends
