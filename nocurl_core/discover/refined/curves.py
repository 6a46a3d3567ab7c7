"""Decide which variables need curves, from what a straight model leaves unexplained."""

import numpy as np

from nocurl_core.data.basis import MOST_SPLINES, Splines, splines_of
from nocurl_core.discover.descent.noise import standardise
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.residuals import Residuals, Singles
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.jit import kernel

# Above the price of an edge, as a false alarm costs time and there are four tests a pair.
_MARGIN = 8.0
# Where this share of the variables bends, the others probably do too.
_WIDESPREAD = 0.25
_MOST_CURVED_COLUMNS = 4000


def choose_splines(
    scoring: Scoring, left: Residuals, graph: Graph, every: bool
) -> dict[int, Splines]:
    """Splines for every number, or for those that show a curve beyond the straight `graph`."""
    dataset = scoring.dataset
    nodes = np.flatnonzero(dataset.is_number)
    if not every:
        nodes = nodes[~dataset.is_selective[nodes]]
        evidence = _bending(scoring, left, graph, nodes)
        nodes = nodes[np.argsort(-evidence[nodes], kind="stable")]
        if np.count_nonzero(evidence) < _WIDESPREAD * len(nodes):
            nodes = nodes[evidence[nodes] > 0]
        nodes = np.sort(nodes[: _MOST_CURVED_COLUMNS // MOST_SPLINES])
    return {int(node): w for node in nodes if (w := splines_of(dataset.sample.values[node]))}


def _bending(scoring: Scoring, left: Residuals, graph: Graph, sources: Ints) -> Floats:
    """For each node, the largest significant gain of a curve that starts or ends there."""
    dataset, lines, start = scoring.dataset, left.lines, scoring.basis.start
    rows, evidence = lines.shape[1], np.zeros(len(lines))
    least = scoring.penalties.usual + _MARGIN
    is_below = _descendants(left.regression, graph.order)
    # In slabs, so that thousands of nodes need no matrix of all pairs.
    for slab in np.array_split(sources, len(sources) // 256 + 1):
        bends = _bends(dataset.features(scoring.basis), start[slab])
        gains = (lines @ bends.T) ** 2 / rows
        targets, which = np.nonzero(gains > least)
        causes = slab[which // 2]
        # Under skewed noise a residual bends with its own effects, though every edge is straight;
        # but not by much more than it correlates with them.
        straight = rows * dataset.moments.S[0, start[targets], start[causes]] ** 2
        bars = least + 2 * straight * is_below[targets, causes]
        is_suspect = (gains[targets, which] > bars) & (scoring.rule[targets, causes] != FORBIDDEN)
        for at in np.flatnonzero(is_suspect):
            products = lines[targets[at]] * bends[which[at]]
            # This form of z² holds up under long tails and uneven noise.
            gain = products.sum() ** 2 / (products @ products)
            if gain > least:
                ends = [targets[at], causes[at]]
                evidence[ends] = np.maximum(evidence[ends], gain)
    return evidence


def _descendants(fitted: Regression, order: Ints) -> Bools:
    """[a, b] is true if b is a, or can be reached from it."""
    is_below = np.eye(len(order), dtype=bool)
    last_first = np.argsort(-np.argsort(order)[fitted.children])
    for parent, child in np.column_stack([fitted.parents, fitted.children])[last_first].tolist():
        is_below[parent] |= is_below[child]
    return is_below


@kernel
def _bends(features: Floats, columns: Ints) -> Singles:
    """A bowl and an S of each column: bounded, standardised and uncorrelated with it."""
    n = features.shape[1]
    bends, z, shape = np.empty((2 * len(columns), n), np.float32), np.empty(n), np.empty(n)
    ones = np.ones(n)
    for at in range(len(bends)):
        line = features[columns[at // 2]]
        if at % 2 == 0:
            for row in range(n):
                z[row] = line[row]
            standardise(z, ones)
        for row in range(n):
            # Adding 0 · line carries a missing value over.
            shape[row] = (z[row] if at % 2 else 1.0) / (1 + z[row] * z[row] / 2) + 0 * line[row]
        standardise(shape, ones)
        along = length = 0.0
        for row in range(n):
            along, length = along + shape[row] * z[row], length + z[row] * z[row]
        spare = 1 - (along / length) ** 2
        scale = spare**-0.5 if spare > 1e-9 else 0.0
        for row in range(n):
            bends[at, row] = (shape[row] - along / length * z[row]) * scale
    return bends
