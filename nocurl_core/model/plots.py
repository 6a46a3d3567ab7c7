"""An edge's plot: its fitted line, and rows with the target's other causes taken out alike.

The line is the equation averaged over the other causes. A point is the line plus the row's own
residual, so the two cannot disagree.
"""

from typing import Any

import numpy as np

from nocurl_core.data.context.new_rows import read_nodes
from nocurl_core.data.scales import from_scale, to_scale
from nocurl_core.errors import ParameterError
from nocurl_core.limits import Limits
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import Additive, Discrete, Mechanism
from nocurl_core.model.plots_from_edges import plot_from_edges
from nocurl_core.model.settings import node_named
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.answers import Line, Plot
from nocurl_core.spec.notes import listing
from nocurl_core.spec.result import ResultData
from nocurl_core.spec.schema import Column

_MOST_POINTS, _MOST_GROUPED_ROWS, _GROUPS = 1000, 20_000, 20
_GRID, _AVERAGED_ROWS = 61, 300
# Past the range that was learned from by this share of it, a cell is one that learning set aside.
_FAR = 0.5


def edge_plot(
    result: ResultData, rows: Any, source: str, target: str, limits: Limits | None = None
) -> Plot:
    """`rows` are usually those that the result was learned from."""
    if result.model is None:
        return plot_from_edges(result, read_nodes(result, rows, limits), source, target)
    equations = Equations(result)
    cause, mechanism = _edge(equations, source, target)
    new = read_nodes(result, rows, limits)
    family = [mechanism.node, *mechanism.parents]
    # Where the target was set by force, its causes had no say.
    is_void = np.isnan(new.values[cause] + new.values[mechanism.node]) | new.forced.get(
        target, False
    )
    shown = _spread_out(
        np.flatnonzero(~is_void),
        _MOST_GROUPED_ROWS if mechanism.is_discrete else _MOST_POINTS,
    )
    low, high = equations.profile.quantiles[family][:, [0, -1], None].transpose(1, 0, 2)
    cells = new.values[np.ix_(family, shown)]
    is_far = (np.abs(cells - cells.clip(low, high)) > _FAR * (high - low)).any(axis=0)
    values = dict(zip(family, cells[:, ~is_far], strict=True))
    if not len(x := values[cause]):
        raise ParameterError(f"No row has both {source!r} and {target!r}, so there is no plot.")

    column = result.columns[cause]
    grid = _grid(column, x)
    lines = _averaged(mechanism, values, cause, grid)
    level = len(lines) - 1 if len(lines) < 3 else int(np.ptp(lines, axis=1).argmax())
    line, residual = lines[level], _residual(mechanism, values, level)
    residual -= equations.background(mechanism.node, new.usual[:, shown[~is_far]])
    others = [result.nodes[parent] for parent in mechanism.parents if parent != cause]
    held = [listing(others, 4)] if others else []
    held += ["what is usual for each unit and time"] if new.usual.any() else []
    if any(target in each.columns for each in result.hidden):
        residual = _less_hidden(mechanism, values, residual)
        held.append("hidden causes")
    y = np.interp(x, grid, line) + residual
    scale = mechanism.column.scale if isinstance(mechanism, Additive) else None
    if mechanism.is_discrete:
        x, y = _grouped(x, y)
    if levels := column.levels:
        x, grid = np.searchsorted(grid, x).astype(float), np.arange(len(grid), dtype=float)
    y, line = from_scale(y, scale), from_scale(line, scale)
    y_level = (mechanism.column.levels or ())[level] if mechanism.is_discrete else None
    return Plot(
        source=source,
        target=target,
        x=x.tolist(),
        y=y.tolist(),
        line=Line(x=grid.tolist(), y=line.tolist()),
        x_levels=list(levels) if levels else None,
        y_level=y_level,
        x_log=bool(column.scale and x.min() > 0),
        y_log=bool(scale and min(y.min(), line.min()) > 0),
        left_out=int(is_far.sum()),
        caption=_caption(target, y_level, held, int(is_far.sum())),
    )


def _edge(equations: Equations, source: str, target: str) -> tuple[int, Mechanism]:
    cause, effect = (node_named(name, equations.index) for name in (source, target))
    mechanism = equations.mechanism(effect)
    if cause not in mechanism.parents:
        raise ParameterError(
            f"No equation has the edge {source!r} → {target!r}, so it has no plot."
        )
    return cause, mechanism


def _spread_out(rows: Any, most: int) -> Any:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


def _grid(column: Column, x: Floats) -> Floats:
    if column.levels:
        return np.array(column.codes)
    ends = to_scale(np.array([x.min(), x.max()]), column.scale)
    return from_scale(np.linspace(ends[0], ends[1], _GRID), column.scale)


def _averaged(mechanism: Mechanism, values: dict[int, Floats], cause: int, grid: Floats) -> Floats:
    """(levels or 1, grid): the equation's mean over some rows, had the cause been each value."""
    some = _spread_out(np.arange(len(values[cause])), _AVERAGED_ROWS)
    repeated = {node: np.tile(line[some], len(grid)) for node, line in values.items()}
    repeated[cause] = np.repeat(grid, len(some))
    if isinstance(mechanism, Discrete):
        fitted = mechanism.chances(repeated)
    elif isinstance(mechanism, Additive):
        fitted = mechanism.scores(repeated)
    else:
        fitted = mechanism.expected(repeated)
    means: Floats = fitted.reshape(len(fitted), len(grid), -1).mean(axis=2)
    return means


def _residual(mechanism: Mechanism, values: dict[int, Floats], level: int) -> Floats:
    if not isinstance(mechanism, Discrete):
        return mechanism.residual(values)
    is_level = values[mechanism.node] == mechanism.column.codes[level]
    left: Floats = is_level - mechanism.chances(values)[level]
    return left


def _less_hidden(mechanism: Mechanism, values: dict[int, Floats], residual: Floats) -> Floats:
    """Own noise is unrelated to the parents, so what follows them is a hidden cause's doing."""
    terms = mechanism.features.at(mechanism.terms, values, len(residual)).T
    return residual - terms @ np.linalg.lstsq(terms, residual)[0]


def _grouped(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The means of groups of rows, as one yes or no shows nothing. Equal values stay together."""
    starts = np.unique(x)
    if len(starts) <= 3 * _GROUPS:
        group = np.searchsorted(starts, x)
        return starts, (np.bincount(group, y) / np.bincount(group)).clip(0, 1)
    starts = np.unique(np.quantile(x, np.arange(_GROUPS) / _GROUPS, method="lower"))
    group = np.searchsorted(starts, x, side="right") - 1
    counts = np.bincount(group)
    return np.bincount(group, x) / counts, (np.bincount(group, y) / counts).clip(0, 1)


def _caption(target: str, level: str | None, held: list[str], left_out: int) -> str:
    sentences = [
        "Each point is a row."
        if level is None
        else f"Each point is the share of {level!r} in {target!r}, in a group of rows."
    ]
    if held:
        sentences.append(f"Points and line are both adjusted for {' and '.join(held)}.")
    if left_out:
        rows = "1 row is" if left_out == 1 else f"{left_out:,} rows are"
        sentences.append(f"{rows} too far off to show.")
    return " ".join(sentences)
