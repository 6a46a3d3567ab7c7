"""A last row that holds the sums of the columns, whatever its label."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables.cells import is_number
from nocurl_core.tables.numbers import parse_numbers
from nocurl_core.tables.source import Batch

# In fewer rows, or with fewer terms, a row can equal the sum of the others by chance.
_FEWEST_ROWS = 10
_FEWEST_TERMS = 4
# Sums are often shown rounded.
_TOLERANCE = 1e-4


def last_row_stands_out(batch: Batch, decimal: str) -> bool:
    """Whether the last row is large enough to be worth a pass that adds up a long file."""
    sizes = np.abs(_numbers(batch, _filled_in_last_row(batch), decimal))
    return _is_most(sizes[-1] > 1.5 * sizes[:-1].max(axis=0, initial=0))


def ends_in_sums(last: Batch, batches: Iterable[Batch], decimal: str) -> bool:
    """`batches` is the whole table, and `last` its last batch."""
    positions = _filled_in_last_row(last)
    sums, terms, rows = np.zeros(len(positions)), np.zeros(len(positions)), 0
    with np.errstate(all="ignore"):
        for batch in batches:
            numbers = _numbers(batch, positions, decimal)
            sums += numbers.sum(axis=0)
            terms += np.count_nonzero(numbers, axis=0)
            rows += len(batch)
        is_sum = np.abs(sums / numbers[-1] - 2) < _TOLERANCE
    return rows >= _FEWEST_ROWS and _is_most(is_sum & (terms > _FEWEST_TERMS))


def _is_most(columns: np.ndarray) -> bool:
    return bool(columns.sum() > max(len(columns) / 2, 1))


def _filled_in_last_row(batch: Batch) -> list[int]:
    numeric = list(compress(batch.slots, np.isfinite(batch.numbers[-1])))
    return numeric + [at for at, text in batch.texts.items() if is_number((text[-1] or "").strip())]


def _numbers(batch: Batch, positions: Sequence[int], decimal: str) -> Floats:
    """Zero for a cell that is blank or not a number."""
    numbers = np.empty((len(batch), len(positions)), order="F")
    plain = [index for index, at in enumerate(positions) if at in batch.slots]
    numbers[:, plain] = batch.numbers[:, [batch.slots[positions[index]] for index in plain]]
    if written := [index for index, at in enumerate(positions) if at in batch.texts]:
        numbers[:, written] = parse_numbers([batch.texts[positions[i]] for i in written], decimal).T
    numbers[~np.isfinite(numbers)] = 0
    return numbers
