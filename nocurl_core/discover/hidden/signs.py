"""Quick signs that a graph is imitating a widespread cause. Only then is one looked for.

In a sparse DAG, two parents of a child are partially correlated *against* the product of their
edges. Effects of a common cause are partially correlated *with* each other all round, which gives
the partial correlations a large eigenvalue. In a short table too few of those edges are drawn, and
the sign is instead that the residuals still share the table's first principal component.
"""

from math import sqrt

import numpy as np

from nocurl_core.discover.descent.regression import Regression
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.numerics.jit import kernel

# Partial correlations are cut off at this many standard errors, so that no few edges dominate.
_CLEAR_Z = 2.5
# An eigenvalue over the length of its nodes' rows. It is √3 for four effects and √2 for three.
_CONCORDANCE = 1.47
_LANCZOS_STEPS = 24
# The variance of residuals along one direction, over the most that independent ones reach.
_LEFT_OVER = 1.1
# The fall from one eigenvalue of the correlations to the next that marks the last cause.
_CLIFF = 2.0
_POWER_STEPS = 4


class Noises:
    """Each node's noise, of variance 1, as a sum of features: a sparse matrix, row by row.

    A category's first column stands for it. Only the `size` measured features are kept.
    """

    def __init__(self, fitted: Regression, start: Ints, size: int) -> None:
        nodes = np.arange(len(fitted.residual))
        node = np.append(np.repeat(fitted.children, np.diff(fitted.begin)), nodes)
        column = np.append(fitted.columns, start[nodes])
        value = np.append(-fitted.coefficients, np.ones(len(nodes))) / np.sqrt(
            fitted.residual[node]
        )
        kept = np.flatnonzero(column < size)
        kept = kept[np.argsort(node[kept], kind="stable")]
        self.node, self.column, self.value = node[kept], column[kept], value[kept]
        self.size, self._nodes = size, len(nodes)

    def of(self, features: Floats) -> Floats:
        return np.bincount(self.node, self.value * features[self.column], self._nodes).astype(float)

    def weights(self, noises: Floats) -> Floats:
        """The weights on features that give the same sum as `noises` on the noises."""
        return np.bincount(self.column, self.value * noises[self.node], self.size).astype(float)


def concordant_sums(noises: Noises, rows: float, at_least: int = 0) -> Floats:
    """(causes, features): a first guess at each cause that the partial correlations show."""
    keys, products = _precision_entries(noises.node, noises.column, noises.value, noises.size)
    keys, which = np.unique(keys, return_inverse=True)
    a, b = np.divmod(keys, noises.size)
    scale = np.sqrt(np.bincount(noises.column, noises.value**2, noises.size)) + 1e-9
    partial = -np.bincount(which, products) / (scale[a] * scale[b])
    z = np.clip(partial * sqrt(rows) / _CLEAR_Z, -1, 1)
    lengths = np.bincount(a, z**2, noises.size) + np.bincount(b, z**2, noises.size)
    basis, projected = _lanczos(a, b, z, lengths + 1)
    values, vectors = np.linalg.eigh(projected)
    values, vectors = values[::-1], vectors.T[::-1] @ basis
    is_shown = (values > 1) & (values > _CONCORDANCE * np.sqrt(vectors**2 @ lengths))
    is_shown[:at_least] = True
    sums: Floats = vectors[is_shown] * scale
    return sums


def is_left_over(noises: Noises, S: Floats, is_open: Bools, rows: float) -> bool:
    """Whether the noises of the nodes that `is_open` marks share the first principal component."""
    component = S[np.einsum("ij,ij->i", S, S).argmax()]
    for _ in range(_POWER_STEPS):
        component = S @ (component / np.linalg.norm(component))
    direction = noises.of(component) * is_open
    weights = noises.weights(direction)
    most = (1 + sqrt(is_open.sum() / rows)) ** 2 * (direction @ direction)
    return bool(weights @ S @ weights > _LEFT_OVER * most)


def leading_components(S: Floats, most: int) -> tuple[Floats, int]:
    """The first principal components as rows, and how many come before a cliff; 0 if none does."""
    most = min(most, len(S) - 1)
    basis = S[:, np.argsort(-np.einsum("ij,ij->i", S, S), kind="stable")[: 2 * most + 2]]
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(S @ basis)[0]
    values, vectors = np.linalg.eigh(basis.T @ S @ basis)
    values = np.maximum(values[::-1][: most + 1], 0.5)
    falls = values[:-1] / values[1:]
    return (basis @ vectors).T[::-1][:most], int(falls.argmax() + 1) * bool(falls.max() > _CLIFF)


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
