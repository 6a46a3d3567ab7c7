"""Say which edges have a known direction, and turn open ones where the noise shows the way."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from nocurl_core.cpdag import Pair, open_edges
from nocurl_core.descent.problem import FREE, Graph
from nocurl_core.moments.dataset import Moments
from nocurl_core.moments.rows import Block

if TYPE_CHECKING:
    from nocurl_core.refined.fit import Score


class Orientation(NamedTuple):
    graph: Graph
    open: set[Pair]


def orient(score: "Score", moments: Moments, graph: Graph, weights = None) -> Orientation:
    parents, children = score.basis.owner[graph.terms], graph.children
    group = score.dataset.group
    is_known = (score.rule[parents, children] != FREE) | (group[parents] != group[children])
    is_known |= (score.precision[parents] > 0) & (score.precision[children] > 0)
    edges = list(zip(parents.tolist(), children.tolist(), strict=True))
    known = [edge for edge, flag in zip(edges, is_known.tolist(), strict=True) if flag]
    return Orientation(graph, open_edges(len(group), edges, known))
