"""A table's rows in memory, in the order of a timeline."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.context.blanks import filled_in
from nocurl_core.data.context.timeline import Timeline
from nocurl_core.data.rows import Block, Rows
from nocurl_core.numerics.arrays import Bools, Floats, Ints


class Series:
    """values: (nodes, rows). is_observed: the rows in which nothing was set by force.

    Rows that `blocks` does not have, or that hold no value, become gaps in the timeline.
    """

    def __init__(self, rows: Rows, basis: Basis, blocks: Iterable[Block], timeline: Timeline):
        self.basis, last = basis, int(timeline.numbers.max(initial=-1))
        place = np.full(last + 2, -1)
        place[timeline.numbers] = np.arange(len(timeline.numbers))
        values = np.full((len(rows.columns), len(timeline.numbers)), np.nan)
        conditions = np.full(len(timeline.numbers), -1)
        for block in blocks:
            places = place[np.minimum(block.numbers, last + 1)]
            wanted = np.flatnonzero(places >= 0)
            values[:, places[wanted]] = block.values[:, wanted]
            conditions[places[wanted]] = block.conditions[wanted]
            if block.numbers.max(initial=-1) >= last:
                break
        if (is_blank := np.asarray(np.isnan(values).all(axis=0))).any():
            timeline = timeline.keep(~is_blank)
            values, conditions = values[:, ~is_blank], conditions[~is_blank]
        self.timeline, self.values, self.conditions = timeline, values, conditions
        is_observed = ~np.asarray(rows.forced.any(axis=1))[conditions]
        # With hardly any such rows, the others are all there is to go by.
        self.is_observed: Bools = is_observed | (10 * is_observed.sum() < len(is_observed))
        self.nodes: Ints = basis.node_of_column
        self._lines: tuple[bool, Floats] | None = None

    def lines(self, has_levels: bool) -> Floats:
        """The features of `basis`, with blanks filled in. `has_levels`: each unit has its own."""
        if self._lines is None or self._lines[0] != has_levels:
            lines = filled_in(self.basis.expand(self.values), self.timeline, has_levels)
            self._lines = has_levels, lines
        return self._lines[1]

    def part(self, is_kept: Bools) -> "Series":
        if is_kept.all():
            return self
        part = copy(self)
        part._lines = None
        part.timeline, part.values = self.timeline.keep(is_kept), self.values[:, is_kept]
        part.conditions, part.is_observed = self.conditions[is_kept], self.is_observed[is_kept]
        return part

    def lagged(self, rows: Ints, lags: int) -> Floats:
        """The values of `rows`, and below them those of each row before."""
        return np.concatenate([self.values[:, rows - lag] for lag in range(lags + 1)])
