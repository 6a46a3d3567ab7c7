"""Each column's strongest correlations, found without a second d × d matrix."""

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import kernel


@kernel
def strongest_links(S: Floats, columns: Ints, count: int) -> tuple[Ints, Floats]:
    """For each of `columns`: the places of the `count` most correlated with it, itself among them,
    and the sum of its squared correlations.
    """
    d = len(columns)
    nearest, totals, sizes = np.empty((d, count), np.int64), np.empty(d), np.empty(count)
    for i in range(d):
        for k in range(count):
            sizes[k] = -1.0
        totals[i] = 0.0
        for j in range(d):
            size = S[columns[i], columns[j]] ** 2
            totals[i] += size
            k = count - 1
            if size > sizes[k]:
                while k and size > sizes[k - 1]:
                    sizes[k], nearest[i, k] = sizes[k - 1], nearest[i, k - 1]
                    k -= 1
                sizes[k], nearest[i, k] = size, j
    return nearest, totals
