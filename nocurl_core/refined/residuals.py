"""What a fitted graph leaves unexplained in each row, and whether it looks like plain noise."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.arrays import Floats, Ints
from nocurl_core.descent.noise import measure_noise
from nocurl_core.descent.problem import Graph
from nocurl_core.descent.regression import Regression
from nocurl_core.jit import kernel
from nocurl_core.moments.dataset import Moments
from nocurl_core.refined.scoring import Scoring

Singles = NDArray[np.float32]

# Times the rows, more unevenness than plain noise shows by chance.
_CHANCE = 10.0


class Residuals(NamedTuple):
    """lines: (nodes, rows of the sample), standardised; 0 where there is nothing to judge.
    unevenness: as in `Noise`, less what chance explains.
    """

    regression: Regression
    lines: Singles
    unevenness: Floats


def residuals(scoring: Scoring, moments: Moments, graph: Graph) -> Residuals:
    dataset, basis = scoring.dataset, scoring.basis
    fitted, d = scoring.regress(moments, graph), len(graph.order)
    begin = fitted.begin[np.searchsorted(fitted.children, np.arange(d + 1))]
    # Each node's own column follows its terms.
    columns = np.insert(fitted.columns, begin[1:], basis.start[:d])
    coefficients = np.insert(-fitted.coefficients, begin[1:], 1.0) / moments.deviation[columns]
    weights, begin = dataset.counted_rows.astype(float), begin + np.arange(d + 1)
    features = dataset.features(basis)
    lines, unevenness = _measure(features, weights, dataset.group, begin, columns, coefficients)
    unevenness = np.maximum(
        unevenness - _CHANCE / np.maximum(np.count_nonzero(lines, axis=1), 1), 0
    )
    is_unjudged = dataset.is_idle | basis.is_category
    lines[is_unjudged], unevenness[is_unjudged] = 0, 0
    # A yes or no is always noisiest where it is least certain, which is no sign of a wrong model.
    for node in np.flatnonzero(unevenness):
        x = dataset.sample.values[node]
        unevenness[node] *= ((x > np.nanmin(x)) & (x < np.nanmax(x))).any()
    return Residuals(fitted, lines, unevenness)


@kernel
def _measure(
    features: Floats, weights: Floats, group: Ints, begin: Ints, columns: Ints, coefficients: Floats
) -> tuple[Singles, Floats]:
    d, n = len(group), features.shape[1]
    lines, unevenness, work = np.empty((d, n), np.float32), np.empty(d), np.empty((2, n))
    for node in range(d):
        counts, family = weights[group[node]], slice(begin[node], begin[node + 1])
        noise = measure_noise(features, counts, columns[family], coefficients[family], work)
        unevenness[node] = noise.unevenness
        for row in range(n):
            lines[node, row] = work[0, row] * counts[row]
    return lines, unevenness
