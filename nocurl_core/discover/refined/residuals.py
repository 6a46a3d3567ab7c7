"""What a fitted graph leaves unexplained in each row, and whether it looks like plain noise."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.noise import measure_noise
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.numerics.jit import kernel

# Times the rows, more heteroscedasticity than plain noise shows by chance.
_CHANCE = 10.0


class Residuals(NamedTuple):
    """lines: (nodes, rows of the sample), standardised; 0 where there is nothing to judge.
    rows: how many rows each node has a residual in.
    heteroscedasticity: as in `Noise`, less what chance explains.
    is_gaussian: no residual, nor all together, has more negentropy than chance explains.
    """

    regression: Regression
    lines: Singles
    rows: Ints
    heteroscedasticity: Floats
    is_gaussian: bool

    def joins(self, a: int, b: int) -> bool:
        """Whether the graph has an edge between the two, either way."""
        parents, children = self.regression.parents, self.regression.children
        return bool(((parents == a) & (children == b) | (parents == b) & (children == a)).any())


def residuals(scoring: Scoring, moments: Moments, graph: Graph) -> Residuals:
    dataset, basis = scoring.dataset, scoring.basis
    fitted, d = scoring.regress(moments, graph), len(graph.order)
    begin = fitted.begin[np.searchsorted(fitted.children, np.arange(d + 1))]
    # Each node's own column follows its terms.
    columns = np.insert(fitted.columns, begin[1:], basis.start[:d])
    coefficients = np.insert(-fitted.coefficients, begin[1:], 1.0) / moments.deviation[columns]
    weights, begin = dataset.counted_rows.astype(float), begin + np.arange(d + 1)
    features = dataset.features(basis)
    lines, negentropy, heteroscedasticity = _measure(
        features, weights, dataset.group, begin, columns, coefficients
    )
    rows = np.maximum(np.count_nonzero(lines, axis=1), 1)
    heteroscedasticity = np.maximum(heteroscedasticity - _CHANCE / rows, 0)
    is_unjudged = ~dataset.is_number | dataset.is_selective
    is_unjudged[list(scoring.formulas)] = True
    is_unjudged[fitted.children[dataset.is_selective[fitted.parents]]] = True
    lines[is_unjudged], heteroscedasticity[is_unjudged] = 0, 0
    # Levels are always noisiest where they are least certain, which is no sign of a wrong model.
    heteroscedasticity[[bool(column.levels) for column in dataset.columns]] = 0
    # Each is about χ² with 4 degrees of freedom if the noise is Gaussian.
    tests = (2 * rows * negentropy)[~is_unjudged]
    is_gaussian = (
        tests.max(initial=0) < 35 and tests.sum() <= 4 * len(tests) + 12 * len(tests) ** 0.5
    )
    return Residuals(fitted, lines, rows, heteroscedasticity, bool(is_gaussian))


@kernel
def _measure(
    features: Floats, weights: Floats, group: Ints, begin: Ints, columns: Ints, coefficients: Floats
) -> tuple[Singles, Floats, Floats]:
    d, n = len(group), features.shape[1]
    lines, work = np.empty((d, n), np.float32), np.empty((2, n))
    negentropy, heteroscedasticity = np.empty(d), np.empty(d)
    for node in range(d):
        counts, family = weights[group[node]], slice(begin[node], begin[node + 1])
        noise = measure_noise(features, counts, columns[family], coefficients[family], work)
        negentropy[node], heteroscedasticity[node] = noise
        for row in range(n):
            lines[node, row] = work[0, row] * counts[row]
    return lines, negentropy, heteroscedasticity
