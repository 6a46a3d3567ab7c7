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


def overlaps(groups: Sequence[Groups]) -> Floats:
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


def correction(lines: Floats, width: int, overlap: Floats) -> Floats:
    """What to add to the least-squares coefficients of the first `width` lines on the others.

    The others are the same lines one row back, then two, and so on.
    """
    S = lines @ lines.T / lines.shape[1]
    root = whitener(S[width:, width:], np.zeros(len(S) - width))
    inverse = root.T @ root
    plain = S[:width, width:] @ inverse
    least = S[:width, :width] - plain @ S[width:, :width]
    change, last = np.zeros_like(plain), np.inf
    for _ in range(_MOST_ROUNDS):
        noise = (least + change @ S[width:, width:] @ change.T) / (1 - overlap[0])
        better = _leak(plain + change, noise, overlap).T @ inverse
        size = np.trace((better - change) @ S[width:, width:] @ (better - change).T)
        # Steps that grow have passed the solution, as they can for a random walk.
        if not size < last:
            break
        change, last = better, size
        if size < 1e-8 * np.trace(least):
            break
    return change


def _leak(coefficients: Floats, noise: Floats, overlap: Floats) -> Floats:
    """Minus the covariance of each lag with the noise, once the units' means are gone."""
    width, size = coefficients.shape
    response, leak = np.zeros((size, width)), np.zeros((size, width))
    response[:width] = noise
    for weight in overlap[1:]:
        leak += weight * response
        response = np.vstack([coefficients @ response, response[:-width]])
    return leak
