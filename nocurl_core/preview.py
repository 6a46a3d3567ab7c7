"""How a run would take a table, and why it would fail, by the run's own first stages."""

from typing import Any

import numpy as np

from nocurl_core.discover.rules import constraints_for
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.learn import prepare
from nocurl_core.limits import Limits
from nocurl_core.numerics.clock import Clock
from nocurl_core.spec.params import Params
from nocurl_core.tables.describe import describe_open
from nocurl_core.tables.info import Preview
from nocurl_core.tables.reader import OpenTable


def preview(data: Any, params: Params, limits: Limits) -> Preview:
    """A table that cannot be read raises `DataError`. Any later fault becomes the `problem`."""
    condition = params.interventions.column if params.interventions else None
    whole = OpenTable(data, params, limits, condition, every_column=True)
    found = Preview(**dict(describe_open(whole)), unit=whole.unit, time=whole.time)
    try:
        with np.errstate(all="ignore"):
            table, (rows, *_) = prepare(data, params, limits, Clock(None, None))
        found.nodes = rows.columns[: len(rows.columns) // (rows.lags + 1)]
        constraints_for(rows.columns, rows.lags, params, table.left_out)
    except (DataError, ParameterError) as error:
        found.problem = str(error)
    return found
