"""The score that the descent minimises, as arrays that kernels can read.

A node's *terms* are blocks of columns in the covariance. Term j, for j < d, is node j itself: one
column for a number, one less than its levels for a category. Later terms are curves of a node,
or products of two. A *family* is a node with some terms of other nodes, and its score is

    rows · log det(covariance of the node's residual) + the penalties of the terms,

or, under equal noise, the residual variance over the pooled one in place of its logarithm.
"""

from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.numerics.arrays import Bools, Floats, Ints

FREE, FORBIDDEN, REQUIRED = 0, 1, 2
Rule = NDArray[np.uint8]


class Penalties(NamedTuple):
    """What a family pays for its terms.

    term: by the term's number of coefficients.
    end: (d,) an edge also pays this for each of its two ends, once, whatever its terms.
    discount: an edge pays this less, by how many parents the family already has.
    missing: (d,) multiplies the penalty at either end; above 1 where values are missing.
    coincidence: (d, d) an edge also pays this for its pair; empty if no tails are long.
    least, usual: no term that may enter a family costs less; what a straight edge costs.
    """

    term: Floats
    end: Floats
    discount: Floats
    missing: Floats
    coincidence: NDArray[np.float32]
    least: float
    usual: float


class Shapes(NamedTuple):
    """Rows by which families earn credit for noise that is not plain; none without curves.

    Curves could otherwise earn by explaining a flat or skewed cause from its effects. The credit
    weighs orders against each other; it does not choose a family's terms.

    lines: (columns, rows), in the scale of the covariances. weights: (groups, rows).
    chance: (groups,) the credit a row that plain noise can earn in so many rows.
    """

    lines: Floats
    weights: Floats
    chance: Floats


class Problem(NamedTuple):
    """A score over DAGs.

    S, variance: (groups, columns, columns) covariances, and their diagonals.
    group, rows: (d,) the covariance that holds each node's equation, and its number of rows.
    precision: (d,) a node's variance over the pooled noise variance; 0 under unequal noise.
    start: (terms + 1,) the first column of each term.
    owner, partner: (terms,) the nodes that each term is a function of; the same but for a product.
    rule: (d, d) FREE, FORBIDDEN or REQUIRED, as [child, parent] so that a family reads one row.
    """

    S: Floats
    variance: Floats
    group: Ints
    rows: Floats
    precision: Floats
    start: Ints
    owner: Ints
    partner: Ints
    rule: Rule
    penalties: Penalties
    shapes: Shapes


class Graph(NamedTuple):
    """The nodes by rising potential, and the terms of each node's family, node after node."""

    order: Ints
    begin: Ints
    terms: Ints

    def terms_of(self, node: int) -> Ints:
        return self.terms[self.begin[node] : self.begin[node + 1]]

    @property
    def children(self) -> Ints:
        """The node that each entry of `terms` explains."""
        return np.arange(len(self.order)).repeat(self.begin[1:] - self.begin[:-1])

    def pairs(self, owner: Ints, partner: Ints) -> tuple[Ints, Ints]:
        """The parents and the children of the edges, by child and then by parent."""
        d = len(self.order)
        first, terms = self.children * d, self.terms
        pairs = np.sort(np.concatenate([first + owner[terms], first + partner[terms]]))
        # np.unique hashes, which takes several times as long.
        pairs = np.concatenate([pairs[:1], pairs[1:][pairs[1:] > pairs[:-1]]])
        return pairs % d, pairs // d

    def edges(self, owner: Ints, partner: Ints) -> set[tuple[int, int]]:
        """`pairs` as a set of (parent, child)."""
        return set(zip(*(ends.tolist() for ends in self.pairs(owner, partner)), strict=True))

    def keeping(self, is_kept: Bools) -> "Graph":
        """With only the entries of `terms` that are marked."""
        return Graph.of(self.order, self.terms[is_kept], self.children[is_kept])

    def adding(self, terms: Ints, children: Ints) -> "Graph":
        """With terms[k] in the family of children[k] too. The order may no longer suit it."""
        entries = np.append(self.terms, terms), np.append(self.children, children)
        first = np.sort(np.unique(entries, axis=1, return_index=True)[1])
        return Graph.of(self.order, entries[0][first], entries[1][first])

    @classmethod
    def of(cls, order: Ints, terms: Ints, children: Ints) -> "Graph":
        """The graph in which terms[k] explains children[k]."""
        by_child = np.argsort(children, kind="stable")
        begin = np.searchsorted(children[by_child], np.arange(len(order) + 1))
        return cls(order, begin, terms[by_child])


def respecting(order: Ints, parents: Ints, children: Ints) -> Ints:
    """`order`, with each child raised above its parents."""
    causes: dict[int, list[int]] = {}
    for parent, child in zip(parents.tolist(), children.tolist(), strict=True):
        causes.setdefault(child, []).append(parent)
    height = np.argsort(order) * len(order)
    for node in TopologicalSorter(causes).static_order():
        height[node] = max([height[node], *(height[cause] + 1 for cause in causes.get(node, ()))])
    return order[np.argsort(height[order], kind="stable")]
