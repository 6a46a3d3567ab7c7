"""How far a residual is from plain Gaussian noise."""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import hot_kernel, inline_kernel


class Noise(NamedTuple):
    """Both in nats a row, and to second order.

    negentropy: how much less entropy it has than a Gaussian (Hyvärinen 1998).
    heteroscedasticity: how much its size depends on the fitted value.
    """

    negentropy: float
    heteroscedasticity: float


def _gaussian_calibration() -> tuple[Floats, Floats]:
    """The Gaussian means of the four shapes that `measure_noise` averages, and the inverse
    covariance of what mean and variance leave of them.
    """
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    t = 1 / (1 + z * z / 4)
    shapes = np.array([np.ones_like(z), z, z * z, t, z * t, t**3, z * t**3])
    gram = shapes * weights @ shapes.T / weights.sum()
    return gram[0, 3:].copy(), np.linalg.inv(gram)[3:, 3:].copy()


_MEANS, _PRECISION = _gaussian_calibration()


@hot_kernel
def standardise(x: Floats, weights: Floats) -> None:
    """In place, with 0 for NaN."""
    count = total = squares = 0.0
    for row in range(len(x)):
        weight, value = (weights[row], x[row]) if x[row] == x[row] else (0.0, 0.0)
        count, total = count + weight, total + weight * value
    for row in range(len(x)):
        x[row] = x[row] - total / count if x[row] == x[row] else 0.0
        squares += weights[row] * x[row] * x[row]
    scale = (count / squares) ** 0.5 if squares > 0 else 0.0
    for row in range(len(x)):
        x[row] *= scale


@inline_kernel
def _correlation_squared(n: float, x: float, xx: float, y: float, yy: float, xy: float) -> float:
    spread = (n * xx - x * x) * (n * yy - y * y)
    return (n * xy - x * y) ** 2 / spread if spread > 1e-12 * n**4 else 0.0


@hot_kernel
def measure_noise(
    lines: Floats, weights: Floats, columns: Ints, coefficients: Floats, work: Floats
) -> Noise:
    """Judge Σ coefficients[i] · lines[columns[i]], whose last line is the one explained.

    Rows count by `weights`, and not at all if a value is missing. The shapes averaged are
    bounded, so that no outlier sways them. `work` is (2, rows), and ends with the standardised
    residual in its first line.
    """
    z, fit, last = work[0], work[1], len(coefficients) - 1
    for row in range(len(z)):
        fit[row] = 0.0
    for i in range(last):
        line, coefficient = lines[columns[i]], coefficients[i]
        for row in range(len(z)):
            fit[row] += coefficient * line[row]
    line, coefficient = lines[columns[last]], coefficients[last]
    for row in range(len(z)):
        z[row] = fit[row] + coefficient * line[row]
    standardise(z, weights)
    standardise(fit, weights)

    n = a = b = c = e = aa = slope = slopes = bowl = bowls = a_slope = a_bowl = 0.0
    for row in range(len(z)):
        weight = weights[row] if z[row] else 0.0
        t, u = 1 / (1 + z[row] * z[row] / 4), 1 / (1 + fit[row] * fit[row] / 8)
        once, thrice, v = weight * t, weight * t * t * t, fit[row] * u
        n, a, aa = n + weight, a + once, aa + once * t
        b, c, e = b + z[row] * once, c + thrice, e + z[row] * thrice
        slope, slopes, a_slope = slope + weight * v, slopes + weight * v * v, a_slope + once * v
        bowl, bowls, a_bowl = bowl + weight * u, bowls + weight * u * u, a_bowl + once * u
    if n == 0:
        return Noise(0.0, 0.0)
    sums, total = (a, b, c, e), 0.0
    for i in range(4):
        for j in range(4):
            total += (sums[i] / n - _MEANS[i]) * _PRECISION[i, j] * (sums[j] / n - _MEANS[j])
    heteroscedasticity = _correlation_squared(n, a, aa, slope, slopes, a_slope)
    heteroscedasticity += _correlation_squared(n, a, aa, bowl, bowls, a_bowl)
    return Noise(total / 2, heteroscedasticity / 2)
