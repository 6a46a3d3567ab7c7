"""Judge a column by its equation as learned, and as it would be with doubtful edges reversed.

A reversed edge hands a root's shift to its neighbour's residual. Equivalent graphs fit normal rows
alike, so the reading in which one column carries most of the surprise is the likeliest.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.evidence import Finding, Noise, judge, judge_level
from nocurl_core.model.mechanisms import Discrete, Exact, Mechanism, outcomes
from nocurl_core.numerics.arrays import Floats

# The share by which an edge may be wrong once its cause has left its normal running.
_MISFIT = 0.2
# Each doubles the readings of a column.
_MOST_DOUBTS = 4
# A parent that is blank in more of the rows than this is done without.
_MOSTLY = 0.5
# What rounding may add to a formula, in its column's standard deviations.
_ROUNDING = 0.01


class Reading(NamedTuple):
    """`reversed` are the neighbours whose edges it turns. `weight` is how credible that is."""

    finding: Finding
    reversed: frozenset[int] = frozenset()
    weight: float = 1.0

    @property
    def score(self) -> float:
        return self.finding.score * self.weight


class Reader:
    """`doubts` has each node's neighbours whose edge could be reversed, most doubtful first."""

    def __init__(self, batch: Batch, doubts: Mapping[int, Mapping[int, float]]) -> None:
        self._batch, self._doubts = batch, doubts
        self._correlation = batch.correlation

    def as_learned(self, node: int, hidden: float = 0.0) -> Finding:
        """`hidden` is what hidden causes are known to have added, in units of the noise."""
        batch = self._batch
        mechanism = batch.equations.mechanism(node)
        if any(batch.filled[parent] < _MOSTLY for parent in mechanism.parents):
            is_exact = isinstance(mechanism, Exact)
            return Finding() if is_exact else self._regressed(node, set(mechanism.parents))
        is_whole = ~np.isnan(batch.values[[node, *mechanism.parents]].sum(axis=0))
        if not is_whole.any():
            return self._regressed(node, set())
        errors = batch.equations.background(node, batch.errors) / noise_of(mechanism, batch)
        doubt = np.hypot(self._doubt(gains_of(mechanism, batch), errors), _MISFIT * hidden)
        # A hidden cause is part of the residual, and may move the parents too.
        parts = {} if node in batch.confounded else mechanism.parts(batch.values)
        if isinstance(mechanism, Discrete):
            chances = np.where(is_whole, self._chances(mechanism, hidden), np.nan)
            return self._levels(node, chances, batch.noise(node), float(doubt[0]), parts)
        line = np.where(is_whole, residual_of(mechanism, batch) - hidden, np.nan)
        if isinstance(mechanism, Exact):
            # With no noise to compare with, only a row that breaks the formula is news.
            worst = float(line[np.nanargmax(np.abs(line))])
            return Finding(abs(worst) / batch.noise(node).bar(), "level", worst).tempered(_ROUNDING)
        finding = judge(line, batch.noise(node), doubt, parts)
        return finding.tempered(
            noise_of(mechanism, batch) / (batch.scales[node] * batch.slowness[node])
        )

    def _chances(self, mechanism: Discrete, hidden: float) -> Floats:
        """Of every level but the first. Straight ones are right on average only if not clipped."""
        batch = self._batch
        is_straight = type(mechanism) is Discrete and not (mechanism.is_logistic or mechanism.table)
        chances = (mechanism.scores if is_straight else mechanism.expected)(batch.values)
        if len(chances) > 1:
            return chances
        usual = batch.equations.background(mechanism.node, batch.usual)
        return chances + usual + hidden * mechanism.spread

    def _levels(
        self, node: int, chances: Floats, noise: Noise, doubt: float, parts: Mapping[int, Floats]
    ) -> Finding:
        """`chances` are those of every level but the first."""
        seen = outcomes(self._batch.columns[node], self._batch.values[node])
        lines = list(enumerate(zip(seen, chances, strict=True), start=1))
        if len(lines) > 1:
            lines.append((0, (1 - seen.sum(axis=0), 1 - chances.sum(axis=0))))
        noise = noise._replace(chance=noise.chance / len(lines))
        findings = (judge_level(level, *pair, noise, doubt, parts) for level, pair in lines)
        return max(findings, key=lambda finding: finding.score)

    def others(self, node: int) -> Iterator[Reading]:
        batch, doubts = self._batch, self._doubts.get(node, {})
        parents = frozenset(batch.equations.parents(node))
        neighbours = [each for each in doubts if batch.filled[each] >= _MOSTLY][:_MOST_DOUBTS]
        turns = {
            frozenset(some)
            for count in range(len(neighbours))
            for some in combinations(neighbours, count + 1)
            if self._correlation is not None
        }
        # The column on its own, so that no wrong edge can hide a large shift.
        turns |= {parents.intersection(doubts)} - {frozenset()}
        for turned in sorted(turns, key=sorted):
            moved = [doubts[each] for each in turned]
            yield Reading(self._regressed(node, set(parents ^ turned)), turned, min(moved))

    def _regressed(self, node: int, causes: set[int]) -> Finding:
        """By a straight fit of the node to these causes, in the rows that it was learned from."""
        batch, S = self._batch, self._correlation
        causes = self._measured(causes) - {node} if S is not None else set()
        own, given = batch.own([node]), batch.own(sorted(causes))
        slopes: NDArray[np.floating] = np.zeros((len(own), 0))
        variance = 1.0
        if S is not None and causes:
            shared = S[np.ix_(given, own)]
            slopes = np.linalg.lstsq(S[np.ix_(given, given)], shared, rcond=1e-6)[0].T
            variance = 1 - slopes[-1] @ shared[:, -1]
        spread = sqrt(max(variance, _ROUNDING**2)) * batch.slowness[[node, *causes]].max()
        owners, last = batch.equations.features.owner[given], slopes[-1] / spread
        wrong = batch.errors[[node, *owners]] / batch.scales[[node, *owners], None]
        gains = {c: float(np.linalg.norm(last[owners == c])) for c in causes}
        doubt = self._doubt(gains, wrong[0] / spread - last @ wrong[1:])
        z = batch.z[given]
        parts = {c: last[owners == c].dot(z[owners == c]) for c in causes}
        left, noise = batch.z[own] - slopes.dot(z), self._loose_noise(node, causes)
        if not batch.equations.mechanism(node).is_discrete:
            return judge(left[0] / spread, noise, doubt, parts).tempered(
                spread / batch.slowness[node]
            )
        column = batch.columns[node]
        units = batch.equations.features.deviation[own, None]
        if column.kind == "yes_no":
            units = batch.scales[[node], None] / np.ptp(column.codes)
        chances = outcomes(column, batch.values[node]) - left * units
        return self._levels(node, chances, noise, float(doubt[0]), parts)

    def _measured(self, causes: set[int]) -> set[int]:
        """A cause that is mostly blank gives way to its own causes."""
        batch = self._batch
        present = np.flatnonzero(batch.filled >= _MOSTLY).tolist()
        return set(batch.equations.ancestry(causes, ends=present)).intersection(present)

    def _loose_noise(self, node: int, causes: set[int]) -> Noise:
        """As long-tailed and as slow as the worst of what the residual is made of."""
        batch = self._batch
        profile, noise = batch.equations.profile, batch.noise(node)
        involved = [node, *causes, *batch.equations.parents(node)]
        noise = noise._replace(
            autocorrelation=profile.autocorrelation[involved].max(),
            rows=min(batch.noise(each).rows for each in (node, *causes)),
            terms=len(batch.own(causes)),
        )
        if batch.equations.mechanism(node).is_discrete:
            return noise
        z = batch.quantiles(node) / (batch.scales[node] * batch.slowness[node])
        low, high = np.maximum(noise.reach, batch.reach(z))
        kurtosis = max(np.trapezoid(z**4, profile.levels), *profile.kurtosis[involved]) - 3
        return noise._replace(kurtosis=kurtosis, reach=(low, high))

    def _doubt(self, gains: Mapping[int, float], errors: Floats) -> Floats:
        """How wrong a prediction may be, on the whole and then in each row."""
        batch, squares = self._batch, np.zeros(1 + self._batch.rows)
        for cause, gain in gains.items():
            factor = _MISFIT * gain * batch.slowness[cause]
            squares[0] += (factor * batch.moves[cause]) ** 2
            squares[1:] += np.square(factor * batch.far_out[cause])
        return np.sqrt(squares + float(np.mean(errors**2)))


