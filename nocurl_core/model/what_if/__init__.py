"""The same rows as they would have been, had some columns been set. Each keeps its own noise."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nocurl_core.data.context.new_rows import NewRows, read_nodes
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.limits import Limits
from nocurl_core.model.equations import Equations
from nocurl_core.model.fit.sample import row_means
from nocurl_core.model.mechanisms import Additive, is_discrete
from nocurl_core.model.settings import code_of, far_outside, node_named
from nocurl_core.model.what_if.frame import as_frame, as_series
from nocurl_core.model.what_if.replay import replay
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.blas import one_blas_thread
from nocurl_core.spec.lag_names import split_lags
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.result import ResultData


class Mean(NamedTuple):
    """A column's mean, or the share of one of its levels."""

    column: str
    level: str | None
    before: float
    after: float
    is_set: bool


class WhatIf(NamedTuple):
    """`means` are of the columns that were set or that follow, causes first."""

    frame: pl.DataFrame
    notes: list[Note]
    means: list[Mean]


def what_if(
    result: ResultData, rows: Any, changes: Mapping[str, Any], limits: Limits | None = None
) -> WhatIf:
    """`rows` is anything that `learn_dag` reads. A value in `changes` may be given as text."""
    equations = Equations(result)
    if not isinstance(changes, Mapping) or not changes:
        raise ParameterError("Name a column to set and its value, such as {'price': 12}.")
    nodes = {node_named(name, equations.index): value for name, value in changes.items()}
    codes = {node: code_of(result.columns[node], value) for node, value in nodes.items()}
    table = read_nodes(result, rows, limits)
    frame = as_frame(result, rows, table.values, limits or Limits())
    with one_blas_thread(), np.errstate(all="ignore"):
        moved, notes = replay(result, equations, table, codes, frame.columns)
    _refuse_lacking(result, equations, table, moved.keys() - codes.keys(), set(moved), frame)
    notes += _cautions(result, equations, codes, moved)
    shown = [node for node in equations.order if node in moved and result.nodes[node] in frame]
    lines = (as_series(result.columns[n], moved[n], frame.schema[result.nodes[n]]) for n in shown)
    means = [
        mean
        for node in shown
        for mean in _means(equations, node, table.values[node], moved[node], node in codes)
    ]
    return WhatIf(frame.with_columns(lines), notes, means)


def _refuse_lacking(
    result: ResultData,
    equations: Equations,
    table: NewRows,
    followers: set[int],
    moved: set[int],
    frame: pl.DataFrame,
) -> None:
    """What moves is needed, and so is every parent on which the size of a move depends."""
    needed, features = set(moved), equations.features
    for mechanism in map(equations.mechanism, followers):
        if isinstance(mechanism, Additive):
            ends = np.stack([features.owner, features.partner])[:, mechanism.terms]
            needed.update(ends[:, np.isin(ends, list(moved)).any(axis=0)].ravel().tolist())
        else:
            needed.update(mechanism.parents)
    times, present = split_lags(result.nodes, result.lags), set(frame.columns)
    wanted = (times[node][0] for node in sorted(needed) if result.nodes[node] not in present)
    if lacking := [name for name in dict.fromkeys(wanted) if name not in present]:
        raise DataError(f"The rows lack {listing(lacking)}, which this question needs. Add them.")
    for name in (result.nodes[node] for node in sorted(needed)):
        for label in table.unseen.get(name, ()):
            raise DataError(
                f"Column {name!r} has {label!r}, a level that the graph has never seen. "
                "Correct or clear those cells."
            )


def _cautions(
    result: ResultData, equations: Equations, codes: dict[int, float], moved: dict[int, Floats]
) -> list[Note]:
    notes = [
        Note(code="far_outside", columns=[result.nodes[node]], message=message)
        for node, code in codes.items()
        if (message := far_outside(equations, node, code))
    ]
    names = [result.nodes[node] for node in codes]
    doubtful = [e for e in result.edges if not e.oriented and {e.source, e.target} & set(names)]
    if doubtful:
        pairs = ", ".join(f"{edge.source!r} → {edge.target!r}" for edge in doubtful[:3])
        message = (
            f"The answer depends on directions that the data cannot tell, taken as {pairs}. "
            "To settle them, require the right ones in the knowledge, or give tiers."
        )
        notes.append(Note(code="open_direction", columns=names, message=message))
    elif moved.keys() == codes.keys():
        message = (
            f"No edge leads from {listing(names)}, so no other column moves. To weigh an effect "
            "too weak to be drawn, ask for the effect."
        )
        notes.append(Note(code="nothing_follows", columns=names, message=message))
    return notes


def _means(
    equations: Equations, node: int, before: Floats, after: Floats, is_set: bool
) -> list[Mean]:
    column, lines = equations.columns[node], np.stack([before, after])
    if not column.levels or (column.values and not is_discrete(column)):
        old, new = row_means(lines).tolist()
        return [Mean(column.name, None, old, new, is_set)]
    levels = list(zip(column.levels, column.codes, strict=True))
    shares = {
        level: row_means(np.where(np.isnan(lines), np.nan, lines == code)).tolist()
        for level, code in (levels[1:] if len(levels) == 2 else levels)
    }
    return [Mean(column.name, level, old, new, is_set) for level, (old, new) in shares.items()]
