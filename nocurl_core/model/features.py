"""A basis with its features standardised, of which any few can be evaluated on new values."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from nocurl_core.data.basis import Basis, Product, Splines
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.spec.model import Array, FeatureData
from nocurl_core.spec.schema import Column

# A line of rows for each node, or only for those that are needed. Levels are their codes.
Values = Floats | Mapping[int, Floats]


class Features:
    """`owner` and `partner` are the nodes of each feature; they differ only for a product."""

    def __init__(self, basis: Basis, mean: Floats, deviation: Floats) -> None:
        self.basis, self.mean, self.deviation = basis, mean, deviation
        self.owner = basis.node_of_column
        self.partner = np.repeat(basis.partner, np.diff(basis.start))
        self.ends = self.owner, self.partner
        terms = enumerate(basis.products, len(basis.owner) - len(basis.products))
        self._product_terms = {(each.owner, each.partner): term for term, each in terms}

    @classmethod
    def unpacked(cls, data: FeatureData, columns: Sequence[Column]) -> Self:
        splines = {
            node: Splines(grid.unpacked(), table.unpacked()) for node, grid, table in data.splines
        }
        products = [
            Product(owner, partner, (first.unpacked(), second.unpacked()))
            for owner, partner, first, second in data.products
        ]
        basis = Basis(columns, data.centre.unpacked(), data.scale.unpacked(), splines, products)
        return cls(basis, data.mean.unpacked(), data.deviation.unpacked())

    def packed(self) -> FeatureData:
        basis = self.basis
        return FeatureData(
            centre=Array.of(basis.centre),
            scale=Array.of(basis.scale),
            splines=[(n, Array.of(s.grid), Array.of(s.table)) for n, s in basis.splines.items()],
            products=[(a, b, Array.of(c[0]), Array.of(c[1])) for a, b, c in basis.products],
            mean=Array.of(self.mean),
            deviation=Array.of(self.deviation),
        )

    def own(self, node: int) -> Ints:
        """The node's line, or its indicators."""
        return np.arange(self.basis.start[node], self.basis.start[node + 1])

    def indicator_units(self, node: int) -> Floats:
        """(own features, 1): what 1 in each of a discrete node's features is in its indicator."""
        column, deviation = self.basis.columns[node], self.deviation[self.basis.own(node), None]
        if column.kind == "category":
            return deviation
        return deviation * float(self.basis.scale[node] / (column.codes[1] - column.codes[0]))

    def at(self, features: Ints, values: Values, rows: int) -> Floats:
        """(features, rows). A blank counts as average, which is 0."""
        lines: dict[int, Floats] = {}
        # A node's last feature tells whether its splines are wanted.
        pairs = zip(self.owner[features].tolist(), self.partner[features].tolist(), strict=True)
        for pair, last in dict(sorted(zip(pairs, features.tolist(), strict=True))).items():
            lines.update(zip(*self._expanded(*pair, last, values), strict=True))
        z = np.array([lines[feature] for feature in features]).reshape(-1, rows)
        z -= self.mean[features, None]
        z /= self.deviation[features, None]
        z[np.isnan(z)] = 0
        return z

    def _expanded(self, owner: int, partner: int, last: int, values: Values) -> tuple[Ints, Floats]:
        basis = self.basis
        if last < basis.start[len(basis.columns)]:
            return self.own(owner), basis.expand_own(owner, values[owner])
        if owner == partner:
            return basis.columns_of(owner), basis.expand_node(owner, values[owner])
        term = self._product_terms[owner, partner]
        centres = basis.products[term - len(basis.owner)].centres
        first, second = (
            basis.expand_own(node, values[node]) - centre[:, None]
            for node, centre in zip((owner, partner), centres, strict=True)
        )
        return self.own(term), (first[:, None] * second).reshape(-1, first.shape[1])
