"""What is usual for a unit at a time, in a form small enough to keep in a result."""

import numpy as np

from nocurl_core.data.context.patterns import stacked
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.projection import Projection, groups_for
from nocurl_core.data.context.series import Series
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Baseline

_MOST_LEVELS = 50_000


class Usual:
    """The least-squares levels and patterns of each column that is a number, on its scale."""

    def __init__(self, series: Series, plan: Plan) -> None:
        self._series, self._plan = series, plan
        basis, timeline = series.basis, series.timeline
        self._nodes = np.flatnonzero(~(basis.is_category | basis.is_unused | plan.is_fixed))
        lines = series.lines(plan.levels)[basis.start[self._nodes]]
        lines = (lines - lines.mean(axis=1, keepdims=True)) * basis.units[self._nodes, None]
        weights = np.ones(lines.shape[1])
        groups = groups_for(timeline.units if plan.levels else None, lines[:0], None, weights)
        waves = stacked(plan.patterns, timeline.times, timeline.pace.step)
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
            waves = stacked(self._plan.patterns, timeline.times[rows - lag], timeline.pace.step)
            usual[lag, self._nodes] = _in_time(self._coefficients, waves)
            if self._plan.levels:
                usual[lag, self._nodes] += self._levels[:, timeline.units[rows]]
        return usual.reshape(-1, len(rows))

    def as_data(self, labels: list[str]) -> Baseline:
        """Of very many units, those with the most rows keep their levels."""
        sizes = np.bincount(self._series.timeline.units)
        most = min(_MOST_LEVELS // max(len(self._nodes), 1), np.count_nonzero(sizes))
        units = np.sort(np.argsort(-sizes, kind="stable")[: most * self._plan.levels])
        return Baseline(
            columns=[self._series.basis.columns[node].name for node in self._nodes],
            patterns=self._plan.patterns,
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


def _in_time(coefficients: Floats, waves: Floats) -> Floats:
    return np.asarray(coefficients[:, :1] + coefficients[:, 1:] @ waves)


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.6g}") for value in values.tolist()]
