"""Fit a mechanism to each node of a graph.

Coefficients come straight from the covariance. Rows are used for what it cannot tell: the chances
of levels, means on a log scale, and the shapes of the noise.
"""

from collections.abc import Sequence

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.found import Found
from nocurl_core.model.fit.discrete import fit_discrete
from nocurl_core.model.fit.lines import Lines
from nocurl_core.model.fit.moments import MOST_FEATURES, moments_of
from nocurl_core.model.fit.sample import Sample, row_means, sample_of
from nocurl_core.model.fit.shapes import profile_of, standardised
from nocurl_core.model.mechanisms import Discrete, is_discrete
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.model import Model
from nocurl_core.spec.schema import Column

# A kurtosis that Gaussian noise seldom reaches.
_LONG_TAILED = 3.4


def fit_model(
    dataset: Dataset,
    columns: Sequence[Column],
    found: Found,
    regression: Regression,
    is_published: bool,
) -> tuple[Model, Sample]:
    """The model, and the rows that it saw. The published method keeps its own weights."""
    is_fitted = [not (column.is_unused or column.formula) for column in columns]
    nodes = np.flatnonzero(is_fitted).tolist()
    discrete = [node for node in nodes if is_discrete(columns[node])]
    logged = [node for node in nodes if columns[node].scale and not is_discrete(columns[node])]
    sample = sample_of(dataset, found, needs_all=bool(discrete or logged))
    lines = Lines(dataset, columns, sample, regression)
    noise = lines.residuals(sample.less_usual(lines.scales))
    offsets = row_means(noise)
    if sample.is_own is not None:
        lines.intercepts += offsets * lines.scales
    within = noise if sample.usual is None else lines.residuals(sample.within)

    # Residuals that are no sum of features, in the user's units.
    bent = {n: within[n, None] * lines.scales[n] for n in nodes if dataset.group[n]}
    smearing: dict[int, float] = {}
    if logged:
        factors, left = _back_from_logs(columns, logged, sample, within * lines.scales[:, None])
        smearing = dict(zip(logged, factors.tolist(), strict=True))
        bent.update(zip(logged, left[:, None], strict=True))
    mechanisms: dict[int, Discrete] = {}
    units = lines.scales.copy()
    for node in discrete:
        # A fit to the parents alone would let a background or a hidden cause back in.
        is_confounded = sample.usual is not None or (found.hidden.ratio[:, node] != 1).any()
        straight = lines.discrete(node, found.moments.S[dataset.group[node]])
        mechanisms[node], bent[node] = fit_discrete(straight, sample, is_published or is_confounded)
        if sample.usual is None:
            noise[node], units[node] = bent[node][-1], 1
        else:
            units[node] /= abs(columns[node].codes[1] - columns[node].codes[0])

    spread, shapes = standardised(noise)
    profile = profile_of(columns, sample, lines.scales, dataset.sample.values, shapes)
    # Noise of uneven size has long tails.
    uneven = np.setdiff1d(np.flatnonzero(profile.kurtosis.unpacked() > _LONG_TAILED), discrete)
    widening = lines.widening(uneven, shapes, spread) if sample.usual is None else {}
    moments = None
    if found.basis.size <= MOST_FEATURES:
        deviation = profile.deviation.unpacked()
        bent = {node: left / (deviation[node] or 1) for node, left in bent.items()}
        if bent or within is not noise:
            within[list(bent)] = np.reshape(
                [left[-1] for left in bent.values()], (-1, len(noise.T))
            )
            shapes = standardised(within)[1]
        moments = moments_of(dataset, found, sample, shapes, bent)
    model = Model(
        features=sample.features.packed(),
        mechanisms=lines.packed(mechanisms, spread * units * is_fitted, smearing, widening),
        profile=profile,
        moments=moments,
    )
    return model, sample


def _back_from_logs(
    columns: Sequence[Column], nodes: list[int], sample: Sample, residuals: Floats
) -> tuple[Floats, Floats]:
    """From residuals on the scales: each node's smearing, and its residuals in the user's units."""
    scales = [scale for node in nodes if (scale := columns[node].scale)]
    origin, edge = np.array([(scale.origin, scale.edge) for scale in scales]).T[:, :, None]
    # In these units a column is 1 at its edge, and grows as the exponential of its scale.
    span, left = edge - origin, np.sign(edge - origin) * residuals[nodes]
    seen = np.where(np.isnan(left), np.nan, (sample.values[nodes] - origin) / span)
    middle = seen * np.exp(-left, dtype=np.float32)
    below = middle < 1
    middle[below] = 1 + np.log(middle[below])
    factors = row_means(seen) / row_means(middle)
    factors[~np.isfinite(factors)] = 1
    if sample.usual is not None:
        return factors, residuals[nodes] * np.abs(span) * row_means(seen)[:, None]
    return factors, (seen - middle * factors[:, None]) * span
