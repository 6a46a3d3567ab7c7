"""Weighted sums and cross products, gathered a block at a time."""

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.threads import LINES, in_slabs

# So many rows of fewer lines than this are not worth a thread.
_ROWS, _NARROW = 512, 128


class Sums:
    """Until `finish`, `cross` is right only in and below its diagonal blocks."""

    def __init__(self, size: int, zeros: Floats | None = None) -> None:
        self.rows = 0.0
        self.total = np.zeros(size)
        self.cross = np.zeros((size, size)) if zeros is None else zeros

    def add(self, features: Floats, weights: Floats | None = None) -> None:
        """`features` is (columns, rows)."""
        scaled = features if weights is None else features * np.sqrt(weights)
        weights = np.ones(features.shape[1]) if weights is None else weights

        # In slabs, thousands of columns need no second matrix.
        def add_slab(lines: slice) -> None:
            self.cross[lines, : lines.stop] += scaled[lines] @ scaled[: lines.stop].T

        if _NARROW < len(scaled) <= LINES:
            # One slab of lines would leave the other threads idle.
            parts = in_slabs(lambda at: scaled[:, at] @ scaled[:, at].T, len(weights), _ROWS)
            self.cross += sum(parts)
        else:
            in_slabs(add_slab, len(scaled))
        self.rows += float(weights.sum())
        self.total += features @ weights

    def take_from(self, whole: "Sums") -> None:
        """Become the sums of the other rows of `whole`."""
        self.rows, self.total = whole.rows - self.rows, whole.total - self.total
        np.subtract(whole.cross, self.cross, out=self.cross)

    def finish(self) -> tuple[Floats, Floats]:
        """The mean and the covariance, which takes over the memory of the cross products."""
        rows = max(self.rows, 1.0)
        mean = self.total / rows

        def finish_slab(lines: slice) -> None:
            slab = self.cross[lines, : lines.stop]
            slab *= 1 / rows
            slab -= mean[lines, None] * mean[: lines.stop]
            for low in range(0, lines.start, LINES):
                tile = slice(low, min(low + LINES, lines.start))
                self.cross[tile, lines] = slab[:, tile].T

        in_slabs(finish_slab, len(mean))
        return mean, self.cross
