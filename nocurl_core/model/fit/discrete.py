"""Fit the mechanism of a yes/no column or a category."""

from dataclasses import replace
from math import log, prod

import numpy as np

from nocurl_core.model.fit.chances import fit_logistic, fit_table
from nocurl_core.model.fit.sample import Sample
from nocurl_core.model.mechanisms import Discrete, outcomes
from nocurl_core.numerics.arrays import Floats

# A step of Newton's method costs the square of this for each row.
_MOST_LOGISTIC_COEFFICIENTS = 120
_ROWS_PER_COEFFICIENT = 5
# Only there to keep log odds finite when a parent decides the level outright.
_RIDGE = 1e-3
_MOST_CELLS = 4096


def fit_discrete(straight: Discrete, sample: Sample, is_final: bool) -> tuple[Discrete, Floats]:
    """The mechanism, and the residuals of its outcomes. If `is_final`, `straight` stays."""
    node, features = straight.node, sample.features
    seen = sample.within[features.own(node)] * features.indicator_units(node)
    z = sample.within[straight.terms]
    is_counted = ~np.isnan(seen[0] + z.sum(axis=0))
    if sample.is_own is not None:
        is_counted &= sample.is_own[node]
    if is_final or not len(z) or not is_counted.any():
        return straight, np.where(is_counted, seen - straight.coefficients @ z, np.nan)

    rows = slice(None) if is_counted.all() else is_counted
    mechanism, z, x = straight, z[:, rows], sample.values[node, rows]
    indicators = outcomes(straight.column, x)
    if straight.coefficients.size <= min(
        _MOST_LOGISTIC_COEFFICIENTS, len(x) / _ROWS_PER_COEFFICIENT
    ):
        fitted = _logistic(straight, z, indicators)
        mechanism = replace(
            straight, intercepts=fitted[:, 0], coefficients=fitted[:, 1:], is_logistic=True
        )
    chances = mechanism.chances_at(mechanism.intercepts[:, None] + mechanism.coefficients @ z)
    counts = [len(features.basis.columns[parent].codes) for parent in straight.parents]
    if len(counts) > 1 and 0 < prod(counts) <= _MOST_CELLS:
        cells = mechanism.cells({at: sample.values[at, rows] for at in (node, *straight.parents)})
        mechanism.table = fit_table(cells, np.searchsorted(straight.column.codes, x), chances)
        chances = mechanism.tabled(chances, cells)
    residuals = np.full(seen.shape, np.nan)
    residuals[:, rows] = indicators - chances[1:]
    return mechanism, residuals


def _logistic(straight: Discrete, z: Floats, indicators: Floats) -> Floats:
    """Curves and products that only traced the logistic's own bend get coefficients of 0."""
    features, shares = straight.features, straight.intercepts[:, None]
    # The log odds that have the straight slopes at the mean are a good start.
    reference = max(1 - shares.sum(), 1e-9)
    slopes = straight.coefficients / (shares + 1e-9) + straight.coefficients.sum(0) / reference
    start = np.hstack([np.log((shares + 1e-9) / reference), slopes])
    is_line = straight.terms < features.basis.start[len(features.basis.columns)]
    if is_line.all() or len({*features.owner[straight.terms[is_line]]}) < len(straight.parents):
        return fit_logistic(z, indicators, _RIDGE, start).coefficients
    kept = np.append(True, is_line)
    plain = fit_logistic(z[is_line], indicators, _RIDGE, start[:, kept])
    start[:, kept], start[:, ~kept] = plain.coefficients, 0
    full = fit_logistic(z, indicators, _RIDGE, start)
    penalty = log(z.shape[1]) * start[:, ~kept].size
    return full.coefficients if 2 * (plain.loss - full.loss) > penalty else start
