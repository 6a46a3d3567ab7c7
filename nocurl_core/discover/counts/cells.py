"""The rows of a table of categories as level numbers, and the tables that they fill."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.numerics.arrays import Bools, Floats, Ints

Codes = NDArray[np.int16]

# So many rows are spread evenly over a table, so that no guess at a blank is impossible.
_PRIOR_ROWS = 4.0


class Cells(NamedTuple):
    """codes: (nodes, rows), with each node's levels numbered from the commonest on.
    is_blank: where a code is only a guess. counted, group: as in `Dataset`.
    row_of: the row here of each row of the sample, since equal rows are kept once.
    """

    codes: Codes
    levels: Ints
    is_blank: Bools
    counted: Bools
    group: Ints
    row_of: Ints

    def weights(self, drawn: Floats | None = None) -> Floats:
        """(groups, rows), from how often each row of the sample is drawn."""
        return np.multiply(self.counted, np.bincount(self.row_of, drawn), dtype=float)

    def cell_of(self, nodes: Ints, rows: Ints | slice = slice(None)) -> Ints:
        """The cell of each row in the table of `nodes`."""
        index = np.zeros(self.codes[0, rows].shape, np.int64)
        for node in nodes:
            index = index * self.levels[node] + self.codes[node, rows]
        return index

    def frequency(self, nodes: Ints, weights: Floats) -> Floats:
        """For each row, the weight of those that agree with it on `nodes`, and at least 1."""
        cell = np.unique(self.cell_of(nodes), return_inverse=True)[1]
        return np.maximum(np.bincount(cell, weights), 1.0)[cell]

    def table(self, node: int, parents: Ints, weights: Floats) -> Floats:
        """(combinations of the parents, levels of the node): the counts."""
        size = self.levels[parents].prod() * self.levels[node]
        counts = np.bincount(
            self.cell_of(np.append(parents, node)), weights[self.group[node]], size
        )
        return counts.astype(float).reshape(-1, self.levels[node])


def cells_of(dataset: Dataset, order: Ints) -> Cells:
    """The rows are sorted by the nodes in `order`, so that the table's own order does not show."""
    values = dataset.sample.values
    codes = np.zeros(values.shape, np.int16)
    for node in np.flatnonzero(~dataset.is_unused):
        is_seen = ~np.isnan(values[node])
        _, level, counts = np.unique(values[node, is_seen], return_inverse=True, return_counts=True)
        codes[node] = -1
        codes[node, is_seen] = np.argsort(np.argsort(-counts, kind="stable"))[level]
    keys = np.vstack([codes[order], dataset.sample.conditions.astype(np.int16)])
    by_key = np.lexsort(keys)
    # Each row with a blank stays apart, to get a guess of its own.
    is_new = np.append(True, np.diff(keys[:, by_key]).any(axis=0)) | (codes[:, by_key] < 0).any(0)
    row_of = np.empty_like(by_key)
    row_of[by_key] = np.cumsum(is_new) - 1
    codes, counted = codes[:, by_key[is_new]], dataset.counted_rows[:, by_key[is_new]]
    levels = np.maximum(codes.max(axis=1).astype(np.int64), 0) + 1
    return Cells(np.maximum(codes, 0, order="C"), levels, codes < 0, counted, dataset.group, row_of)


def redrawn(cells: Cells, graph: Graph, rng: np.random.Generator) -> Cells:
    """`cells` with each blank drawn from what `graph` expects of it, in a Gibbs sweep."""
    cells, weights = cells._replace(codes=cells.codes.copy()), cells.weights()
    gappy = graph.order[np.flatnonzero(cells.is_blank[graph.order].any(axis=1))]
    logs = [_log_chances(cells, node, graph, weights) for node in range(len(graph.order))]
    for node in gappy:
        rows = np.flatnonzero(cells.is_blank[node])
        odds = rng.gumbel(size=(cells.levels[node], len(rows)))
        for child in [node, *graph.children[graph.terms == node]]:
            family = np.append(graph.terms_of(child), child)
            stride = cells.levels[family[np.argmax(family == node) + 1 :]].prod()
            change = np.arange(cells.levels[node])[:, None] - cells.codes[node, rows]
            is_counted = cells.counted[cells.group[child], rows]
            odds += logs[child][cells.cell_of(family, rows) + stride * change] * is_counted
        cells.codes[node, rows] = odds.argmax(axis=0)
    return cells


def _log_chances(cells: Cells, node: int, graph: Graph, weights: Floats) -> Floats:
    table = cells.table(node, graph.terms_of(node), weights * ~cells.is_blank[node])
    table += _PRIOR_ROWS / table.size
    logs: Floats = np.log(table / table.sum(axis=1, keepdims=True)).ravel()
    return logs
