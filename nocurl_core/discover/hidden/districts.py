"""Fit nodes whose noises are correlated, by residual iterative conditional fitting.

A hidden cause of two nodes shows only as a covariance of their noises. A *district* is a set of
nodes that such pairs connect. The method is that of Drton, Eichler and Richardson (2009).
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.hidden.posterior import Posterior
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel

_MOST_SWEEPS = 100
_TOLERANCE = 1e-7


class District(NamedTuple):
    """Each node's noise is `noises @ features[columns]`, and `covariance` is that of the noises."""

    columns: Ints
    noises: Floats
    covariance: Floats
    log_determinant: float


@lru_cache(4096)
def district_of(node: int, pairs: frozenset[Pair]) -> tuple[int, ...]:
    """The nodes that `pairs` connect to `node`, itself among them, in rising order."""
    nodes, count = {node}, 0
    while count < len(nodes):
        count = len(nodes)
        nodes.update(*(pair for pair in pairs if not nodes.isdisjoint(pair)))
    return tuple(sorted(nodes))


def fit_district(
    S: Floats,
    start: Ints,
    nodes: Sequence[int],
    terms: Sequence[Iterable[int]],
    pairs: Iterable[Pair],
) -> District:
    """`terms` are those of each of `nodes`, none of which has more than one column."""
    columns, ends = [], [0]
    for node, family in zip(nodes, terms, strict=True):
        columns += [at for term in (*family, node) for at in range(start[term], start[term + 1])]
        ends.append(len(columns))
    is_paired = np.zeros((len(nodes), len(nodes)), bool)
    for a, b in pairs:
        if a in nodes:
            at = nodes.index(a), nodes.index(b)
            is_paired[at] = is_paired[at[::-1]] = True
    places = np.array(columns)
    return District(places, *_fit(S, places, np.array(ends), is_paired))


def posterior_of(
    S: Floats, group: Ints, start: Ints, graph: Graph, pairs: Sequence[Pair]
) -> Posterior:
    """That of one cause for each of `pairs`, which together give the noises their covariance."""
    weights, spread = np.zeros((len(pairs), S.shape[1])), np.eye(len(pairs))
    for nodes in {district_of(a, frozenset(pairs)) for a, _ in pairs}:
        terms = [graph.terms_of(node) for node in nodes]
        fitted = fit_district(S[group[list(nodes)].max()], start, nodes, terms, pairs)
        own = np.array([at for at, (a, _) in enumerate(pairs) if a in nodes])
        ends = np.searchsorted(nodes, [pairs[at] for at in own])
        loadings = _split(fitted.covariance, ends)
        slopes = np.linalg.solve(fitted.covariance, loadings).T
        np.add.at(weights, np.ix_(own, fitted.columns), slopes @ fitted.noises)
        spread[np.ix_(own, own)] -= slopes @ loadings
    return Posterior(weights, spread)


def _split(covariance: Floats, ends: Ints) -> Floats:
    """(nodes, pairs) loadings that give each pair its covariance, and leave every node some noise.

    The data fix only their products. A lone pair explains the same share of both its nodes.
    """
    scale = np.sqrt(covariance.diagonal())
    correlation = covariance / np.outer(scale, scale)
    shares = np.linalg.solve(2 * np.eye(len(scale)) - np.abs(correlation), np.ones(len(scale)))
    (a, b), loadings = ends.T, np.zeros((len(scale), len(ends)))
    size, tilt = np.sqrt(np.abs(correlation[a, b])), np.sqrt(shares[b] / shares[a])
    loadings[a, np.arange(len(ends))] = scale[a] * size * tilt
    loadings[b, np.arange(len(ends))] = scale[b] * np.copysign(size, correlation[a, b]) / tilt
    return loadings


@kernel
def _fit(S: Floats, columns: Ints, ends: Ints, is_paired: Bools) -> tuple[Floats, Floats, float]:
    """Regress each node in turn on its terms and on the others' noises, until nothing changes."""
    m, p = len(is_paired), len(columns)
    local, noises, omega = np.zeros((p + m, p + m)), np.zeros((m, p)), np.zeros((m, m))
    for i in range(p):
        for j in range(p):
            local[i, j] = S[columns[i], columns[j]]
    for node in range(m):
        omega[node, node] = 1.0
    used, inverse = np.empty(p + m, np.int64), np.zeros((m, m))
    L, M = np.empty((p + m) ** 2), np.empty((p + m) ** 2)
    last = result = np.inf
    for sweep in range(_MOST_SWEEPS if m > 1 else 1):
        for node in range(m):
            result = _invert_others(omega, node, inverse, used, L, M)
            _add_pseudo_variables(local, noises, inverse)
            terms = k = ends[node + 1] - 1 - ends[node]
            for at in range(terms):
                used[at] = ends[node] + at
            # The first sweep is plain least squares, which gives every node a noise.
            for other in range(m if sweep else 0):
                used[k] = p + other
                k += is_paired[node, other]
            used[k] = ends[node + 1] - 1
            factor(local, used, k + 1, L, M)
            own = M[k * (k + 2)]
            noises[node, used[k]], omega[node, node] = 1.0, 1 / own**2
            for at in range(k):
                slope = -M[k * (k + 1) + at] / own
                if at < terms:
                    noises[node, used[at]] = -slope
                else:
                    omega[node, used[at] - p] = omega[used[at] - p, node] = slope
            for a in range(m):
                for b in range(m):
                    omega[node, node] += omega[node, a] * inverse[a, b] * omega[node, b]
            result -= 2 * log(own)
        if last - result < _TOLERANCE:
            break
        last = result
    return noises, omega, result


@kernel
def _invert_others(
    omega: Floats, node: int, out: Floats, used: Ints, L: Floats, M: Floats
) -> float:
    """Invert `omega` without `node`, whose row and column become 0; return its log determinant."""
    m, result = len(omega) - 1, 0.0
    for at in range(m):
        used[at] = at + (at >= node)
    factor(omega, used, m, L, M)
    for a in range(m + 1):
        for b in range(m + 1):
            out[a, b] = 0.0
    for row in range(m):
        result -= 2 * log(M[row * (m + 1)])
        for a in range(row + 1):
            for b in range(row + 1):
                out[used[a], used[b]] += M[row * m + a] * M[row * m + b]
    return result


@kernel
def _add_pseudo_variables(local: Floats, noises: Floats, inverse: Floats) -> None:
    """Fill the last rows and columns of `local` with the covariances of `inverse @ noises`."""
    m, p = noises.shape
    weights = np.zeros((m, p))
    for a in range(m):
        for b in range(m):
            for i in range(p):
                weights[a, i] += inverse[a, b] * noises[b, i]
    for a in range(m):
        for j in range(p + a + 1):
            value = 0.0
            for i in range(p):
                value += weights[a, i] * local[j, i]
            local[p + a, j] = local[j, p + a] = value
