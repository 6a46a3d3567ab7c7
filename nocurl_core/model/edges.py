"""Describe a fitted graph's edges in the data's own units."""

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import REQUIRED, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.found import Found
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.result import Curve, Edge, sign_of


class EdgeWriter:
    """Turns coefficients on standardised columns into weights, slopes and curves."""

    def __init__(self, dataset: Dataset, found: Found) -> None:
        self._dataset, self._found = dataset, found
        basis = self._basis = found.basis
        self._units = basis.units
        self._is_single = np.diff(basis.start)[: len(self._units)] == 1
        # How fast each column rises with its node, on average over the data.
        self._rise = 1 / self._units[basis.node_of_column]
        for node, splines in basis.splines.items():
            self._rise[basis.columns_of(node)[1:]] = splines.mean_slopes(
                dataset.sample.values[node]
            )

    def slopes(self, moments: Moments, regression: Regression) -> Floats:
        """Each edge's average slope; NaN if either end has more than two levels."""
        rises = self._in_units(moments, regression) * self._rise[regression.columns]
        edge_of = np.repeat(np.arange(len(regression.parents)), np.diff(regression.begin))
        slopes = np.bincount(edge_of, rises, len(regression.parents))
        is_scalar = self._is_single[regression.parents] & self._is_single[regression.children]
        return np.where(is_scalar, slopes, np.nan)

    def edges(self, regression: Regression, rule: Rule) -> list[Edge]:
        basis, names, moments = self._basis, self._dataset.names, self._found.moments
        coefficients = self._in_units(moments, regression)
        slopes = self.slopes(moments, regression).tolist()
        strengths = np.sqrt(np.clip(1 - 1 / regression.ratio, 0, 1)).tolist()
        is_curved = regression.columns[regression.begin[1:] - 1] >= basis.start[len(names)]
        is_imposed = (rule[regression.children, regression.parents] == REQUIRED).tolist()
        edges = []
        pairs = zip(regression.parents.tolist(), regression.children.tolist(), strict=True)
        for at, (parent, child) in enumerate(pairs):
            slope = slopes[at] if np.isfinite(slopes[at]) else None
            edge = Edge(
                source=names[parent],
                target=names[child],
                weight=None if is_curved[at] else slope,
                strength=strengths[at],
                oriented=(parent, child) not in self._found.open,
                imposed=is_imposed[at] or None,
                slope=slope if is_curved[at] else None,
            )
            span = slice(regression.begin[at], regression.begin[at + 1])
            is_own = np.isin(regression.columns[span], basis.columns_of(parent)).all()
            if (
                self._is_single[child]
                and is_own
                and ((parent in basis.splines and is_curved[at]) or basis.is_category[parent])
            ):
                span = slice(regression.begin[at], regression.begin[at + 1])
                edge.curve = self._curve(parent, regression.columns[span], coefficients[span])
            edge.sign = sign_of(edge.weight, edge.curve)
            edges.append(edge)
        return edges

    def _in_units(self, moments: Moments, regression: Regression) -> Floats:
        """The child's change, in its units, for a rise of 1 in each column of the basis."""
        children = np.repeat(regression.children, np.diff(regression.begin))
        scales = self._units[children] * moments.deviation[self._basis.start[children]]
        scaled: Floats = regression.coefficients * scales / moments.deviation[regression.columns]
        return scaled

    def _curve(self, parent: int, columns: Ints, coefficients: Floats) -> Curve:
        basis = self._basis
        levels = basis.columns[parent].levels
        x = np.arange(len(levels), dtype=float) if levels else basis.splines[parent].grid
        used = np.searchsorted(basis.columns_of(parent), columns)
        centred = basis.expand_node(parent, x)[used] - self._found.moments.mean[columns, None]
        return Curve(x=list(levels) if levels else x.tolist(), y=(coefficients @ centred).tolist())
