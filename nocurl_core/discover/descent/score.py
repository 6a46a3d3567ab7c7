"""Score one family, and every change of one term to it."""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nocurl_core.discover.descent.cholesky import (
    Scratch,
    addition_ratio,
    removal_ratio,
    residualise,
)
from nocurl_core.discover.descent.noise import measure_noise
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Problem
from nocurl_core.numerics.arrays import Ints
from nocurl_core.numerics.cholesky import FLOOR, factor
from nocurl_core.numerics.jit import hot_kernel, inline_kernel

# Second-order estimates overshoot, and full credit would pay a search to leave parents out.
_TRUST_IN_SHAPE, _TRUST_IN_SIZE = 0.7, 0.5

Small = NDArray[np.int32]
Gains = NDArray[np.float32]


@inline_kernel
def _crowding(problem: Problem, node: int, width: int) -> float:
    """Columns cost more as they use up the rows, which keeps chance fits out of short tables."""
    spare = max(problem.rows[node] - 2 - width, 1e-6)
    return float(problem.penalties.usual * width * (width + 2) / spare)


@inline_kernel
def _count_uses(problem: Problem, uses: Ints, term: int, step: int) -> int:
    """Count `term` into a family (1) or out of it (-1). Return the change in its parents."""
    owner, partner = problem.owner[term], problem.partner[term]
    before = (uses[owner] > 0) + (uses[partner] > 0) * (partner != owner)
    uses[owner] += step
    uses[partner] += step * (partner != owner)
    return int((uses[owner] > 0) + (uses[partner] > 0) * (partner != owner) - before)


@inline_kernel
def _price(problem: Problem, uses: Ints, node: int, term: int, parents: int) -> float:
    """The penalty for adding `term` to a family with these `uses`, and this many parents."""
    start, penalties = problem.start, problem.penalties
    owner, partner = problem.owner[term], problem.partner[term]
    price = penalties.term[(start[term + 1] - start[term]) * (start[node + 1] - start[node])]
    price *= penalties.dilution[node]
    joining = 0.0
    for which in range(1 + (partner != owner)):
        parent = partner if which else owner
        price *= penalties.dilution[parent]
        if uses[parent] == 0:
            ends = penalties.end[node] + penalties.end[parent]
            if len(penalties.coincidence):
                ends += penalties.coincidence[node, parent]
            joining += ends * penalties.dilution[node] * penalties.dilution[parent]
            joining -= penalties.rebate[min(parents, len(penalties.rebate) - 1)]
            parents += 1
    return float(price + joining)


@inline_kernel
def _is_allowed(problem: Problem, node: int, parent: int) -> bool:
    return bool(parent != node and problem.rule[node, parent] != FORBIDDEN)


class _Fit(NamedTuple):
    """The family in the scratch: k columns of terms, m with the node's own.

    `stake` is what the score gains for each small share by which the residual shrinks.
    """

    node: int
    k: int
    m: int
    parents: int
    stake: float


@inline_kernel
def _gain(problem: Problem, fit: _Fit, ratio: float, width: int) -> float:
    """What the score gains, penalties aside, from `width` more columns that scale the residual."""
    rise = ratio - 1 if problem.precision[fit.node] > 0 else log(ratio)
    crowding = _crowding(problem, fit.node, fit.k + width) - _crowding(problem, fit.node, fit.k)
    return -fit.stake * rise - crowding


@inline_kernel
def _best_removal(problem: Problem, scratch: Scratch, fit: _Fit, terms: Small) -> int:
    best, removal, first = 0.0, -1, 0
    crowding = _crowding(problem, fit.node, fit.k)
    for term in terms:
        width, parent = problem.start[term + 1] - problem.start[term], problem.owner[term]
        ratio = removal_ratio(scratch.M, scratch.block, first, width, fit.k, fit.m)
        others = fit.parents + _count_uses(problem, scratch.uses, term, -1)
        price = _price(problem, scratch.uses, fit.node, term, others)
        _count_uses(problem, scratch.uses, term, 1)
        is_required = term == parent and problem.rule[fit.node, parent] == REQUIRED
        # Most terms are safe by a bound that takes no logarithm.
        if fit.stake * (ratio - 1) < (price + crowding) * ratio and not is_required:
            gain = price + _gain(problem, fit, ratio, -width)
            if gain > best:
                best, removal = gain, term
        first += width
    return removal


