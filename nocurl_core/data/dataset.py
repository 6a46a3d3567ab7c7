"""Described rows, able to give the covariance of any basis under any weighting."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import MOST_ENTRIES, Basis
from nocurl_core.data.covariance import Estimate, Source, Weighting, estimate, estimate_with_gaps
from nocurl_core.data.describe import Description
from nocurl_core.data.profile import standard_scores
from nocurl_core.data.rows import Block
from nocurl_core.errors import LimitError
from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.numerics.threads import in_slabs

_UNRELATED = 0.1


class Moments(NamedTuple):
    """S: (groups, features, features), scaled so that S[0] is a correlation matrix.

    Group 0 is all rows; each other leaves out those in which some nodes were set by force.
    `mean` and `deviation` are those of the basis's features over all rows.
    """

    S: Floats
    rows: Floats
    mean: Floats
    deviation: Floats


class Dataset:
    """Nothing changes it once it is made.

    `basis` has no curves, and `moments` are its own. `group` is each node's group in `Moments`.
    `sample` is in the user's units, and is the whole table unless that `is_streamed`.
    `context`, `row_clusters` and `usual` are the fields of `Dependence`.
    """

    def __init__(self, described: Description, is_over: Callable[[], bool]) -> None:
        rows, survey, _ = described
        self._rows, self._is_over = rows, is_over
        self.columns, self.names, self.lags = rows.columns, rows.names, rows.lags
        self.rows, self.sample = survey.rows, survey.sample
        self.background = rows.background
        self.context, self.row_clusters, self.usual = rows.dependence
        self.observed = 1 - survey.missing / survey.rows
        self.basis = Basis.spanning(rows.columns, survey.low, survey.high)
        is_surveyed = self.basis.is_like(survey.basis)
        if is_surveyed:
            self.basis = Basis(rows.columns, survey.basis.centre, survey.basis.scale)
        self.is_unused = self.basis.is_unused
        self._has_blank_rows = survey.blank_rows > 0
        self._has_gaps = bool(survey.missing[~self.is_unused].any())
        self._counted, self.group = _groups(rows.forced)
        self.counted_rows: Bools = self._counted.take(self.sample.conditions, axis=1)
        self._expansion: tuple[Basis, Callable[[Block], Floats], Floats] | None = None
        is_plain = not (self._has_gaps or len(self._counted) > 1 or rows.background)
        if is_plain and is_surveyed:
            # The survey has done the work; the moments take over its memory.
            whole = Estimate.of(survey.rows, survey.mean, survey.covariance)
            self.moments = _standardise(whole, self.basis)
        else:
            self.moments = self.measure(self.basis)

    @property
    def scales(self) -> Floats:
        """The standard deviation of each node's first feature, on the column's scale."""
        features = self.basis.start[: len(self.names)]
        scales: Floats = self.basis.units * self.moments.deviation[features]
        return scales

    @property
    def is_number(self) -> Bools:
        """The nodes in play that are not categories."""
        return np.asarray(~(self.is_unused | self.basis.is_category))

    @cached_property
    def is_plain(self) -> Bools:
        """The numbers that vary freely on their own scale, so that their noise has a shape."""
        return np.array(
            [
                not (c.levels or c.scale or c.is_unused or c.kind == "mostly_zero")
                for c in self.columns
            ]
        )

    @cached_property
    def least_inflation(self) -> Floats:
        """A floor that the rows cannot show, under the variance of a slope over the usual one."""
        return np.zeros(1)

    @property
    def clusters(self) -> Ints | None:
        """The unit or run of time of each row of the sample; None if rows are independent."""
        return None if self.row_clusters is None else self.row_clusters[self.sample.numbers]

    @property
    def is_streamed(self) -> bool:
        """Whether the table has more rows than its sample."""
        return len(self.sample.numbers) < self.rows

    @cached_property
    def z_scores(self) -> Singles:
        """The sample's features, standardised, with 0 where a value is missing."""
        return standard_scores(self.features(self.basis))

    @cached_property
    def is_selective(self) -> Bools:
        """The nodes whose gaps depend on other columns. Their complete rows can fake a curve."""
        is_selective = np.zeros(len(self.names), bool)
        if self._has_gaps:
            nodes = np.flatnonzero(~self.is_unused & (self.observed < 0.98))
            z, is_gap = self.z_scores, np.isnan(self.sample.values[nodes])
            is_selective[nodes] = ((is_gap @ z.T) ** 2).max(axis=1) > 30 * is_gap.sum(axis=1)
        return is_selective

    def are_unrelated(self, a: int, b: int) -> bool:
        """Whether two nodes are next to uncorrelated."""
        correlations = self.moments.S[0, self.basis.own(a), self.basis.own(b)]
        return bool((correlations**2).sum() < _UNRELATED**2)

    def features(self, basis: Basis) -> Floats:
        """The sample in `basis`, less its background, as (features, rows)."""
        return self._expanded(basis)[1]

    def _expanded(self, basis: Basis) -> tuple[Callable[[Block], Floats], Floats]:
        """How a block becomes features, and the sample's. Those of the last basis are kept."""
        kept = self._expansion
        if kept is None or kept[0] is not basis:
            expand = self._rows.expansion(basis)
            kept = self._expansion = basis, expand, expand(self.sample)
        return kept[1:]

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
        expand, features = self._expanded(basis)

        def everything() -> Iterator[tuple[Block, Floats]]:
            for block in self._rows.blocks():
                filled = block.without_blank_rows() if self._has_blank_rows else block
                yield filled, expand(filled)

        whole = everything if self.is_streamed else None
        has_terms = basis.size > self.basis.size
        source = Source((self.sample, features), whole, has_terms, self._is_over)
        estimator = estimate_with_gaps if self._has_gaps else estimate
        found = estimator(source, resamples, self._counted)
        share = self.background.share(basis) if self.background else 1.0
        standard = (_standardise(each, basis) for each in found)
        return [each._replace(rows=each.rows * share) for each in standard]

    def counts_for(self, *nodes: int) -> Bools:
        """The rows of the sample in which none of `nodes` was set by force."""
        return np.asarray(self.counted_rows[self.group[list(nodes)]].all(axis=0))


def _groups(forced: Bools) -> tuple[Bools, Ints]:
    """Which conditions each group counts, and each node's group."""
    if not forced.any():
        return np.ones((1, len(forced)), bool), np.zeros(forced.shape[1], np.int64)
    none = np.zeros((1, len(forced)), bool)
    patterns, group = np.unique(np.concatenate([none, forced.T]), axis=0, return_inverse=True)
    return ~patterns, group.ravel()[1:]


def _standardise(found: Estimate, basis: Basis) -> Moments:
    """Takes over the memory of the covariances."""
    rows, mean, S = found
    variance = S[0].diagonal()
    is_void = basis.is_unused[basis.node_of_column] | ~(variance > 1e-14 * mean**2)
    deviation = np.sqrt(np.where(is_void, 1.0, variance))

    def scale(lines: slice) -> None:
        S[:, lines] *= np.outer(1 / deviation[lines], 1 / deviation)

    in_slabs(scale, len(deviation))
    void = np.flatnonzero(is_void)
    S[:, void, :], S[:, :, void], S[:, void, void] = 0, 0, 1
    return Moments(S, rows, mean, deviation)
