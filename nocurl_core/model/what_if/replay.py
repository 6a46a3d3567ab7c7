"""Run rows through the equations again, with some nodes set."""

from collections.abc import Collection
from functools import partial

import numpy as np

from nocurl_core.data.context.new_rows import NewRows
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import Additive
from nocurl_core.model.settings import forced
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.notes import Note
from nocurl_core.spec.result import ResultData

# Each pass carries a change one step further in time. They end when none moves by this share of
# a standard deviation, or when they have gone through so many rows, but never before so many.
_SETTLED, _MOST_ROWS_PASSED, _FEWEST_PASSES = 1e-6, 10**8, 200


def replay(
    result: ResultData,
    equations: Equations,
    table: NewRows,
    codes: dict[int, float],
    given: Collection[str],
) -> tuple[dict[int, Floats], list[Note]]:
    """The new lines of the nodes that move. A blank stays blank, unless it is set.

    Lagged nodes follow their columns, unless the rows have `given` them columns of their own.
    """
    values = equations.filled(table.values)
    changes = forced(equations, values, codes)
    follow = partial(equations.counterfactual, values, settle=partial(_possible, equations))
    copies = {
        node: (equations.index[name], table.earlier[lag])
        for node, (name, lag) in enumerate(split_lags(result.nodes, result.lags))
        if lag and result.nodes[node] not in given
    }
    moved, notes = follow(changes), []
    passes = max(_MOST_ROWS_PASSED // values.shape[1], _FEWEST_PASSES)
    for _ in range(passes):
        past = {
            node: np.where(rows < 0, values[node], values[node] + (moved[now] - values[now])[rows])
            for node, (now, rows) in copies.items()
            if now in moved and node not in changes
        }
        steps = (
            np.abs(line - moved.get(node, values[node])).max() / equations.profile.deviation[node]
            for node, line in past.items()
        )
        if not any(step > _SETTLED for step in steps):
            break
        moved = follow(past | changes)
    else:
        message = f"The change never dies out, and was followed for only {passes:,} steps of time."
        notes.append(Note(code="not_settled", message=message))
    for node in moved.keys() - codes.keys():
        moved[node] = np.where(np.isnan(table.values[node]), np.nan, moved[node])
    return moved, notes


def _possible(equations: Equations, node: int, x: Floats, draws: Floats) -> Floats:
    """Counts and ordered levels are rounded up or down by chance, which keeps their mean."""
    column = equations.columns[node]
    if not isinstance(equations.mechanism(node), Additive):
        return x
    if column.kind == "count":
        return np.asarray(np.floor(np.maximum(x, 0) + draws))
    if column.kind == "ordinal":
        place = np.interp(x, column.codes, np.arange(len(column.codes)))
        return np.take(column.codes, (place + draws).astype(np.intp))
    if column.kind == "mostly_zero":
        return np.maximum(x, float(equations.profile.quantiles[node, 0]))
    return x
