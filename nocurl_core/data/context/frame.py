"""A table with one column for each of a result's nodes."""

from typing import Any

import numpy as np

from nocurl_core.data.context.new_rows import read_nodes
from nocurl_core.data.scales import from_scale, to_scale
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.spec.result import ResultData
from nocurl_core.tables.asked import ReadAs


def node_columns(result: ResultData, data: Any, adjusted: bool) -> dict[str, Any]:
    """A file is read as the run read its own. Text comes back as its levels."""
    given = {name: result.params.get(name) for name in ReadOptions.model_fields}
    rows = read_nodes(result, ReadAs(data, ReadOptions(**given)))
    values, usual = rows.values[:, rows.has_past], rows.usual[:, rows.has_past]
    columns: dict[str, Any] = {}
    for column, line, shift in zip(result.columns, values, usual, strict=True):
        if adjusted and shift.any():
            columns[column.name] = from_scale(to_scale(line, column.scale) - shift, column.scale)
        elif column.levels and not column.values:
            labels = np.array([*column.levels, None])
            columns[column.name] = labels[np.nan_to_num(line, nan=-1).astype(int)].tolist()
        else:
            columns[column.name] = line
    return columns
