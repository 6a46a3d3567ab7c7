"""Decide which variables need curves, from what a straight model leaves unexplained."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import MOST_SPLINES, Splines, splines_of
from nocurl_core.data.dataset import Dataset
from nocurl_core.data.scales import to_scale
from nocurl_core.discover.descent.noise import standardise
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.residuals import Residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.numerics.jit import kernel
from nocurl_core.numerics.threads import product

# All in z² a row. Where the nodes bend this much on average, the others probably do too.
_WIDESPREAD = 0.03
# A smaller curve of a model that is not sound changes no edge, and hardly shows in a plot.
_VISIBLE = 0.03
# Columns with a yes/no parent in common bend against each other by less.
_ESSENTIAL_SHARE = 0.02
# A pair that a line joins needs its curve in the search only if that is most of the relation.
_DOMINANT = 0.05


class Bends(NamedTuple):
    """size: for each node, the largest gain a row of a curve that starts or ends there.

    essential: the nodes with a curve for which no line stands in, such as a U.
    """

    size: Floats
    essential: set[int]


def splines_for(dataset: Dataset, bends: Bends, room: int, may_steer: bool) -> dict[int, Splines]:
    """For the nodes that bend the most, the essential first, with at most `room` features."""
    nodes = _bendable(dataset)
    nodes = nodes[np.argsort(-bends.size[nodes], kind="stable")]
    if not may_steer:
        nodes = nodes[(bends.size[nodes] > _VISIBLE) | np.isin(nodes, list(bends.essential))]
    elif bends.size[~dataset.is_unused].mean() < _WIDESPREAD:
        nodes = nodes[bends.size[nodes] > 0]
    splines = {}
    chosen = nodes[: max(room, 0) // MOST_SPLINES].tolist()
    for node in sorted(chosen, key=lambda node: (node not in bends.essential, node)):
        if found := splines_of(to_scale(dataset.sample.values[node], dataset.columns[node].scale)):
            splines[node] = found
    return splines


def _bendable(dataset: Dataset) -> Ints:
    return np.flatnonzero(dataset.is_number & [c.kind != "yes_no" for c in dataset.columns])


def find_bends(scoring: Scoring, left: Residuals, graph: Graph) -> Bends:
    """The significant curves beyond the straight `graph`."""
    sources = _bendable(scoring.dataset)
    sources = sources[~scoring.dataset.is_selective[sources]]
    dataset, lines, start = scoring.dataset, left.lines, scoring.basis.start
    evidence, essential = np.zeros(len(lines)), set()
    # Uneven noise bends a relation that is read backwards.
    essential_share = max(_ESSENTIAL_SHARE, left.heteroscedasticity.mean() / 2)
    least, is_below = scoring.charges.new_term, None
    # In slabs, so that thousands of nodes need no matrix of all pairs.
    for slab in np.array_split(sources, len(sources) // 256 + 1):
        bends = _bends(dataset.features(scoring.basis), start[slab])
        # A row counts only if it has the source, the target and the target's parents.
        counted = np.outer(left.rows, dataset.observed[slab].repeat(2)).astype(np.float32)
        gains = product(lines, bends.T) ** 2 / counted
        targets, which = np.nonzero(gains > least)
        if not len(targets):
            continue
        causes = slab[which // 2]
        # Under skewed noise a residual bends with its own effects, though every edge is straight;
        # but not by much more than it correlates with them.
        is_below = _descendants(left.regression, graph.order) if is_below is None else is_below
        counted = counted[targets, which]
        straight = counted * dataset.moments.S[0, start[targets], start[causes]] ** 2
        bars = least + 2 * straight * is_below[targets, causes]
        is_suspect = (gains[targets, which] > bars) & (scoring.rule[targets, causes] != FORBIDDEN)
        for at in np.flatnonzero(is_suspect):
            products = lines[targets[at]] * bends[which[at]]
            # This form of z² holds up under long tails and uneven noise.
            gain = products.sum() ** 2 / (products @ products)
            target, cause = ends = [int(targets[at]), int(causes[at])]
            if gain > least:
                evidence[ends] = np.maximum(evidence[ends], gain / counted[at])
            outdoes_line = gain > max(least, straight[at], essential_share * counted[at])
            if outdoes_line and (gain > _DOMINANT * counted[at] or not left.joins(target, cause)):
                essential.add(cause)
    return Bends(evidence, essential)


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
