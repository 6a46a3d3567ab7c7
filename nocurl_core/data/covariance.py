"""Covariances of weighted rows. Partly filled rows count too, by expectation maximisation."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.data.gaps import Gaps, Model
from nocurl_core.data.rows import Block
from nocurl_core.data.sums import Sums
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.cholesky import is_positive
from nocurl_core.numerics.clock import unless_late
from nocurl_core.numerics.threads import in_slabs

# Each row's weight, or None if all are 1.
Weighting = Callable[[Block], Floats | None]
Pass = Callable[[], Iterable[tuple[Block, Floats]]]

_MOST_PASSES, _MOST_PASSES_OVER_ALL = 50, 3
# Curves and products are not Gaussian. Further passes fit their chance, and that draws false edges.
_MOST_PASSES_WITH_TERMS = 5
# A set of interventions on fewer of the rows than this hardly changes what a gap should hold.
_OWN_MODEL = 0.05
# Filling by a model that has gone on by this share of its last change halves the passes.
_MOMENTUM = 0.7


class Estimate(NamedTuple):
    """rows: (groups,). covariances: (groups, size, size). `mean` is that of the first group."""

    rows: Floats
    mean: Floats
    covariances: Floats

    @classmethod
    def of(cls, rows: float, mean: Floats, covariance: Floats) -> "Estimate":
        """With a single group."""
        return cls(np.array([rows]), mean, covariance[None])

    def model(self, gaps: Gaps) -> Model:
        return gaps.model_of(self.rows[0], self.mean, self.covariances[0])


class Source(NamedTuple):
    """Passes that give blocks, each with its (size, rows) features.

    `everything` is None if the sample is the whole table; once time `is_over`, it stands for that.
    has_terms: some features are curves or products.
    """

    sample: tuple[Block, Floats]
    everything: Pass | None
    has_terms: bool
    is_over: Callable[[], bool]


class _GroupSums:
    """The sums of all rows, and for each line of `counted`, of the rows whose condition it counts.

    A group is the whole less the few rows that it leaves out, so one pass serves any number.
    """

    def __init__(self, size: int, counted: Bools, model: Model | None = None) -> None:
        self._counted, self._model = counted, model
        self._covariances = np.zeros((1 + len(counted), size, size))
        self._whole, *self._left_out = (Sums(size, zeros) for zeros in self._covariances)
        self._waiting: list[list[tuple[Floats, Floats]]] = [[] for _ in counted]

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

    def finish(self) -> Estimate:
        def finish_group(groups: slice) -> None:
            self._flush(groups.start)
            self._left_out[groups.start].take_from(self._whole)
            self._left_out[groups.start].finish()

        in_slabs(finish_group, len(self._left_out), 1)
        rows = np.array([sums.rows for sums in (self._whole, *self._left_out)])
        return Estimate(rows, self._whole.finish()[0], self._covariances)

    def _flush(self, group: int) -> None:
        if waiting := self._waiting[group]:
            self._add_to(self._left_out[group], *map(np.hstack, zip(*waiting, strict=True)))
            waiting.clear()

    def _add_to(self, sums: Sums, features: Floats, weights: Floats | None) -> None:
        if self._model:
            _add_filled(sums, Gaps(features, weights), self._model)
        else:
            sums.add(features, weights)


def _add_filled(sums: Sums, gaps: Gaps, model: Model, is_rough: bool = False) -> Sums:
    filled, doubt = gaps.fill(model, is_rough)
    sums.add(filled, gaps.weights)
    sums.cross += doubt
    return sums


def estimate(source: Source, weightings: Sequence[Weighting], counted: Bools) -> list[Estimate]:
    """An estimate for each weighting, from one pass.

    counted: (groups, conditions); the first group counts every condition.
    """
    return _one_pass(source, weightings, [(counted[1:], None)] * len(weightings))


def _one_pass(
    source: Source, weightings: Sequence[Weighting], groups: list[tuple[Bools, Model | None]]
) -> list[Estimate]:
    def over(blocks: Iterable[tuple[Block, Floats]]) -> list[_GroupSums]:
        all_sums = [_GroupSums(len(source.sample[1]), *each) for each in groups]
        for block, features in blocks:
            for weighting, sums in zip(weightings, all_sums, strict=True):
                sums.add(block, features, weighting(block))
        return all_sums

    all_sums = None
    if source.everything:
        with unless_late(source.is_over):
            all_sums = over(source.everything())
    return [sums.finish() for sums in all_sums or over([source.sample])]


def estimate_with_gaps(
    source: Source, weightings: Sequence[Weighting], counted: Bools
) -> list[Estimate]:
    """As `estimate`. Converge on the sample; if the table is larger, take a few passes over it."""
    sample = source.sample[0]
    has_own_model = (~counted[:, sample.conditions]).mean(axis=1) > _OWN_MODEL
    apart, sharing = np.flatnonzero(has_own_model), np.flatnonzero(~has_own_model)
    fits = [_within(counted[group], each) for each in weightings for group in [0, *apart]]
    others = [counted[sharing[1:]], *[counted[:0]] * len(apart)] * len(weightings)
    converged = [_converge(source, each(sample)) for each in fits]
    found = [fit for fit, _ in converged]
    for done in range(_MOST_PASSES_OVER_ALL if source.everything else len(sharing) > 1):
        if (done or len(sharing) == 1) and source.is_over():
            break
        models = [fit.model(gaps) for fit, (_, gaps) in zip(found, converged, strict=True)]
        found = _one_pass(source, fits, list(zip(others, models, strict=True)))
    step, places = 1 + len(apart), np.argsort([*sharing, *apart])
    return [_joined(found[first : first + step], places) for first in range(0, len(found), step)]


def _joined(parts: list[Estimate], places: Ints) -> Estimate:
    """The groups of all the parts, taken in the order of `places`."""
    if len(parts) == 1:
        return parts[0]
    rows, _, covariances = zip(*parts, strict=True)
    each = [covariance for part in covariances for covariance in part]
    in_order = np.stack([each[at] for at in places])
    return Estimate(np.concatenate(rows)[places], parts[0].mean, in_order)


def _within(counted: Bools, weighting: Weighting) -> Weighting:
    def weights(block: Block) -> Floats:
        drawn = weighting(block)
        return np.where(counted[block.conditions], 1.0 if drawn is None else drawn, 0)

    return weighting if counted.all() else weights


def _converge(source: Source, weights: Floats | None) -> tuple[Estimate, Gaps]:
    features = source.sample[1]
    if weights is not None:
        features, weights = features.compress(weights > 0, axis=1), weights[weights > 0]
    gaps, fit = Gaps(features, weights), _first_guess(features, weights)
    # The end is when no feature's variance given the others moves by twice its sampling error.
    # Further passes would only fit chance.
    last, tolerance = None, 2 * np.clip((2 / max(fit.rows[0], 1)) ** 0.5, 0.01, 0.05)
    with unless_late(source.is_over):
        for _ in range(_MOST_PASSES_WITH_TERMS if source.has_terms else _MOST_PASSES):
            model = fit.model(gaps)
            now = model.precision.diagonal()
            if last and np.allclose(last.precision.diagonal(), now, tolerance, 0):
                break
            ahead, last = _ahead(last, model) if last else model, model
            sums = _add_filled(Sums(len(features)), gaps, ahead, is_rough=True)
            fit = Estimate.of(sums.rows, *sums.finish())
    return fit, gaps


def _ahead(last: Model, model: Model) -> Model:
    """`model`, carried on the way that it came; unless a step twice as long leaves no precision."""
    if not is_positive(model.precision + 2 * _MOMENTUM * (model.precision - last.precision)):
        return model
    return Model(*(now + _MOMENTUM * (now - then) for then, now in zip(last, model, strict=True)))


def _first_guess(features: Floats, weights: Floats | None) -> Estimate:
    """Each feature's own mean and variance, and the correlations with the gaps at those means."""
    is_seen = ~np.isnan(features)
    counts = np.ones(features.shape[1]) if weights is None else weights
    seen, values = np.maximum(is_seen @ counts, 1), np.where(is_seen, features, 0)
    mean = values @ counts / seen
    values -= mean[:, None]
    values *= is_seen
    sums = Sums(len(features))
    sums.add(values, weights)
    scale = np.sqrt(sums.rows / seen)
    return Estimate.of(sums.rows, mean, sums.finish()[1] * np.outer(scale, scale))


def expected_cells(lines: Floats, is_blank: Bools) -> Floats:
    """Centred `lines`, with each blank at what the rest of its row leads one to expect."""
    size, count = lines.shape
    gaps = Gaps(np.where(is_blank, np.nan, lines), None)
    return gaps.fill(gaps.model_of(count, np.zeros(size), lines @ lines.T / count))[0]
