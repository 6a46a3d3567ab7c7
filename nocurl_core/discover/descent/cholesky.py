"""Regressions from a covariance: one Cholesky factor answers for every change of one term."""

import numpy as np

from nocurl_core.discover.descent.problem import Problem
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import FLOOR, factorise, reduced, stride_of
from nocurl_core.numerics.jit import inline_kernel, inner_kernel, unsigned
from nocurl_core.numerics.lanes import LANES, less_product, load, store, times
from nocurl_core.numerics.struct import Struct


class Factor(Struct):
    """A family's `columns` are the k of its terms and then the node's own, m in all.

    With L the Cholesky factor of their covariance in S[group], and rows `stride` and `pitch` apart:
    F: [Lᵀ | L⁻¹]. scale: 1 / diag(L). Q: L⁻¹ S[columns, offered].
    before, after: each column's variance given the terms, and given the node as well.
    """

    S: Floats
    variance: Floats
    group: int
    columns: Ints
    k: int
    m: int
    F: Floats
    stride: int
    scale: Floats
    Q: Floats
    pitch: int
    before: Floats
    after: Floats
    block: Floats


def _aligned(size: int) -> Floats:
    """Empty, and starting on a cache line, so that no load of lanes straddles two."""
    room = np.empty(size + 8)
    return room[-room.ctypes.data % 64 // 8 :]


def new_factor(problem: Problem) -> Factor:
    size = problem.S.shape[1]
    widest = int(np.diff(problem.start).max())
    # Untouched rows cost no memory, so there is room for any family that the rows can support.
    most = min(size, int(problem.rows.max())) + 2 * widest
    return Factor(
        S=problem.S,
        variance=problem.variance,
        group=0,
        columns=np.empty(most, np.int64),
        k=0,
        m=0,
        F=_aligned((most + 1) * (2 * most + LANES)),
        stride=0,
        scale=np.empty(most),
        Q=_aligned((most + 1) * (size + LANES)),
        pitch=0,
        before=np.zeros(2 * most + size + LANES),
        after=np.zeros(2 * most + size + LANES),
        block=np.empty((2, widest, widest + LANES)),
    )


@inline_kernel
def factor_family(f: Factor) -> None:
    """Fill F and `scale`, and beside L⁻¹ put minus its squares in `before` and `after`."""
    F, m, k = f.F, f.m, f.k
    stride = f.stride = stride_of(m)
    factorise(f.S[f.group], f.columns, m, F, f.scale)
    for at in range(m // LANES * LANES, m + k, LANES):
        total = times(0.0, 0.0)
        for i in range(m):
            if i == k:
                store(f.before, at, total)
            row = load(F, i * stride + at)
            total = less_product(total, row, row)
        store(f.after, at, total)


@inline_kernel
def residualise(f: Factor, offered: Ints, count: int) -> None:
    """Fill Q, `before` and `after` for the first `count` columns of `offered`, which rise by 1
    if they are all the columns.
    """
    Q, S, m, k, size = f.Q, f.S[f.group], f.m, f.k, f.S.shape[1]
    pitch = f.pitch = (count + LANES - 1) // LANES * LANES
    in_place = count // LANES * LANES if count == size else 0
    variance = f.variance[f.group]
    for i in range(m + 1):
        line = S[f.columns[i]] if i < m else variance
        for at in range(in_place, pitch):
            Q[unsigned(i * pitch + at)] = line[unsigned(offered[unsigned(min(at, count - 1))])]
    for at in range(0, pitch, LANES):
        total = load(variance, at) if at < in_place else load(Q, m * pitch + at)
        for i in range(m):
            if i == k:
                store(f.before, at, total)
            row = load(S, f.columns[i] * size + at) if at < in_place else load(Q, i * pitch + at)
            row = times(reduced(row, f.F, i, f.stride, Q, at, pitch, i), f.scale[i])
            store(Q, i * pitch + at, row)
            total = less_product(total, row, row)
        store(f.after, at, total)


@inner_kernel
def determinant_ratio(block: Floats, width: int) -> float:
    """det(block[1]) / det(block[0]), from lower triangles, which are overwritten."""
    ratio = 1.0
    for k in range(width):
        # A column that the others already span changes nothing.
        if block[0, k, k] > 100 * FLOOR:
            ratio *= max(block[1, k, k], FLOOR) / block[0, k, k]
            for side in range(2):
                pivot = 1 / max(block[side, k, k], FLOOR)
                for i in range(k + 1, width):
                    for j in range(k + 1, i + 1):
                        block[side, i, j] -= block[side, i, k] * block[side, j, k] * pivot
    return ratio


@inner_kernel
def block_ratio(f: Factor, first: int, width: int, column: int) -> float:
    """The factor by which the residual changes with the columns of Q from `first` on, which are
    those of S from `column` on; or, if that is -1, without the family's own from `first` on.
    """
    block, length = f.block, f.block.shape[2]
    rows, pitch = (f.Q, f.pitch) if column >= 0 else (f.F[f.m :], f.stride)
    own = f.k * pitch + first
    for i in range(width):
        for j in range(0, i + 1, LANES):
            total = reduced(times(0.0, 0.0), rows, first + i, pitch, rows, first + j, pitch, f.k)
            store(block[0], i * length + j, total)
            total = reduced(total, rows, own + i, pitch, rows, own + j, pitch, f.m - f.k)
            store(block[1], i * length + j, total)
        for j in range(i + 1):
            base, sign = (f.S[f.group, column + i, column + j], 1) if column >= 0 else (0.0, -1)
            block[0, i, j] = base + sign * block[0, i, j]
            block[1, i, j] = base + sign * block[1, i, j]
    return determinant_ratio(block, width)
