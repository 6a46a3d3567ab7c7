"""Find the columns that are their own last value plus others, as a stock is.

Beside its past a stock is just its flow, and their effects could not be told apart.
"""

import numpy as np

from nocurl_core.data.context.evidence import Fit
from nocurl_core.data.context.plan import Plan
from nocurl_core.data.context.series import Series
from nocurl_core.numerics.arrays import Bools, Floats

# A share of the variance that rounding alone can leave.
_EXACT = 1e-4


def stocks(series: Series, plan: Plan) -> Bools:
    is_number = ~(plan.is_fixed | series.basis.is_category | series.basis.is_unused)
    nodes, rows = np.flatnonzero(is_number), np.flatnonzero(series.timeline.past > 0)
    lines = series.lines(plan.levels)[series.basis.start[nodes]]
    fit = Fit.of(lines[:, rows], plan.groups(series.timeline, rows))
    is_new = _is_determined(fit.given(lines[:, rows - 1]).left) & ~_is_determined(fit.left)
    likeness = (fit.left[:, 1:] * fit.left[:, :-1]).sum(axis=1) / (fit.left**2).sum(axis=1)
    found = np.zeros(len(is_number), bool)
    # Of the columns in such a relation, the stock is the one that changes most slowly.
    if is_new.any():
        slowest = likeness[is_new].max()
        found[nodes[is_new & (1 - likeness <= 3 * (1 - slowest))]] = True
    return found


def _is_determined(lines: Floats) -> Bools:
    """Whether the other lines leave next to nothing of each."""
    unit = lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-150)
    precision = np.linalg.inv(unit @ unit.T + 1e-9 * np.eye(len(unit)))
    return np.asarray(precision.diagonal() * _EXACT > 1)
