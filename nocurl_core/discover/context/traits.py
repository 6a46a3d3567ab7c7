"""Put back into a dataset what traits do, so that the search finds their edges like any other.

The background takes out every unit's level, and the traits with it. Only the part of the levels
that traits were shown to explain comes back, so no chance likeness of units counts once a row.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.covariance import Weighting
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.data.rows import Block, Stratum
from nocurl_core.discover.context.between import Between, search_between
from nocurl_core.discover.context.pilot import (
    PERSISTENCE,
    best_in_class,
    in_own_units,
    slopes,
    with_covariances,
    with_inputs,
)
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Graph, Rule
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.discover.rules import Rules
from nocurl_core.numerics.arrays import Bools, Floats
from nocurl_core.numerics.clock import ShouldStop
from nocurl_core.spec.params import Params


def with_traits(
    dataset: Dataset, rules: Rules, params: Params, should_stop: ShouldStop
) -> tuple[Dataset, Rule]:
    """Also keeps the other columns from causing those that the unit or the time fixes."""
    rule = rules.rule
    if dataset.background is None or not dataset.background.is_fixed.any():
        return dataset, rule
    is_fixed = np.tile(dataset.background.is_fixed, dataset.lags + 1)
    strata = dataset.background.strata(dataset.basis)
    is_allowed = np.ones(rule.shape, bool)
    is_allowed[is_fixed] = is_allowed[:, len(dataset.background.is_fixed) :] = False
    is_allowed[np.ix_(~is_fixed, ~is_fixed)] = True
    among = is_allowed.copy()
    for stratum in strata:
        among[np.ix_(stratum.nodes, stratum.nodes)] = True
        is_allowed[:, stratum.nodes] = False

    def only(is_kept: Bools) -> Rule:
        return np.where(is_kept | (rule == REQUIRED), rule, FORBIDDEN).astype(rule.dtype)

    if not strata:
        return dataset, only(is_allowed)
    charges = Charges.strict(dataset, only(among), params.sparsity)
    scoring = Scoring(dataset, dataset.basis, only(among), charges, np.zeros(len(rule)))
    inner = np.where(is_allowed, rule, FORBIDDEN).astype(rule.dtype)
    problem = scoring._replace(rule=inner).problem(dataset.moments)
    graph = descend(
        problem, starting_graph(dataset, inner), PERSISTENCE, [params.seed], should_stop
    ).graph
    graph = with_inputs(_sparsest(scoring, graph, strata), rules.made)
    restored = WithTraits(scoring, graph, strata)
    for found in restored.between:
        is_allowed[found.graph.children, found.graph.terms] = True
        is_allowed[found.graph.terms, found.graph.children] |= is_fixed[found.graph.children]
    return restored, only(is_allowed)


def _search(
    scoring: Scoring, moments: Moments, graph: Graph, strata: list[Stratum], weights: list[Floats]
) -> list[Between]:
    within = slopes(scoring, in_own_units(moments), graph)
    counts: Sequence[Floats | None] = weights or [None] * len(strata)
    return [search_between(scoring, within, *each) for each in zip(strata, counts, strict=True)]


def _sparsest(scoring: Scoring, graph: Graph, strata: list[Stratum]) -> Graph:
    """Turn open edges while that spares the traits an edge: one cause, then, and not two."""

    def cost(graph: Graph) -> tuple[int, float]:
        found = _search(scoring, scoring.dataset.moments, graph, strata, [])
        edges = sum(len(each.graph.terms) for each in found)
        return edges, round(sum(each.score for each in found), 3)

    return best_in_class(graph, scoring.rule, cost)


class WithTraits(Dataset):
    """`graph` holds the edges within units. A resample searches between units afresh."""

    def __init__(self, scoring: Scoring, graph: Graph, strata: list[Stratum]) -> None:
        self._inner = dataset = scoring.dataset
        own = ("z_scores", "is_plain", "least_inflation")
        vars(self).update({name: each for name, each in vars(dataset).items() if name not in own})
        self._scoring, self._graph, self._strata = scoring, graph, strata
        self._is_trait = np.isin(np.arange(len(self.names)), np.hstack([s.nodes for s in strata]))
        self.between = _search(scoring, dataset.moments, graph, strata, [])
        self._features: dict[Basis, Floats] = {}
        self.moments = self._with(self.between, dataset.moments)

    @property
    def is_number(self) -> Bools:
        """A trait has too few values of its own for its curves or its noise to be judged."""
        return self._inner.is_number & ~self._is_trait

    @cached_property
    def is_plain(self) -> Bools:
        return self._inner.is_plain & ~self._is_trait

    @cached_property
    def least_inflation(self) -> Floats:
        """A trait's slope rests on the levels, and what it adds to a cause tells nothing new."""
        first, within = self.basis.start[: len(self.names)], self._inner.moments
        residual = (
            self._scoring.regress(within, self._graph).residual * within.deviation[first] ** 2
        )
        grown = np.where(self._is_trait, 1, (self.moments.deviation / within.deviation)[first]) ** 2
        factors: Floats = np.maximum.outer(grown, grown) * np.outer(
            ~self._is_trait, ~self._is_trait
        )
        for stratum, found in zip(self._strata, self.between, strict=True):
            ratio = np.where(self._is_trait, 0, found.noise[first] * within.rows[0] / residual)
            factors[stratum.nodes] = ratio
            factors[:, stratum.nodes] = ratio[:, None]
        return np.maximum(factors, self._inner.least_inflation)

    def features(self, basis: Basis) -> Floats:
        if basis not in self._features:
            features = self._inner.features(basis).copy()
            for stratum, found in zip(self._strata, self.between, strict=True):
                sources = found.sources[:, stratum.codes[self.sample.numbers]]
                features[: self.basis.size] += found.loadings.T @ sources
            self._features = {basis: features}
        return self._features[basis]

    def measure(self, basis: Basis) -> Moments:
        return self._with(self.between, self._inner.measure(basis))

    def remeasure(self, basis: Basis, resamples: Sequence[Weighting]) -> list[Moments]:
        numbers, size = np.arange(len(self._strata[0].codes)), self.basis.size
        everything = Block(np.empty((0, len(numbers))), numbers, numbers * 0 - 1)
        found = []
        for resample, moments in zip(
            resamples, self._inner.remeasure(basis, resamples), strict=True
        ):
            drawn = resample(everything)
            weights = [np.bincount(s.codes, drawn) / np.bincount(s.codes) for s in self._strata]
            straight = moments._replace(
                S=moments.S[:, :size, :size], deviation=moments.deviation[:size]
            )
            between = _search(self._scoring, straight, self._graph, self._strata, weights)
            found.append(self._with(between, moments))
        return found

    def _with(self, between: list[Between], moments: Moments) -> Moments:
        covariances, size = in_own_units(moments), self.basis.size
        traits = np.flatnonzero(self._is_trait[self.basis.node_of_column])
        covariances[:, traits, traits] = 0
        for found in between:
            covariances[:, :size, :size] += found.loadings.T @ found.loadings
        return with_covariances(moments, covariances)
