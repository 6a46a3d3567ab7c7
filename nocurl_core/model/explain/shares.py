"""Share a target's shift among the columns, so that the parts add up to it.

A node's shift is what its parents pass on, plus its own. What a parent passes along a straight line
goes back to whatever shifted it. The rest, as when a wider spread meets a curve, goes to whatever
disturbed it.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.readings import gains_of
from nocurl_core.model.fit.sample import row_means
from nocurl_core.model.mechanisms import Discrete, Exact, Mechanism
from nocurl_core.numerics.arrays import Floats

# What lags still pass round after this many turns stays with the column that holds it.
_MOST_TURNS = 200


class Shift(NamedTuple):
    """`level` is the one whose share moved, if the target is discrete."""

    size: float
    level: str | None
    contributions: Floats


class _Flows(NamedTuple):
    """A node's shift is `own` + Σ (slope · the parent's shift + rest). `blame` is the parent's
    share in the node's disturbance."""

    own: float
    slope: dict[int, float]
    rest: dict[int, float]
    blame: dict[int, float]


def share_out(batch: Batch, target: int, scores: Mapping[int, float]) -> Shift:
    """`scores` say how far each node broke."""
    departure, level = _in_user_units(batch, target)
    size, d = float(np.nanmean(departure)), len(batch.columns)
    lines = _departures(batch)
    shifts, flows = row_means(lines), {}
    # For each node: the weight of its shift in the target's, and what is put down to its upset.
    weight, upset, contributions = np.zeros(d), np.zeros(d), np.zeros(d)
    weight[target] = _slope(departure, lines[target])
    upset[target] = size - weight[target] * shifts[target]
    for _ in range(_MOST_TURNS):
        for node in reversed(batch.equations.order):
            if node in batch.present or not (weight[node] or upset[node]):
                continue
            if node not in flows:
                flows[node] = _flows(batch, node, lines, shifts, scores.get(node, 0.0))
            own, slope, rest, blame = flows[node]
            contributions[node] += weight[node] * own + upset[node] * (1 - sum(blame.values()))
            for parent in slope:
                weight[parent] += weight[node] * slope[parent]
                upset[parent] += weight[node] * rest[parent] + upset[node] * blame[parent]
            weight[node] = upset[node] = 0
        for past, now in batch.present.items():
            weight[now] += weight[past]
            upset[now] += upset[past] + weight[past] * (shifts[past] - shifts[now])
            weight[past] = upset[past] = 0
        if np.abs([weight * shifts, upset]).sum() <= 1e-6 * abs(size):
            break
    return Shift(size, level, contributions + weight * shifts + upset)


def _in_user_units(batch: Batch, node: int) -> tuple[Floats, str | None]:
    """Each row less the mean as learned; of a discrete node, for the level that moved most."""
    equations, x = batch.equations, batch.values[node]
    if not equations.mechanism(node).is_discrete:
        return x - equations.profile.mean[node], None
    codes = np.array(batch.columns[node].codes)[:, None]
    departures = np.where(np.isnan(x), np.nan, x == codes) - equations.shares(node)[:, None]
    level = 1 if len(codes) == 2 else int(np.abs(row_means(departures)).argmax())
    return departures[level], (batch.columns[node].levels or ())[level]


def _departures(batch: Batch) -> Floats:
    """(nodes, rows): each node less its mean, in the units of its equation; 0 for many levels."""
    lines: Floats = batch.z[batch.first] * batch.scales[:, None] + batch.usual
    for node, column in enumerate(batch.columns):
        mechanism = batch.equations.mechanism(node)
        if column.kind == "category" and len(column.codes) > 2:
            lines[node] = 0
        elif mechanism.is_discrete or isinstance(mechanism, Exact) or column.is_unused:
            lines[node] = _in_user_units(batch, node)[0]
    return lines


def _flows(batch: Batch, node: int, lines: Floats, shifts: Floats, score: float) -> _Flows:
    mechanism = batch.equations.mechanism(node)
    slope, rest = {}, {}
    for parent, part in _parts(batch, mechanism).items():
        part = np.where(np.isnan(lines[parent]), np.nan, part)
        slope[parent] = _slope(part, lines[parent])
        rest[parent] = float(row_means(part[None])[0] - slope[parent] * shifts[parent])
    own = shifts[node] - sum(slope[parent] * shifts[parent] + rest[parent] for parent in slope)
    gains = gains_of(mechanism, batch)
    if isinstance(mechanism, Exact):
        # What the inputs do together is theirs too, by halves.
        broken = row_means(mechanism.residual(batch.values)[None])[0] if score > 1 else 0
        rest = {parent: each + (own - broken) / len(rest) for parent, each in rest.items()}
        own, gains = broken, dict.fromkeys(gains, 1.0)
    pushes = {parent: (gain * batch.moves[parent]) ** 2 for parent, gain in gains.items()}
    total = sum(pushes.values()) + (score * batch.noise(node).bar()) ** 2 / batch.rows
    blame = {parent: push / total if push else 0.0 for parent, push in pushes.items()}
    return _Flows(float(own), slope, rest, blame)


def _parts(batch: Batch, mechanism: Mechanism) -> dict[int, Floats]:
    """What each parent adds, in the units of `_departures`."""
    if isinstance(mechanism, Exact):
        means = {p: np.full(batch.rows, batch.equations.profile.mean[p]) for p in mechanism.parents}
        usual = mechanism.predict(means)
        return {p: mechanism.predict(means | {p: batch.values[p]}) - usual for p in means}
    parts = mechanism.parts(batch.values)
    if not (isinstance(mechanism, Discrete) and parts):
        return parts
    # From log odds to chances. Many levels have no one shift to pass on.
    moved = mechanism.predict(batch.values) - batch.equations.shares(mechanism.node)[-1]
    total = np.sum(list(parts.values()), axis=0)
    factor = _slope(moved, total) if len(mechanism.column.codes) == 2 else 0.0
    return {parent: factor * part for parent, part in parts.items()}


def _slope(y: Floats, x: Floats) -> float:
    """Through the origin, which is exact for a straight line and works for a single row."""
    is_known = ~np.isnan(x + y)
    length = x[is_known] @ x[is_known]
    return float(x[is_known] @ y[is_known] / length) if length > 0 else 0.0
