"""Choose what to allow for: each thing only where the rows show it."""

from dataclasses import dataclass, field

import numpy as np

from nocurl_core.data.context import memory
from nocurl_core.data.context.evidence import Fit, serial_inflation, tamed, with_common_part
from nocurl_core.data.context.fixed import is_calendar, is_constant_in, is_trait
from nocurl_core.data.context.patterns import GENTLE_TREND, functions, ladders, stacked
from nocurl_core.data.context.projection import Groups, groups_for
from nocurl_core.data.context.series import Series
from nocurl_core.data.context.timeline import Timeline
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Allowance, Pattern

# The share of a line that the past must explain to be worth its rows and its nodes.
_LEAST_SHARE = 0.003
# Taking out a unit's mean makes its rows correlate by about this much over their number.
_NICKELL = 2.5
_FEWEST_ROWS_FOR_MEMORY, _LONG_UNIT = 4, 50
_ROWS_PER_REGRESSOR = 4
_MOST_AUTO_LAGS = 24
_MOST_TIED = 0.02


@dataclass
class Plan:
    """What every equation may use.

    levels, own: each unit has a level, and its own multiple of each of these patterns.
    shocks: each time has a level, which takes in all of `patterns`.
    depths: the summaries of the rows before the lags, as `memory` has them.
    inflation: by how much the rows still depend on each other after all this.
    in_units, in_moments, in_calendar: the nodes that the unit, the time or a pattern fixes.
    """

    in_units: Bools
    in_moments: Bools
    in_calendar: Bools
    lags: int = 0
    levels: bool = False
    own: list[Pattern] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    shocks: bool = False
    depths: list[tuple[int, int, int]] = field(default_factory=list)
    inflation: float = 1.0

    @property
    def allowed_for(self) -> list[Allowance]:
        found: dict[Allowance, bool] = {
            "unit_levels": self.levels,
            "unit_patterns": bool(self.own),
            **{pattern.shape: True for pattern in self.patterns},
            "shared_shocks": self.shocks,
            "slow_disturbances": bool(self.depths) or (self.inflation > 1 and not self.levels),
        }
        return [name for name, is_found in found.items() if is_found]

    @property
    def is_fixed(self) -> Bools:
        return self.in_units | self.in_moments | self.in_calendar

    @property
    def is_recalled(self) -> Bools:
        """The nodes whose past is in the background."""
        return ~self.is_fixed

    def groups(self, timeline: Timeline, rows: Ints, weights: Floats) -> list[Groups]:
        shapes = stacked(self.own, timeline.times[rows], timeline.pace.step)
        moments = timeline.moments[rows] if self.shocks else None
        return groups_for(timeline.units[rows] if self.levels else None, shapes, moments, weights)


