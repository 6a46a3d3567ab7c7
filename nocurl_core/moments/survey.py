"""One pass over the rows, which is all that a clean table with straight edges needs."""

from collections.abc import Iterable, Sequence

import numpy as np

from nocurl_core.arrays import Floats
from nocurl_core.errors import DataError
from nocurl_core.moments.basis import Basis
from nocurl_core.moments.rows import Block
from nocurl_core.moments.sums import Sums
from nocurl_core.tables.table import Variable

_SAMPLE_CELLS = 2_000_000
_SAMPLE_ROWS = 20_000
_GOLDEN = 0x9E3779B9


class Survey:
    """Counts, extremes and moments of all rows that hold a value, and a sample of those rows.

    The sample is the whole table if that is small. `mean` and `covariance` are in `basis`, a rough
    scale taken from the first block, and are NaN for columns with missing values.
    """

    def __init__(self, variables: Sequence[Variable], blocks: Iterable[Block]) -> None:
        d = len(variables)
        self.rows = self.blank_rows = 0
        self.missing = np.zeros(d, np.int64)
        self.low, self.high = np.full(d, np.nan), np.full(d, np.nan)
        self._kept: list[Block] = []
        self._thinning = 0
        for block in blocks:
            self._add(variables, block)
        if not self.rows:
            raise DataError("The table has no rows with values.")
        parts = zip(*self._kept, strict=True)
        self.sample = Block(*(np.concatenate(part, axis=-1) for part in parts))
        self.sample = self.sample._replace(values=np.ascontiguousarray(self.sample.values))
        self._kept = []
        self.mean, self.covariance = self._sums.finish()

    def reach(self, mean: Floats, deviation: Floats) -> Floats:
        """How many deviations each node's farthest value, or rarest level, lies from its mean."""
        basis = self.basis
        columns = basis.start[: len(self.low)]
        ends = (np.stack([self.low, self.high]) - basis.centre) / basis.scale
        reach: Floats = np.abs(ends - mean[columns]).max(axis=0) / deviation[columns]
        for node in np.flatnonzero(basis.is_category).tolist():
            shares = mean[basis.columns_of(node)]
            shares = np.append(shares, 1 - shares.sum())
            reach[node] = np.sqrt(1 / shares[shares > 0.5 / self.rows].min(initial=1.0) - 1)
        return reach

    def _add(self, variables: Sequence[Variable], block: Block) -> None:
        low, high = block.values.min(axis=1), block.values.max(axis=1)
        if np.isnan(low).any():
            low, high = np.fmin.reduce(block.values, axis=1), np.fmax.reduce(block.values, axis=1)
            all_rows, block = len(block.numbers), block.without_blank_rows()
            self.blank_rows += all_rows - len(block.numbers)
            self.missing += np.isnan(block.values).sum(axis=1)
        if not self.rows:
            self.basis = _rough_basis(variables, low, high)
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
        # Multiples of the golden ratio spread evenly, and fall in step with no period in the data.
        spread = block.numbers * _GOLDEN & 2**32 - 1
        return block.take(np.flatnonzero(spread < 2**32 >> self._thinning))


def _rough_basis(variables: Sequence[Variable], low: Floats, high: Floats) -> Basis:
    """Near enough to the data's own centre and scale for sums to neither cancel nor overflow."""
    centre, reach = np.nan_to_num(low / 2 + high / 2), high / 2 - low / 2
    scale = np.where(reach > 1e-300, reach, np.where(np.abs(centre) > 1e-300, np.abs(centre), 1.0))
    return Basis(variables, centre, scale, is_idle=np.zeros(len(variables), bool))
