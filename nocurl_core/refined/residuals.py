"""What a fitted graph leaves unexplained in each row."""

import numpy as np

from nocurl_core.arrays import Floats, Ints
from nocurl_core.descent.regression import Regression
from nocurl_core.jit import kernel
from nocurl_core.moments.dataset import Moments


def residuals(features: Floats, moments: Moments, start: Ints, fitted: Regression) -> Floats:
    """(nodes, rows) in single precision, standardised; 0 where a needed value is missing."""
    first_edge = np.searchsorted(fitted.children, np.arange(len(fitted.residual) + 1))
    slopes = fitted.coefficients / moments.deviation[fitted.columns]
    return _residuals(
        features, moments.deviation, start, fitted.begin[first_edge], fitted.columns, slopes
    )


@kernel
def _residuals(
    features: Floats, deviation: Floats, start: Ints, begin: Ints, columns: Ints, slopes: Floats
) -> Floats:
    n = features.shape[1]
    out, left = np.empty((len(begin) - 1, n), np.float32), np.empty(n)
    for node in range(len(out)):
        for row in range(n):
            left[row] = features[start[node], row] / deviation[start[node]]
        for at in range(begin[node], begin[node + 1]):
            line, slope = features[columns[at]], slopes[at]
            for row in range(n):
                left[row] -= slope * line[row]
        count = total = squares = 0.0
        for row in range(n):
            count += not np.isnan(left[row])
            total += 0.0 if np.isnan(left[row]) else left[row]
        for row in range(n):
            left[row] = 0.0 if np.isnan(left[row]) else left[row] - total / count
            squares += left[row] * left[row]
        scale = (count / squares) ** 0.5 if squares > 0 else 0.0
        for row in range(n):
            out[node, row] = left[row] * scale
    return out
