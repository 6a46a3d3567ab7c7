"""One pass over the rows, which is all that a clean table with straight edges needs."""

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.rows import Block, Rows
from nocurl_core.data.sums import Sums
from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.schema import Column

_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 20_000
_GOLDEN = 0x9E3779B9


class Survey:
    """Counts, extremes and moments of all rows that hold a value, and a sample of those rows.

    The sample is the whole table if that is small. `mean` and `covariance` are in `basis`, a rough
    scale taken from the first block, and are NaN for columns with missing values.
    """

    def __init__(self, rows: Rows) -> None:
        d = len(rows.columns)
        self.rows = self.blank_rows = 0
        self.missing = np.zeros(d, np.int64)
        self.low, self.high = np.full(d, np.nan), np.full(d, np.nan)
        self._kept: list[Block] = []
        self._thinning = 0
        for block in rows.blocks():
            self._add(rows.columns, block)
        if not self.rows:
            raise DataError("The table has no rows with values.")
        values, numbers, conditions = zip(*self._kept, strict=True)
        lines = np.empty((d, sum(map(len, numbers))))
        self.sample = Block(
            np.concatenate(values, 1, lines), np.concatenate(numbers), np.concatenate(conditions)
        )
        self._kept = []
        self.mean, self.covariance = self._sums.finish()

    @property
    def reach(self) -> Floats:
        """How many deviations each number's farthest value lies from its mean; NaN with gaps."""
        first = self.basis.start[: len(self.low)]
        ends = (np.stack([self.low, self.high]) - self.basis.centre) / self.basis.scale
        reach: Floats = np.abs(ends - self.mean[first]).max(axis=0)
        return reach / np.sqrt(self.covariance.diagonal()[first])

    def _add(self, columns: list[Column], block: Block) -> None:
        low, high = block.values.min(axis=1), block.values.max(axis=1)
        if np.isnan(low).any():
            low, high = np.fmin.reduce(block.values, axis=1), np.fmax.reduce(block.values, axis=1)
            all_rows, block = len(block.numbers), block.without_blank_rows()
            self.blank_rows += all_rows - len(block.numbers)
            self.missing += np.isnan(block.values).sum(axis=1)
        if not self.rows:
            self.basis = Basis.spanning(columns, low, high)
            self._sums = Sums(self.basis.size)
        self.low, self.high = np.fmin(self.low, low), np.fmax(self.high, high)
        self._sums.add(self.basis.expand(block.values))
        self.rows += len(block.numbers)
        self._kept.append(self._thinned(block))
        while self.rows >> self._thinning > max(_SAMPLE_CELLS // len(self.low), _SAMPLE_ROWS):
            self._thinning += 1
            self._kept = [self._thinned(kept) for kept in self._kept]

    def _thinned(self, block: Block) -> Block:
        if not self._thinning:
            return block
        return block.take(np.flatnonzero(is_among_first(block.numbers, 0.5**self._thinning)))


def is_among_first(numbers: Ints, share: float) -> Bools:
    """Pick a share of all whole numbers. A smaller share picks some of the same."""
    # Multiples of the golden ratio spread evenly, and fall in step with no period in the data.
    return np.asarray(numbers * _GOLDEN & 2**32 - 1 < int(share * 2**32))
