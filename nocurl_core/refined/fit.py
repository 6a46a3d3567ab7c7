"""Choose the model and the prices with short pilot searches, then search in earnest."""

from typing import NamedTuple

import numpy as np

from nocurl_core.arrays import Floats
from nocurl_core.clock import Clock, ShouldStop
from nocurl_core.descent.problem import FORBIDDEN, Graph, Prices, Problem, Rule
from nocurl_core.descent.regression import Regression, regress
from nocurl_core.descent.search import Search
from nocurl_core.moments.basis import Basis
from nocurl_core.moments.dataset import Dataset, Moments
from nocurl_core.params import Params
from nocurl_core.refined import pricing
from nocurl_core.refined.curves import choose_waves
from nocurl_core.refined.orient import Orientation, orient
from nocurl_core.refined.predict import starting_graph

# Perturbations for each node. Small graphs get as many as one of _FEWEST_NODES, at little cost.
PILOT_KICKS, KICKS, RESAMPLE_KICKS = 3, 14, 4
_FEWEST_NODES = 30


class Score(NamedTuple):
    """All that defines the score but the moments, so that resamples can share it."""

    dataset: Dataset
    basis: Basis
    rule: Rule
    prices: Prices
    precision: Floats

    def problem(self, moments: Moments) -> Problem:
        group, basis = self.dataset.group, self.basis
        variance = np.diagonal(moments.S, axis1=1, axis2=2).copy()
        rows = np.maximum(moments.rows[group], 1e-9)
        arrays = moments.S, variance, group, rows, self.precision, basis.start, basis.owner
        return Problem(*arrays, self.rule, self.prices)

    def regress(self, moments: Moments, graph: Graph) -> Regression:
        return regress(moments.S, self.dataset.group, self.basis.start, self.basis.owner, graph)


class Refined(NamedTuple):
    score: Score
    moments: Moments
    orientation: Orientation
    value: float
    converged: bool


def refine(dataset: Dataset, rule: Rule, params: Params, clock: Clock) -> Refined:
    d, basis, moments = len(rule), dataset.basis, dataset.moments
    is_ruled = bool(rule.any())
    pairs = _joinable_pairs(rule) if is_ruled else d * (d - 1) // 2

    def priced(price: float, discounts: Floats) -> Prices:
        return pricing.prices(price, discounts, basis, dataset.observed, params.sparsity)

    def pilot(score: Score, start: Graph, should_stop: ShouldStop) -> Graph:
        return descend(score, moments, start, PILOT_KICKS, [params.seed], should_stop)[0].graph

    with clock.phase("predict", until=0.25):
        graph = starting_graph(moments, basis, rule, is_ruled)
    with clock.phase("pilot", until=0.45) as should_stop:
        strict = pricing.strict_price(pairs, dataset.rows)
        score = Score(dataset, basis, rule, priced(strict, np.zeros(d)), np.zeros(d))
        graph = pilot(score, graph, should_stop)
    if params.model != "linear" and not clock.is_over():
        with clock.phase("model", until=0.6) as should_stop:
            straight = orient(score, moments, graph).graph
            if waves := choose_waves(score, moments, straight, every=params.model == "additive"):
                basis = basis.with_waves(waves)
                moments = dataset.measure(basis)
                score = score._replace(basis=basis, prices=priced(strict, np.zeros(d)))
                graph = pilot(score, straight, should_stop)
    with clock.phase("descend", until=0.95) as should_stop:
        fitted = score.regress(moments, graph)
        gains = moments.rows[dataset.group[fitted.children]] * np.log(fitted.ratio)
        price = pricing.adapted_price(pairs, dataset.rows, gains)
        score = score._replace(prices=priced(price, pricing.hub_discounts(fitted, d)))
        if params.noise == "equal":
            score = score._replace(precision=_pooled_precision(dataset, fitted))
        kicks = KICKS * params.effort
        search, converged = descend(score, moments, graph, kicks, [params.seed, 1], should_stop)
    with clock.phase("orient", until=0.98):
        orientation = orient(score, moments, search.graph)
    return Refined(score, moments, orientation, search.score, converged)


def descend(
    score: Score, moments: Moments, start: Graph, kicks: float, seed: list[int], stop: ShouldStop
) -> tuple[Search, bool]:
    search = Search(score.problem(moments), start, seed)
    return search, search.run(round(kicks * max(len(start.order), _FEWEST_NODES)), stop)


def _joinable_pairs(rule: Rule) -> int:
    is_barred = (rule == FORBIDDEN) & (rule.T == FORBIDDEN)
    return int(np.count_nonzero(~is_barred) - np.count_nonzero(~is_barred.diagonal())) // 2


def _pooled_precision(dataset: Dataset, pilot: Regression) -> Floats:
    """Each number's variance over the common noise variance.

    That is the median of the pilot's residual variances, since some of its edges point wrongly.
    """
    is_number = ~dataset.basis.is_category & ~dataset.is_idle
    if not is_number.any():
        return np.zeros(len(is_number))
    variance = (dataset.scales / dataset.scales[is_number].max()) ** 2
    noise = np.median((variance * pilot.residual)[is_number])
    return np.where(is_number, variance / noise, 0.0)