class Planner:
    """Tests one thing after another, each beside those that it has found."""

    def __init__(self, series: Series) -> None:
        self._series, self._timeline = series, series.timeline
        self.plan = Plan(*np.zeros((3, len(series.values)), bool))
        self._lines, self._past = tamed(series.lines), series.timeline.past
        self._is_sequence = (series.timeline.steps == 0).mean() <= _MOST_TIED

    def find_levels(self, is_named: bool) -> None:
        units, rows = self._timeline.units, self._rows(0)
        if self._timeline.unit_count < 2:
            return
        fit = self._fit(rows)
        fit = fit._replace(left=with_common_part(fit.left))
        if is_named or fit.shows_groups([Groups(units[rows], np.ones(len(rows)))]):
            self.plan.levels = True
            self.plan.in_units = is_trait(self._series.values, self._timeline)
            # Far values are judged again, now within their units.
            self._lines = tamed(Fit.of(self._series.lines, self._groups(self._rows(-1))).left)

    def find_patterns(self, in_seconds: bool) -> None:
        """Cycles, a gentle trend, shocks, and then what each unit has of its own."""
        plan, timeline = self.plan, self._timeline
        self._ladders = ladders(timeline, in_seconds)
        self._climb(GENTLE_TREND)
        plan.in_calendar = (
            is_calendar(self._series.values, timeline, plan.patterns) & ~plan.in_units
        )
        rows, fit = self._foreseen()
        ones, moments = np.ones(len(rows)), timeline.moments
        if len(moments) >= 2 * (moments.max() + 1):
            is_common = is_constant_in(self._series.values, moments) & ~plan.in_units
            is_other = ~is_common[self._series.nodes[self._is_free]]
            others = fit._replace(left=fit.left[is_other])
            if others.shows_groups([Groups(moments[rows], ones)]):
                plan.shocks, plan.in_moments = True, is_common
                plan.in_units |= plan.in_calendar & ~is_common & plan.levels
                plan.in_calendar[:] = False
        for first in (ladder[0] for ladder in self._ladders if plan.levels):
            shapes = stacked([*plan.own, first], timeline.times[rows], timeline.pace.step)
            if len(rows) >= _ROWS_PER_REGRESSOR * (len(shapes) + 1) * timeline.unit_count:
                rows, fit = self._foreseen()
                known = sum(len(functions(each, timeline.times[:1], 1)) for each in plan.own)
                groups = groups_for(timeline.units[rows], shapes, None, ones)
                plan.own += [first] if fit.shows_groups(groups[1 + known :]) else []

    def find_lags(self, most: int) -> None:
        """The farthest lag that tells something beyond those nearer."""
        width = max(int(self._is_free.sum()), 1)
        runs = self._past[np.append(self._past[1:] == 0, True)] + 1
        length = int(runs @ runs / runs.sum())
        most = min(most, _MOST_AUTO_LAGS, max(length // 3, length > 2))
        most = min(most, len(self._past) // (2 * _ROWS_PER_REGRESSOR * width))
        if not (most and self._is_sequence and len(rows := self._rows(most))):
            return
        fit, lines = self._fit(rows), self._lines[self._is_free]
        for lag in range(1, most + 1):
            fit, share = fit.strongest(lines[:, rows - lag])
            if share > self._least_share(rows, 1):
                self.plan.lags = lag

    def find_memory(self) -> None:
        """Slow disturbances: a finer trend, and summaries of the rows before the lags.

        A slow column that acts on quick ones makes them look slow too, but fakes no edge. Taking
        out the past would only hide its effects, so the slowest column is held fixed in the tests.
        """
        plan = self.plan
        slowest = self._slowest()
        if not plan.shocks:
            self._climb(np.inf, slowest)
        rows = self._rows(plan.lags + 1)
        length = len(self._past) / self._timeline.unit_count
        if self._has_past and not (plan.lags and plan.levels and length < _LONG_UNIT):
            fit, lines = self._fit(rows, slowest), self._lines[self._is_free]
            for depth in memory.depths(self._timeline):
                if fit.spare < (_ROWS_PER_REGRESSOR - 1) * len(lines):
                    break
                summary = memory.summary(lines, self._timeline, rows, plan.lags, depth)
                wider, share = fit.strongest(summary)
                if share > self._least_share(rows, depth[1] - depth[0] + 1):
                    fit, plan.depths = wider, [*plan.depths, depth]
                elif not depth[2]:
                    break
        if not plan.depths:
            rows = self._rows(plan.lags)
            fit = self._fit(rows, slowest)
        if self._is_sequence:
            inflation = serial_inflation(fit.left, self._timeline.units[rows])
            plan.inflation = inflation if inflation > 1 + 10 * len(rows) ** -0.5 else 1.0

    def _climb(self, finest_trend: float, held: Bools | None = None) -> None:
        """Take each pattern to the most detail that shows. One can lay bare another."""
        plan, (rows, fit) = self.plan, self._foreseen(held)
        times, step = self._timeline.times[rows], self._timeline.pace.step
        taken = {(each.shape, each.length): each for each in plan.patterns}
        for _ in range(2):
            before = dict(taken)
            for ladder in self._ladders:
                key, misses = (ladder[0].shape, ladder[0].length), 0
                if (key[0] == "weekend" and ("daily", key[1]) not in taken) or (
                    held is not None and key[0] != "trend"
                ):
                    continue
                for pattern in ladder:
                    if key in taken and pattern.detail <= taken[key].detail:
                        continue
                    if misses > 1 or (key[0] == "trend" and pattern.detail > finest_trend):
                        break
                    if wider := fit.showing(functions(pattern, times, step)):
                        fit, taken[key], misses = wider, pattern, 0
                    else:
                        misses += 1
            if taken == before:
                break
        plan.patterns = list(taken.values())

    @property
    def _is_free(self) -> Bools:
        """The lines of the nodes that nothing fixes."""
        return ~self.plan.is_fixed[self._series.nodes]

    @property
    def _has_past(self) -> bool:
        rows = np.count_nonzero(self._past > self.plan.lags)
        is_long = len(self._past) >= _FEWEST_ROWS_FOR_MEMORY * self._timeline.unit_count
        needed = _ROWS_PER_REGRESSOR * self._is_free.sum() * (self.plan.lags + 1)
        return bool(self._is_sequence and is_long and rows >= max(needed, len(self._past) / 3))

    def _rows(self, past: int) -> Ints:
        """The rows with so many before them and nothing set by force; for -1, all rows."""
        return np.flatnonzero((self._past >= past) & (self._series.is_observed | (past < 0)))

    def _groups(self, rows: Ints) -> list[Groups]:
        return self.plan.groups(self._timeline, rows, np.ones(len(rows)))

    def _fit(self, rows: Ints, held: Bools | None = None) -> Fit:
        """The free lines beside the plan so far, their lags, and the lines that are `held`."""
        plan, lines = self.plan, self._lines[self._is_free]
        held = np.zeros(len(lines), bool) if held is None else held
        timeline = self._timeline
        patterns = stacked(plan.patterns, timeline.times[rows], timeline.pace.step)
        given = [patterns, lines[held][:, rows]]
        given += [lines[:, rows - lag] for lag in range(1, plan.lags + 1)]
        return Fit.of(lines[~held][:, rows], self._groups(rows)).given(np.vstack(given))

    def _foreseen(self, held: Bools | None = None) -> tuple[Ints, Fit]:
        """Also beside the row before, without which anything slow would pass for a pattern."""
        lags = self.plan.lags
        rows = self._rows(lags or int(self._has_past))
        fit = self._fit(rows, held)
        if self._has_past and not lags:
            fit = fit.given(self._lines[self._is_free][:, rows - 1])
        return rows, fit

    def _slowest(self) -> Bools:
        """The lines of the node that is most like its last value."""
        rows = self._rows(self.plan.lags)
        left, nodes = self._fit(rows).left, self._series.nodes[self._is_free]
        likeness = (left[:, 1:] * left[:, :-1]).sum(axis=1) / ((left**2).sum(axis=1) + 1e-9)
        return np.asarray(nodes == nodes[likeness.argmax()]) if len(nodes) else nodes > 0

    def _least_share(self, rows: Ints, width: int) -> float:
        length = len(rows) / sum(
            each.count for each in self._groups(rows)[: None if not self.plan.shocks else -1]
        )
        return max(_LEAST_SHARE, width * (_NICKELL / length) ** 2)
