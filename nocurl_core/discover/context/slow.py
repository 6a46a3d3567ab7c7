"""Take what its slow disturbance foretells out of a node, and out of all that the node causes."""

from collections.abc import Sequence
from copy import copy
from functools import cache, cached_property

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.covariance import Weighting
from nocurl_core.data.dataset import Dataset, Moments
from nocurl_core.discover.context import pilot
from nocurl_core.discover.context.common_factor import DECISIVE, CommonFactors, Family
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Graph, Rule
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.fit import PERSISTENCE
from nocurl_core.discover.refined.penalties import Charges
from nocurl_core.discover.refined.predict import starting_graph
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.discover.rules import Rules
from nocurl_core.numerics.arrays import Floats
from nocurl_core.numerics.clock import ShouldStop, give_up_if_late, unless_late
from nocurl_core.numerics.threads import product
from nocurl_core.spec.notes import Note, listing
from nocurl_core.spec.params import Params

_ROWS_PER_FEATURE = 3


def without_slow_noise(
    dataset: Dataset, rules: Rules, params: Params, should_stop: ShouldStop
) -> tuple[Dataset, list[Note]]:
    is_wanted = params.time and params.method != "paper" and params.graph is None
    has_rows = dataset.moments.rows[0] > _ROWS_PER_FEATURE * dataset.basis.size
    if not (dataset.lags and is_wanted and has_rows and len(dataset.moments.S) == 1):
        return dataset, []
    with unless_late(lambda: should_stop(0.0)):
        return _look_for_slow_noise(dataset, rules, params, should_stop)
    return dataset, []


def _look_for_slow_noise(
    dataset: Dataset, rules: Rules, params: Params, should_stop: ShouldStop
) -> tuple[Dataset, list[Note]]:
    give_up_if_late()
    d = len(dataset.names) // (dataset.lags + 1)
    rule = rules.rule.copy()
    rule[:, d:] = FORBIDDEN
    if dataset.background:
        rule[:d][dataset.background.is_fixed] = FORBIDDEN
    charges = Charges.strict(dataset, rule, params.sparsity)
    scoring = Scoring(dataset, dataset.basis, rule, charges, np.zeros(len(rule)))
    test = CommonFactors(dataset.basis, dataset.moments, d)
    innovations = copy(dataset)
    innovations.moments = pilot.with_covariances(dataset.moments, test.beside_past[None])
    problem, start = scoring.problem(innovations.moments), starting_graph(innovations, rule)
    graph = descend(problem, start, PERSISTENCE, [params.seed], should_stop).graph

    graph, slow = _slow_nodes(test, graph, rule, d, charges.edge)
    slow = [node for node in slow if REQUIRED not in rules.rule[node, d:]]
    if not slow:
        return dataset, []
    names = [dataset.names[node] for node in slow]
    message = (
        f"What lasts in {listing(names)} is a slow disturbance, and not an effect of the past, so "
        "it is allowed for and not drawn. Set time to null to see it as edges."
    )
    freed = WithoutSlowNoise(scoring, pilot.with_inputs(graph, rules.made), slow)
    return freed, [Note(code="slow_disturbances", columns=names, message=message)]


def _slow_nodes(
    test: CommonFactors, graph: Graph, rule: Rule, d: int, penalty: float
) -> tuple[Graph, list[int]]:
    """The graph of its class that needs the fewest lags, and the nodes with a common factor."""

    @cache
    def family(node: int, parents: frozenset[int]) -> Family:
        return test.family(node, sorted(parents))

    def families(graph: Graph) -> list[Family]:
        return [family(node, frozenset(graph.terms_of(node).tolist())) for node in range(d)]

    def backward(graph: Graph) -> Floats:
        """An edge that points the wrong way also needs the child's past in the parent."""
        found = families(graph)
        edges = zip(graph.terms.tolist(), graph.children.tolist(), strict=True)
        return np.array([found[a].gains[test.basis.own(b)].sum() for a, b in edges])

    def cost(graph: Graph) -> float:
        give_up_if_late()
        return round(float(backward(graph).sum() + sum(each.cost for each in families(graph))), 3)

    graph = pilot.best_in_class(graph, rule, cost)
    leads = np.array([each.lead for each in families(graph)])
    leads[graph.children[backward(graph) > 2 * penalty]] = -np.inf
    # Where most disturbances are slow, so are those that the data leave in doubt.
    is_usual = 2 * np.count_nonzero(leads > DECISIVE) > len(np.unique(graph.children))
    slow = np.flatnonzero(leads > (-DECISIVE if is_usual else DECISIVE)).tolist()
    # Their first causes go with them. An own lag would orient edges that fit both ways.
    causes = {parent for node in slow for parent in graph.terms_of(node).tolist()}
    roots = [node for node in causes if not len(graph.terms_of(node))]
    slow += [node for node in roots if test.has_only_its_own_past(node, penalty)]
    return graph, sorted(set(slow))


