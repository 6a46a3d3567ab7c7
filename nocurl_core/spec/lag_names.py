"""The names of lagged nodes: `x[t-2]` is the column `x`, two rows earlier."""

import re
from collections.abc import Sequence

_LAGGED = re.compile(r"(.*)\[t-([0-9]+)\]", re.DOTALL)


def lagged_name(column: str, lag: int) -> str:
    """The node that holds `column` as it was `lag` rows earlier."""
    return f"{column}[t-{lag}]" if lag else column


def split_lags(nodes: Sequence[str], lags: int) -> list[tuple[str, int]]:
    """Each node's column and lag. Without lags, a column may itself be called `x[t-1]`."""
    known = set(nodes)

    def split(node: str) -> tuple[str, int]:
        match = _LAGGED.fullmatch(node)
        if match and match[1] in known and 0 < float(match[2]) <= lags:
            return match[1], int(match[2])
        return node, 0

    return [split(node) for node in nodes]
