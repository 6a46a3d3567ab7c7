"""Sum up the rows before each row, from which a slowly fading disturbance can be foreseen."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.context.timeline import GRID_GAP, Timeline
from nocurl_core.numerics.arrays import Floats, Ints

# Each window's first and last row, counted back. The distant past needs less detail.
_WINDOWS = ((1, 1), (2, 2), (3, 4), (5, 8), (9, 16), (17, 32))
_POWERS_OF_THE_WAIT = 2


class Depth(NamedTuple):
    """A window of earlier rows, times a power of a function of the wait since the last."""

    first: int
    last: int
    power: int = 0


def depths(timeline: Timeline) -> list[Depth]:
    """The summaries in the order in which they are tried.

    Where rows come at uneven times, how much of the last row remains depends on the wait.
    """
    powers = _POWERS_OF_THE_WAIT if timeline.pace.gap > GRID_GAP else 0
    waits = [Depth(1, 1, power) for power in range(powers + 1)]
    return waits + [Depth(first, last) for first, last in _WINDOWS[1:]]


def summary(lines: Floats, timeline: Timeline, rows: Ints, lags: int, depth: Depth) -> Floats:
    """The mean of `lines` over a window behind the `lags` of each of `rows`, as far as it goes."""
    first, last, power = depth
    past = timeline.past[rows]
    total = lines.take(rows - np.minimum(lags + first, past), axis=1)
    for back in range(first + 1, last + 1):
        total += lines.take(rows - np.minimum(lags + back, past), axis=1)
    if power:
        total *= (1 / (1 + timeline.steps[rows]) - 0.5) ** power
    return total / (last - first + 1)
