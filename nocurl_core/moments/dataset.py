"""A table made ready to learn from: surveyed, cleaned, and able to give any covariance."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nocurl_core.arrays import Bools, Floats, Ints
from nocurl_core.errors import DataError, LimitError
from nocurl_core.moments import remarks
from nocurl_core.moments.basis import MOST_ENTRIES, Basis
from nocurl_core.moments.covariance import Estimate, Weighting, estimate, estimate_with_gaps
from nocurl_core.moments.dependent import dependent_sets
from nocurl_core.moments.rows import Block, Rows
from nocurl_core.moments.survey import Survey
from nocurl_core.moments.wild import without_wild_cells

_FEWEST_VALUES = 3


class Moments(NamedTuple):
    """S: (groups, columns, columns), scaled so that S[0] is a correlation matrix.

    Group 0 is all rows; each other leaves out those in which some nodes were set by force.
    `mean` and `deviation` are those of the basis's columns over all rows.
    """

    S: Floats
    rows: Floats
    mean: Floats
    deviation: Floats


class Dataset:
    """`columns` is the number of nodes that are not lagged copies; notes speak of those.

    An idle node stays in the graph, unconnected. `group` is each node's group in `Moments`.
    """

    def __init__(
        self, rows: Rows, columns: int, is_over: Callable[[], bool], *, keep_wild_cells: bool
    ) -> None:
        self.names = [variable.name for variable in rows.variables]
        self._is_over = is_over
        first = survey = Survey(rows.variables, rows.blocks())
        if not keep_wild_cells and (tamed := without_wild_cells(rows, survey)):
            rows, survey = tamed, Survey(rows.variables, tamed.blocks())
        self._rows, self.rows, self.sample = rows, survey.rows, survey.sample
        self.observed = 1 - survey.missing / survey.rows

        is_empty = survey.rows - survey.missing < _FEWEST_VALUES
        rounding = 1e-14 * np.abs(survey.high) + 1e-290
        is_constant = ~is_empty & (survey.high / 2 - survey.low / 2 <= rounding)
        self.is_idle: Bools = is_empty | is_constant
        self.notes = remarks.on_cells(self.names[:columns], first, survey, is_empty, is_constant)
        if survey.rows < _FEWEST_VALUES:
            raise DataError(f"A graph needs at least 3 rows, and the table has {survey.rows}.")
        if (~self.is_idle).sum() < 2:
            raise DataError(remarks.too_few_columns(self.names, self.is_idle))

        rough = survey.basis
        self.basis = Basis(rows.variables, rough.centre, rough.scale, self.is_idle.copy())
        self._has_blank_rows = survey.blank_rows > 0
        self._has_gaps = bool(survey.missing[~self.is_idle].any())
        self._counted, self.group = _groups(rows.forced)
        self.counted_rows: Bools = self._counted.take(self.sample.conditions, axis=1)
        self._features: tuple[Basis, Floats] | None = None
        if self._has_gaps or len(self._counted) > 1:
            self.moments = self.measure(self.basis)
        else:
            whole = Estimate(survey.rows, survey.mean, survey.covariance)
            self.moments = _standardise([whole], self.basis)
        self.reach = np.where(
            self.is_idle, 0.0, survey.reach(self.moments.mean, self.moments.deviation)
        )

    @property
    def scales(self) -> Floats:
        """The standard deviation of each node's first column, in the data's units."""
        columns = self.basis.start[: len(self.names)]
        scales: Floats = self.basis.units * self.moments.deviation[columns]
        return scales

    @property
    def is_number(self) -> Bools:
        """The nodes in play that are not categories."""
        return np.asarray(~(self.is_idle | self.basis.is_category))

    @property
    def is_streamed(self) -> bool:
        """Whether the table has more rows than its sample."""
        return len(self.sample.numbers) < self.rows

    def z_scores(self) -> Floats:
        """The sample's columns, standardised, with 0 where a value is missing."""
        z = self.features(self.basis) - self.moments.mean[:, None]
        return np.nan_to_num(z / self.moments.deviation[:, None], copy=False)

    @cached_property
    def is_selective(self) -> Bools:
        """The nodes whose gaps depend on other columns. Their complete rows can fake a curve."""
        is_selective = np.zeros(len(self.names), bool)
        if self._has_gaps:
            nodes = np.flatnonzero(~self.is_idle & (self.observed < 0.98))
            z, is_gap = self.z_scores(), np.isnan(self.sample.values[nodes])
            is_selective[nodes] = ((is_gap @ z.T) ** 2).max(axis=1) > 30 * is_gap.sum(axis=1)
        return is_selective

    def leave_out_dependent(self, tolerance: float, keep: Bools) -> None:
        """Make idle one number of each exact linear relation, unless all are to be kept."""
        nodes = np.flatnonzero(self.is_number)
        columns, S = self.basis.start[nodes], self.moments.S[0]
        S = S if len(columns) == len(S) else S[np.ix_(columns, columns)]
        rows = self.rows * self.observed[nodes].min(initial=1.0)
        for leaving, others in dependent_sets(S, rows, tolerance, keep[nodes]).items():
            self.is_idle[nodes[leaving]] = True
            names = [self.names[node] for node in nodes[others]]
            self.notes.append(remarks.on_dependence(self.names[nodes[leaving]], names))

    def features(self, basis: Basis) -> Floats:
        """The sample in `basis`, as (columns, rows)."""
        if self._features is None or self._features[0] is not basis:
            self._features = basis, basis.expand(self.sample.values)
        return self._features[1]

    def measure(self, basis: Basis) -> Moments:
        return self.remeasure(basis, [lambda _: None])[0]

    def remeasure(self, basis: Basis, resamples: Sequence[Weighting]) -> list[Moments]:
        """The moments under each weighting of the rows, from the same passes over them."""
        groups = len(self._counted)
        if groups * basis.size**2 > MOST_ENTRIES:
            raise LimitError(
                f"{groups - 1:,} sets of interventions on {basis.size:,} model columns need more "
                f"than {MOST_ENTRIES * 8 >> 30} GiB. Use fewer columns or targets."
            )

        def sample() -> Iterator[tuple[Block, Floats]]:
            yield self.sample, self.features(basis)

        def everything() -> Iterator[tuple[Block, Floats]]:
            for block in self._rows.blocks():
                filled = block.without_blank_rows() if self._has_blank_rows else block
                yield filled, basis.expand(filled.values)

        weightings = [self._within(group, each) for each in resamples for group in range(groups)]
        if self._has_gaps:
            rest = everything if self.is_streamed else None
            found = estimate_with_gaps(sample, rest, basis.size, weightings, self._is_over)
        else:
            found = estimate(everything if self.is_streamed else sample, basis.size, weightings)
        return [_standardise(found[at : at + groups], basis) for at in range(0, len(found), groups)]

    def counts_for(self, *nodes: int) -> Bools:
        """The rows of the sample in which none of `nodes` was set by force."""
        return np.asarray(self.counted_rows[self.group[list(nodes)]].all(axis=0))

    def _within(self, group: int, resample: Weighting) -> Weighting:
        def weights(block: Block) -> Floats:
            drawn = resample(block)
            return np.where(
                self._counted[group][block.conditions], 1.0 if drawn is None else drawn, 0
            )

        return weights if group else resample


def _groups(forced: Bools) -> tuple[Bools, Ints]:
    """Which conditions each group counts, and each node's group."""
    if not forced.any():
        return np.ones((1, len(forced)), bool), np.zeros(forced.shape[1], np.int64)
    none = np.zeros((1, len(forced)), bool)
    patterns, group = np.unique(np.concatenate([none, forced.T]), axis=0, return_inverse=True)
    return ~patterns, group.ravel()[1:]


def _standardise(groups: Sequence[Estimate], basis: Basis) -> Moments:
    """Takes over the memory of the covariances."""
    whole = groups[0]
    variance = whole.covariance.diagonal().copy()
    is_void = basis.is_idle[basis.node_of_column] | ~(variance > 1e-14 * whole.mean**2)
    deviation = np.sqrt(np.where(is_void, 1.0, variance))
    S = whole.covariance[None] if len(groups) == 1 else np.stack([g.covariance for g in groups])
    S *= 1 / deviation
    S *= 1 / deviation[:, None]
    void = np.flatnonzero(is_void)
    S[:, void, :], S[:, :, void], S[:, void, void] = 0, 0, 1
    return Moments(S, np.array([group.rows for group in groups]), whole.mean, deviation)
