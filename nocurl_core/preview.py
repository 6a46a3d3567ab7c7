"""How a run would take a table, and why it would fail, by the run's own first stages."""

from typing import Any

import numpy as np

from nocurl_core.data.context.arrange import arrange
from nocurl_core.data.describe import describe
from nocurl_core.data.rows import table_rows
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.graph.constraints import resolve
from nocurl_core.learn import _read
from nocurl_core.limits import Limits
from nocurl_core.spec.params import Params
from nocurl_core.tables import describe as tables
from nocurl_core.tables.info import Preview


def preview(data: Any, params: Params, limits: Limits) -> Preview:
    """A table that cannot be read raises `DataError`. Any later fault becomes the `problem`."""
    condition = params.interventions.column if params.interventions else None
    found = Preview(**dict(tables.describe(data, params, limits, condition)))
    try:
        with np.errstate(all="ignore"):
            table, _ = _read(data, params, limits)
            described = describe(table_rows(table, params.interventions), params)
            found.nodes = described.rows.columns
            rows = arrange(table, described, params, limits).rows
        if params.knowledge:
            resolve(params.knowledge, rows.names, left_out=table.left_out, lags=rows.lags)
    except (DataError, ParameterError) as error:
        found.problem = str(error)
    return found
