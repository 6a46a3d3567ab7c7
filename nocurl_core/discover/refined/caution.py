"""Finish a search whose model is not sound."""

import numpy as np

from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, Graph
from nocurl_core.discover.descent.search import descend
from nocurl_core.discover.refined.colliders import Trios
from nocurl_core.discover.refined.leaks import without_leaks
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.numerics.clock import ShouldStop


def cautiously(
    scoring: Scoring, moments: Moments, graph: Graph, should_stop: ShouldStop
) -> tuple[Scoring, Graph]:
    """The graph without its leaks, and turned to suit its witnesses, which join the rule."""
    pruned = _polished(scoring, moments, graph, should_stop)
    rule, edges = scoring.rule, pruned.edges(*scoring.basis.owners)
    witnessed = Trios(scoring, moments, edges).witnessed()
    if not (arrows := {(a, c) for a, c in witnessed if rule[a, c] == rule[c, a] == FREE}):
        return scoring, pruned
    rule = rule.copy()
    rule[*np.array(list(arrows)).T] = FORBIDDEN
    scoring = scoring._replace(rule=rule)
    if arrows <= edges:
        return scoring, pruned
    is_allowed = rule[graph.children, scoring.basis.owners[:, graph.terms]] != FORBIDDEN
    start = graph.keeping(is_allowed.all(axis=0))
    graph = descend(scoring.problem(moments), start, 1, [0], should_stop).graph
    return scoring, _polished(scoring, moments, graph, should_stop)


def _polished(scoring: Scoring, moments: Moments, graph: Graph, should_stop: ShouldStop) -> Graph:
    """`graph` with the muted terms on offer to its own edges, and without its leaks."""
    if len(scoring.muted):
        parents, children = graph.pairs(*scoring.basis.owners)
        rule = np.full_like(scoring.rule, FORBIDDEN)
        rule[children, parents] = scoring.rule[children, parents]
        problem = scoring._replace(rule=rule, muted=scoring.muted[:0]).problem(moments)
        graph = descend(problem, graph, 0, [0], should_stop).graph
    return without_leaks(scoring, moments, graph)
