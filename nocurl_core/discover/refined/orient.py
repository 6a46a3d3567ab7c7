"""Say which edges have a known direction, and turn open ones where the noise shows the way."""

from collections.abc import Sequence
from functools import cache
from itertools import groupby, permutations
from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.data.basis import Basis
from nocurl_core.data.dataset import Moments
from nocurl_core.discover.descent.noise import measure_noise
from nocurl_core.discover.descent.problem import FREE, Graph, respecting
from nocurl_core.discover.descent.regression import Regression
from nocurl_core.discover.refined.colliders import Trios
from nocurl_core.discover.refined.residuals import residuals
from nocurl_core.discover.refined.scoring import Scoring
from nocurl_core.graph.equivalence import Pair, open_edges
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.jit import kernel

# Twice the log of a likelihood ratio: beyond Gaussian chance, and enough where many are beyond.
_DECISIVE, _SUFFICIENT = 24.0, 6.0
# Shapes say nothing where neither direction leaves plain noise, unless one fits far better.
_MOST_HETEROSCEDASTICITY = 0.02
_FEWEST_ROWS = 30
# A parent without which the residual would be this many times larger.
_TIGHT = 50


class Orientation(NamedTuple):
    """`by_shape` is how many edges curves or non-Gaussian noise oriented."""

    graph: Graph
    open: set[Pair]
    by_shape: int = 0


def by_structure(
    scoring: Scoring, moments: Moments, graph: Graph, shown: Sequence[Pair] = ()
) -> Orientation:
    """Orient by colliders, knowledge, interventions, equal noise, and the edges `shown`."""
    edges, known = _edges(scoring, graph)
    known += shown
    if scoring.is_sound:
        undecided = open_edges(len(graph.order), edges, known)
    else:
        known += _into_products(scoring, graph)
        undecided = edges - Trios(scoring, moments, edges).borne_out(set(known))
        undecided |= _nearly_exact(scoring.regress(moments, graph), edges) - set(known)
    return Orientation(graph, undecided, len(shown))


def orient(
    scoring: Scoring, moments: Moments, graph: Graph, weights: Floats | None = None
) -> Orientation:
    """Orient by structure, then by shape. `weights` counts each row of the sample."""
    found = by_structure(scoring, moments, graph)
    d = len(graph.order)
    # An edge into a product is no function of one cause, and so is not judged by itself.
    basis = scoring.basis
    is_plain = scoring.dataset.is_plain & ~np.isin(
        np.arange(d), graph.children[(basis.owner != basis.partner)[graph.terms]]
    )
    pairs = [pair for pair in found.open if is_plain[pair[0]] and is_plain[pair[1]]]
    families = {node: frozenset(graph.terms_of(node).tolist()) for pair in pairs for node in pair}
    owner = scoring.basis.owner.tolist()

    @cache
    def evidence(a: int, b: int, family: frozenset[int], may_bend_back: bool = True) -> float:
        others = [term for term in family if owner[term] != a]
        bends = any(owner[term] == a != term for term in family)
        return _evidence(scoring, a, b, others, (bends, bends and may_bend_back), weights)

    # An edge whose ends share their other terms can turn into a straight one within the class.
    height = np.argsort(graph.order)
    pairs.sort(key=lambda pair: (height[pair[1]], -height[pair[0]]))
    is_turned = False
    for _ in range(len(pairs)):
        before = list(pairs)
        for at, (a, b) in enumerate(pairs):
            is_covered = families[a] == {term for term in families[b] if owner[term] != a}
            if is_covered and evidence(a, b, families[b], may_bend_back=False) < 0:
                families[a], families[b], pairs[at] = families[a] | {b}, families[a], (b, a)
                is_turned = True
        if pairs == before:
            break
    if is_turned:
        graph = _with_families(graph, families, basis)

    support = {(a, b): evidence(a, b, families[b]) for a, b in pairs}
    is_widespread = 4 * sum(value > _DECISIVE for value in support.values()) >= len(pairs)
    shown = [
        pair for pair in pairs if support[pair] > (_SUFFICIENT if is_widespread else _DECISIVE)
    ]
    if shown:
        heteroscedasticity = residuals(scoring, moments, graph).heteroscedasticity
        # A table whose other equations are wrong seldom has this one right.
        heteroscedasticity += heteroscedasticity[~scoring.dataset.is_unused].mean()
        nats = {pair: support[pair] / 2 / len(scoring.dataset.sample.numbers) for pair in shown}
        shown = [
            (a, b)
            for a, b in shown
            if heteroscedasticity[b] < max(_MOST_HETEROSCEDASTICITY, nats[a, b] / 10)
        ]
    if not (shown or is_turned):
        return found
    return by_structure(scoring, moments, graph, shown)


