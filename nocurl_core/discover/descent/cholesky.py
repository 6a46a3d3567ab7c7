"""Regressions from a covariance: one Cholesky factor answers for every change of one term."""

from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import Problem
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import FLOOR
from nocurl_core.numerics.jit import hot_kernel, inline_kernel


class Scratch(NamedTuple):
    """Work space. A family's columns are those of its terms, and then the node's own.

    L: the Cholesky factor of their covariance, with the diagonal inverted. M: L⁻¹.
    Q: L⁻¹ S[columns, :]; `held` names the group and the columns that its rows now hold.
    before, after: every column's variance given the terms, and given the node as well.
    uses: for each node, how many of its terms the family has.
    """

    columns: Ints
    L: Floats
    M: Floats
    Q: Floats
    held: Ints
    before: Floats
    after: Floats
    block: Floats
    uses: Ints
    residual: Floats


def new_scratch(problem: Problem) -> Scratch:
    size = problem.S.shape[1]
    widest = int(np.diff(problem.start).max())
    # Untouched rows cost no memory, so there is room for any family that the rows can support.
    most = min(size, int(problem.rows.max())) + 2 * widest
    return Scratch(
        columns=np.empty(most, np.int64),
        L=np.empty(most * most),
        M=np.empty(most * most),
        Q=np.empty((most, size)),
        held=np.full(most + 2, -1),
        before=np.empty(size),
        after=np.empty(size),
        block=np.empty((2, widest, widest)),
        uses=np.zeros(len(problem.rows), np.int64),
        residual=np.empty((2, problem.shapes.lines.shape[1])),
    )


@hot_kernel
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


@inline_kernel
def removal_ratio(M: Floats, block: Floats, first: int, width: int, k: int, m: int) -> float:
    """The factor by which the residual grows without the family's columns from `first` on."""
    for i in range(width):
        for j in range(i + 1):
            value = 0.0
            for row in range(first + i, m):
                if row == k:
                    block[0, i, j] = value
                value += M[row * m + first + i] * M[row * m + first + j]
            block[1, i, j] = value
    return float(block[1, 0, 0] / block[0, 0, 0]) if width == 1 else determinant_ratio(block, width)


@inline_kernel
def addition_ratio(S: Floats, scratch: Scratch, first: int, width: int, k: int, m: int) -> float:
    """The factor by which the residual shrinks with the covariance's columns from `first` on."""
    Q, block = scratch.Q, scratch.block
    for i in range(width):
        block[0, i, i], block[1, i, i] = scratch.before[first + i], scratch.after[first + i]
        for j in range(i):
            value = S[first + i, first + j]
            for row in range(m):
                if row == k:
                    block[0, i, j] = value
                value -= Q[row, first + i] * Q[row, first + j]
            block[1, i, j] = value
    return determinant_ratio(block, width)


@hot_kernel
def _solve_row(Q: Floats, source: Floats, L: Floats, i: int, m: int) -> None:
    """Row i of Q by forward substitution, four earlier rows at a time to spare stores."""
    out, scale = Q[i], L[i * m + i]
    for x in range(len(out)):
        out[x] = source[x] * scale
    for j in range(0, i, 4):
        j1, j2, j3 = min(j + 1, i - 1), min(j + 2, i - 1), min(j + 3, i - 1)
        a, b = L[i * m + j] * scale, L[i * m + j1] * scale * (j + 1 < i)
        c, e = L[i * m + j2] * scale * (j + 2 < i), L[i * m + j3] * scale * (j + 3 < i)
        qa, qb, qc, qe = Q[j], Q[j1], Q[j2], Q[j3]
        for x in range(len(out)):
            out[x] -= a * qa[x] + b * qb[x] + c * qc[x] + e * qe[x]


@inline_kernel
def residualise(problem: Problem, group: int, scratch: Scratch, k: int, m: int) -> None:
    """Fill Q, before and after. Rows that the last family left in Q are kept."""
    Q, held, before, after = scratch.Q, scratch.held, scratch.before, scratch.after
    S, variance = problem.S[group], problem.variance[group]
    is_held = held[0] == group
    held[0] = group
    for x in range(len(before)):
        before[x] = variance[x]
    for i in range(m):
        is_held = is_held and held[i + 1] == scratch.columns[i]
        if not is_held:
            held[i + 1], held[i + 2] = scratch.columns[i], -1
            _solve_row(Q, S[scratch.columns[i]], scratch.L, i, m)
        row = Q[i]
        source, out = (after if i > k else before), (after if i >= k else before)
        if i == k:
            for x in range(len(out)):
                out[x] = source[x] - row[x] * row[x]
        else:
            for x in range(len(out)):
                out[x] -= row[x] * row[x]
