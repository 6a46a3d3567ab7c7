"""Short searches for a straight graph, and its slopes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.derived import Made
from nocurl_core.discover.descent.problem import FREE, Graph, Rule, respecting
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.arrays import Floats

PERSISTENCE = 2


def in_own_units(moments: Moments) -> Floats:
    return np.asarray(moments.S * moments.deviation * moments.deviation[:, None])


def with_covariances(moments: Moments, covariances: Floats) -> Moments:
    deviation = np.sqrt(covariances[0].diagonal())
    return moments._replace(S=covariances / deviation / deviation[:, None], deviation=deviation)


def slopes(scoring: Scoring, covariances: Floats, graph: Graph) -> Floats:
    """[parent's feature, child's feature], from a covariance for each group of `Moments`."""
    basis = scoring.basis
    found = np.zeros((basis.size, basis.size))
    for child in np.unique(graph.children).tolist():
        S, own = covariances[scoring.dataset.group[child]], basis.own(child)
        given = np.flatnonzero(np.isin(basis.term_of_feature, graph.terms_of(child)))
        found[given, own] = np.linalg.lstsq(S[np.ix_(given, given)], S[given, own])[0]
    return found


def with_inputs(graph: Graph, made: Made) -> Graph:
    """Whatever is added to the inputs of a formula must reach the formula too."""
    for each in made.formulas:
        graph = graph.adding(each.inputs, np.full(len(each.inputs), each.node))
    return graph


def best_in_class(graph: Graph, rule: Rule, cost: Callable[[Graph], Any]) -> Graph:
    """Turn one open edge after another, for as long as that lowers `cost`."""
    least = cost(graph)
    while others := _reversals(graph, rule):
        costs = list(map(cost, others))
        if not min(costs) < least:
            break
        least, graph = min(costs), others[costs.index(min(costs))]
    return graph


def _reversals(graph: Graph, rule: Rule) -> list[Graph]:
    found = []
    terms, children = graph.terms, graph.children
    for at, (parent, child) in enumerate(zip(terms.tolist(), children.tolist(), strict=True)):
        is_covered = {*graph.terms_of(child).tolist()} == {parent, *graph.terms_of(parent).tolist()}
        if is_covered and rule[parent, child] == rule[child, parent] == FREE:
            turned, ends = terms.copy(), children.copy()
            turned[at], ends[at] = child, parent
            found.append(Graph.of(respecting(graph.order, turned, ends), turned, ends))
    return found
