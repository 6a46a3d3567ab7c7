"""The labels of a category or a condition, and their codes."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from nocurl_core.errors import DataError
from nocurl_core.numerics.arrays import Floats
from nocurl_core.tables.cells import BLANKS
from nocurl_core.tables.source import Batch

_WHOLE = re.compile(r"(-?[0-9]+)\.0+")


def label_of(value: object) -> str | None:
    """One spelling for each label, whatever the format: 1.0 is "1", and TRUE is "true"."""
    if value is None or (text := str(value).rstrip("\0").strip()) in BLANKS:
        return None
    if text.lower() in ("true", "false"):
        return text.lower()
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def count_labels(batch: Batch, position: int, most: int) -> Counter[str]:
    """How often each label occurs. Of more than `most` labels, only some are counted."""
    pairs: Iterable[tuple[str | float | None, int]]
    if position in batch.texts:
        table = batch.texts[position].alias("label").value_counts()
        pairs = (table.sort("label") if table.height > most else table).iter_rows()
    else:
        values, counts = np.unique(batch.column(position) + 0.0, return_counts=True)
        pairs = zip(values.tolist(), counts.tolist(), strict=True)
    found: Counter[str] = Counter()
    for value, count in pairs:
        if (label := label_of(value)) is not None:
            found[label] += count
            if len(found) > most:
                break
    return found


def codes(batch: Batch, position: int, code_of: Mapping[str, float]) -> Floats:
    """Each row's index among the labels, or NaN."""

    def code(value: str | float | None) -> float:
        if (label := label_of(value)) is None:
            return np.nan
        if label not in code_of:
            raise DataError("The table changed while it was being read.")
        return float(code_of[label])

    if position in batch.texts:
        series = batch.texts[position].fill_null("")
        mapping = {value: code(value) for value in series.unique()}
        return series.replace_strict(mapping).to_numpy()
    values, inverse = np.unique(batch.column(position) + 0.0, return_inverse=True)
    return np.array([code(value) for value in values.tolist()])[inverse]
