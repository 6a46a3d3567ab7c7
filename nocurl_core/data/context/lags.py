"""Put each row beside the rows before it."""

import re
from collections.abc import Iterator

import numpy as np

from nocurl_core.data.context.series import Series
from nocurl_core.data.context.timeline import Timeline
from nocurl_core.data.rows import Block, Rows, block_size
from nocurl_core.errors import DataError, LimitError
from nocurl_core.numerics.arrays import Ints
from nocurl_core.spec.lag_names import lagged_name
from nocurl_core.spec.params import Params
from nocurl_core.spec.schema import Column

_TIMED = re.compile(r"\[t(?:-([0-9]{1,4}))?\]")


def lags_named(params: Params) -> int:
    """The lags given. For "auto", the fewest under which the knowledge and the graph make sense."""
    if params.lags != "auto":
        return params.lags
    text = params.model_dump_json(include={"knowledge", "graph"})
    return max((int(lag or 1) for lag in _TIMED.findall(text)), default=0)


def lagged_columns(columns: list[Column], lags: int, most_nodes: int) -> list[Column]:
    """The columns, then their copies at each lag."""
    if (count := len(columns) * (lags + 1)) > most_nodes:
        raise LimitError(
            f"lags={lags} makes {count:,} nodes, and the limit is {most_nodes:,}. "
            "Use fewer lags or columns."
        )
    copies = [
        column.model_copy(update={"name": lagged_name(column.name, lag)})
        for lag in range(1, lags + 1)
        for column in columns
    ]
    for name in {copy.name for copy in copies}.intersection(column.name for column in columns):
        raise DataError(f"Column {name!r} has the name of a lagged node. Rename or exclude it.")
    return [*columns, *copies]


def lagged_rows(rows: Rows, columns: list[Column], series: Series, explained: Ints) -> Rows:
    """The `explained` rows of the series, numbered from 0, with all of `columns`."""
    lags, size = len(columns) // len(rows.columns) - 1, block_size(len(columns))

    def blocks() -> Iterator[Block]:
        for low in range(0, len(explained), size):
            now = explained[low : low + size]
            yield Block(series.lagged(now, lags), low + np.arange(len(now)), series.conditions[now])

    forced = np.pad(rows.forced, [(0, 0), (0, len(columns) - len(rows.columns))])
    return rows._replace(columns=columns, blocks=blocks, forced=forced, lags=lags)


def check_order(timeline: Timeline, lags: int, time: list[str], unit: list[str]) -> None:
    """Lags need one row for each unit and time, and a row with that many before it."""
    if not len(timeline.numbers):
        raise DataError(f"No row has a value in {' and '.join(map(repr, unit + time))}.")
    if (timeline.steps == 0).any():
        first, second = timeline.numbers[timeline.steps.argmin() - 1 :][:2] + 1
        where = f" and the same {unit[0]!r}" if unit else ""
        raise DataError(
            f"Data rows {first} and {second} have the same time in column {time[0]!r}{where}. Lags "
            "need one row for each unit and time. Set unit to the column that tells such rows "
            "apart, or time to null to take the rows in the order given."
        )
    if timeline.past.max() < lags:
        raise DataError(f"No row has {lags} rows directly before it in time. Use fewer lags.")
