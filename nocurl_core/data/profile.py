"""The few numbers about each column of the sample from which its kind and scale are told."""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.numerics.jit import kernel

MOST_COUNTED = 32


class Profile(NamedTuple):
    """For each node: its skewness, and its distinct values, counted to just past `MOST_COUNTED`.

    floor: the share of its rows that hold its lowest value, or its highest if that is more.
    """

    skew: Floats
    distinct: Ints
    floor: Floats


@kernel
def profile(values: Floats, low: Floats, high: Floats) -> Profile:
    """`values` is (nodes, rows), and `low` and `high` are each node's extremes."""
    d = len(values)
    found = Profile(np.zeros(d), np.zeros(d, np.int64), np.zeros(d))
    seen = np.empty(MOST_COUNTED + 1)
    for node in range(d):
        x, bottom, top = values[node], low[node], high[node]
        middle, factor = bottom / 2 + top / 2, 1 / (top / 2 - bottom / 2)
        n = a = aa = aaa = at_bottom = at_top = 0.0
        for row in range(len(x)):
            value = x[row]
            z = (value - middle) * factor if value == value else 0.0
            n += 1.0 if value == value else 0.0
            a, aa, aaa = a + z, aa + z * z, aaa + z * z * z
            at_bottom += 1.0 if value == bottom else 0.0
            at_top += 1.0 if value == top else 0.0
        mean = a / n
        found.skew[node] = (aaa / n - 3 * mean * aa / n + 2 * mean**3) / (aa / n - mean**2) ** 1.5
        found.floor[node] = max(at_bottom, at_top) / n
        count = 0
        for value in x:
            is_new = value == value
            for at in range(count):
                is_new &= seen[at] != value
            seen[count] = value
            count += is_new
            if count > MOST_COUNTED:
                break
        found.distinct[node] = count
    return found


@kernel
def standard_scores(values: Floats | Singles) -> Singles:
    """Each line with mean 0 and, where it has values, variance 1; 0 if missing or constant."""
    z = np.empty(values.shape, np.float32)
    for line in range(len(values)):
        x, out, count, total, squares = values[line], z[line], 0.0, 0.0, 0.0
        # Loops over indices are vectorised, and loops over the values themselves are not.
        for row in range(len(x)):
            count += 1.0 if x[row] == x[row] else 0.0
            total += x[row] if x[row] == x[row] else 0.0
        mean = total / count
        for row in range(len(x)):
            centred = x[row] - mean
            squares += centred * centred if centred == centred else 0.0
        factor = (count / squares) ** 0.5 if squares > 0 else 0.0
        for row in range(len(x)):
            score = (x[row] - mean) * factor
            out[row] = score if score == score else 0.0
    return z