def _edges(scoring: Scoring, graph: Graph) -> tuple[set[Pair], list[Pair]]:
    """All edges, and those whose direction something other than the covariance settles."""
    parents, children = graph.pairs(*scoring.basis.owners)
    group, is_equal = scoring.dataset.group, scoring.precision > 0
    is_known = (scoring.rule[parents, children] != FREE) | (group[parents] != group[children])
    is_known |= is_equal[parents] & is_equal[children]
    edges = list(zip(parents.tolist(), children.tolist(), strict=True))
    return set(edges), [edges[at] for at in np.flatnonzero(is_known)]


def _nearly_exact(fitted: Regression, edges: set[Pair]) -> set[Pair]:
    """The edges of all but a formula among joined columns, any of which may be the computed one."""
    tight = np.column_stack([fitted.parents, fitted.children])[fitted.ratio > _TIGHT].tolist()
    return {
        (a, child)
        for child, family in groupby(tight, key=lambda edge: edge[1])
        for (a, _), (b, _) in permutations(family, 2)
        if (a, b) in edges or (b, a) in edges
    }


def _into_products(scoring: Scoring, graph: Graph) -> list[Pair]:
    """The edges from unrelated causes that act together. Lines may show no collider there."""
    basis, heard, edges = scoring.basis, scoring.audible(graph), []
    is_product = (basis.owner != basis.partner)[heard.terms]
    for term, child in np.column_stack([heard.terms, heard.children])[is_product].tolist():
        a, b = int(basis.owner[term]), int(basis.partner[term])
        if scoring.dataset.are_unrelated(a, b):
            edges += [(a, child), (b, child)]
    return edges


def _evidence(
    scoring: Scoring,
    a: int,
    b: int,
    others: list[int],
    bends: tuple[bool, bool],
    weights: Floats | None,
) -> float:
    """Twice the log-likelihood by which a → b beats b → a, both given the terms `others`.

    `bends` says whether each of the two directions may use a curve.
    """
    dataset, basis = scoring.dataset, scoring.basis
    given = [column for term in others for column in range(*basis.start[term : term + 2])]
    ends = [
        basis.columns_of(end)[: None if bent else 1].tolist()
        for end, bent in zip((a, b), bends, strict=True)
    ]
    lines = dataset.features(basis)[given + ends[0] + ends[1]]
    is_counted = dataset.counts_for(a, b) & ~np.isnan(lines.sum(axis=0))
    counts = is_counted * (1.0 if weights is None else weights)
    rows = float(counts.sum())
    if rows < _FEWEST_ROWS:
        return 0.0
    lines[:, ~is_counted] = 0
    lines -= (lines @ counts / rows)[:, None]
    covariance = lines * counts @ lines.T / rows
    base, of_a, of_b = np.split(np.arange(len(lines)), [len(given), len(given) + len(ends[0])])

    def entropy(*columns: Ints) -> float:
        return _residual_entropy(lines, counts, covariance, np.concatenate(columns))

    forward = entropy(base, of_a[:1]) + entropy(base, of_a, of_b[:1])
    backward = entropy(base, of_b[:1]) + entropy(base, of_b, of_a[:1])
    # Rounding must not decide between directions that are truly alike.
    return round(2 * rows * (backward - forward), 3)


@kernel
def _residual_entropy(lines: Floats, weights: Floats, covariance: Floats, columns: Ints) -> float:
    """The entropy, up to a constant, of the last of `columns` regressed on the others."""
    m = len(columns)
    L, M, work = np.empty(m * m), np.empty(m * m), np.empty((2, len(weights)))
    factor(covariance, columns, m, L, M)
    return -log(M[-1]) - measure_noise(lines, weights, columns, M[-m:], work).negentropy


def _with_families(graph: Graph, changed: dict[int, frozenset[int]], basis: Basis) -> Graph:
    """`graph` with some families replaced, and an order that suits them."""
    height = np.argsort(graph.order).tolist()
    is_kept = ~np.isin(graph.children, list(changed))
    new = [
        (term, node)
        for node, family in changed.items()
        for term in sorted(family, key=lambda term: (height[basis.owner[term]], term))
    ]
    terms = np.append(graph.terms[is_kept], [term for term, _ in new]).astype(np.int64)
    children = np.append(graph.children[is_kept], [node for _, node in new]).astype(np.int64)
    changed_graph = Graph.of(graph.order, terms, children)
    order = respecting(graph.order, *changed_graph.pairs(*basis.owners))
    return changed_graph._replace(order=order)
