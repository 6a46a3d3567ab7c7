"""What the user is told about the state of the data."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from nocurl_core.data.rows import Block
from nocurl_core.data.survey import Survey
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.schema import Column


def on_cells(columns: Sequence[Column], as_read: Survey, cleaned: Survey) -> list[Note]:
    """What is empty, constant, missing or an outlier."""
    names, roles = [column.name for column in columns], np.array([c.role for c in columns])
    is_empty, is_constant = roles == "empty", roles == "constant"
    missing = np.where(is_empty, 0, as_read.missing)
    outliers = cleaned.missing - as_read.missing + cleaned.blank_rows - as_read.blank_rows
    notes = []
    for code, counts, text in (
        ("empty_column", is_empty, "Fewer than 3 values, so left unconnected: {}."),
        ("constant_column", is_constant, "Always the same value, so left unconnected: {}."),
        ("missing_values", missing, "{1:,} cells are missing; their rows still count: {2}."),
        ("outliers", outliers, "{1:,} cells far from all others were treated as missing: {2}."),
    ):
        if counts.any():
            notes.append(_counted(code, names, counts, text))
    if cleaned.blank_rows:
        message = f"{cleaned.blank_rows:,} rows have no value to use, and were left out."
        notes.append(Note(code="blank_rows", message=message))
    return notes


def _counted(code: str, names: Sequence[str], counts: Ints | Bools, text: str) -> Note:
    nodes = np.flatnonzero(counts).tolist()
    columns = [names[node] for node in nodes]
    each = ", ".join(f"{int(counts[node]):,} in {names[node]!r}" for node in nodes[:8])
    each += f" and the rest in {len(nodes) - 8:,} more" if len(nodes) > 8 else ""
    return Note(
        code=code, columns=columns, message=text.format(listing(columns), counts.sum(), each)
    )


def on_size(names: Sequence[str], rows: int) -> list[Note]:
    """Whether the rows are too few."""
    notes = []
    if rows < max(50, min(len(names), 500)):
        message = (
            f"{rows:,} rows are few for {len(names):,} variables: "
            "only strong edges can be found, and their directions are unsure."
        )
        notes.append(Note(code="few_rows", message=message))
    return notes


def on_order(names: Sequence[str], sample: Block, rows: int) -> list[Note]:
    """Whether the rows look like a time series."""
    notes = []
    if rows >= 30:
        following = list(compress(names, _persistence(sample.values) > 0.6))
        # Rows merely sorted by one column follow each other in that column alone.
        if len(following) >= max(2, len(names) / 4):
            message = (
                f"Each row resembles the one before in {listing(following)}. If the rows are a "
                "time series, set time or lags; otherwise common trends can look like edges."
            )
            notes.append(Note(code="autocorrelation", columns=following, message=message))
    return notes


def _persistence(values: Floats) -> Floats:
    """About each node's correlation with its previous row, judged from the first rows."""
    head = values[:, :300]
    steps, leaps = (
        np.abs(np.diff(head)),
        np.abs(head[:, 1:] - np.roll(head, len(head.T) // 2, 1)[:, 1:]),
    )
    ratio: Floats = np.nansum(steps, axis=1) / np.nansum(leaps, axis=1)
    return 1 - ratio**2


def too_few_columns(columns: Sequence[Column]) -> str:
    usable = [column.name for column in columns if not column.is_unused]
    unused = [column.name for column in columns if column.is_unused]
    found = f"only {listing(usable)} is usable" if usable else "none is usable"
    reason = f" Constant or empty: {listing(unused)}." if unused else ""
    return f"A graph needs at least two columns that vary, but {found}.{reason}"
