"""Number the units that one or more columns name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.tables.labels import label_of
from nocurl_core.tables.source import Batch

if TYPE_CHECKING:
    import polars as pl


def cells_of(batch: Batch, position: int) -> Floats | pl.Series:
    """A column apart from its batch, which can then be let go."""
    return batch.texts[position] if position in batch.texts else batch.column(position) + 0.0


def distinct(pieces: Sequence[Floats | pl.Series]) -> tuple[Ints, list[object]]:
    """Each row's index among a column's different cells, and those cells."""
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        numbers, codes = np.unique(np.concatenate(pieces), return_inverse=True)
        return codes, numbers.tolist()
    import polars as pl

    text = pl.concat([pl.Series(piece).cast(pl.String) for piece in pieces]).fill_null("")
    return text.rank("dense").to_numpy().astype(np.int64) - 1, text.unique().sort().to_list()


def combined(columns: Sequence[Ints]) -> Ints:
    """One code for each combination of codes."""
    codes = columns[0]
    for column in columns[1:]:
        codes = np.unique(codes * (column.max() + 1) + column, return_inverse=True)[1]
    return codes


def labelled(columns: Sequence[Sequence[Floats | pl.Series]]) -> tuple[Ints, list[str]]:
    """Each row's index among the units, or -1 if blank, and the units' labels in order."""
    found = [distinct(pieces) for pieces in columns]
    _, rows, codes = np.unique(
        combined([codes for codes, _ in found]), return_index=True, return_inverse=True
    )
    parts = [[label_of(cells[code]) for code in each[rows].tolist()] for each, cells in found]
    spelled = [
        None if None in part else " / ".join(map(str, part)) for part in zip(*parts, strict=True)
    ]
    labels = sorted({label for label in spelled if label is not None})
    index: dict[str | None, int] = {label: at for at, label in enumerate(labels)}
    return np.array([index.get(label, -1) for label in spelled])[codes], labels
