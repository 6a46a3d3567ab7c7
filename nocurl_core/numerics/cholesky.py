"""The Cholesky factor of part of a covariance, for kernels."""

from math import sqrt

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import hot_kernel

# Below this a residual variance is rounding error.
FLOOR = 1e-13


@hot_kernel
def factor(S: Floats, columns: Ints, m: int, L: Floats, M: Floats) -> None:
    """Fill L and M, both m × m and flat."""
    for i in range(m):
        for j in range(i + 1):
            value = S[columns[i], columns[j]]
            for k in range(j):
                value -= L[i * m + k] * L[j * m + k]
            L[i * m + j] = value * L[j * m + j] if j < i else 1 / sqrt(max(value, FLOOR))
        M[i * m + i] = L[i * m + i]
        for j in range(i):
            value = 0.0
            for k in range(j, i):
                value -= L[i * m + k] * M[k * m + j]
            M[i * m + j] = value * L[i * m + i]