class WithoutSlowNoise(Dataset):
    """`graph` holds the edges at one time, and `slow` the nodes whose disturbance is foreseen."""

    def __init__(self, scoring: Scoring, graph: Graph, slow: list[int]) -> None:
        self._inner = dataset = scoring.dataset
        vars(self).update({k: each for k, each in vars(dataset).items() if k != "z_scores"})
        self._scoring, self._graph, self._slow = scoring, graph, slow
        self._taken = self._to_take(dataset.moments)
        self._features: dict[Basis, Floats] = {}
        self.moments = self._without(self._taken, dataset.moments)
        # New rows are judged with their slow disturbances, of which they cannot be freed.
        self.usual = np.zeros(self.sample.values.shape) if self.usual is None else self.usual
        if self.context and "slow_disturbances" not in self.context.allowed_for:
            allowed = [*self.context.allowed_for, "slow_disturbances"]
            self.context = self.context.model_copy(update={"allowed_for": allowed})

    @cached_property
    def least_inflation(self) -> Floats:
        """Only what is new in a slow cause tells of its slope."""
        d = len(self.names) // (self.lags + 1)
        first, inner = self.basis.start[:d], self._inner.moments
        new = (
            CommonFactors(self.basis, inner, d).beside_past[first, first]
            * inner.deviation[first] ** 2
        )
        factors = np.zeros((len(self.names),) * 2)
        factors[:d, self._slow] = (self.moments.deviation[first] ** 2 / new)[:, None]
        is_edge = np.zeros(factors.shape, bool)
        is_edge[self._graph.terms, self._graph.children] = True
        return np.maximum(factors * is_edge, (factors * is_edge).T)

    def features(self, basis: Basis) -> Floats:
        if basis not in self._features:
            features, size = self._inner.features(basis).copy(), self.basis.size
            centred = features[:size] - self._inner.moments.mean[:, None]
            taken = product(self._taken.T, np.nan_to_num(centred))
            is_unknown = (np.abs(self._taken.T) > 1e-12).astype(np.float32) @ np.isnan(centred) > 0
            features[:size] -= np.where(is_unknown, np.nan, taken)
            self._features = {basis: features}
        return self._features[basis]

    def measure(self, basis: Basis) -> Moments:
        return self._without(self._taken, self._inner.measure(basis))

    def remeasure(self, basis: Basis, resamples: Sequence[Weighting]) -> list[Moments]:
        measured = self._inner.remeasure(basis, resamples)
        return [self._without(self._to_take(moments), moments) for moments in measured]

    def _to_take(self, moments: Moments) -> Floats:
        """[feature of the past, feature of the present], in their own units."""
        basis, graph, d = self.basis, self._graph, len(self.names) // (self.lags + 1)
        test, deviation = CommonFactors(basis, moments, d), moments.deviation[: basis.size]
        foreseen = np.zeros((basis.size, basis.size))
        for node in self._slow:
            parents = graph.terms_of(node).tolist()
            foreseen[:, basis.start[node]] = test.family(node, parents).foreseen()
        slopes = pilot.slopes(self._scoring, test.beside_past[None], graph)
        spread: Floats = foreseen @ np.linalg.inv(np.eye(basis.size) - slopes)
        return spread * deviation / deviation[:, None]

    def _without(self, taken: Floats, moments: Moments) -> Moments:
        covariances, size = pilot.in_own_units(moments), len(taken)
        covariances[:, :, :size] -= covariances[:, :, :size] @ taken
        covariances[:, :size] -= taken.T @ covariances[:, :size]
        return pilot.with_covariances(moments, covariances)
