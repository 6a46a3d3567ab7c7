"""The qNML score (Silander et al. 2018) of one family, and of every change of one parent to it.

A set of nodes has the evidence Σ count · log count over the cells of its table, less the regret:
what a table of that size can fit in any rows at all. A family has the evidence of its nodes less
that of its parents, so equivalent graphs score alike. Its score is -2 · evidence, plus a penalty
for each edge. BDeu does as well on expert networks, and worse where a node has many parents.
"""

from math import log, sqrt

import numpy as np

from nocurl_core.discover.counts.cells import Cells, Codes
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Rule
from nocurl_core.discover.descent.scorer import EVERY, Query, Scorer, Small, new_query
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import (
    address_of,
    addressed_kernel,
    as_int,
    hot_kernel,
    inner_kernel,
    unsigned,
)
from nocurl_core.numerics.struct import Struct

# The regret allows for the worst rows. In full it costs nodes with many parents their weaker ones,
# so tables with this many rows for each cell are spared a share of it.
_SPARED, _WELL_FILLED = 0.2, 4
# No family has a larger table. Rows could not fill one.
MOST_CELLS = 2**16
# Offering a node takes a pass over its rows, so it soon pays to offer only the neighbours.
_MOST_NARROW = 100


class _State(Struct):
    """codes, levels, group: as in `Cells`. weights: (groups, rows). other: work space.
    rare[first_rare[node]:first_rare[node + 1]]: the rows in which a node is not at level 0.
    cell: each row's place in the family's `table`, whose last axis is the node's own level.
    """

    query: Query
    codes: Codes
    levels: Ints
    weights: Floats
    group: Ints
    rule: Rule
    edge: float
    missing: Floats
    rare: Small
    first_rare: Ints
    cell: Small
    table: Floats
    other: Floats
    n_log_n: Floats


def count_scorer(cells: Cells, weights: Floats, rule: Rule, edge: float, missing: Floats) -> Scorer:
    """`edge` is the penalty for an edge, which `missing` multiplies as in `Penalties`."""
    codes, d = cells.codes, len(rule)
    nodes, rare = np.nonzero(codes)
    counts = np.arange(weights[0].sum() + 1)
    state = _State(
        query=new_query(d),
        codes=codes,
        levels=cells.levels,
        weights=weights,
        group=cells.group,
        rule=rule,
        edge=float(edge),
        missing=missing,
        rare=rare.astype(np.int32),
        first_rare=np.searchsorted(nodes, np.arange(d + 1)),
        cell=np.empty(codes.shape[1], np.int32),
        table=np.empty(MOST_CELLS),
        n_log_n=counts * np.log(np.maximum(counts, 1)),
        other=np.empty(MOST_CELLS),
    )
    rows, owner = max(float(weights[0].sum()), 2.0), np.arange(d)
    usual = edge + log(rows) * float(np.mean(state.levels - 1)) ** 2
    answer = address_of(_answer, state)
    return Scorer(answer, state, owner, owner, rule, usual, rows, d > _MOST_NARROW)


@inner_kernel
def _regret(rows: float, cells: float) -> float:
    """By the approximation of Szpankowski and Weinberger (2012)."""
    share = cells / rows
    c = (1 + sqrt(1 + 4 / share)) / 2
    regret = rows * (log(share) + (share + 2) * log(c) - 1 / c) - log(c + 2 / share) / 2
    return regret if cells > 1 else 0.0


@inner_kernel
def _size_penalty(rows: float, cells: float) -> float:
    return _regret(rows, cells) - _SPARED * _regret(rows, min(cells, rows / _WELL_FILLED))


@inner_kernel
def _edge_penalty(state: _State, node: int, parent: int) -> float:
    """A table that the rows cannot fill guesses evenly. That spares a node with even levels the
    regret of learning them, which must not pass for an edge.
    """
    rows, own, other = (
        1.0 * len(state.n_log_n),
        1.0 * state.levels[node],
        1.0 * state.levels[parent],
    )
    emptiness = min(own * other / rows, 1.0)
    penalty = state.edge + 2 * emptiness * (_regret(rows, own) + _regret(rows, other))
    return float(penalty * state.missing[node] * state.missing[parent])


