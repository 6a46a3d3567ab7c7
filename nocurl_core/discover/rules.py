"""Which edges may be drawn: the user's knowledge, the arrow of time, and idle nodes."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data import remarks
from nocurl_core.data.dataset import Dataset
from nocurl_core.data.dependent import dependent_sets
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, REQUIRED, Rule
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
    nodes, is_out = np.flatnonzero(dataset.is_number), dataset.is_unused.copy()
    features, S = dataset.basis.start[nodes], dataset.moments.S[0]
    S = S if len(features) == len(S) else S[np.ix_(features, features)]
    rows = dataset.rows * dataset.observed[nodes].min(initial=1.0)
    tolerance = _EXACT_IN_RAW_UNITS if uses_units else _EXACT
    for leaving, others in dependent_sets(S, rows, tolerance, is_needed[nodes]).items():
        is_out[nodes[leaving]] = True
        names = [dataset.names[node] for node in nodes[others]]
        notes.append(remarks.on_dependence(dataset.names[nodes[leaving]], names))
    rule[d // (dataset.lags + 1) :] = FORBIDDEN
    rule[is_out], rule[:, is_out] = FORBIDDEN, FORBIDDEN
    return Rules(rule, dataset.columns, notes)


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
