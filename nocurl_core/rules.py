"""Which edges may be drawn: the user's knowledge, the arrow of time, and idle nodes."""

import numpy as np

from nocurl_core.constraints import resolve
from nocurl_core.descent.problem import FORBIDDEN, FREE, REQUIRED, Rule
from nocurl_core.errors import DataError, ParameterError
from nocurl_core.moments.dataset import Dataset
from nocurl_core.params import Params

# The share of a column's variance that others may leave unexplained and still determine it.
# Raw units can put real noise many digits below a variance, so they get the tighter bound.
_EXACT, _EXACT_IN_RAW_UNITS = 1e-8, 1e-11


def apply_rules(dataset: Dataset, params: Params, left_out: list[str]) -> Rule:
    """Return the rule for each [child, parent]. Dependent columns of `dataset` become idle."""
    d = len(dataset.names)
    rule = np.zeros((d, d), np.uint8)
    is_needed = np.zeros(d, bool)
    if params.knowledge:
        allowed, required, notes = resolve(
            params.knowledge, dataset.names, left_out=left_out, lags=params.lags
        )
        dataset.notes += notes
        rule[~allowed.T | required], rule[required.T] = FORBIDDEN, REQUIRED
        np.fill_diagonal(rule, FREE)
        is_needed = np.asarray(required.any(axis=0) | required.any(axis=1))
    for node in np.flatnonzero(is_needed & dataset.is_idle):
        raise ParameterError(
            f"knowledge: an edge at {dataset.names[node]!r} is required, but that column is "
            "constant or empty. Remove the requirement."
        )
    uses_units = params.method == "paper" or params.noise == "equal"
    is_extreme = ~dataset.is_idle & ~(np.abs(np.log10(dataset.scales)) < 50)
    for node in np.flatnonzero(is_extreme & uses_units):
        raise DataError(
            f"Column {dataset.names[node]!r} varies by about {dataset.scales[node]:.0e}, which is "
            "too extreme for a fit in raw units. Rescale it."
        )
    dataset.leave_out_dependent(_EXACT_IN_RAW_UNITS if uses_units else _EXACT, keep=is_needed)
    rule[d // (params.lags + 1) :] = FORBIDDEN
    rule[dataset.is_idle], rule[:, dataset.is_idle] = FORBIDDEN, FORBIDDEN
    return rule
