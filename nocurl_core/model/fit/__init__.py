"""Fit a mechanism to each node of a graph.

Coefficients come straight from the covariance. Rows are used for what it cannot tell: the chances
of levels, means on a log scale, and the shapes of the noise.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.found import Found
from nocurl_core.model.fit.chances import fit_logistic, fit_table
from nocurl_core.model.fit.moments import MOST_FEATURES, moments_of
from nocurl_core.model.fit.sample import Sample, row_means, sample_of
from nocurl_core.model.fit.shapes import profile_of
from nocurl_core.model.mechanisms import Additive, Discrete, Mechanism, is_discrete, outcomes
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.model import Array, MechanismData, Model
from nocurl_core.spec.schema import Column

# A step of Newton's method costs the square of this for each row.
_MOST_LOGISTIC_COEFFICIENTS = 120
# Only there to keep log odds finite when a parent decides the level outright.
_RIDGE = 1e-3
_MOST_CELLS = 4096


def fit_model(
    dataset: Dataset,
    columns: Sequence[Column],
    found: Found,
    regression: Regression,
    is_published: bool,
) -> Model:
    """The published method keeps its own weights, whatever the kinds of the columns."""
    special = [
        node
        for node, column in enumerate(columns)
        if (column.scale or is_discrete(column) or dataset.group[node])
        and not (column.is_unused or column.formula)
    ]
    sample = sample_of(dataset, found, needs_all=bool(special))
    lines = _Lines(dataset, columns, sample, regression)
    mechanisms: dict[int, Mechanism] = {}
    for node in special:
        straight = lines.mechanism(node, found.moments, dataset.group[node])
        # A fit to the parents alone would let a background or a hidden cause back in.
        is_confounded = sample.usual is not None or (found.hidden.ratio[:, node] != 1).any()
        is_free = not (is_published or is_confounded)
        mechanisms[node] = _refined(straight, sample, is_free)

    z = sample.z
    if sample.usual is not None:
        # The parents carry their part of a node's background, so it leaves all lines alike.
        z = z.copy()
        z[found.basis.start[: len(columns)]] -= sample.usual / lines.scales[:, None]
    noise = lines.residuals(z)
    units = lines.scales.copy()
    for node, mechanism in mechanisms.items():
        if mechanism.is_discrete:
            noise[node], units[node] = _own(mechanism.residual(sample.values), node, sample), 1
    noise -= row_means(noise)[:, None]
    spread = np.sqrt(row_means(noise * noise))
    noise /= np.maximum(spread, 1e-30)[:, None]
    spread[[column.is_unused or bool(column.formula) for column in columns]] = 0
    profile = profile_of(columns, sample, dataset.scales, dataset.sample.values, noise)

    moments = None
    if found.basis.size <= MOST_FEATURES:
        if sample.usual is not None:
            noise = lines.residuals(sample.within)
        deviation = profile.deviation.unpacked()
        bent = {
            node: _residual_outcomes(mechanism, sample) / (deviation[node] or 1)
            for node, mechanism in mechanisms.items()
        }
        for node, residuals in bent.items():
            noise[node] = residuals[-1]
        moments = moments_of(dataset, found, sample, noise, bent)
    return Model(
        features=sample.features.packed(),
        mechanisms=lines.packed(mechanisms, spread * units),
        profile=profile,
        moments=moments,
    )


class _Lines:
    """The least-squares fit of every node, which is all that a plain number needs."""

    def __init__(
        self, dataset: Dataset, columns: Sequence[Column], sample: Sample, regression: Regression
    ) -> None:
        self._columns, self._sample, self._regression = columns, sample, regression
        basis, d = sample.features.basis, len(columns)
        self.scales, self._first = dataset.scales, basis.start[:d]
        self._begin = regression.begin[np.searchsorted(regression.children, np.arange(d + 1))]
        self._means = basis.centre + basis.scale * sample.features.mean[self._first]

    def residuals(self, z: Floats) -> Floats:
        """(nodes, rows), in standard deviations of the nodes; NaN where a family has a blank."""
        noise, terms, coefficients = z[self._first], *self._regression[3:5]
        for node in np.flatnonzero(np.diff(self._begin)).tolist():
            span = slice(self._begin[node], self._begin[node + 1])
            noise[node] -= coefficients[span].dot(z.take(terms[span], axis=0))
        if self._sample.is_own is not None:
            noise[~self._sample.is_own] = np.nan
        return noise

    def mechanism(self, node: int, moments: Moments, group: int) -> Additive | Discrete:
        features, column = self._sample.features, self._columns[node]
        span, own = slice(self._begin[node], self._begin[node + 1]), features.own(node)
        terms = self._regression.columns[span]
        coefficients = self._regression.coefficients[None, span]
        if len(own) > 1:
            S = moments.S[group]
            coefficients = np.linalg.lstsq(S[np.ix_(terms, terms)], S[np.ix_(terms, own)])[0].T
        if not is_discrete(column):
            linear = terms, coefficients * self.scales[node], self._means[[node]]
            return Additive(node, column, features, *linear, 0.0)
        units = features.deviation[own, None]
        if column.kind == "yes_no":
            units = np.full((1, 1), self.scales[node] / (column.codes[1] - column.codes[0]))
        shares = row_means(outcomes(column, self._sample.values[node]))
        return Discrete(node, column, features, terms, coefficients * units, shares, 0.0)

    def packed(self, mechanisms: dict[int, Mechanism], spread: Floats) -> MechanismData:
        """`mechanisms` take the place of their nodes' lines."""
        basis, d = self._sample.features.basis, len(self._columns)
        widths, counts = np.diff(basis.start)[:d], np.diff(self._begin)
        first = np.concatenate([[0], np.cumsum(widths * counts)])
        nodes = np.repeat(np.arange(d), counts)
        coefficients, intercepts = np.zeros(first[-1]), np.repeat(self._means, widths)
        places = np.arange(len(nodes)) + (first - self._begin)[nodes]
        coefficients[places] = self._regression.coefficients * self.scales[nodes]
        for node, each in mechanisms.items():
            coefficients[first[node] : first[node + 1]] = each.coefficients.ravel()
            intercepts[basis.start[node] : basis.start[node + 1]] = each.intercepts
        discrete = [each for each in mechanisms.values() if isinstance(each, Discrete)]
        return MechanismData(
            begin=Array.of(self._begin, "i4"),
            features=Array.of(self._regression.columns, "i4"),
            coefficients=Array.of(coefficients),
            intercepts=Array.of(intercepts),
            spread=Array.of(spread),
            logistic=[each.node for each in discrete if each.is_logistic],
            smearing={n: m.smearing for n, m in mechanisms.items() if isinstance(m, Additive)},
            tables={
                each.node: (Array.of(each.table[0], "i4"), Array.of(each.table[1]))
                for each in discrete
                if each.table
            },
        )


