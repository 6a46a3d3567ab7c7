"""Cholesky factors: of part of a covariance for kernels, and of a whole one for its inverse."""

from math import sqrt

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import inline_kernel, inner_kernel, kernel, unsigned
from nocurl_core.numerics.lanes import LANES, Lanes, less_product, load, store, times
from nocurl_core.numerics.threads import in_slabs, product

# Below this a residual variance is rounding error.
FLOOR = 1e-13
_SMALL = 48
# A larger factorisation in one call would keep Ctrl+C waiting.
_ONE_CALL = 2000


@inline_kernel
def reduced(
    total: Lanes, left: Floats, at: int, stride: int, right: Floats, to: int, pitch: int, rows: int
) -> Lanes:
    """total - Σ left[at + row · stride] · right[to + row · pitch:], over so many rows."""
    for row in range(rows):
        weight = left[unsigned(at + row * stride)]
        total = less_product(total, weight, load(right, to + row * pitch))
    return total


@inline_kernel
def stride_of(m: int) -> int:
    return (2 * m + LANES - 1) // LANES * LANES


@inner_kernel
def factorise(S: Floats, columns: Ints, m: int, F: Floats, scales: Floats) -> None:
    """With L Lᵀ = S[columns[:m], columns[:m]], put [Lᵀ | L⁻¹] in F, its rows `stride_of(m)` apart,
    and 1 / diag(L) in `scales`.
    """
    stride = stride_of(m)
    for at in range(0, m * stride, LANES):
        store(F, at, 0.0)
    for i in range(m):
        line = S[unsigned(columns[i])]
        for j in range(i, m):
            F[unsigned(i * stride + j)] = line[unsigned(columns[unsigned(j)])]
        F[i * stride + m + i] = 1.0
    for i in range(m):
        scale = 0.0
        for at in range(i // LANES * LANES, m + i + 1, LANES):
            row = reduced(load(F, i * stride + at), F, i, stride, F, at, stride, i)
            if at <= i:
                store(F, i * stride + at, row)
                scale = scales[i] = 1 / sqrt(max(F[i * stride + i], FLOOR))
            store(F, i * stride + at, times(row, scale))


@kernel
def factor(S: Floats, columns: Ints, m: int, L: Floats, M: Floats) -> None:
    """Fill L, with its diagonal inverted, and M = L⁻¹; both are m × m and flat."""
    stride = stride_of(m)
    F, scales = np.empty(m * stride), np.empty(m)
    factorise(S, columns, m, F, scales)
    for i in range(m):
        for j in range(i + 1):
            L[i * m + j] = F[j * stride + i] if j < i else scales[i]
            M[i * m + j] = F[i * stride + m + j]


def inverse(matrix: Floats, ridge: float = 0.0) -> Floats:
    """Of a matrix that is positive definite but for rounding. The inverse is so too."""
    try:
        M = _root_of_inverse(matrix + np.diag(ridge * matrix.diagonal()) if ridge else matrix)
    except np.linalg.LinAlgError:
        if ridge > 1:
            raise
        return inverse(matrix, max(100 * ridge, 1e-9))
    out = np.empty_like(M)

    def multiply(lines: slice) -> None:
        out[lines, : lines.stop] = M[lines.start :, lines].T @ M[lines.start :, : lines.stop]
        out[: lines.start, lines] = out[lines, : lines.start].T

    in_slabs(multiply, len(M))
    return out


def is_positive(matrix: Floats) -> bool:
    """Whether a symmetric matrix is positive definite."""
    try:
        (np.linalg.cholesky if len(matrix) <= _ONE_CALL else _root_of_inverse)(matrix)
    except np.linalg.LinAlgError:
        return False
    return True


def _root_of_inverse(matrix: Floats) -> Floats:
    """L⁻¹, where L Lᵀ is the matrix. By halves, which threads share and Ctrl+C can interrupt."""
    if len(matrix) <= _SMALL:
        return np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
    M, half = np.zeros_like(matrix), len(matrix) // 2
    top = M[:half, :half] = _root_of_inverse(matrix[:half, :half])
    side = product(matrix[half:, :half], top.T)
    bottom = M[half:, half:] = _root_of_inverse(matrix[half:, half:] - product(side, side.T))
    M[half:, :half] = product(-bottom, product(side, top))
    return M
