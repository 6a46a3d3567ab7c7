"""The objective of the prediction, F(A) + λ·h(A), in standardised coordinates.

    F(A) = ‖X - XA‖² / 2n        h(A) = tr((I + A∘A/d)^d) - d

Write A[i, j] = Z[i, j] · σ[j] / σ[i]. The scales cancel around every cycle, so h(A) = h(Z), and
F(A) = Σ σ[j]² · (e_j - z_j)ᵀ R (e_j - z_j) / 2 for the correlations R. The problem is the same,
but Z is of order 1 whatever the units, which lets h be computed in single precision.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nocurl_core.discover.paper.lbfgs import Point
from nocurl_core.numerics.arrays import Bools, Floats
from nocurl_core.numerics.jit import kernel
from nocurl_core.numerics.threads import product

Singles = NDArray[np.float32]

# Products of two entries above this are never denormal, which would slow the powers many times.
_FLOOR = 1e-18
# With fewer rows than columns the loss falls without end. This share of a variance counts as none.
_EXACT_FIT = 1e-4


@dataclass(frozen=True)
class Objective:
    """`free` marks the entries of Z that may move, and `weight` is λ.

    In h a required edge counts as a strong one whatever its weight, so paths against it pay.
    """

    correlation: Floats
    variances: Floats
    free: Bools
    required: Bools
    weight: float

    def __call__(self, z: Floats) -> Point:
        steps = _steps(z, self.required)
        # A step that is too long overflows h. The line search then shortens it.
        with np.errstate(over="ignore", invalid="ignore"):
            returns = np.ascontiguousarray(_power_less_identity(steps, len(z) - 1).T)
        fitted = product(self.correlation, z)
        losses, gradient = _least_squares(self.correlation, self.variances, z, fitted)
        penalty, curvature = _add_penalty(
            gradient, self.variances, self.free, self.weight, z, steps, returns
        )
        # By the median, or one column in large units would hide the progress of all the others.
        scale = len(z) * np.sort(losses + _EXACT_FIT * self.variances)[len(z) // 2]
        return Point(z, losses.sum() + penalty, gradient, curvature, scale)


def _power_less_identity(steps: Singles, exponent: int) -> Singles:
    """(I + steps)^exponent - I by squaring.

    With the identity left out every term is positive, so nothing cancels, and h keeps its
    relative precision as it nears zero.
    """
    power = steps
    for bit in f"{exponent:b}"[1:]:
        power = _add_both(product(power, power), power, power)
        if bit == "1":
            power = _add_both(product(power, steps), power, steps)
    return power


@kernel
def _steps(z: Floats, required: Bools) -> Singles:
    steps = np.empty(z.shape, np.float32)
    for i in range(len(z)):
        for j in range(len(z)):
            steps[i, j] = (z[i, j] * z[i, j] + required[i, j]) / len(z) + _FLOOR
    return steps


@kernel
def _add_both(total: Singles, left: Singles, right: Singles) -> Singles:
    flat_total, flat_left, flat_right = total.ravel(), left.ravel(), right.ravel()
    for entry in range(total.size):
        flat_total[entry] += flat_left[entry] + flat_right[entry]
    return total


@kernel
def _least_squares(
    correlation: Floats, variances: Floats, z: Floats, fitted: Floats
) -> tuple[Floats, Floats]:
    """Each column's part of F, and the gradient of F, which overwrites `fitted`, RZ."""
    losses = np.empty(len(z))
    for j in range(len(z)):
        losses[j] = variances[j] * (correlation[j, j] - fitted[j, j]) / 2
    for i in range(len(z)):
        for j in range(len(z)):
            fitted[i, j] = variances[j] * (fitted[i, j] - correlation[i, j])
            losses[j] += fitted[i, j] * z[i, j] / 2
    return losses, fitted


@kernel
def _add_penalty(
    gradient: Floats,
    variances: Floats,
    free: Bools,
    weight: float,
    z: Floats,
    steps: Singles,
    returns: Singles,
) -> tuple[float, Floats]:
    """Add λ·∇h to `gradient`, zero its fixed entries, and return λ·h and the curvature.

    returns[i, j] weighs the walks from j back to i, and ∇h = 2·returns∘Z.
    """
    h, curvature = 0.0, np.empty(z.shape)
    for i in range(len(z)):
        h += returns[i, i] + steps[i, i]
        for j in range(len(z)):
            h += returns[i, j] * steps[i, j]
            stiffness = 2 * weight * returns[i, j]
            gradient[i, j] = (gradient[i, j] + stiffness * z[i, j]) * free[i, j]
            curvature[i, j] = variances[j] + stiffness
    return weight * h, curvature
