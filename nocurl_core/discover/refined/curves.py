"""Decide which variables need curves, from what a straight model leaves unexplained."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import MOST_SPLINES, Splines, splines_of
from nocurl_core.data.scales import to_scale
from nocurl_core.discover.descent.noise import standardise
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.residuals import Residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.numerics.jit import kernel

# Where this share of the variables bends, the others probably do too.
_WIDESPREAD = 0.25
# Of z² a row. Columns with a yes/no parent in common bend against each other by less.
_ESSENTIAL_SHARE = 0.02


class Curves(NamedTuple):
    """`essential` are the nodes with a curve for which no line stands in, such as a U."""

    splines: dict[int, Splines]
    essential: set[int]


def choose_curves(scoring: Scoring, left: Residuals, graph: Graph, room: int | None) -> Curves:
    """Splines for the numbers that show a curve beyond the straight `graph`, the essential first.

    They have at most `room` features. With no `room`, every number gets them.
    """
    dataset = scoring.dataset
    nodes = np.flatnonzero(dataset.is_number & [len(c.levels or "") != 2 for c in dataset.columns])
    essential = set(nodes.tolist())
    if room is not None:
        nodes = nodes[~dataset.is_selective[nodes]]
        evidence, essential = _bending(scoring, left, graph, nodes)
        nodes = nodes[np.argsort(-evidence[nodes], kind="stable")]
        if np.count_nonzero(evidence) < _WIDESPREAD * len(evidence[~dataset.is_unused]):
            nodes = nodes[evidence[nodes] > 0]
        nodes = nodes[: max(room, 0) // MOST_SPLINES]
    splines = {}
    for node in sorted(nodes.tolist(), key=lambda node: (node not in essential, node)):
        if found := splines_of(to_scale(dataset.sample.values[node], dataset.columns[node].scale)):
            splines[node] = found
    return Curves(splines, essential)


def _bending(
    scoring: Scoring, left: Residuals, graph: Graph, sources: Ints
) -> tuple[Floats, set[int]]:
    """For each node, the largest significant gain of a curve that starts or ends there; and the
    sources of curves that outdo their line, between nodes that `graph` does not join.
    """
    dataset, lines, start = scoring.dataset, left.lines, scoring.basis.start
    rows, evidence, essential = lines.shape[1], np.zeros(len(lines)), set()
    least, is_below = scoring.charges.new_term, None
    # In slabs, so that thousands of nodes need no matrix of all pairs.
    for slab in np.array_split(sources, len(sources) // 256 + 1):
        bends = _bends(dataset.features(scoring.basis), start[slab])
        gains = (lines @ bends.T) ** 2 / rows
        targets, which = np.nonzero(gains > least)
        if not len(targets):
            continue
        causes = slab[which // 2]
        # Under skewed noise a residual bends with its own effects, though every edge is straight;
        # but not by much more than it correlates with them.
        is_below = _descendants(left.regression, graph.order) if is_below is None else is_below
        straight = rows * dataset.moments.S[0, start[targets], start[causes]] ** 2
        bars = least + 2 * straight * is_below[targets, causes]
        is_suspect = (gains[targets, which] > bars) & (scoring.rule[targets, causes] != FORBIDDEN)
        for at in np.flatnonzero(is_suspect):
            products = lines[targets[at]] * bends[which[at]]
            # This form of z² holds up under long tails and uneven noise.
            gain = products.sum() ** 2 / (products @ products)
            target, cause = ends = [int(targets[at]), int(causes[at])]
            if gain > least:
                evidence[ends] = np.maximum(evidence[ends], gain)
            outdoes_line = gain > max(least, straight[at], _ESSENTIAL_SHARE * rows)
            if outdoes_line and not left.joins(target, cause):
                essential.add(cause)
    return evidence, essential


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
