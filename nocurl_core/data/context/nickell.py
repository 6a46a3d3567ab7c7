"""Undo the bias that taking out each unit's mean gives to lags (Nickell 1981).

A unit's mean holds its later noise, so the past correlates with the present noise once that mean is
gone. The size of this follows from the lags' own coefficients, which are found by iteration.
"""

from collections.abc import Sequence

import numpy as np

from nocurl_core.data.context.projection import Groups, whitener
from nocurl_core.numerics.arrays import Floats

_FARTHEST = 100
_MOST_ROUNDS = 40
_SETTLED, _SLOWEST = 1e-4, 0.8


def unbias(lines: Floats, width: int, groups: Sequence[Groups]) -> float:
    """Change the first `width` lines so that least squares on the others gives unbiased slopes.

    The others are the same lines one row back, then two, and so on; `groups` were taken out of
    all. Returns the factor by which this raises the slopes' variance.
    """
    S, overlap = lines @ lines.T / lines.shape[1], _overlaps(groups)
    past = S[width:, width:]
    root = whitener(past, np.zeros(len(past)))
    inverse = root.T @ root
    plain = S[:width, width:] @ inverse
    least = S[:width, :width] - plain @ S[width:, :width]
    # Steps are measured in units of each line's noise.
    weights = 1 / np.maximum(least.diagonal(), 1e-6 * S.diagonal()[:width] + 1e-300)
    change, steps = np.zeros_like(plain), [np.inf]
    for _ in range(_MOST_ROUNDS):
        noise = (least + change @ past @ change.T) / (1 - overlap[0])
        better = _leak(plain + change, noise, overlap).T @ inverse
        better *= _short_of_explosion(plain, better)[:, None]
        step = float(((better - change) @ past * (better - change)).sum(axis=1) @ weights) ** 0.5
        # Steps that grow have passed the solution, as they can for a random walk.
        if not _SETTLED < step < steps[-1]:
            break
        change, steps = better, [*steps, step]
    lines[:width] += change @ lines[width:]
    # An error in the plain slopes comes back in each round, smaller by the rate of the steps.
    rate = min(steps[-1] / steps[-2], _SLOWEST) if len(steps) > 2 else 0.0
    return 1 / (1 - rate)


def _short_of_explosion(plain: Floats, change: Floats) -> Floats:
    """The share of each line's change at which its own lags add up to no more than 1."""
    width = len(plain)
    before, added = (
        np.einsum("iki->i", each.reshape(width, -1, width)) for each in (plain, change)
    )
    return np.where(added > 0, np.clip((1 - before) / np.maximum(added, 1e-12), 0, 1), 1.0)


def _overlaps(groups: Sequence[Groups]) -> Floats:
    """The mean weight, in a row's fitted value, of the row 0, 1, 2, … before it."""
    units = groups[0].codes
    found = np.zeros(min(np.bincount(units).max(), _FARTHEST))
    for each in groups:
        shape = np.ones(len(units)) if each.shape is None else each.shape
        weight = shape * each.inverse[units]
        for back in range(len(found)):
            end = len(units) - back
            found[back] += weight[back:] * shape[:end] @ (units[back:] == units[:end])
    return found / len(units)


def _leak(coefficients: Floats, noise: Floats, overlap: Floats) -> Floats:
    """Minus the covariance of each lag with the noise, once the units' means are gone."""
    width, size = coefficients.shape
    response, leak = np.zeros((size, width)), np.zeros((size, width))
    response[:width] = noise
    for weight in overlap[1:]:
        leak += weight * response
        response = np.vstack([coefficients @ response, response[:-width]])
    return leak
