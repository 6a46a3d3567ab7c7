"""Covariances of weighted rows. Partly filled rows count too, by expectation maximisation."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.data.gaps import Gaps, Model
from nocurl_core.data.rows import Block
from nocurl_core.data.sums import Sums
from nocurl_core.numerics.arrays import Bools, Floats

# Each row's weight, or None if all are 1.
Weighting = Callable[[Block], Floats | None]
Pass = Callable[[], Iterable[tuple[Block, Floats]]]

_MOST_PASSES, _MOST_PASSES_OVER_ALL = 50, 3
# Curves and products are not Gaussian. Further passes fit their chance, and that draws false edges.
_MOST_PASSES_WITH_TERMS = 5
# A set of interventions on fewer of the rows than this hardly changes what a gap should hold.
_OWN_MODEL = 0.05


class Estimate(NamedTuple):
    rows: float
    mean: Floats
    covariance: Floats


class Source(NamedTuple):
    """Passes that give blocks, each with its (size, rows) features; `own` of these come first
    and are the nodes' own. `everything` is None if the sample is the whole table.
    """

    sample: tuple[Block, Floats]
    everything: Pass | None
    own: int


class _GroupSums:
    """The sums of all rows, and for each line of `counted`, of the rows whose condition it counts.

    A group is the whole less the few rows that it leaves out, so one pass serves any number.
    """

    def __init__(self, size: int, counted: Bools) -> None:
        self._whole, self._counted = Sums(size), counted
        self._left_out = [Sums(size) for _ in counted]
        self._waiting: list[list[tuple[Floats, Floats]]] = [[] for _ in counted]
        self.model: Model | None = None

    def add(self, block: Block, features: Floats, weights: Floats | None) -> None:
        conditions = block.conditions
        if weights is not None:
            drawn = np.flatnonzero(weights)
            features, weights, conditions = (
                features.take(drawn, 1),
                weights[drawn],
                conditions[drawn],
            )
        self._add_to(self._whole, features, weights)
        for group, counted in enumerate(self._counted):
            out, waiting = np.flatnonzero(~counted[conditions]), self._waiting[group]
            waiting.append(
                (features[:, out], np.ones(len(out)) if weights is None else weights[out])
            )
            # Adding a few rows takes as long as adding many.
            if 4 * sum(len(each[1]) for each in waiting) > len(features):
                self._flush(group)

    def finish(self) -> list[Estimate]:
        for group, sums in enumerate(self._left_out):
            self._flush(group)
            sums.take_from(self._whole)
        return [Estimate(sums.rows, *sums.finish()) for sums in [self._whole, *self._left_out]]

    def _flush(self, group: int) -> None:
        if waiting := self._waiting[group]:
            self._add_to(self._left_out[group], *map(np.hstack, zip(*waiting, strict=True)))
            waiting.clear()

    def _add_to(self, sums: Sums, features: Floats, weights: Floats | None) -> None:
        if self.model:
            _add_filled(sums, Gaps(features, weights), self.model)
        else:
            sums.add(features, weights)


def _add_filled(sums: Sums, gaps: Gaps, model: Model) -> Sums:
    filled, doubt = gaps.fill(model)
    sums.add(filled, gaps.weights)
    sums.cross += doubt
    return sums


def estimate(
    source: Source, weightings: Sequence[Weighting], counted: Bools
) -> list[list[Estimate]]:
    """For each weighting, the estimate of each group. counted: (groups, conditions); the first
    group counts every condition. One pass serves them all.
    """
    all_sums = [_GroupSums(len(source.sample[1]), counted[1:]) for _ in weightings]
    return _one_pass(source, weightings, all_sums)


def _one_pass(
    source: Source, weightings: Sequence[Weighting], all_sums: list[_GroupSums]
) -> list[list[Estimate]]:
    for block, features in source.everything() if source.everything else [source.sample]:
        for weighting, sums in zip(weightings, all_sums, strict=True):
            sums.add(block, features, weighting(block))
    return [sums.finish() for sums in all_sums]


def estimate_with_gaps(
    source: Source, weightings: Sequence[Weighting], counted: Bools, is_over: Callable[[], bool]
) -> list[list[Estimate]]:
    """As `estimate`. Converge on the sample; if the table is larger, take a few passes over it."""
    (sample, features), size = source.sample, len(source.sample[1])
    has_own_model = (~counted[:, sample.conditions]).mean(axis=1) > _OWN_MODEL
    apart, sharing = np.flatnonzero(has_own_model), np.flatnonzero(~has_own_model)
    fits = [_within(counted[group], each) for each in weightings for group in [0, *apart]]
    others = [counted[sharing[1:]], *[counted[:0]] * len(apart)] * len(weightings)
    converged = [_converge(features, source.own, each(sample), is_over) for each in fits]
    found = [[fit] for fit, _ in converged]
    for done in range(_MOST_PASSES_OVER_ALL if source.everything else len(sharing) > 1):
        if done and is_over():
            break
        all_sums = [_GroupSums(size, each) for each in others]
        for sums, (_, model_of), (fit, *_) in zip(all_sums, converged, found, strict=True):
            sums.model = model_of(*fit)
        found = _one_pass(source, fits, all_sums)
    flat, place = [fit for some in found for fit in some], np.argsort([*sharing, *apart])
    return [[flat[first + at] for at in place] for first in range(0, len(flat), len(counted))]


def _within(counted: Bools, weighting: Weighting) -> Weighting:
    def weights(block: Block) -> Floats:
        drawn = weighting(block)
        return np.where(counted[block.conditions], 1.0 if drawn is None else drawn, 0)

    return weighting if counted.all() else weights


def _converge(
    features: Floats, own: int, weights: Floats | None, is_over: Callable[[], bool]
) -> tuple[Estimate, Callable[[float, Floats, Floats], Model]]:
    """First among the nodes' own features, and from there with their curves and products."""
    if weights is not None:
        features, weights = features.compress(weights > 0, axis=1), weights[weights > 0]
    gaps, fit = Gaps(features, weights), _unrelated(features, weights)
    has_terms = own < len(features)
    if has_terms:
        plain, _ = _converge(features[:own], own, weights, is_over)
        fit.mean[:own], fit.covariance[:own, :own] = plain.mean, plain.covariance
    # The end is when no feature's variance given the others moves by more than its sampling error.
    # Further passes would only fit chance.
    last, tolerance = np.zeros(len(features)), np.clip((2 / max(fit.rows, 1)) ** 0.5, 0.01, 0.05)
    for done in range(_MOST_PASSES_WITH_TERMS if has_terms else _MOST_PASSES):
        model = gaps.model_of(*fit)
        if done and (np.allclose(last, model.precision.diagonal(), tolerance, 0) or is_over()):
            break
        sums, last = _add_filled(Sums(len(features)), gaps, model), model.precision.diagonal()
        fit = Estimate(sums.rows, *sums.finish())
    return fit, gaps.model_of


def _unrelated(features: Floats, weights: Floats | None) -> Estimate:
    """Each feature's own mean and variance, and no covariance."""
    counts = ~np.isnan(features) * (1.0 if weights is None else weights)
    seen, values = np.maximum(counts.sum(axis=1), 1), np.nan_to_num(features)
    mean = np.vecdot(values, counts) / seen
    variance = np.vecdot((values - mean[:, None]) ** 2, counts) / seen
    return Estimate(features.shape[1], mean, np.diag(variance))


def expected_cells(lines: Floats, is_blank: Bools) -> Floats:
    """Centred `lines`, with each blank at what the rest of its row leads one to expect."""
    size, count = lines.shape
    gaps = Gaps(np.where(is_blank, np.nan, lines), None)
    return gaps.fill(gaps.model_of(count, np.zeros(size), lines @ lines.T / count))[0]
