"""Draw a formula from its inputs.

A formula has no noise, which would mislead every stage that reads noise. So it stays out of the
pilot searches, and joins the main one with its inputs as its only parents.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import FORBIDDEN, FREE, REQUIRED, Graph, Rule, respecting
from nocurl_core.numerics.arrays import Ints
from nocurl_core.spec.schema import Formula


class Derived(NamedTuple):
    """A column that `formula` computes from the nodes `inputs`.

    may_cause: the rule for it as the parent of each node.
    is_sure: neither the knowledge nor a graph as sparse allows another member to be the formula.
    """

    node: int
    inputs: Ints
    formula: Formula
    may_cause: Rule
    is_sure: bool

    @property
    def is_copy(self) -> bool:
        return len(self.inputs) == 1


def with_formulas(
    rule: Rule, graph: Graph, derived: Sequence[Derived], owners: Ints
) -> tuple[Rule, Graph]:
    """The rule with the formulas in it, and the graph with every edge that this requires.

    `owners` is (2, terms)."""
    if not derived and REQUIRED not in rule:
        return rule, graph
    rule, has_parents = rule.copy(), (rule != FORBIDDEN).any(axis=1)
    for each in derived:
        rule[:, each.node] = np.where(has_parents, each.may_cause, FORBIDDEN)
    for each in derived:
        rule[each.node] = FORBIDDEN
        rule[each.node, each.inputs] = REQUIRED
    children, parents = np.nonzero(rule == REQUIRED)
    graph = graph.adding(parents, children)
    for each in derived:
        graph = _in_place_of_inputs(graph, each, rule)
    return rule, graph._replace(order=respecting(graph.order, *graph.pairs(*owners)))


def _in_place_of_inputs(graph: Graph, derived: Derived, rule: Rule) -> Graph:
    """Beside all its inputs a formula gains nothing, so a search would never try the exchange."""
    is_input = np.isin(graph.terms, derived.inputs) & (rule[graph.children, derived.node] == FREE)
    is_input[is_input] = rule[graph.children[is_input], graph.terms[is_input]] == FREE
    children = np.flatnonzero(np.bincount(graph.children[is_input]) == len(derived.inputs))
    kept = graph.keeping(~(is_input & np.isin(graph.children, children)))
    return kept.adding(np.full(len(children), derived.node), children)