def _own(lines: Floats, node: int, sample: Sample) -> Floats:
    """Blank where the node was set by force."""
    return lines if sample.is_own is None else np.where(sample.is_own[node], lines, np.nan)


def _refined(mechanism: Additive | Discrete, sample: Sample, is_free: bool) -> Mechanism:
    """Go on from least squares, in the rows where the node followed its parents."""
    node, column = mechanism.node, mechanism.column
    is_counted = ~np.isnan(_own(sample.values[node], node, sample))
    is_counted &= ~np.isnan(sample.z[mechanism.terms]).any(axis=0)
    if not is_counted.any():
        return mechanism
    values = {each: sample.values[each, is_counted] for each in (node, *mechanism.parents)}
    if isinstance(mechanism, Additive):
        if sample.is_own is not None:
            mechanism.intercepts = mechanism.intercepts + mechanism.residual(values).mean()
        if scale := column.scale:
            reach = (mechanism.predict(values) - scale.origin).mean()
            smearing = (values[node] - scale.origin).mean() / reach
            mechanism.smearing = float(smearing) if np.isfinite(smearing) else 1.0
        return mechanism
    if not is_free or not mechanism.parents:
        return mechanism
    if mechanism.coefficients.size <= min(_MOST_LOGISTIC_COEFFICIENTS, is_counted.sum() / 5):
        z = sample.z[mechanism.terms][:, is_counted]
        fitted = fit_logistic(z, outcomes(column, values[node]), _RIDGE)
        mechanism = replace(
            mechanism, intercepts=fitted[:, 0], coefficients=fitted[:, 1:], is_logistic=True
        )
    counts = [len(sample.features.basis.columns[parent].codes) for parent in mechanism.parents]
    if len(counts) > 1 and 0 < np.prod(counts, dtype=float) <= _MOST_CELLS:
        levels = np.searchsorted(column.codes, values[node])
        mechanism.table = fit_table(mechanism.cells(values), levels, mechanism.chances(values))
    return mechanism


def _residual_outcomes(mechanism: Mechanism, sample: Sample) -> Floats:
    """(outcomes, rows) in the user's units, free of the background."""
    node, column, x = mechanism.node, mechanism.column, sample.values[mechanism.node]
    if sample.usual is None:
        left = outcomes(column, x) - mechanism.expected(sample.values)
        left[:, np.isnan(sample.z[mechanism.terms]).any(axis=0)] = np.nan
        return _own(left, node, sample)
    features, own = sample.features, sample.features.own(node)
    units = features.deviation[own, None] * features.basis.units[node]
    if column.kind == "yes_no":
        units = units / (column.codes[1] - column.codes[0])
    left = units * sample.within[own] - mechanism.coefficients @ sample.within[mechanism.terms]
    return _own(left * gain_of(column, x), node, sample)


def gain_of(column: Column, x: Floats) -> float:
    """How far the column's mean moves for a small step of 1 on its scale."""
    return float(row_means(np.abs(x[None] - column.scale.origin))[0]) if column.scale else 1.0
