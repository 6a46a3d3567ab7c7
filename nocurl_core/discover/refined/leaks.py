"""Remove the edges that only make up for an imperfect path between their ends.

A column that is coarse, measured with error or fitted with a slightly wrong shape does not fully
separate the columns on either side of it. What leaks past it is a small share of their dependence,
but with enough rows it is significant. Columns that nothing else relates have no such leak.
"""

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.problem import REQUIRED, Graph
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats, Ints

# The share of a pair's whole dependence that an edge must keep, given the child's other parents.
_LEAK = 0.15
# A leak needs both of its arms, so below this gain a row (r = 0.63) its share falls with the whole.
_CLOSE = 0.5
# Leaks on several paths may cancel in the whole. This is their gain a row if the other parents
# explain all of a parent; it matters only with tens of thousands of rows.
_CROSS_LEAK = 0.014


def without_leaks(scoring: Scoring, moments: Moments, graph: Graph) -> Graph:
    """Each family loses its worst leak, and is fitted again, until none is left."""
    basis, d = scoring.basis, len(graph.order)
    rows = moments.rows[scoring.dataset.group]
    leniency = min(scoring.charges.sparsity, 1)
    while True:
        fitted = scoring.regress(moments, graph)
        parents, children = fitted.parents, fitted.children
        direct, whole = np.log(fitted.ratio), _dependence(scoring, moments, parents, children)
        # An edge that keeps most of the dependence is no leak, but gets no discount here either.
        allowance = np.where(2 * direct < whole, _LEAK * whole * np.minimum(whole / _CLOSE, 1), 0)
        allowance = leniency * np.maximum(allowance, _CROSS_LEAK * _overlap(fitted))
        is_leak = rows[children] * (direct - allowance) < scoring.charges.usual
        is_leak &= scoring.rule[children, parents] != REQUIRED
        if not is_leak.any():
            return graph
        kept_share, worst = direct / (whole + 1e-12), np.full(d, np.inf)
        np.minimum.at(worst, children[is_leak], kept_share[is_leak])
        is_leak &= kept_share == worst[children]
        lost = np.full(d, -1)
        lost[children[is_leak]] = parents[is_leak]
        gone = lost[graph.children]
        graph = graph.keeping((basis.owners[:, graph.terms] != gone).all(axis=0))


def _overlap(fitted: Regression) -> Floats:
    """The share of each parent that the others explain; a half if it has several features."""
    is_line = np.diff(fitted.begin) == 1
    slopes = np.append(fitted.coefficients, 0)[fitted.begin[:-1]]
    own = fitted.residual[fitted.children] * (fitted.ratio - 1) / (slopes**2 + 1e-300)
    has_others = np.bincount(fitted.children)[fitted.children] > 1
    return np.where(is_line, np.clip(1 - own, 0, 1), has_others / 2)


def _dependence(scoring: Scoring, moments: Moments, a: Ints, b: Ints) -> Floats:
    """Each pair's gain a row as a straight edge with nothing else in the family."""
    basis, S = scoring.basis, moments.S[0]
    squares = S[basis.start[a], basis.start[b]] ** 2
    if lags := scoring.dataset.lags:
        squares = _beside_last_value(S, basis.start[[a, b, b + len(scoring.rule) // (lags + 1)]])
    for at in np.flatnonzero(basis.is_category[a] | basis.is_category[b]):
        squares[at] = (S[basis.own(a[at]), basis.own(b[at])] ** 2).sum()
    dependence: Floats = -np.log1p(-np.minimum(squares, 0.999))
    return dependence


def _beside_last_value(S: Floats, features: Ints) -> Floats:
    """Squared correlations given the child's last value, as slow series all resemble each other."""
    a, b, last = features
    unexplained = (1 - S[a, last] ** 2) * (1 - S[b, last] ** 2)
    squares: Floats = (S[a, b] - S[a, last] * S[b, last]) ** 2 / np.maximum(unexplained, 1e-12)
    return squares