@inner_kernel
def _loss(state: _State, table: Floats, cells: int, levels: int) -> float:
    """-2 · the evidence for the last axis of `table`, which has so many levels, given the rest."""
    evidence, rows = 0.0, 0.0
    for first in range(0, cells, levels):
        total = 0.0
        for at in range(first, first + levels):
            evidence += state.n_log_n[unsigned(table[unsigned(at)])]
            total += table[unsigned(at)]
        evidence -= state.n_log_n[unsigned(total)]
        rows += total
    rows = max(rows, 1.0)
    return -2 * (evidence - _size_penalty(rows, 1.0 * cells) + _size_penalty(rows, cells / levels))


@inner_kernel
def _tabulate(state: _State) -> int:
    """Fill `cell` and `table`, and return the number of cells."""
    query, cell, weights = state.query, state.cell, state.weights[state.group[state.query.node]]
    cells = 1
    for index in range(query.size + 1):
        node = query.terms[index] if index < query.size else query.node
        cells *= state.levels[node]
        if cells > MOST_CELLS:
            return 0
        _append_axis(cell, state.codes[node], state.levels[node], index == 0)
    for at in range(cells):
        state.table[at] = 0.0
    for row in range(len(cell)):
        state.table[unsigned(cell[row])] += weights[row]
    return cells


@hot_kernel
def _append_axis(cell: Small, codes: Codes, levels: int, is_first: bool) -> None:
    factor = np.int32(0 if is_first else levels)
    for row in range(len(cell)):
        cell[row] = cell[row] * factor + codes[row]


@inner_kernel
def _without(state: _State, cells: int, inner: int, levels: int) -> int:
    """Sum `table` into `other` over the axis of so many levels that has `inner` cells after it."""
    for outer in range(cells // (inner * levels)):
        for at in range(inner):
            total = 0.0
            for level in range(levels):
                total += state.table[(outer * levels + level) * inner + at]
            state.other[outer * inner + at] = total
    return cells // levels


@inner_kernel
def _with(state: _State, cells: int, parent: int) -> int:
    """Split `table` into `other` by the levels of `parent`, counting only its rare ones."""
    other, codes = state.other, state.codes[parent]
    weights = state.weights[state.group[state.query.node]]
    for at in range(cells, cells * state.levels[parent]):
        other[at] = 0.0
    for index in range(state.first_rare[parent], state.first_rare[parent + 1]):
        row = unsigned(state.rare[unsigned(index)])
        other[unsigned(codes[row] * cells + state.cell[row])] += weights[row]
    for at in range(cells):
        other[at] = state.table[at]
        for level in range(1, state.levels[parent]):
            other[at] -= other[level * cells + at]
    state.query.work += 4 * (state.first_rare[parent + 1] - state.first_rare[parent])
    return int(cells * state.levels[parent])


@addressed_kernel
def _answer(state: _State) -> None:
    query, node = state.query, state.query.node
    query.score, query.credit, query.removal, query.wants = np.inf, 0.0, -1, 0
    cells, levels = _tabulate(state), state.levels[node]
    query.work = (query.size + 8) * (len(state.cell) + 4 * cells)
    if not cells:
        return
    loss = query.score = _loss(state, state.table, cells, levels)
    best, inner = 0.0, cells
    for index in range(query.size):
        parent = as_int(query.terms[index])
        inner //= state.levels[parent]
        query.score += _edge_penalty(state, node, parent)
        fewer = _without(state, cells, inner, state.levels[parent])
        gain = loss - _loss(state, state.other, fewer, levels) + _edge_penalty(state, node, parent)
        if gain > best and state.rule[node, parent] != REQUIRED:
            best, query.removal = gain, parent
    offers = len(state.levels) if query.offers == EVERY else query.offers
    for index in range(offers if query.removal < 0 else 0):
        parent = index if query.offers == EVERY else as_int(query.offered[index])
        is_out = (parent == node) | (state.rule[node, parent] == FORBIDDEN)
        for at in range(query.size):
            is_out |= query.terms[at] == parent
        if not is_out and cells * state.levels[parent] <= MOST_CELLS:
            more = _with(state, cells, parent)
            gain = (
                loss - _loss(state, state.other, more, levels) - _edge_penalty(state, node, parent)
            )
            query.wanted[query.wants], query.gains[query.wants] = parent, gain
            query.wants += gain > 0
            query.work += 8 * more
