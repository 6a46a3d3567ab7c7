"""Which edges may be drawn: the user's knowledge, the arrow of time, and the schema."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.derived import Made
from nocurl_core.discover.derived.sets import chain_within, find_sets
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, REQUIRED, Rule
from nocurl_core.discover.formulas import find_formulas
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.graph.constraints import Constraints, resolve
from nocurl_core.graph.given import resolve_graph
from nocurl_core.spec.notes import Note
from nocurl_core.spec.params import Params
from nocurl_core.spec.schema import Column

# The share of a column's variance that others may leave unexplained and still determine it.
# Raw units can put real noise many digits below a variance, so they get the tighter bound.
_EXACT, _EXACT_IN_RAW_UNITS = 1e-8, 1e-11


class Rules(NamedTuple):
    """`rule` is for each [child, parent]. `columns` is the schema, with formulas marked."""

    rule: Rule
    made: Made
    columns: list[Column]
    notes: list[Note]


def rules_for(dataset: Dataset, params: Params, left_out: list[str]) -> Rules:
    """What the knowledge, time and the schema leave to the search."""
    d = len(dataset.names)
    rule = np.zeros((d, d), np.uint8)
    is_needed = np.zeros(d, bool)
    notes: list[Note] = []
    if constraints := constraints_for(dataset.columns, dataset.lags, params, left_out):
        allowed, required, notes = constraints
        rule[~allowed.T | required], rule[required.T] = FORBIDDEN, REQUIRED
        np.fill_diagonal(rule, FREE)
        is_needed = np.asarray(required.any(axis=0) | required.any(axis=1))
    for node in np.flatnonzero(is_needed & dataset.is_unused):
        raise ParameterError(
            f"knowledge: an edge at {dataset.names[node]!r} is required, but that column is "
            "constant or empty. Remove the requirement."
        )
    uses_units = params.method == "paper" or params.noise == "equal"
    is_extreme = ~dataset.is_unused & ~(np.abs(np.log10(dataset.scales)) < 50)
    for node in np.flatnonzero(is_extreme & uses_units):
        raise DataError(
            f"Column {dataset.names[node]!r} varies by about {dataset.scales[node]:.0e}, which is "
            "too extreme for a fit in raw units. Rescale it."
        )
    rule[d // (dataset.lags + 1) :] = FORBIDDEN
    rule[dataset.is_unused], rule[:, dataset.is_unused] = FORBIDDEN, FORBIDDEN
    _spare_settings(rule, dataset.columns)
    tolerance = _EXACT_IN_RAW_UNITS if uses_units else _EXACT
    formulas, out, on_formulas = find_formulas(dataset, rule, tolerance, params.method != "paper")
    sets, references = find_sets(dataset, rule) if params.graph is None else ([], [])
    out += [*references, *(each.node for each in formulas)]
    rule[out], rule[:, out] = FORBIDDEN, FORBIDDEN
    for members in sets:
        chain_within(rule, members)
    columns = list(dataset.columns)
    for each in formulas:
        update = {"role": "formula", "formula": each.formula}
        columns[each.node] = columns[each.node].model_copy(update=update)
    return Rules(rule, Made(formulas, sets), columns, [*notes, *on_formulas])


def _spare_settings(rule: Rule, columns: list[Column]) -> None:
    """In place: no freely varying column causes a setting, unless the knowledge says so."""
    if settings := [node for node, column in enumerate(columns) if column.role == "setting"]:
        free = [n for n, column in enumerate(columns) if not column.levels and n not in settings]
        into, out_of = np.ix_(settings, free), np.ix_(free, settings)
        rule[into] = np.where(
            (rule[into] == FREE) & (rule[out_of].T == FREE), FORBIDDEN, rule[into]
        )


def constraints_for(
    columns: list[Column], lags: int, params: Params, left_out: list[str]
) -> Constraints | None:
    """What the user's own graph or knowledge says of the edges, if there is either."""
    names = [column.name for column in columns]
    if params.graph is not None:
        is_unused = np.array([column.is_unused for column in columns])
        return resolve_graph(params.graph, names, is_unused, left_out, lags)
    if params.knowledge:
        return resolve(params.knowledge, names, left_out=left_out, lags=lags)
    return None
