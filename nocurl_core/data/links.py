"""Each column's strongest correlations, found without a second d × d matrix."""

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import kernel, unsigned
from nocurl_core.numerics.threads import in_slabs


def strongest_links(S: Floats, columns: Ints, count: int) -> tuple[Ints, Floats]:
    """For each of `columns`: the places of the `count` most correlated with it, itself among them,
    and the sum of its squared correlations.
    """
    d = len(columns)
    nearest, totals = np.empty((d, count), np.int64), np.empty(d)
    in_slabs(lambda at: _rank(S, columns[at], columns, nearest[at], totals[at]), d)
    return nearest, totals


@kernel
def _rank(S: Floats, some: Ints, columns: Ints, nearest: Ints, totals: Floats) -> None:
    count = nearest.shape[1]
    sizes = np.empty(count)
    for i in range(len(some)):
        for k in range(count):
            sizes[k] = -1.0
        line, total = S[some[i]], 0.0
        for j in range(len(columns)):
            size = line[unsigned(columns[j])] ** 2
            total += size
            k = count - 1
            if size > sizes[k]:
                while k and size > sizes[k - 1]:
                    sizes[k], nearest[i, k] = sizes[k - 1], nearest[i, k - 1]
                    k -= 1
                sizes[k], nearest[i, k] = size, j
        totals[i] = total
