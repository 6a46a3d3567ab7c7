"""Fits of a series under a plan that is still being made."""

from dataclasses import replace
from typing import Any

import numpy as np

from nocurl_core.data.context import memory, nickell
from nocurl_core.data.context.evidence import Fit, tamed
from nocurl_core.data.context.patterns import stacked
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.series import Series
from nocurl_core.numerics.arrays import Bools, Floats, Ints

ROWS_PER_REGRESSOR = 4
_FEWEST_ROWS_FOR_MEMORY = 4
_MOST_TIED = 0.02


class Trial:
    """`lines` are those of the nodes that nothing fixes, and `nodes` says whose each is."""

    def __init__(self, series: Series, plan: Plan) -> None:
        self.series, self.plan, self.timeline = series, plan, series.timeline
        self.past = self.timeline.past
        is_free = ~plan.is_fixed[series.nodes]
        self.nodes, everywhere = series.nodes[is_free], np.arange(len(self.past))
        units = replace(plan, own=[], shocks=False).groups(self.timeline, everywhere)
        # Far values are judged within their units.
        self.lines = tamed(Fit.of(series.lines(plan.levels)[is_free], units).left)

    @property
    def is_sequence(self) -> bool:
        """Whether each row has one row before it, and not several of the same time."""
        return bool((self.timeline.steps == 0).mean() <= _MOST_TIED)

    @property
    def length(self) -> float:
        """The rows that share a level, on average."""
        return len(self.past) / (self.timeline.unit_count if self.plan.levels else 1)

    @property
    def has_past(self) -> bool:
        """Whether enough rows have one behind their lags."""
        is_long = len(self.past) >= _FEWEST_ROWS_FOR_MEMORY * self.timeline.unit_count
        return self.is_sequence and is_long and 3 * len(self._with_past) >= len(self.past)

    @property
    def is_wide(self) -> bool:
        """Whether the past of every line would use up too many rows."""
        return len(self._with_past) < ROWS_PER_REGRESSOR * len(self.lines) * (self.plan.lags + 1)

    @property
    def _with_past(self) -> Ints:
        return np.flatnonzero(self.past > self.plan.lags)

    def rows(self, past: int) -> Ints:
        """Those with so many before them, and nothing set by force."""
        rows = np.flatnonzero((self.past >= past) & self.series.is_observed)
        return rows if len(rows) else np.flatnonzero(self.past >= past)

    def fit(self, rows: Ints, held: Bools | None = None, **changes: Any) -> Fit:
        """The lines beside the plan, with any `changes` to it, and beside those that are `held`."""
        plan, lines, timeline = replace(self.plan, **changes), self.lines, self.timeline
        held = np.zeros(len(lines), bool) if held is None else held
        # Lags that would use up the rows would also hide whatever is tested beside them.
        lags = min(plan.lags, len(rows) // (2 * max(len(lines), 1)))
        given = [
            stacked(plan.patterns, timeline.times[rows], timeline.pace.step),
            lines[held][:, rows],
            *(lines[:, rows - lag] for lag in range(1, lags + 1)),
            *(memory.summary(lines, timeline, rows, plan.lags, depth) for depth in plan.depths),
        ]
        now = lines[~held].take(rows, axis=1)
        if plan.fading:
            now -= plan.fading * lines[~held][:, rows - 1]
        return Fit.of(now, plan.groups(timeline, rows)).given(np.vstack(given))

    def foreseen(self, held: Bools | None = None, **changes: Any) -> tuple[Ints, Fit]:
        """Also beside the row before, without which anything slow would pass for a pattern."""
        plan = self.plan
        may_look = self.has_past and not (plan.lags or self.is_wide)
        depths = plan.depths or memory.depths(self.timeline)[:may_look]
        rows = self.rows(max(plan.reach, bool(depths)))
        return rows, self.fit(rows, held, depths=depths, **changes)

    def unbiased(self, lags: int) -> tuple[Fit, Floats, float]:
        """The lines beside all but the last of `lags`; that one; and the cost of unbiasing them."""
        rows = self.rows(lags)
        fit, width = self.fit(rows, lags=0), len(self.lines)
        lines = fit.of_others(np.vstack([self.lines[:, rows - lag] for lag in range(lags + 1)]))
        inflation = nickell.unbias(lines, width, fit.groups[: len(fit.groups) - self.plan.shocks])
        nearer = fit._replace(left=lines[:width]).given(lines[width:-width])
        return nearer, lines[-width:], inflation