@inline_kernel
def _list_wanted(problem: Problem, scratch: Scratch, fit: _Fit, wanted: Small, gains: Gains) -> int:
    node, start, before, after = fit.node, problem.start, scratch.before, scratch.after
    residualise(problem, problem.group[node], scratch, fit.k, fit.m)
    # Most terms fail against the least price, which takes no logarithm.
    share = problem.penalties.least / fit.stake
    cut = 1 - share if problem.precision[node] > 0 else 1 / (1 + share)
    candidates = count = 0
    for term in range(len(problem.owner)):
        first = start[term]
        wanted[candidates] = term
        candidates += (after[first] < cut * before[first]) | (start[term + 1] - first > 1)
    for term in wanted[:candidates]:
        first, width, parent = start[term], start[term + 1] - start[term], problem.owner[term]
        ratio = 1.0
        if width > 1:
            S = problem.S[problem.group[node]]
            ratio = addition_ratio(S, scratch, first, width, fit.k, fit.m)
        elif before[first] > 100 * FLOOR:
            ratio = max(after[first], FLOOR) / before[first]
        if (
            ratio < cut
            and _is_allowed(problem, node, parent)
            and _is_allowed(problem, node, problem.partner[term])
        ):
            gain = _gain(problem, fit, ratio, width)
            gain -= _price(problem, scratch.uses, node, term, fit.parents)
            wanted[count], gains[count] = term, gain
            count += gain > 0
    return count


@inline_kernel
def _credit(problem: Problem, scratch: Scratch, fit: _Fit) -> float:
    (lines, weights, chance), group = problem.shapes, problem.group[fit.node]
    if not len(lines) or fit.m > fit.k + 1 or problem.precision[fit.node] > 0:
        return 0.0
    last_row = scratch.M[fit.k * fit.m : fit.m * fit.m]
    noise = measure_noise(lines, weights[group], scratch.columns, last_row, scratch.residual)
    nats = _TRUST_IN_SHAPE * noise.negentropy + _TRUST_IN_SIZE * noise.unevenness - chance[group]
    return float(2 * problem.rows[fit.node] * max(nats, 0.0))


@hot_kernel
def evaluate(
    problem: Problem, scratch: Scratch, node: int, terms: Small, wanted: Small, gains: Gains
) -> tuple[float, float, int, int]:
    """Return the family's score, its credit, the term best removed or -1, and how many it wants.

    Only a family that would remove nothing lists, in `wanted` and `gains`, the terms that would
    lower its score, wherever they are in the order.
    """
    start, owner, uses = problem.start, problem.owner, scratch.uses
    m = 0
    for index in range(len(terms) + 1):
        term = terms[index] if index < len(terms) else node
        if m + start[term + 1] - start[term] > len(scratch.columns):
            return np.inf, 0.0, -1, 0
        for column in range(start[term], start[term + 1]):
            scratch.columns[m] = column
            m += 1
    k = m - (start[node + 1] - start[node])
    factor(problem.S[problem.group[node]], scratch.columns, m, scratch.L, scratch.M)
    log_variance, price, parents = 0.0, 0.0, 0
    for i in range(k, m):
        log_variance -= 2 * log(scratch.L[i * m + i])
    for term in terms:
        price += _price(problem, uses, node, term, parents)
        parents += _count_uses(problem, uses, term, 1)
    loss, stake = problem.rows[node] * log_variance, problem.rows[node]
    if problem.precision[node] > 0:
        loss = stake = stake * problem.precision[node] / scratch.L[k * m + k] ** 2
    fit = _Fit(node, k, m, parents, stake)
    removal = _best_removal(problem, scratch, fit, terms)
    count = _list_wanted(problem, scratch, fit, wanted, gains) if removal < 0 else 0
    for term in terms:
        uses[owner[term]] = uses[problem.partner[term]] = 0
    score = loss + _crowding(problem, node, k) + price
    return score, _credit(problem, scratch, fit) if removal < 0 else 0.0, removal, count
