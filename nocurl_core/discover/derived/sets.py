"""Make the indicators of a one-hot set act as one node.

During the search each indicator has those before it as parents, which accounts for all that they
say about each other. Afterwards they share their neighbours, and those inner edges go.
"""

from collections.abc import Sequence
from itertools import combinations, groupby

import numpy as np

from nocurl_core.data.dataset import Dataset
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Graph, Rule
from nocurl_core.graph.equivalence import Pair
from nocurl_core.numerics.arrays import Ints


def find_sets(dataset: Dataset, rule: Rule) -> tuple[list[Ints], list[int]]:
    """Each set's nodes, the commonest first; and that one by itself if the rest determine it.

    A set at which the rule requires an edge is taken column by column, as the user sees it.
    """
    present, values = len(dataset.names) // (dataset.lags + 1), dataset.sample.values
    labelled = sorted(
        ((column.one_hot, node // present), node)
        for node, column in enumerate(dataset.columns)
        if column.role == "indicator"
    )
    sets, references = [], []
    for _, group in groupby(labelled, key=lambda pair: pair[0]):
        members = np.array([node for _, node in group])
        if REQUIRED in rule[members] or REQUIRED in rule[:, members]:
            continue
        is_yes = values[members] == np.array([dataset.columns[n].codes[-1:] for n in members])
        is_complete = (is_yes.any(axis=0) | np.isnan(values[members]).any(axis=0)).all()
        members = members[np.argsort(-is_yes.sum(axis=1), kind="stable")]
        references += members[: int(is_complete)].tolist()
        sets.append(members[int(is_complete) :])
    return sets, references


def chain_within(rule: Rule, members: Ints) -> None:
    """In place. Members that may have no parents, as in the past, need no edges."""
    for earlier, later in combinations(members.tolist(), 2):
        rule[earlier, later] = FORBIDDEN
        rule[later, earlier] = (
            REQUIRED if (np.delete(rule[later], later) != FORBIDDEN).any() else FORBIDDEN
        )


def sharing_neighbours(graph: Graph, sets: Sequence[Ints], rule: Rule, owners: Ints) -> Graph:
    """Join each neighbour of a member to all members, as far as the rule allows.

    `owners` is (2, terms). The members move to the place of the first of them that has a neighbour.
    """
    for members in sets:
        is_member = np.isin(np.arange(len(rule)), members)
        parents, children = graph.pairs(*owners)
        crosses = is_member[parents] != is_member[children]
        inner = np.where(is_member[parents], parents, children)[crosses]
        outer = np.unique(np.where(is_member[parents], children, parents)[crosses])
        if not len(outer):
            continue
        height = np.argsort(graph.order).astype(float)
        height[members] = height[inner].min() + np.linspace(0, 0.5, len(members))
        a, b = (each.ravel() for each in np.meshgrid(members, outer))
        parents, children = np.where(height[a] < height[b], (a, b), (b, a))
        is_allowed = rule[children, parents] != FORBIDDEN
        is_kept = height[owners[:, graph.terms]].max(axis=0) < height[graph.children]
        graph = graph.keeping(is_kept).adding(parents[is_allowed], children[is_allowed])
        graph = graph._replace(order=np.argsort(height))
    return graph


def without_inner_edges(
    graph: Graph, undecided: set[Pair], sets: Sequence[Ints], owners: Ints
) -> tuple[Graph, set[Pair]]:
    """The graph and its open edges. An edge at a set is open only if it is so for every member."""
    if not sets:
        return graph, undecided
    lead = np.arange(len(graph.order))
    for members in sets:
        lead[members] = members[0]
    is_outer = (lead[owners[:, graph.terms]] != lead[graph.children]).all(axis=0)
    graph = graph.keeping(is_outer)
    edges = graph.edges(*owners)
    settled = {(lead[a], lead[b]) for a, b in edges - undecided}
    return graph, {(a, b) for a, b in edges if (lead[a], lead[b]) not in settled}
