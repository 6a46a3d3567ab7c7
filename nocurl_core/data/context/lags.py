"""Put each row beside the rows before it."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np

from nocurl_core.data.rows import Block, Rows, block_size
from nocurl_core.errors import DataError, LimitError
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.lag_names import lagged_name
from nocurl_core.spec.notes import Note
from nocurl_core.tables.table import Table


def with_lags(table: Table, rows: Rows, lags: int, most_nodes: int) -> tuple[Rows, list[Note]]:
    """The nodes of `rows`, then their copies at each lag. Holds the table in memory, to sort it."""
    variables = [
        variable.model_copy(update={"name": lagged_name(variable.name, lag)})
        for lag in range(lags + 1)
        for variable in rows.columns
    ]
    if len(variables) > most_nodes:
        raise LimitError(
            f"lags={lags} makes {len(variables):,} nodes, and the limit is {most_nodes:,}. "
            "Use fewer lags or columns."
        )
    lagged = {variable.name for variable in variables[len(rows.columns) :]}
    for name in lagged.intersection(variable.name for variable in rows.columns):
        raise DataError(f"Column {name!r} has the name of a lagged node. Rename or exclude it.")

    lines, _, conditions = (
        np.concatenate(part, axis=-1) for part in zip(*rows.blocks(), strict=True)
    )
    values = lines.T
    times = [chunk.times for chunk in table.chunks() if chunk.times is not None]
    order, follows = np.arange(len(values)), np.ones(len(values) - 1, bool)
    notes = []
    if times:
        order, follows, note = _in_time(np.concatenate(times), str(table.time_column))
        notes.append(note)
    gaps = np.concatenate([[0], np.cumsum(~follows)])
    present = lags + np.flatnonzero(gaps[lags:] == gaps[: max(len(gaps) - lags, 0)])
    if not len(present):
        raise DataError(f"No row has {lags} rows directly before it in time. Use fewer lags.")
    message = f"{len(values) - len(present):,} rows lack a past of {lags}, and are not explained."
    notes.append(Note(code="lag_rows", message=message))

    def blocks() -> Iterator[Block]:
        size = block_size(len(variables))
        for low in range(0, len(present), size):
            now = present[low : low + size]
            copies = [values[order[now - lag]].T for lag in range(lags + 1)]
            yield Block(np.concatenate(copies), now, conditions[order[now]])

    forced = np.pad(rows.forced, [(0, 0), (0, len(lagged))])
    return Rows(variables, blocks, forced, lags), notes


def _in_time(times: Floats, column: str) -> tuple[Ints, Bools, Note]:
    """The dated rows in order of time, and whether each directly follows the one before."""
    dated = np.flatnonzero(~np.isnan(times))
    order = dated[np.argsort(times[dated], kind="stable")]
    steps = np.diff(times[order])
    if not len(steps):
        raise DataError(f"Column {column!r} has fewer than two times. Fill it in or exclude it.")
    if (steps == 0).any():
        first, second = order[steps.argmin() :][:2] + 1
        raise DataError(
            f"Data rows {first} and {second} have the same time in column {column!r}. Lags need "
            "one row for each time; exclude the column to take the rows in the order given."
        )
    step = float(np.quantile(steps, 0.5, method="lower"))
    # Loose enough for months of unequal length and for jitter, too tight for one missed row.
    follows = steps < 1.5 * step
    message = (
        f"Rows were put in the order of {column!r}, with a step of {timedelta(seconds=step)}. "
        f"Gaps, which no lag reaches across: {int((~follows).sum()):,}."
    )
    return order, follows, Note(code="time_order", columns=[column], message=message)
