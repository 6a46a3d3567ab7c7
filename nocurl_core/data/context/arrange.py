"""Arrange described rows by unit and time."""

from nocurl_core.data import remarks
from nocurl_core.data.context.lags import with_lags
from nocurl_core.data.describe import Description, with_unused_marked
from nocurl_core.data.survey import Survey
from nocurl_core.limits import Limits
from nocurl_core.spec.params import Params
from nocurl_core.tables.table import Table


def arrange(table: Table, described: Description, params: Params, limits: Limits) -> Description:
    """Rows with their lags and their background, and the notes on those."""
    rows, survey, _ = described
    if not params.lags:
        return Description(rows, survey, remarks.on_order(rows.names, survey.sample, survey.rows))
    rows, notes = with_lags(table, rows, params.lags, limits.max_columns)
    survey = Survey(rows)
    return Description(
        rows._replace(columns=with_unused_marked(rows.columns, survey)), survey, notes
    )