def noise_of(mechanism: Mechanism, batch: Batch) -> float:
    """The usual size of the residual."""
    if isinstance(mechanism, Exact):
        return _ROUNDING * float(batch.equations.profile.deviation[mechanism.node] or 1)
    return max(mechanism.spread, 1e-6 * float(batch.scales[mechanism.node]))


def residual_of(mechanism: Mechanism, batch: Batch) -> Floats:
    """In units of the noise, less what is usual for the unit and the time."""
    usual = batch.equations.background(mechanism.node, batch.usual)
    return (mechanism.residual(batch.values) - usual) / noise_of(mechanism, batch)


def gains_of(mechanism: Mechanism, batch: Batch) -> dict[int, float]:
    """How far a standard deviation of each parent moves the node, in units of its noise."""
    if isinstance(mechanism, Exact):
        return dict.fromkeys(mechanism.parents, 0.0)
    unit = noise_of(mechanism, batch)
    if isinstance(mechanism, Discrete) and mechanism.is_logistic:
        unit = 1 / unit
    features, sizes = mechanism.features, np.abs(mechanism.coefficients).max(axis=0) / unit
    owner, partner = features.owner[mechanism.terms], features.partner[mechanism.terms]
    return {
        parent: float(np.linalg.norm(sizes[(owner == parent) | (partner == parent)]))
        for parent in mechanism.parents
    }
