"""Weighted sums and cross products, gathered a block at a time."""

import numpy as np

from nocurl_core.numerics.arrays import Floats


class Sums:
    def __init__(self, size: int) -> None:
        self.rows = 0.0
        self.total = np.zeros(size)
        self.cross = np.zeros((size, size))

    def add(self, features: Floats, weights: Floats | None = None) -> None:
        """`features` is (columns, rows)."""
        if weights is None:
            weights = np.ones(features.shape[1])
            scaled = features
        else:
            scaled = features * np.sqrt(weights)
        if self.rows:
            self.cross += scaled @ scaled.T
        else:
            np.matmul(scaled, scaled.T, out=self.cross)
        self.rows += float(weights.sum())
        self.total += features @ weights

    def finish(self) -> tuple[Floats, Floats]:
        """The mean and the covariance, which takes over the memory of the cross products."""
        rows = max(self.rows, 1.0)
        mean = self.total / rows
        # In slabs, so that thousands of columns need no second matrix.
        for low in range(0, len(mean), 64):
            slab = self.cross[low : low + 64]
            slab *= 1 / rows
            slab -= mean[low : low + 64, None] * mean
        return mean, self.cross
