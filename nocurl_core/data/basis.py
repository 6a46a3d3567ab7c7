"""Turn a node's values into the columns that stand for it in the covariance."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nocurl_core.data.scales import to_scale
from nocurl_core.errors import LimitError
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import hot_kernel
from nocurl_core.spec.schema import Column

# The entries of all covariances of one fit, 2 GiB of them.
MOST_ENTRIES = 2**28
_GRID = 65
# Splines form terms from slow to quick, so that a gentle curve pays for few columns.
_SPLINE_TERMS = (0, 2, 4, 7)
MOST_SPLINES = _SPLINE_TERMS[-1]


class Splines(NamedTuple):
    """Smooth functions of one variable, tabulated as (grid,) and (functions, grid).

    Over the data they are uncorrelated with each other and with the variable.
    """

    grid: Floats
    table: Floats

    def at(self, x: Floats) -> Floats:
        """(functions, len(x)): straight between the grid's points, and level past its ends."""
        values = np.empty((len(self.table), len(x)))
        grid, table, x = (np.array(each, float, order="C") for each in (*self, x))
        _interpolate(grid, table, x, values)
        return values


@hot_kernel
def _interpolate(grid: Floats, table: Floats, x: Floats, out: Floats) -> None:
    for row in range(len(x)):
        cell, width = 0, len(grid) - 1
        while width > 1:
            half = width // 2
            cell, width = cell + half * (grid[cell + half] <= x[row]), width - half
        share = (x[row] - grid[cell]) / (grid[cell + 1] - grid[cell])
        share = 0.0 if share < 0 else 1.0 if share > 1 else share
        for line in range(len(table)):
            out[line, row] = table[line, cell] + share * (table[line, cell + 1] - table[line, cell])


def splines_of(x: Floats) -> Splines | None:
    """The cubic splines nearest to cosines of rising pace; None for fewer than three values.

    Knots and cosines follow a scale that is half rank and half value: ranks put detail where the
    data are, and values keep the tails from being flat.
    """
    x = x[~np.isnan(x)]
    distinct, counts = np.unique(x, return_counts=True)
    if len(distinct) < 3:
        return None
    low, span = distinct[0], distinct[-1] - distinct[0]
    ranks = np.cumsum(counts) - counts / 2
    scale = ((ranks - ranks[0]) / (ranks[-1] - ranks[0]) + (distinct - low) / span) / 2
    grid = distinct
    if len(distinct) > _GRID:
        grid = np.interp(np.linspace(0, 1, _GRID), scale, distinct)
    frequencies = np.arange(min(MOST_SPLINES + 2, len(grid)))
    table = np.cos(np.pi * np.outer(frequencies, np.interp(grid, distinct, scale)))
    line = (grid - low) / span
    if len(grid) > len(table):
        knots = np.interp(
            np.linspace(0, 1, len(table) - 2)[:-1], np.linspace(0, 1, len(grid)), line
        )
        splines = np.vstack(
            [line ** np.arange(3)[:, None], np.maximum(line - knots[:, None], 0) ** 3]
        )
        table = np.linalg.lstsq(splines.T, table.T)[0].T @ splines
    # The line stands in for the slowest wave, which it nearly is.
    table[1] = line
    values = Splines(grid, table).at(x)
    gram = values @ values.T / len(x) + 1e-9 * np.eye(len(table))
    return Splines(grid, np.linalg.solve(np.linalg.cholesky(gram), table)[2:])


class Product(NamedTuple):
    """Each own feature of one node times each of another, both less their `centres`."""

    owner: int
    partner: int
    centres: tuple[Floats, Floats]


@hot_kernel
def _draw_lines(values: Floats, centre: Floats, scale: Floats, start: Ints, out: Floats) -> None:
    for node in range(len(values)):
        line, shift, factor = out[start[node]], centre[node], 1 / scale[node]
        for row in range(len(line)):
            line[row] = (values[node, row] - shift) * factor


