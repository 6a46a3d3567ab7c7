"""What is usual for a unit at a time, in a form small enough to keep in a result."""

from dataclasses import replace

import numpy as np

from nocurl_core.data.context.patterns import GENTLE_TREND, functions, stacked
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.projection import Projection, groups_for
from nocurl_core.data.context.series import Series
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Baseline, Pattern

_MOST_LEVELS = 50_000
_ERRORS = 32


class Usual:
    """The least-squares levels and patterns of each column that is a number, on its scale."""

    @classmethod
    def of(cls, series: Series, plan: Plan, has_times: bool) -> "Usual | None":
        """Only what a new row's own unit and time can tell, and no node does."""
        patterns = plan.patterns if has_times else []
        plan = replace(plan, levels=plan.levels and not plan.keeps_levels, patterns=patterns)
        return cls(series, plan) if plan.levels or plan.patterns else None

    def __init__(self, series: Series, plan: Plan) -> None:
        self._series, self._plan = series, plan
        self._patterns = _lasting(plan.patterns)
        basis, timeline = series.basis, series.timeline
        self._nodes = np.flatnonzero(~(basis.is_category | basis.is_unused | plan.is_fixed))
        lines = series.lines(plan.levels)[basis.start[self._nodes]]
        lines = (lines - lines.mean(axis=1, keepdims=True)) * basis.units[self._nodes, None]
        weights = np.ones(lines.shape[1])
        groups = groups_for(timeline.units if plan.levels else None, lines[:0], None, weights)
        waves = stacked(self._patterns, timeline.times, timeline.pace.step)
        (in_units,) = groups
        means = [np.array([in_units.fit(line) for line in each]) for each in (lines, waves)]
        overall = waves.mean(axis=1)
        slopes = Projection(groups, waves, weights).remove(lines)
        self._coefficients = np.column_stack([-slopes @ overall, slopes])
        offsets = means[1].reshape(len(overall), len(in_units.inverse)) - overall[:, None]
        self._levels = means[0].reshape(len(lines), -1 if len(lines) else 1) - slopes @ offsets

    def at(self, rows: Ints) -> Floats:
        """(nodes, rows), lagged copies included."""
        timeline, lags = self._series.timeline, self._plan.lags
        usual = np.zeros((lags + 1, len(self._series.values), len(rows)))
        for lag in range(lags + 1):
            waves = stacked(self._patterns, timeline.times[rows - lag], timeline.pace.step)
            usual[lag, self._nodes] = _in_time(self._coefficients, waves)
            if self._plan.levels:
                usual[lag, self._nodes] += self._levels[:, timeline.units[rows]]
        return usual.reshape(-1, len(rows))

    def as_data(self, labels: list[str]) -> Baseline:
        """Of very many units, those with the most rows keep their levels."""
        sizes = np.bincount(self._series.timeline.units)
        most = min(_MOST_LEVELS // max(len(self._nodes), 1), int(np.count_nonzero(sizes)))
        units = np.sort(np.argsort(-sizes, kind="stable")[: most * self._plan.levels])
        return Baseline(
            columns=[self._series.basis.columns[node].name for node in self._nodes.tolist()],
            patterns=self._patterns,
            coefficients=self._coefficients.tolist(),
            levels={labels[unit]: _rounded(self._levels[:, unit]) for unit in units},
        )


def usual_at(
    baseline: Baseline, labels: list[str], units: Ints, times: Floats, step: float
) -> tuple[Floats, Bools]:
    """(columns, rows) for new rows, with units as `Keys` has them; and which have a level."""
    usual = np.zeros((len(baseline.columns), len(times)))
    if baseline.patterns and baseline.columns:
        has_time = ~np.isnan(times)
        waves = stacked(baseline.patterns, times[has_time], step)
        usual[:, has_time] = _in_time(np.array(baseline.coefficients), waves)
    if not baseline.levels:
        return usual, np.ones(len(times), bool)
    index = {label: at for at, label in enumerate(baseline.levels)}
    units = np.array([*(index.get(label, -1) for label in labels), -1])[units]
    levels = np.array([*baseline.levels.values(), [0.0] * len(usual)])
    return usual + levels[units].T, units >= 0


def errors_of(baseline: Baseline, times: Floats, is_known: Bools, step: float) -> Floats:
    """(columns, some): ways in which `usual_at` may be wrong for these rows, on the whole.

    A new unit may be like any other, a blank time may be any time, and a trend may go on to move
    as far as it did before in as long a time.
    """
    rng, errors = np.random.default_rng(0), np.zeros((len(baseline.columns), _ERRORS))
    if not baseline.columns:
        return errors
    if baseline.levels:
        errors += rng.choice([*baseline.levels.values()], _ERRORS).T * (1 - is_known.mean()) ** 0.5
    coefficients, has_time = np.array(baseline.coefficients)[:, 1:], ~np.isnan(times)
    for pattern in baseline.patterns:
        shares = rng.random(_ERRORS)
        waves = functions(pattern, pattern.origin + pattern.length * shares, step)
        own, coefficients = np.hsplit(coefficients, [len(waves)])
        errors += own @ (waves - waves.mean(axis=1, keepdims=True)) * (1 - has_time.mean()) ** 0.5
        if pattern.shape == "trend" and has_time.any():
            phase = (times[has_time] - pattern.origin) / pattern.length
            beyond = min(float(np.abs(phase - phase.clip(0, 1)).mean()), 1)
            starts = pattern.origin + pattern.length * (1 - beyond) * shares
            ends = starts + pattern.length * beyond
            errors += own @ (functions(pattern, ends, step) - functions(pattern, starts, step))
    return errors


def _lasting(patterns: list[Pattern]) -> list[Pattern]:
    """A quick trend tells nothing of later times, and can trade places with a cycle."""
    cycle = max((each.length for each in patterns if each.shape != "trend"), default=0)

    def slowed(trend: Pattern) -> Pattern:
        most = min(GENTLE_TREND, max(int(trend.length / cycle) - 1, 1)) if cycle else GENTLE_TREND
        return trend.model_copy(update={"detail": min(trend.detail, most)})

    return [slowed(each) if each.shape == "trend" else each for each in patterns]


def _in_time(coefficients: Floats, waves: Floats) -> Floats:
    return np.asarray(coefficients[:, :1] + coefficients[:, 1:] @ waves)


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values.tolist()]
