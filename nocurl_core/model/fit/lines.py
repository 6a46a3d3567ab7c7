"""The least-squares fit of every node, which is all that a plain number needs."""

from collections.abc import Mapping, Sequence

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.model.fit.sample import Sample, row_means
from nocurl_core.model.mechanisms import Discrete, outcomes
from nocurl_core.numerics.arrays import Floats, Ints, Singles
from nocurl_core.numerics.jit import hot_kernel
from nocurl_core.spec.model import Array, MechanismData
from nocurl_core.spec.schema import Column

# The squared t beyond which noise is taken to change with the score, among many nodes.
_CLEAR = 25


class Lines:
    """`scales` and `intercepts` are the deviation and the mean of each node, on its scale."""

    def __init__(
        self, dataset: Dataset, columns: Sequence[Column], sample: Sample, regression: Regression
    ) -> None:
        self._columns, self._sample, self._regression = columns, sample, regression
        basis, d = sample.features.basis, len(columns)
        self._first = basis.start[:d]
        self._begin = regression.begin[np.searchsorted(regression.children, np.arange(d + 1))]
        self.scales = dataset.scales
        self.intercepts = basis.centre + basis.scale * sample.features.mean[self._first]

    def residuals(self, z: Floats) -> Floats:
        """(nodes, rows), in the nodes' `scales`. NaN where one was forced, or its family blank."""
        fitted, noise = self._regression, z[self._first]
        _subtract(noise, np.ascontiguousarray(z), self._begin, fitted.columns, fitted.coefficients)
        if self._sample.is_own is not None:
            noise[~self._sample.is_own] = np.nan
        return noise

    def widening(self, nodes: Ints, noise: Singles, spread: Floats) -> dict[int, float]:
        """For those of the nodes whose standardised `noise` clearly changes with their score."""
        scores = self._sample.z[self._first[nodes]] - noise[nodes] * spread[nodes, None]
        sizes = np.abs(noise[nodes])
        mean, variance = row_means(sizes), row_means(scores * scores)
        slopes = (row_means(sizes * scores) - mean * row_means(scores)) / variance
        is_clear = slopes**2 * variance * noise.shape[1] > _CLEAR * (1 - mean**2)
        shares = slopes / mean / self.scales[nodes]
        is_clear &= (variance > 1e-6) & np.isfinite(shares)
        return dict(zip(nodes[is_clear].tolist(), shares[is_clear].tolist(), strict=True))

    def discrete(self, node: int, S: Floats) -> Discrete:
        """With chances that are straight in the features."""
        features, column = self._sample.features, self._columns[node]
        span, own = slice(self._begin[node], self._begin[node + 1]), features.own(node)
        terms = self._regression.columns[span]
        coefficients: Floats = self._regression.coefficients[None, span]
        if len(own) > 1:
            solved = np.linalg.lstsq(S[np.ix_(terms, terms)], S[np.ix_(terms, own)])[0]
            coefficients = solved.T.astype(float)
        coefficients = coefficients * features.indicator_units(node)
        shares = row_means(outcomes(column, self._sample.values[node]))
        return Discrete(node, column, features, terms, coefficients, shares, 0.0)

    def packed(
        self,
        discrete: Mapping[int, Discrete],
        spread: Floats,
        smearing: dict[int, float],
        widening: dict[int, float],
    ) -> MechanismData:
        """The `discrete` mechanisms take the place of their nodes' lines."""
        basis, d = self._sample.features.basis, len(self._columns)
        widths, counts = np.diff(basis.start)[:d], np.diff(self._begin)
        first = np.concatenate([[0], np.cumsum(widths * counts)])
        nodes = np.repeat(np.arange(d), counts)
        coefficients, intercepts = np.zeros(first[-1]), np.repeat(self.intercepts, widths)
        places = np.arange(len(nodes)) + (first - self._begin)[nodes]
        coefficients[places] = self._regression.coefficients * self.scales[nodes]
        for node, each in discrete.items():
            coefficients[first[node] : first[node + 1]] = each.coefficients.ravel()
            intercepts[basis.own(node)] = each.intercepts
        return MechanismData(
            begin=Array.of(self._begin, "i4"),
            features=Array.of(self._regression.columns, "i4"),
            coefficients=Array.of(coefficients),
            intercepts=Array.of(intercepts),
            spread=Array.of(spread),
            logistic=[node for node, each in discrete.items() if each.is_logistic],
            smearing=smearing,
            widening=widening,
            tables={
                node: (Array.of(each.table[0], "i4"), Array.of(each.table[1]))
                for node, each in discrete.items()
                if each.table
            },
        )


@hot_kernel
def _subtract(noise: Floats, z: Floats, begin: Ints, terms: Ints, coefficients: Floats) -> None:
    for node in range(len(noise)):
        for at in range(begin[node], begin[node + 1]):
            line, term, coefficient = noise[node], z[terms[at]], coefficients[at]
            for row in range(len(line)):
                line[row] -= coefficient * term[row]