class Basis:
    """Numbers are shifted and scaled, categories become indicators, and curves add splines.

    `start`, `owner` and `partner` lay out the terms as `Problem` has them. Unused nodes give zeros.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        centre: Floats,
        scale: Floats,
        splines: Mapping[int, Splines] = {},
        products: Sequence[Product] = (),
    ) -> None:
        self.products = products
        self.columns, self.centre, self.scale, self.splines = columns, centre, scale, splines
        self.is_unused = np.array([column.is_unused for column in columns])
        self.is_category = np.array([column.kind == "category" for column in columns])
        self._logged = [node for node, column in enumerate(columns) if column.scale]
        widths = [1] * len(columns)
        for node in np.flatnonzero(self.is_category).tolist():
            widths[node] = max(len(columns[node].codes) - 1, 1)
        owner = list(range(len(columns)))
        self.first_spline_term: dict[int, int] = {}
        for node, (_, table) in splines.items():
            self.first_spline_term[node] = len(owner)
            for low, high in pairwise(_SPLINE_TERMS):
                if low < len(table):
                    widths.append(min(high, len(table)) - low)
                    owner.append(node)
        widths += [widths[each.owner] * widths[each.partner] for each in products]
        self.start: Ints = np.concatenate([[0], np.cumsum(widths)])
        self.owner: Ints = np.array(owner + [each.owner for each in products])
        self.partner: Ints = np.array(owner + [each.partner for each in products])
        self.size = int(self.start[-1])
        if self.size**2 > MOST_ENTRIES:
            raise LimitError(
                f"Levels and curves make {self.size:,} model columns, and the limit is "
                f"{int(MOST_ENTRIES**0.5):,}. Use fewer columns, or model='linear'."
            )

    @classmethod
    def spanning(cls, columns: Sequence[Column], low: Floats, high: Floats) -> "Basis":
        """Near enough to the data's own centre and size for sums to neither cancel nor overflow."""
        ends = np.stack([low, high])
        for node, column in enumerate(columns):
            if column.scale:
                ends[:, node] = to_scale(ends[:, node], column.scale)
        centre, reach = np.nan_to_num(ends[0] / 2 + ends[1] / 2), ends[1] / 2 - ends[0] / 2
        size = np.where(np.abs(centre) > 1e-300, np.abs(centre), 1.0)
        return cls(columns, centre, np.where(reach > 1e-300, reach, size))

    def is_like(self, other: "Basis") -> bool:
        """Whether their features differ by no more than a shift and a factor."""
        return self._logged == other._logged and np.array_equal(self.is_category, other.is_category)

    @property
    def owners(self) -> Ints:
        """(2, terms): `owner` and `partner`."""
        return np.stack([self.owner, self.partner])

    @property
    def term_of_feature(self) -> Ints:
        return np.repeat(np.arange(len(self.owner)), np.diff(self.start))

    @property
    def node_of_column(self) -> Ints:
        return self.owner[self.term_of_feature]

    @property
    def units(self) -> Floats:
        """What 1 in each node's first column is in the data's units."""
        return np.where(self.is_category, 1.0, self.scale)

    def with_terms(self, splines: Mapping[int, Splines], products: Sequence[Product]) -> "Basis":
        return Basis(self.columns, self.centre, self.scale, splines, products)

    def own(self, term: int) -> slice:
        """The features of a term. Those of a node's own term are its line, or its indicators."""
        return slice(self.start[term], self.start[term + 1])

    def columns_of(self, node: int) -> Ints:
        """The node's own columns, then those of its splines."""
        own = np.arange(self.start[node], self.start[node + 1])
        if node not in self.splines:
            return own
        first = self.start[self.first_spline_term[node]]
        return np.concatenate([own, first + np.arange(len(self.splines[node].table))])

    def expand_own(self, node: int, x: Floats) -> Floats:
        """(own(node), len(x))."""
        if self.is_category[node]:
            codes = self.columns[node].codes
            levels = np.array(codes[1:] or [np.inf])
            return np.where(np.isnan(x), np.nan, x == levels[:, None])
        line: Floats = to_scale(x, self.columns[node].scale)[None] - self.centre[node]
        return line / float(self.scale[node])

    def expand_node(self, node: int, x: Floats) -> Floats:
        """(columns_of(node), len(x))."""
        own = self.expand_own(node, x)
        if node not in self.splines:
            return own
        return np.concatenate([own, self.splines[node].at(to_scale(x, self.columns[node].scale))])

    def expand(self, values: Floats) -> Floats:
        """(nodes, rows) to (columns, rows). A missing value is NaN in all its columns."""
        features = np.empty((self.size, values.shape[1]))
        # Always read-only, which halves the kinds of array that the kernel is compiled for.
        _draw_lines(
            np.broadcast_to(values, values.shape), self.centre, self.scale, self.start, features
        )
        for node in {*np.flatnonzero(self.is_category).tolist(), *self._logged, *self.splines}:
            features[self.columns_of(node)] = self.expand_node(node, values[node])
        for term, (owner, partner, centres) in enumerate(
            self.products, len(self.owner) - len(self.products)
        ):
            first = features[self.own(owner)] - centres[0][:, None]
            second = features[self.own(partner)] - centres[1][:, None]
            features[self.own(term)] = (first[:, None] * second).reshape(-1, values.shape[1])
        if self.is_unused.any():
            features[self.is_unused[self.node_of_column]] = 0
        return features
