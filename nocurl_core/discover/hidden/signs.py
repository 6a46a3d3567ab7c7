"""Quick signs that a graph is imitating a widespread cause. Only then is one looked for.

A graph imitates such a cause by taking some of its effects as proxies for it. In a sparse DAG, two
parents of a child are partially correlated *against* the product of their edges; effects of a
common cause are partially correlated *with* each other all round. Where rows are too few to show
that, the sign is many edges that barely pass, though their ends are strongly correlated.
"""

from math import sqrt
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import Problem
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import kernel
from nocurl_core.numerics.threads import product

# Partial correlations are cut off at this many standard errors, so that no few edges dominate.
_CLEAR_Z = 2.5
# An eigenvalue over the length of its nodes' rows. It is √3 for four effects and √2 for three.
_CONCORDANCE = 1.47
_LANCZOS_STEPS = 24
# An edge is weak if it gains less than this many penalties, and a proxy if its ends alone would
# gain this many times more. Graphs without hidden causes seldom have this share of weak proxies.
_WEAK, _PROXY, _MANY = 3, 2, 0.06
# With fewer rows a column than this, a node can afford only its first proxy or two.
_SHORT = 5
# The fall from one eigenvalue of the correlations to the next that marks the last cause.
_CLIFF = 2.0
# A principal component that one column explains this well is that column.
_MEASURED = 0.93
_POWER_STEPS = 3


class Components(NamedTuple):
    """The first principal components as rows, and how many come before a cliff; 0 if none does."""

    weights: Floats
    before_cliff: int


def guesses(problem: Problem, fitted: Regression, S: Floats, most: int) -> list[Floats]:
    """Sets of further causes worth a try, each as (causes, features) weights; usually none.

    `fitted` may have hidden nodes after those of `problem`. S is the covariance given them.
    """
    rows = float(problem.rows.max())
    concordant, shown = _concordant_sums(fitted, problem.start, rows)
    weak, proxies = _weak_shares(problem, fitted, S)
    is_short = weak > _MANY and rows < _SHORT * len(S)
    if not (shown or proxies > _MANY or is_short):
        return []
    components, count = principal_components(S, most)
    along = S @ components[0]
    is_measured = (along**2 / S.diagonal()).max() > _MEASURED * (components[0] @ along)
    if not shown and (is_measured or not (count or proxies > _MANY)):
        return []
    tries = [components[: max(count, 1)], concordant[: min(max(shown, 1), most)]]
    return tries if count > shown else tries[::-1]


def principal_components(S: Floats, most: int) -> Components:
    most = min(most, len(S) - 1)
    basis = S[:, np.argsort(-np.einsum("ij,ij->i", S, S), kind="stable")[: 2 * most + 2]]
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(product(S, basis))[0]
    values, vectors = np.linalg.eigh(basis.T @ product(S, basis))
    # Falls among components that are smaller than one column say nothing of common causes.
    values = np.maximum(values[::-1][: most + 1], np.median(S.diagonal()))
    falls = values[:-1] / values[1:]
    count = int(falls.argmax()) + 1 if falls.max() > _CLIFF else 0
    return Components((basis @ vectors).T[::-1][:most], count)


def _weak_shares(problem: Problem, fitted: Regression, S: Floats) -> tuple[float, float]:
    """The shares of the measured edges that are weak, and that are weak proxies."""
    at = np.flatnonzero(np.maximum(fitted.parents, fitted.children) < len(problem.group))
    a, b = problem.start[fitted.parents[at]], problem.start[fitted.children[at]]
    gains = np.log(fitted.ratio[at])
    is_weak = problem.rows[fitted.children[at]] * gains < _WEAK * problem.penalties.usual
    alone = -np.log1p(-(S[a, b] ** 2) / (S[a, a] * S[b, b]))
    proxies = np.count_nonzero(is_weak & (alone > _PROXY * gains))
    # One such edge is no pattern.
    return np.count_nonzero(is_weak) / max(len(at), 1), (proxies > 1) * proxies / max(len(at), 1)


def _concordant_sums(fitted: Regression, start: Ints, rows: float) -> tuple[Floats, int]:
    """Weights on features by falling eigenvalue of the partial correlations that `fitted` implies,
    and how many stand out. A category's first column stands for it.
    """
    size, nodes = int(start[-1]), np.arange(len(start) - 1)
    node = np.append(np.repeat(fitted.children, np.diff(fitted.begin)), nodes)
    column = np.append(fitted.columns, start[nodes])
    value = np.append(-fitted.coefficients, np.ones(len(nodes))) / np.sqrt(fitted.residual[node])
    kept = np.flatnonzero(column < size)
    kept = kept[np.argsort(node[kept], kind="stable")]
    node, column, value = node[kept], column[kept], value[kept]
    keys, products = _precision_entries(node, column, value, size)
    keys, which = np.unique(keys, return_inverse=True)
    a, b = np.divmod(keys, size)
    scale = np.sqrt(np.bincount(column, value**2, size)) + 1e-9
    partial = -np.bincount(which, products) / (scale[a] * scale[b])
    z = np.clip(partial * sqrt(rows) / _CLEAR_Z, -1, 1)
    lengths = np.bincount(a, z**2, size) + np.bincount(b, z**2, size)
    basis, projected = _lanczos(a, b, z, lengths + 1.0)
    values, vectors = np.linalg.eigh(projected)
    values, vectors = values[::-1], vectors.T[::-1] @ basis
    is_shown = (values > 1) & (values > _CONCORDANCE * np.sqrt(vectors**2 @ lengths))
    return vectors[np.argsort(~is_shown, kind="stable")] * scale, int(is_shown.sum())


@kernel
def _precision_entries(node: Ints, column: Ints, value: Floats, size: int) -> tuple[Ints, Floats]:
    """What each family adds to the inverse covariance above its diagonal, with flat places."""
    count = first = 0
    for at in range(len(node)):
        first = first if node[at] == node[first] else at
        count += at - first
    keys, products = np.empty(count, np.int64), np.empty(count)
    count = first = 0
    for at in range(len(node)):
        first = first if node[at] == node[first] else at
        for other in range(first, at):
            keys[count] = min(column[at], column[other]) * size + max(column[at], column[other])
            products[count] = value[at] * value[other]
            count += 1
    return keys, products


@kernel
def _lanczos(a: Ints, b: Ints, z: Floats, start: Floats) -> tuple[Floats, Floats]:
    """A Krylov basis of the symmetric matrix with z at [a, b], and that matrix in the basis.

    SciPy's eigsh would take longer to import than a whole fit takes.
    """
    size, steps = len(start), min(_LANCZOS_STEPS, len(start))
    basis, projected = np.zeros((steps, size)), np.zeros((steps, steps))
    following = start.copy()
    for step in range(steps):
        length = 0.0
        for i in range(size):
            length += following[i] ** 2
        if length < 1e-12:
            break
        for i in range(size):
            basis[step, i], following[i] = following[i] / sqrt(length), 0.0
        for at in range(len(z)):
            following[a[at]] += z[at] * basis[step, b[at]]
            following[b[at]] += z[at] * basis[step, a[at]]
        for earlier in range(step, -1, -1):
            along = 0.0
            for i in range(size):
                along += following[i] * basis[earlier, i]
            for i in range(size):
                following[i] -= along * basis[earlier, i]
            projected[step, earlier] = along
    return basis, projected
