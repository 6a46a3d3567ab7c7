"""Choose the model and the penalties with short pilot searches, then search in earnest."""

from typing import NamedTuple

import numpy as np

from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph, Penalties, Rule
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.hidden.stage import Widespread, find_widespread
from nocurl_core.discover.refined import pricing
from nocurl_core.discover.refined.curves import choose_splines
from nocurl_core.discover.refined.orient import Orientation, by_structure, orient
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.residuals import residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import Clock, ShouldStop
from nocurl_core.spec.params import Params

# How many perturbations a node must fail in a row before a search ends.
PILOT_KICKS, KICKS, RESAMPLE_KICKS = 1, 6, 2


class Refined(NamedTuple):
    scoring: Scoring
    moments: Moments
    orientation: Orientation
    score: float
    converged: bool
    widespread: Widespread


def refine(dataset: Dataset, rule: Rule, params: Params, clock: Clock) -> Refined:
    """Only the last search depends on `effort`, so more of it never gives a worse score."""
    d, basis, moments = len(rule), dataset.basis, dataset.moments
    rows, surcharge = moments.rows[dataset.group], np.zeros(d)
    pairs = _joinable_pairs(rule)
    strict = pricing.strict_tariff(d, pairs, dataset.rows)
    coincidence = pricing.coincidence_surcharge(dataset)

    def priced(tariff: pricing.Tariff) -> Penalties:
        return pricing.penalties(tariff, basis, dataset.observed, coincidence, params.sparsity)

    def pilot(start: Graph, should_stop: ShouldStop) -> Graph:
        problem = scoring.problem(moments)
        return descend(problem, start, PILOT_KICKS, [params.seed], should_stop).graph

    with clock.phase("predict", until=0.25):
        graph = starting_graph(dataset, rule)
    with clock.phase("pilot", until=0.45) as should_stop:
        scoring = Scoring(dataset, basis, rule, priced(strict), np.zeros(d))
        problem = scoring.problem(moments)
        first = descend(problem, graph, PILOT_KICKS, [params.seed], should_stop)
    with clock.phase("hidden", until=0.5) as should_stop:
        widespread = find_widespread(dataset, problem, first, params, should_stop)
        dataset, rule, graph = widespread.given(), widespread.rule, widespread.graph
        scoring, moments = scoring._replace(dataset=dataset, rule=rule), dataset.moments
    with clock.phase("model", until=0.6) as should_stop:
        left = residuals(scoring, moments, graph)
        if params.model != "linear" and not clock.is_over():
            if not left.is_gaussian:
                # A straight edge that points the wrong way looks curved.
                graph = orient(scoring, moments, graph).graph
                left = residuals(scoring, moments, graph)
            if splines := choose_splines(scoring, left, graph, every=params.model == "additive"):
                basis = basis.with_splines(splines)
                moments = dataset.measure(basis)
                scoring = Scoring(dataset, basis, rule, priced(strict), np.zeros(d))
                graph = pilot(graph, should_stop)
                left = residuals(scoring, moments, graph)
            surcharge = pricing.misfit_surcharge(left, rows)
    with clock.phase("descend", until=0.95) as should_stop:
        fitted = left.regression
        price, ends = pricing.adapted_tariff(strict, pairs, fitted, rows, dataset.is_unused)
        scoring = scoring._replace(penalties=priced(pricing.Tariff(price, ends + surcharge)))
        if params.noise == "equal":
            scoring = scoring._replace(precision=_pooled_precision(dataset, fitted))
        problem, kicks = scoring.problem(moments), KICKS * params.effort
        graph, score, converged = descend(problem, graph, kicks, [params.seed, 1], should_stop)
    with clock.phase("orient", until=0.98):
        if basis.splines or not left.is_gaussian:
            orientation = orient(scoring, moments, graph)
        else:
            orientation = by_structure(scoring, graph)
    return Refined(scoring, moments, orientation, score, converged, widespread)


def _joinable_pairs(rule: Rule) -> int:
    if not rule.any():
        return len(rule) * (len(rule) - 1) // 2
    is_joinable = (rule != FORBIDDEN) | (rule.T != FORBIDDEN)
    return int(np.count_nonzero(is_joinable) - np.count_nonzero(is_joinable.diagonal())) // 2


def _pooled_precision(dataset: Dataset, pilot: Regression) -> Floats:
    """Each number's variance over the common noise variance.

    That is the median of the pilot's residual variances, since some of its edges point wrongly.
    """
    is_number = dataset.is_number
    if not is_number.any():
        return np.zeros(len(is_number))
    variance = (dataset.scales / dataset.scales[is_number].max()) ** 2
    noise = np.median((variance * pilot.residual)[is_number])
    return np.where(is_number, variance / noise, 0.0)
