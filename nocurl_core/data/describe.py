"""Decide what each column is, and clean its rows."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data import remarks
from nocurl_core.data.design import with_settings
from nocurl_core.data.kinds import with_kinds
from nocurl_core.data.one_hot import with_one_hot_sets
from nocurl_core.data.outliers import without_outliers
from nocurl_core.data.profile import profile
from nocurl_core.data.rows import Rows
from nocurl_core.data.straighten import with_scales
from nocurl_core.data.survey import Survey
from nocurl_core.errors import DataError, ParameterError, suggest
from nocurl_core.spec.notes import Note
from nocurl_core.spec.params import Params
from nocurl_core.spec.schema import Column

_FEWEST_VALUES = 3


class Description(NamedTuple):
    """Clean rows in the user's units, their schema, and a survey of them."""

    rows: Rows
    survey: Survey
    notes: list[Note]


def describe(as_read: Rows, params: Params) -> Description:
    """Method paper takes every cell as it is."""
    rows = as_read
    first = survey = Survey(rows)
    if survey.rows < _FEWEST_VALUES:
        raise DataError(f"A graph needs at least 3 rows, and the table has {survey.rows}.")
    if params.method != "paper" and (cleaned := without_outliers(rows, survey)):
        rows, survey = cleaned, Survey(cleaned)
    columns = with_unused_marked(rows.columns, survey)
    notes = remarks.on_cells(columns, first, survey)
    if params.method != "paper":
        _check_names(params, rows.names)
        shape = profile(survey.sample.values, survey.low, survey.high)
        columns = with_kinds(columns, survey, shape, params.kinds or {})
        columns = with_scales(columns, survey, shape, params.scales or {})
        named = {*(params.kinds or ()), *(params.categorical or ())}
        columns, on_sets = with_one_hot_sets(columns, survey.sample.values, named)
        columns, on_design = with_settings(columns, survey.sample.values, shape, named)
        notes += on_sets + on_design
    return Description(rows._replace(columns=columns), survey, notes)


def _check_names(params: Params, names: list[str]) -> None:
    for parameter, named in (("kinds", params.kinds), ("scales", params.scales)):
        for name in sorted(set(named or ()).difference(names)):
            hint = suggest(name, names)
            raise ParameterError(f"{parameter}: {name!r} is not a column in use.{hint}")


def with_unused_marked(columns: list[Column], survey: Survey) -> list[Column]:
    """Give empty and constant columns their role. At least two others must remain."""
    is_empty = survey.rows - survey.missing < _FEWEST_VALUES
    is_constant = survey.high / 2 - survey.low / 2 <= 1e-14 * np.abs(survey.high) + 1e-290
    marked = list(columns)
    for node in np.flatnonzero(is_empty | is_constant):
        role = "empty" if is_empty[node] else "constant"
        marked[node] = columns[node].model_copy(update={"role": role})
    if sum(not column.is_unused for column in marked) < 2:
        raise DataError(remarks.too_few_columns(marked))
    return marked
