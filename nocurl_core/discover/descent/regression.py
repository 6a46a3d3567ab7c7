"""Fit the coefficients of a chosen graph."""

from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.cholesky import removal_ratio
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel


class Regression(NamedTuple):
    """One entry an edge, by child and then by parent.

    An edge's covariance columns are columns[begin[e]:begin[e + 1]]. `coefficients` runs beside
    them, and explains the child's first column. `ratio` is the factor by which the child's
    residual would grow without the edge. `residual` is each node's residual variance.
    """

    parents: Ints
    children: Ints
    begin: Ints
    columns: Ints
    coefficients: Floats
    ratio: Floats
    residual: Floats


def regress(S: Floats, group: Ints, start: Ints, owner: Ints, graph: Graph) -> Regression:
    """Regress each node on its terms. The arguments are those of `Problem`."""
    d = len(group)
    pairs = graph.children * d + owner[graph.terms]
    by_edge = np.lexsort((graph.terms, pairs))
    terms = graph.terms[by_edge]
    pairs, first_term = np.unique(pairs[by_edge], return_index=True)
    widths = start[terms + 1] - start[terms]
    ends = np.concatenate([[0], np.cumsum(widths)])
    columns = np.arange(ends[-1]) + np.repeat(start[terms] - ends[:-1], widths)
    regression = Regression(
        parents=pairs % d,
        children=pairs // d,
        begin=np.append(ends[first_term], ends[-1]),
        columns=columns,
        coefficients=np.empty(len(columns)),
        ratio=np.empty(len(pairs)),
        residual=np.empty(d),
    )
    first_edge = np.searchsorted(regression.children, np.arange(d + 1))
    _solve(S, group, start, first_edge, regression)
    return regression


@kernel
def _solve(S: Floats, group: Ints, start: Ints, first_edge: Ints, out: Regression) -> None:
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
            width = out.begin[edge + 1] - out.begin[edge]
            block = np.empty((2, width, width))
            out.ratio[edge] = removal_ratio(M, block, out.begin[edge] - first, width, k, m)
