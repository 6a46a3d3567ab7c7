"""Fit a background to lines with blank cells."""

import numpy as np

from nocurl_core.data.context.projection import Projection
from nocurl_core.data.covariance import expected_cells
from nocurl_core.numerics.arrays import Bools, Floats

_ROUNDS = 5


def free_of(projection: Projection, lines: Floats, is_blank: Bools) -> Floats:
    """`projection.remove`, with each blank at what its background and the rest of its row expect.

    Means over different rows would not cancel in an equation, and what was left would make edges.
    """
    if not is_blank.any():
        return projection.remove(lines)
    filled = np.where(is_blank, np.nan_to_num(np.nanmean(lines, axis=1, keepdims=True)), lines)
    for _ in range(_ROUNDS):
        lines[:] = filled
        projection.remove(lines)
        filled += expected_cells(lines, is_blank) - lines
    lines[:] = filled
    return projection.remove(lines)
