"""Search among the levels of units, one row each, for what their traits explain.

Changes within units give the slopes between the other columns. What those slopes leave of a
column's level is its own, and only a trait may explain that (Hausman and Taylor 1981).
"""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.data.rows import Stratum
from nocurl_core.discover.context.pilot import PERSISTENCE, in_own_units, slopes
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph, Rule
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats, Ints

# Keeps a trait that repeats another from making the covariance singular.
_RIDGE = 1e-7


class Between(NamedTuple):
    """The edges from traits, and all that they add to the features.

    sources: (sources, levels), uncorrelated and of variance 1; the traits are sums of them.
    loadings: (sources, features), in the features' own units.
    noise: (features,) the variance of each level that its causes leave, over the number of levels.
    """

    graph: Graph
    score: float
    sources: Floats
    loadings: Floats
    noise: Floats


def search_between(
    scoring: Scoring, within: Floats, stratum: Stratum, weights: Floats | None = None
) -> Between:
    """`within` holds the slopes within units, and `weights` counts each level."""
    basis, d = scoring.basis, len(scoring.rule)
    weights = np.ones(stratum.levels.shape[1]) if weights is None else weights
    count = max(float(weights.sum()), 1.0)
    levels = stratum.levels - (stratum.levels @ weights / count)[:, None]
    own = levels - within.T @ levels
    covariance = own * weights @ own.T / count
    deviation = np.sqrt(np.where(covariance.diagonal() > 1e-20, covariance.diagonal(), 1))
    S = covariance / deviation / deviation[:, None]
    np.fill_diagonal(S, 1 + _RIDGE)

    rule: Rule = np.full_like(scoring.rule, FORBIDDEN)
    rule[:, stratum.nodes] = scoring.rule[:, stratum.nodes]
    groups = len(scoring.dataset.moments.S)
    moments = Moments(np.stack([S] * groups), np.full(groups, count), 0 * deviation, deviation)
    scoring = scoring._replace(rule=rule)
    problem = scoring.problem(moments)
    worth = np.minimum.reduceat(_worth(own, stratum, basis.node_of_column), basis.start[:d])
    problem = problem._replace(rows=problem.rows * worth)
    start = starting_graph(scoring.dataset, rule)
    graph, score, _ = descend(problem, start, PERSISTENCE, [0], lambda _: False)
    direct = slopes(scoring, in_own_units(moments), graph)

    # Each trait's own part, freed of the chance correlations with those before it.
    is_trait = np.isin(basis.node_of_column, stratum.nodes)
    traits = np.concatenate([basis.columns_of(n) for n in graph.order if n in stratum.nodes])
    left = own - direct.T @ own
    noise = left * weights @ left.T / count + np.diag(_RIDGE * deviation**2)
    sources = np.linalg.solve(np.linalg.cholesky(noise[np.ix_(traits, traits)]), left[traits])
    nodes = basis.node_of_column[traits]
    loadings = np.zeros((len(traits), basis.size))
    loadings[:, traits] = np.linalg.cholesky(
        noise[np.ix_(traits, traits)] * (nodes == nodes[:, None])
    ).T
    if direct[:, ~is_trait].any():
        # The past has no equation, and holds whatever the traits did to it.
        is_past = basis.node_of_column >= d // (scoring.dataset.lags + 1)
        is_past &= ~np.isin(basis.node_of_column % (d // (scoring.dataset.lags + 1)), stratum.nodes)
        loadings[:, is_past] = sources * weights @ levels[is_past].T / count
    loadings[:] = np.linalg.solve((np.eye(basis.size) - direct - within).T, loadings.T).T
    return Between(
        graph, score, sources, loadings, noise.diagonal() / count / worth[basis.node_of_column]
    )


def _worth(own: Floats, stratum: Stratum, nodes: Ints) -> Floats:
    """What each level counts for. Times that follow each other are alike (Bartlett)."""
    if not stratum.is_ordered:
        return np.ones(len(own))
    likeness = np.nan_to_num((own[:, 1:] * own[:, :-1]).sum(axis=1) / (own**2).sum(axis=1))
    both = np.maximum(likeness, 0) * max(likeness[np.isin(nodes, stratum.nodes)].max(), 0)
    worth: Floats = (1 - both) / (1 + both)
    return worth
