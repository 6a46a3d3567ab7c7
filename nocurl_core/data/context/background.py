"""Take units, patterns and the past out of the features of any basis.

A regression on what remains equals one that has them all as further terms (Frisch and Waugh 1933).
"""

from collections.abc import Callable

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.context import memory, nickell
from nocurl_core.data.context.blanks import free_of
from nocurl_core.data.context.fixed import is_calendar
from nocurl_core.data.context.patterns import stacked
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.projection import Projection, group_means, groups_for
from nocurl_core.data.context.series import Series
from nocurl_core.data.context.wording import on_explained
from nocurl_core.data.rows import Block, Stratum
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.notes import Note

# Rows set by force have another background, and count only where no other row can say.
_FORCED_WEIGHT = 1e-3
# A feature of which less remains is explained entirely, and the rest is rounding.
_NOTHING = 1e-10
_ROWS_PER_CURVED_PAST = 6


class Background:
    """For the `rows` of a series that are explained. A block's numbers are places among those."""

    def __init__(self, series: Series, plan: Plan, rows: Ints) -> None:
        self.series, self.plan, self.rows = series, plan, rows
        self._weights = np.where(series.is_observed[rows], 1.0, _FORCED_WEIGHT)
        self._groups = plan.groups(series.timeline, rows, self._weights)
        self._last: tuple[Basis, Floats, float] | None = None

    def remover(self, basis: Basis) -> Callable[[Block], Floats]:
        features = self._fitted(basis)[0]

        def take(block: Block) -> Floats:
            first, count = int(block.numbers[0]), len(block.numbers)
            if block.numbers[-1] - first + 1 == count:
                return np.ascontiguousarray(features[:, first : first + count])
            return features.take(block.numbers, axis=1)

        return take

    @property
    def is_fixed(self) -> Bools:
        return self.plan.is_fixed

    def strata(self, basis: Basis) -> list[Stratum]:
        plan, timeline = self.plan, self.series.timeline
        if not (plan.in_units | plan.in_moments).any():
            return []
        features, found = basis.expand(self.series.lagged(self.rows, plan.lags)), []
        if plan.levels:
            units = np.unique(timeline.units[self.rows], return_inverse=True)[1]
            levels = group_means(features, units)
            found.append(
                Stratum(
                    np.flatnonzero(plan.in_units & (not plan.keeps_levels)), units, levels, False
                )
            )
            features -= levels[:, units]
        if plan.in_moments.any():
            times, moments = np.unique(timeline.times[self.rows], return_inverse=True)
            levels, common = group_means(features, moments), self.series.values[plan.in_moments]
            others = [p for p in plan.patterns if not is_calendar(common, timeline, [p]).any()]
            ones, waves = np.ones(len(times)), stacked(others, times, timeline.pace.step)
            if 2 * len(waves) < len(times):
                Projection(groups_for(None, waves[:0], None, ones), waves, ones).remove(levels)
            found.append(Stratum(np.flatnonzero(plan.in_moments), moments, levels, True))
        return [stratum for stratum in found if len(stratum.nodes)]

    def notes(self, basis: Basis) -> list[Note]:
        features, d = self._fitted(basis)[0], len(self.series.values)
        is_flat = np.fmax.reduce(features, axis=1) == np.fmin.reduce(features, axis=1)
        is_gone = np.logical_and.reduceat(is_flat, basis.start[:-1])[:d]
        nodes = np.flatnonzero(is_gone & ~self.is_fixed & ~basis.is_unused[:d])
        return on_explained([basis.columns[node].name for node in nodes.tolist()])

    def share(self, basis: Basis) -> float:
        return self._fitted(basis)[1]

    def _fitted(self, basis: Basis) -> tuple[Floats, float]:
        last = self._last
        if last is None or last[0] is not basis:
            self._last = None
            last = self._last = basis, *self._fit(basis)
        return last[1:]

    def _fit(self, basis: Basis) -> tuple[Floats, float]:
        plan, d = self.plan, len(self.series.values)
        features = basis.expand(self.series.lagged(self.rows, plan.lags))
        is_blank, (means, variances) = np.isnan(features), _moments(features)
        known = is_blank.size - np.count_nonzero(is_blank)
        # A product with a fixed column still varies with its other factor.
        is_fixed = plan.is_fixed[basis.owner % d] & plan.is_fixed[basis.partner % d]
        is_fixed, nodes = is_fixed[basis.term_of_feature], basis.node_of_column
        is_told = is_fixed & plan.in_calendar[nodes % d] & (nodes < d)
        units = self._groups[0].codes
        levels = group_means(features, units) if plan.keeps_levels else None
        self._guess_blanks(features, is_blank, means, basis, self.rows)
        if plan.fading:
            before = basis.expand(self.series.lagged(self.rows - 1, 0))
            self._guess_blanks(before, np.isnan(before), means, basis, self.rows - 1)
            features -= plan.fading * before
        if plan.reach and not plan.lags:
            is_blank |= self._lacks_its_past(basis)
        rank = self._project(features, is_blank, is_told, basis)
        is_gone = np.einsum("ij,ij->i", features, features) < _NOTHING * variances * len(self.rows)
        features[is_gone | (is_fixed & ~is_told)] = 0
        inflation, width = 1.0, int(basis.start[d])
        if plan.lags and plan.levels:
            of_units = self._groups[: len(self._groups) - plan.shocks]
            inflation = nickell.unbias(features[: width * (plan.lags + 1)], width, of_units)
        features += means[:, None]
        if levels is not None:
            is_back = ~is_fixed | (nodes < d)
            features[is_back] += (levels - means[:, None])[is_back][:, units]
        features[is_blank] = np.nan
        # The plan's inflation includes what taking out the units' means costs.
        rows = len(self.rows)
        inflation *= max(plan.inflation * (1 - self._groups[0].count / rows), 1)
        if is_blank.any():
            inflation *= (known / (~is_blank).sum()) ** 2
        return features, max((rows - rank + 1) / inflation, 1) / rows

    def _project(self, features: Floats, is_blank: Bools, is_told: Bools, basis: Basis) -> int:
        """In place; returns the degrees of freedom used.

        A column that tells the calendar, such as a flag for weekends, keeps what it explains.
        """
        plan, timeline, told = self.plan, self.series.timeline, features[is_told]
        patterns = [] if plan.shocks else plan.patterns
        in_time = stacked(patterns, timeline.times[self.rows], timeline.pace.step)
        regressors = np.vstack([in_time, *self._past(), self._curved_past(basis)])
        if len(told):
            Projection(self._groups, told, self._weights).remove(regressors)
        projection = Projection(self._groups, regressors, self._weights)
        free_of(projection, features, is_blank)
        return projection.rank

    def _guess_blanks(
        self, features: Floats, is_blank: Bools, means: Floats, basis: Basis, rows: Ints
    ) -> None:
        if not is_blank.any():
            return
        np.copyto(features, means[:, None], where=is_blank)
        own, lines = self.series.basis, self.series.lines(self.plan.levels)
        for node in range(len(own.columns) * (self.plan.lags + 1)):
            lag, column = divmod(node, len(own.columns))
            guess = lines[own.own(column), rows - lag]
            if not own.is_category[column]:
                guess = guess * own.scale[column] + own.centre[column] - basis.centre[node]
                guess /= basis.scale[node]
            np.copyto(features[basis.own(node)], guess, where=is_blank[basis.own(node)])

    def _lacks_its_past(self, basis: Basis) -> Bools:
        """What is new in a slow column is unknown too if its last value was blank."""
        is_unknown = np.isnan(self.series.values[:, self.rows - 1]) & self.plan.is_slow[:, None]
        return np.asarray(is_unknown[basis.node_of_column])

    def _past(self) -> list[Floats]:
        plan, series = self.plan, self.series
        lines = (
            series.lines(plan.levels)[plan.is_recalled[series.nodes]]
            if plan.depths
            else np.empty(0)
        )
        return [
            memory.summary(lines, series.timeline, self.rows, plan.lags, depth)
            for depth in plan.depths
        ]

    def _curved_past(self, basis: Basis) -> Floats:
        """The last disturbance of a curved equation is told by the curves of the row before."""
        plan, d = self.plan, len(self.series.values)
        is_curved: Bools = np.arange(basis.size) >= basis.start[d * (plan.lags + 1)]
        is_curved &= plan.is_recalled[basis.node_of_column % d]
        if not (plan.depths and 0 < is_curved.sum() < len(self.rows) / _ROWS_PER_CURVED_PAST):
            return np.empty((0, len(self.rows)))
        before = basis.expand(self.series.lagged(self.rows - 1, plan.lags))[is_curved]
        centred: Floats = before - _moments(before)[0, :, None]
        return np.nan_to_num(centred)


def _moments(features: Floats) -> Floats:
    """The means and the variances, without blanks. One line at a time, to spare a copy."""
    found = np.zeros((2, len(features)))
    for at, line in enumerate(features):
        if len(known := line[~np.isnan(line)]):
            found[:, at] = known.mean(), known.var()
    return found
