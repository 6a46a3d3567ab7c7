"""An edge's plot for a result of version 1, which has weights and curves but no model."""

import numpy as np

from nocurl_core.data.context.new_rows import NewRows
from nocurl_core.errors import ParameterError
from nocurl_core.model.settings import node_named
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.answers import Line, Plot
from nocurl_core.spec.result import Edge, ResultData

_MOST_POINTS = 1000


def plot_from_edges(result: ResultData, rows: NewRows, source: str, target: str) -> Plot:
    """Each point is a row's target, less what its other causes add."""
    index = {name: node for node, name in enumerate(result.nodes)}
    cause, effect = (result.columns[node_named(name, index)] for name in (source, target))
    edges = {edge.source: edge for edge in result.edges if edge.target == target}
    if source not in edges:
        raise ParameterError(f"The graph has no edge {source!r} → {target!r}, so it has no plot.")
    if len(effect.codes) > 2:
        raise ParameterError(f"An earlier version kept no fit of {target!r}. Run the job again.")
    values = rows.values[[index[name] for name in (target, *edges)]]
    values = values[:, ~(np.isnan(values).any(axis=0) | rows.forced.get(target, False))]
    if not values.size:
        raise ParameterError(f"No row has {target!r} and all its causes, so there is no plot.")
    y, *causes = values[:, :: -(-values.shape[1] // _MOST_POINTS)]
    lines = dict(zip(edges, causes, strict=True))
    x = lines.pop(source)
    for name, line in lines.items():
        part = _added(edges[name], line)
        y = y - part + part.mean()
    grid = np.array(cause.codes) if cause.levels else np.linspace(x.min(), x.max(), 61)
    fitted = _added(edges[source], grid) + (y - _added(edges[source], x)).mean()
    return Plot(
        source=source,
        target=target,
        x=x.tolist(),
        y=y.tolist(),
        line=Line(x=grid.tolist(), y=fitted.tolist()),
        x_levels=list(cause.levels) if cause.levels else None,
        y_level=effect.levels[-1] if effect.levels else None,
        x_log=False,
        y_log=False,
        left_out=0,
        caption=f"Each point is a row, adjusted for any other causes of {target!r}.",
    )


def _added(edge: Edge, x: Floats) -> Floats:
    if edge.curve is None:
        return (edge.weight or 0.0) * x
    is_named = isinstance(edge.curve.x[0], str)
    grid = np.array(range(len(edge.curve.x)) if is_named else edge.curve.x, float)
    return np.interp(x, grid, edge.curve.y)
