"""Fit the coefficients of a chosen graph."""

from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.cholesky import determinant_ratio
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import inner_kernel, kernel


class Regression(NamedTuple):
    """One entry an edge, by child and then by parent.

    An edge's covariance columns are columns[begin[e]:begin[e + 1]]. `coefficients` runs beside
    them, and explains the child's first column. `ratio` is the factor by which the child's
    residual would grow without the edge. `residual` is each node's residual variance.

    A product is listed under its owner alone, so its partner's edge may have no columns. The
    `ratio` of either edge counts the product as lost.
    """

    parents: Ints
    children: Ints
    begin: Ints
    columns: Ints
    coefficients: Floats
    ratio: Floats
    residual: Floats


def regress(
    S: Floats, group: Ints, start: Ints, owner: Ints, partner: Ints, graph: Graph
) -> Regression:
    """Regress each node on its terms. The arguments are those of `Problem`."""
    d = len(group)
    parents, children = graph.pairs(owner, partner)
    pairs = graph.children * d + owner[graph.terms]
    by_edge = np.lexsort((graph.terms, pairs))
    terms = graph.terms[by_edge]
    first_term = np.searchsorted(pairs[by_edge], children * d + parents)
    widths = start[terms + 1] - start[terms]
    ends = np.concatenate([[0], np.cumsum(widths)])
    columns = np.arange(ends[-1]) + np.repeat(start[terms] - ends[:-1], widths)
    regression = Regression(
        parents=parents,
        children=children,
        begin=np.append(ends[first_term], ends[-1]),
        columns=columns,
        coefficients=np.empty(len(columns)),
        ratio=np.empty(len(parents)),
        residual=np.empty(d),
    )
    first_edge = np.searchsorted(children, np.arange(d + 1))
    nodes = np.repeat(owner[terms], widths), np.repeat(partner[terms], widths)
    _solve(S, group, start, first_edge, *nodes, regression)
    return regression


@kernel
def _solve(
    S: Floats,
    group: Ints,
    start: Ints,
    first_edge: Ints,
    owner: Ints,
    partner: Ints,
    out: Regression,
) -> None:
    """`owner` and `partner` run beside `out.columns`."""
    for node in range(len(group)):
        first = out.begin[first_edge[node]]
        k = out.begin[first_edge[node + 1]] - first
        m = k + start[node + 1] - start[node]
        columns, L, M = np.empty(m, np.int64), np.empty(m * m), np.empty(m * m)
        for i in range(m):
            columns[i] = out.columns[first + i] if i < k else start[node] + i - k
        factor(S[group[node]], columns, m, L, M)
        out.residual[node] = 1 / M[k * m + k] ** 2
        for i in range(k):
            out.coefficients[first + i] = -M[k * m + i] / M[k * m + k]
        for edge in range(first_edge[node], first_edge[node + 1]):
            width = 0
            for i in range(k):
                columns[width] = i
                width += (owner[first + i] == out.parents[edge]) | (
                    partner[first + i] == out.parents[edge]
                )
            out.ratio[edge] = _ratio_without(M, columns, np.empty((2, width, width)), k, m)


@inner_kernel
def _ratio_without(M: Floats, places: Ints, block: Floats, k: int, m: int) -> float:
    """The factor by which the residual grows without the family's columns at `places`."""
    for i in range(len(block[0])):
        for j in range(i + 1):
            value = 0.0
            for row in range(places[i], m):
                if row == k:
                    block[0, i, j] = value
                value += M[row * m + places[i]] * M[row * m + places[j]]
            block[1, i, j] = value
    return determinant_ratio(block, len(block[0]))
