"""Decide which variables need curves, from what a straight model leaves unexplained."""

from functools import cache
from itertools import chain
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
from nocurl_core.numerics.clock import give_up_if_late
from nocurl_core.numerics.jit import kernel
from nocurl_core.numerics.threads import in_slabs_of_lines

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
        give_up_if_late()
        if found := splines_of(to_scale(dataset.sample.values[node], dataset.columns[node].scale)):
            splines[node] = found
    return splines


def _bendable(dataset: Dataset) -> Ints:
    return np.flatnonzero(dataset.is_number & [c.kind != "yes_no" for c in dataset.columns])


class _Bend(NamedTuple):
    """A residual that bends with a column. `size` is its gain a row."""

    target: int
    cause: int
    size: float
    is_essential: bool


def find_bends(scoring: Scoring, left: Residuals, graph: Graph) -> Bends:
    """The significant curves beyond the straight `graph`."""
    dataset, lines, start = scoring.dataset, left.lines, scoring.basis.start
    sources = _bendable(dataset)
    sources = sources[~dataset.is_selective[sources]]
    features, least = dataset.features(scoring.basis), scoring.charges.new_term
    # Uneven noise bends a relation that is read backwards.
    essential_share = max(_ESSENTIAL_SHARE, left.heteroscedasticity.mean() / 2)
    is_below = cache(lambda: _descendants(left.regression, graph.order))

    def bends_with(slab: slice) -> list[_Bend]:
        bends, observed = _bends(features, start[sources[slab]]), dataset.observed[sources[slab]]
        squares = np.square(lines @ bends.T)
        lowest = (least * left.rows * observed.min()).astype(np.float32)
        targets, which = np.divmod(np.flatnonzero(squares > lowest[:, None]), len(bends))
        if not len(targets):
            return []
        # A row counts only if it has the source, the target and the target's parents.
        causes, counted = sources[slab][which // 2], left.rows[targets] * observed[which // 2]
        # Under skewed noise a residual bends with its own effects, though every edge is straight;
        # but not by much more than it correlates with them.
        straight = counted * dataset.moments.S[0, start[targets], start[causes]] ** 2
        bars = counted * (least + 2 * straight * is_below()[targets, causes])
        is_suspect = (squares[targets, which] > bars) & (scoring.rule[targets, causes] != FORBIDDEN)
        found = []
        for at in np.flatnonzero(is_suspect):
            products = lines[targets[at]] * bends[which[at]]
            # This form of z² holds up under long tails and uneven noise.
            if (gain := products.sum() ** 2 / (products @ products)) > least:
                target, cause, size = int(targets[at]), int(causes[at]), gain / counted[at]
                outdoes_line = gain > straight[at] and size > essential_share
                is_essential = outdoes_line and (size > _DOMINANT or not left.joins(target, cause))
                found.append(_Bend(target, cause, size, is_essential))
        return found

    bends = Bends(np.zeros(len(lines)), set())
    slabs = in_slabs_of_lines(bends_with, len(sources), lines.shape[1])
    for target, cause, size, is_essential in chain(*slabs):
        bends.size[[target, cause]] = np.maximum(bends.size[[target, cause]], size)
        if is_essential:
            bends.essential.add(cause)
    return bends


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
