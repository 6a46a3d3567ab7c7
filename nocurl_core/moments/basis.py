"""Turn a node's values into the columns that stand for it in the covariance."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nocurl_core.arrays import Bools, Floats, Ints
from nocurl_core.errors import LimitError
from nocurl_core.jit import hot_kernel
from nocurl_core.tables.table import Variable

# The entries of all covariances of one fit, 2 GiB of them.
MOST_ENTRIES = 2**28
_GRID = 65
# Waves form terms from slow to quick, so that a gentle curve pays for few columns.
_WAVE_TERMS = (0, 2, 4, 7)
MOST_WAVES = _WAVE_TERMS[-1]


class Waves(NamedTuple):
    """Smooth functions of one variable, tabulated as (grid,) and (functions, grid).

    Over the data they are uncorrelated with each other and with the variable.
    """

    grid: Floats
    table: Floats

    def at(self, x: Floats) -> Floats:
        place = np.interp(x, self.grid, np.arange(len(self.grid)))
        cell = np.fmin(place, len(self.grid) - 2).astype(np.intp)
        slopes = np.diff(self.table, axis=1)
        values: Floats = self.table.take(cell, axis=1) + slopes.take(cell, axis=1) * (place - cell)
        return values

    def mean_slopes(self, x: Floats) -> Floats:
        """Each function's slope, averaged over the values `x`."""
        counts, _ = np.histogram(x[~np.isnan(x)], self.grid)
        slopes: Floats = np.diff(self.table) / np.diff(self.grid) @ counts / counts.sum()
        return slopes


def waves_of(x: Floats) -> Waves | None:
    """The cubic splines nearest to cosines of rising pace; None for fewer than three values.

    Knots and cosines follow a scale that is half rank and half value: ranks put detail where the
    data are, and values keep the tails from being flat.
    """
    x = np.sort(x[~np.isnan(x)])
    span = x[-1] - x[0]
    distinct, counts = np.unique(x, return_counts=True)
    if len(distinct) < 3:
        return None
    ranks = np.cumsum(counts) - counts / 2
    scale = ((ranks - ranks[0]) / (ranks[-1] - ranks[0]) + (distinct - x[0]) / span) / 2
    grid = distinct
    if len(distinct) > _GRID:
        grid = np.interp(np.linspace(0, 1, _GRID), scale, distinct)
    frequencies = np.arange(min(MOST_WAVES + 2, len(grid)))
    table = np.cos(np.pi * np.outer(frequencies, np.interp(grid, distinct, scale)))
    line = (grid - x[0]) / span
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
    values = Waves(grid, table).at(x)
    gram = values @ values.T / len(x) + 1e-9 * np.eye(len(table))
    return Waves(grid, np.linalg.solve(np.linalg.cholesky(gram), table)[2:])


@hot_kernel
def _draw_lines(values: Floats, centre: Floats, scale: Floats, start: Ints, out: Floats) -> None:
    for node in range(len(values)):
        line, shift, factor = out[start[node]], centre[node], 1 / scale[node]
        for row in range(len(line)):
            line[row] = (values[node, row] - shift) * factor


class Basis:
    """Numbers are shifted and scaled, categories become indicators, and curves add waves.

    `start` and `owner` lay out the terms as `Problem` has them. Idle nodes give zeros.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        centre: Floats,
        scale: Floats,
        is_idle: Bools,
        waves: Mapping[int, Waves] = {},
    ) -> None:
        self.variables, self.centre, self.scale = variables, centre, scale
        self.is_idle, self.waves = is_idle, waves
        self.is_category = np.array([variable.levels is not None for variable in variables])
        widths = [max(len(variable.levels or ()) - 1, 1) for variable in variables]
        owner = list(range(len(variables)))
        self.first_wave_term: dict[int, int] = {}
        for node, (_, table) in waves.items():
            self.first_wave_term[node] = len(owner)
            for low, high in pairwise(_WAVE_TERMS):
                if low < len(table):
                    widths.append(min(high, len(table)) - low)
                    owner.append(node)
        self.start: Ints = np.concatenate([[0], np.cumsum(widths)])
        self.owner: Ints = np.array(owner)
        self.size = int(self.start[-1])
        if self.size**2 > MOST_ENTRIES:
            raise LimitError(
                f"Levels and curves make {self.size:,} model columns, and the limit is "
                f"{int(MOST_ENTRIES**0.5):,}. Use fewer columns, or model='linear'."
            )

    @property
    def node_of_column(self) -> Ints:
        return np.repeat(self.owner, np.diff(self.start))

    @property
    def units(self) -> Floats:
        """What 1 in each node's first column is in the data's units."""
        return np.where(self.is_category, 1.0, self.scale)

    def with_waves(self, waves: Mapping[int, Waves]) -> "Basis":
        return Basis(self.variables, self.centre, self.scale, self.is_idle, waves)

    def columns_of(self, node: int) -> Ints:
        """The node's own columns, then those of its waves."""
        own = np.arange(self.start[node], self.start[node + 1])
        if node not in self.waves:
            return own
        first = self.start[self.first_wave_term[node]]
        return np.concatenate([own, first + np.arange(len(self.waves[node].table))])

    def expand_node(self, node: int, x: Floats) -> Floats:
        """(columns_of(node), len(x))."""
        if self.is_category[node]:
            levels = np.arange(1, self.start[node + 1] - self.start[node] + 1)
            return np.where(np.isnan(x), np.nan, x == levels[:, None])
        line = (x[None] - self.centre[node]) / self.scale[node]
        return np.concatenate([line, self.waves[node].at(x)]) if node in self.waves else line

    def expand(self, values: Floats) -> Floats:
        """(nodes, rows) to (columns, rows). A missing value is NaN in all its columns."""
        features = np.empty((self.size, values.shape[1]))
        # Always read-only, which halves the kinds of array that the kernel is compiled for.
        _draw_lines(
            np.broadcast_to(values, values.shape), self.centre, self.scale, self.start, features
        )
        for node in [*np.flatnonzero(self.is_category), *self.waves]:
            features[self.columns_of(node)] = self.expand_node(node, values[node])
        if self.is_idle.any():
            features[self.is_idle[self.node_of_column]] = 0
        return features
