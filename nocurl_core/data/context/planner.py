"""Choose what to allow for. Each thing is tested beside those that were found before it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from nocurl_core.data.context import memory
from nocurl_core.data.context.evidence import serial_inflation
from nocurl_core.data.context.fixed import is_calendar, is_constant_in, is_trait
from nocurl_core.data.context.patterns import GENTLE_TREND, functions, ladders
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.projection import Groups
from nocurl_core.data.context.series import Series
from nocurl_core.data.context.stocks import stocks
from nocurl_core.data.context.trial import ROWS_PER_REGRESSOR, Trial
from nocurl_core.numerics.arrays import Bools, Floats
from nocurl_core.spec.context import Pattern

# The share of a line that the past must explain to be worth its rows and its nodes.
_LEAST_SHARE = 0.003
# Taking out a unit's mean makes its rows correlate by at most about this much over their number.
_NICKELL = 2.5
_LONG_UNIT = _NICKELL / _LEAST_SHARE**0.5
# Slow noise in short units passes for their own trends, but with an F below this. Where
# the past is not used, they may as well stand in for it.
_LEAST_OWN = 2.0
# Correlations with the last value.
_LEAST_FADING, _SLOW = 0.3, 0.7
_MOST_AUTO_LAGS = 24
# A lag too many costs little, so chance may bring one in about one table of so many.
_SPARE_LAGS = 30


class Planner:
    """Each `find_` adds to `plan`. `looks_back`: there are lags, or may be."""

    def __init__(self, series: Series, plan: Plan, looks_back: bool) -> None:
        self._looks_back = looks_back
        self.plan, self._series, self._timeline = plan, series, series.timeline
        self._trial = Trial(series, plan)
        self._ladders: list[list[Pattern]] = []

    def find_levels(self, is_named: bool, is_node: bool) -> None:
        if self._timeline.unit_count < 2:
            return
        rows = self._trial.rows(0)
        fit = self._trial.fit(rows, lags=0)
        if is_named or fit.shows_groups([Groups(self._timeline.units[rows], np.ones(len(rows)))]):
            self.plan.levels, self.plan.keeps_levels = True, is_node
            self._fix(in_units=is_trait(self._series.values, self._timeline))

    def find_patterns(self, in_seconds: bool) -> None:
        """Cycles, a gentle trend, shocks, and then what each unit has of its own."""
        plan = self.plan
        self._ladders = ladders(self._timeline, in_seconds)
        self._climb([[p for p in ladder if _is_gentle(p)] for ladder in self._ladders])
        if plan.patterns:
            in_calendar = is_calendar(self._series.values, self._timeline, plan.patterns)
            self._fix(in_calendar=in_calendar & ~plan.in_units)
        self._find_shocks()
        self._find_own(is_strict=True)

    def find_lags(self, most: int) -> None:
        """The farthest lag that tells something beyond those nearer."""
        trial = self._trial
        runs = trial.past[np.append(trial.past[1:] == 0, True)] + 1
        length = int(runs @ runs / runs.sum())
        most = min(most, _MOST_AUTO_LAGS, max(length // 3, length > 2))
        most = min(most, len(trial.past) // (2 * ROWS_PER_REGRESSOR * max(len(trial.lines), 1)))
        if most and trial.is_sequence and len(trial.lines):
            shares = enumerate(self._shares_of_lags(most), 1)
            found = [lag for lag, share in shares if share > _LEAST_SHARE]
            self.plan.lags = max([self.plan.lags, *found])

    def find_memory(self) -> None:
        """Slow disturbances: a finer trend, and summaries of the rows before the lags.

        A slow column that acts on quick ones makes them look slow too, but fakes no edge. Taking
        out the past would only hide its effects, so the slowest column is held fixed in the tests.
        """
        plan, trial = self.plan, self._trial
        if not len(trial.lines) or len(trial.rows(plan.lags + 1)) < ROWS_PER_REGRESSOR:
            return
        likeness = self._likeness()
        plan.is_slow = np.isin(np.arange(len(plan.is_slow)), trial.nodes[likeness > _SLOW])
        held = trial.nodes == trial.nodes[likeness.argmax()]
        if trial.has_past and trial.is_wide and not plan.lags:
            plan.fading = float(np.median(likeness)) * (np.median(likeness) > _LEAST_FADING)
        if not plan.shocks and any(pattern.shape == "trend" for pattern in plan.patterns):
            self._climb(self._ladders[:1], held)
        if trial.has_past and not trial.is_wide and (not plan.lags or trial.length > _LONG_UNIT):
            self._deepen(held)
        if plan.depths:
            plan.is_stock = stocks(self._series, plan)
        if plan.lags or plan.depths:
            self._prune()
        elif not self._looks_back:
            self._find_own(is_strict=False)
        if trial.is_sequence:
            rows = trial.rows(plan.reach)
            inflation = serial_inflation(trial.fit(rows, held).left, self._timeline.units[rows])
            plan.inflation = inflation if inflation > 1 + 10 * len(rows) ** -0.5 else 1.0

    def _fix(self, **fixed: Bools) -> None:
        vars(self.plan).update(fixed)
        self._trial = Trial(self._series, self.plan)

    def _climb(self, ladders: list[list[Pattern]], held: Bools | None = None) -> None:
        """Take each pattern to the most detail that shows. One can lay bare another."""
        rows, fit = self._trial.foreseen(held)
        times, step = self._timeline.times[rows], self._timeline.pace.step
        taken = {(each.shape, each.length): each for each in self.plan.patterns}
        for _ in range(2):
            before = dict(taken)
            for ladder in ladders:
                key, misses = (ladder[0].shape, ladder[0].length), 0
                if key[0] == "weekend" and ("daily", key[1]) not in taken:
                    continue
                for pattern in ladder:
                    if misses < 2 and (key not in taken or pattern.detail > taken[key].detail):
                        wider = fit.showing(functions(pattern, times, step))
                        misses = 0 if wider else misses + 1
                        if wider:
                            fit, taken[key] = wider, pattern
            if taken == before:
                break
        self.plan.patterns = list(taken.values())

    def _find_shocks(self) -> None:
        plan, moments = self.plan, self._timeline.moments
        if len(moments) < 2 * (moments.max() + 1):
            return
        rows, fit = self._trial.foreseen()
        is_common = is_constant_in(self._series.values, moments) & ~plan.in_units
        others = fit._replace(left=fit.left[~is_common[self._trial.nodes]])
        if others.shows_groups([Groups(moments[rows], np.ones(len(rows)))]):
            plan.shocks = True
            self._fix(
                in_units=plan.in_units | (plan.in_calendar & ~is_common & plan.levels),
                in_moments=is_common,
                in_calendar=np.zeros_like(is_common),
            )

    def _find_own(self, is_strict: bool) -> None:
        plan = self.plan
        for first, *_ in self._ladders if plan.levels else ():
            coefficients = 2 * len(plan.own) + (2 if first.shape == "trend" else 3)
            has_rows = self._trial.length >= (ROWS_PER_REGRESSOR if is_strict else 2) * coefficients
            if has_rows and first not in plan.own and self._shows_own(first, is_strict):
                plan.own.append(first)

    def _shows_own(self, pattern: Pattern, is_strict: bool = True) -> bool:
        others = [each for each in self.plan.own if each != pattern]
        rows, fit = self._trial.foreseen(own=others)
        wider = replace(self.plan, own=[*others, pattern], shocks=False)
        known = len(fit.groups) - self.plan.shocks
        groups = wider.groups(self._timeline, rows)[known:]
        return fit.shows_groups(groups, _LEAST_OWN * is_strict)

    def _shares_of_lags(self, most: int) -> Iterator[float]:
        trial, rarity = self._trial, _SPARE_LAGS * most
        if self.plan.levels and trial.length < _LONG_UNIT:
            for lag in range(1, most + 1):
                fit, lines, inflation = trial.unbiased(lag)
                yield fit.strongest(lines, inflation, rarity)[1]
        else:
            fit = trial.fit(rows := trial.rows(most), lags=0)
            for lag in range(1, most + 1):
                fit, share = fit.strongest(trial.lines[:, rows - lag], rarity=rarity)
                yield share

    def _likeness(self) -> Floats:
        """Each line's correlation with its last value."""
        left = self._trial.fit(self._trial.rows(self.plan.lags)).left
        return np.asarray((left[:, 1:] * left[:, :-1]).sum(axis=1) / ((left**2).sum(axis=1) + 1e-9))

    def _deepen(self, held: Bools) -> None:
        plan, trial = self.plan, self._trial
        fit = trial.fit(rows := trial.rows(plan.lags + 1), held)
        for depth in memory.depths(self._timeline):
            if fit.spare < (ROWS_PER_REGRESSOR - 1) * len(trial.lines):
                break
            summary = memory.summary(trial.lines, self._timeline, rows, plan.lags, depth)
            wider, share = fit.strongest(summary)
            bias = (depth.last - depth.first + 1) * (_NICKELL / trial.length) ** 2
            if share > max(_LEAST_SHARE, bias):
                fit, plan.depths = wider, [*plan.depths, depth]
            elif not depth.power:
                break

    def _prune(self) -> None:
        """Drop the cycles that only stood in for a past which is now known."""
        plan, step = self.plan, self._timeline.pace.step
        plan.own = [pattern for pattern in plan.own if self._shows_own(pattern)]
        if plan.shocks or plan.in_calendar.any():
            return
        for pattern in [each for each in plan.patterns if each.shape != "trend"]:
            others = [each for each in plan.patterns if each != pattern]
            rows, fit = self._trial.foreseen(patterns=others)
            if not fit.showing(functions(pattern, self._timeline.times[rows], step)):
                plan.patterns = others


def _is_gentle(pattern: Pattern) -> bool:
    return pattern.shape != "trend" or pattern.detail <= GENTLE_TREND
