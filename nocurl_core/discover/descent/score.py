"""The Gaussian score of one family, and of every change of one term to it."""

from math import log

import numpy as np

from nocurl_core.discover.descent.cholesky import (
    Factor,
    block_ratio,
    factor_family,
    new_factor,
    residualise,
)
from nocurl_core.discover.descent.noise import measure_noise
from nocurl_core.discover.descent.problem import FORBIDDEN, REQUIRED, Problem
from nocurl_core.discover.descent.scorer import EVERY, Query, Scorer, new_query
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import FLOOR
from nocurl_core.numerics.jit import address_of, addressed_kernel, as_int, inline_kernel, unsigned
from nocurl_core.numerics.struct import Struct

# Second-order estimates overshoot, and full credit would pay a search to leave parents out.
_TRUST_IN_SHAPE, _TRUST_IN_SIZE = 0.7, 0.5
# Up to so many nodes, gathering a few columns of the covariance is no quicker than reading all.
_MOST_NARROW = 300


class _Offer(Struct):
    """Some terms and their columns: terms[i] has columns[start[i]:start[i + 1]]."""

    terms: Ints
    start: Ints
    columns: Ints


class _State(Struct):
    """uses: for each node, how many of the family's terms involve it. parents: how many do.
    stake: what the score gains for each small share by which the residual shrinks.
    correction: the family's small-sample correction.
    owned[first_owned[node]:first_owned[node + 1]]: the terms that a node owns.
    """

    problem: Problem
    query: Query
    factor: Factor
    uses: Ints
    parents: int
    stake: float
    correction: float
    every: _Offer
    some: _Offer
    owned: Ints
    first_owned: Ints
    residual: Floats


def gaussian_scorer(problem: Problem) -> Scorer:
    d, terms, size = len(problem.rows), len(problem.owner), problem.S.shape[1]
    owned = np.argsort(problem.owner, kind="stable")
    every, some = (
        _Offer(terms=np.arange(terms), start=problem.start.copy(), columns=np.arange(size))
        for _ in range(2)
    )
    state = _State(
        problem=problem,
        query=new_query(terms),
        factor=new_factor(problem),
        uses=np.zeros(d, np.int64),
        parents=0,
        stake=0.0,
        correction=0.0,
        every=every,
        some=some,
        owned=owned,
        first_owned=np.searchsorted(problem.owner[owned], np.arange(d + 1)),
        residual=np.empty((2, problem.shapes.lines.shape[1])),
    )
    return Scorer(
        answer=address_of(_answer, state),
        state=state,
        owner=problem.owner,
        partner=problem.partner,
        rule=problem.rule,
        penalty=problem.penalties.usual,
        rows=float(problem.rows.max()),
        is_wide=d > _MOST_NARROW,
    )


@inline_kernel
def _small_sample(problem: Problem, node: int, width: int) -> float:
    """Columns cost more as they use up the rows, which keeps chance fits out of short tables."""
    spare = max(problem.rows[node] - 2 - width, 1e-6)
    return float(problem.penalties.usual * width * (width + 2) / spare)


@inline_kernel
def _count_uses(state: _State, term: int, step: int) -> None:
    """Count `term` into the family (1) or out of it (-1)."""
    owner, partner, uses = state.problem.owner[term], state.problem.partner[term], state.uses
    uses[owner] += step
    state.parents += step * (uses[owner] == (step > 0))
    if partner != owner:
        uses[partner] += step
        state.parents += step * (uses[partner] == (step > 0))


@inline_kernel
def _penalty(state: _State, node: int, term: int) -> float:
    """What adding `term` to the family costs."""
    problem, f, parents = state.problem, state.factor, unsigned(state.parents)
    start, penalties = problem.start, problem.penalties
    parent, partner = unsigned(problem.owner[term]), unsigned(problem.partner[term])
    columns = penalties.term[unsigned((start[term + 1] - start[term]) * (f.m - f.k))]
    joining = 0.0
    while True:
        columns *= penalties.missing[parent]
        if state.uses[parent] == 0:
            ends = penalties.end[node] + penalties.end[parent]
            if len(penalties.coincidence):
                ends += penalties.coincidence[node, parent]
            joining += ends * penalties.missing[node] * penalties.missing[parent]
            joining -= penalties.discount[min(parents, len(penalties.discount) - 1)]
            parents += 1
        if parent == partner:
            return float(columns * penalties.missing[node] + joining)
        parent = partner


@inline_kernel
def _gain(state: _State, node: int, ratio: float, width: int) -> float:
    """What the score gains, penalties aside, from `width` more columns that scale the residual."""
    problem, k = state.problem, state.factor.k
    rise = ratio - 1 if problem.precision[node] > 0 else log(ratio)
    return -state.stake * rise - _small_sample(problem, node, k + width) + state.correction


@inline_kernel
def _best_removal(state: _State) -> int:
    problem, query, f, node = state.problem, state.query, state.factor, state.query.node
    best, removal, first = 0.0, -1, 0
    for index in range(query.size):
        term = as_int(query.terms[index])
        width = problem.start[term + 1] - problem.start[term]
        ratio = f.after[f.m + first] / f.before[f.m + first]
        if width > 1:
            ratio = block_ratio(f, first, width, as_int(-1))
        first += width
        _count_uses(state, term, as_int(-1))
        penalty = _penalty(state, node, term)
        _count_uses(state, term, as_int(1))
        # Most terms are safe by a bound that takes no logarithm.
        if state.stake * (ratio - 1) < (penalty + state.correction) * ratio:
            gain = penalty + _gain(state, node, ratio, -width)
            if gain > best and (term >= len(state.uses) or problem.rule[node, term] != REQUIRED):
                best, removal = gain, term
    return int(removal)


@inline_kernel
def _gather_offer(state: _State) -> int:
    """Put the terms of the nodes on offer in `state.some`, and return their number."""
    some, start, count, size = state.some, state.problem.start, 0, 0
    for index in range(state.query.offers):
        node = state.query.offered[index]
        for at in range(state.first_owned[node], state.first_owned[node + 1]):
            term = some.terms[count] = state.owned[at]
            for column in range(start[term], start[term + 1]):
                some.columns[size] = column
                size += 1
            count += 1
            some.start[count] = size
    return count


@inline_kernel
def _list_wanted(state: _State) -> None:
    problem, query, f, node = state.problem, state.query, state.factor, state.query.node
    is_some = query.offers != EVERY and query.offers < len(state.uses)
    offer, terms = (
        (state.some, _gather_offer(state)) if is_some else (state.every, len(state.owned))
    )
    start, before, after, wanted = offer.start, f.before, f.after, query.wanted
    residualise(f, offer.columns, start[terms])
    query.work += f.m * (f.m + 8) * f.pitch // 2
    # Most terms fail against the least penalty, which takes no logarithm.
    share = problem.penalties.least / state.stake
    cut = 1 - share if problem.precision[node] > 0 else 1 / (1 + share)
    candidates, count, has_blocks = 0, 0, start[terms] > terms
    for at in range(terms):
        first = unsigned(start[at] if has_blocks else at)
        wanted[unsigned(candidates)] = at
        is_block = has_blocks and start[at + 1] - start[at] > 1
        candidates += is_block | (after[first] < cut * before[first])
    for index in range(candidates):
        at = unsigned(wanted[index])
        term, first, width = (
            unsigned(offer.terms[at]),
            unsigned(start[at]),
            start[at + 1] - start[at],
        )
        owner, partner = unsigned(problem.owner[term]), unsigned(problem.partner[term])
        if (node == owner) | (node == partner) | (problem.rule[node, owner] == FORBIDDEN):
            continue
        ratio = max(after[first], FLOOR) / before[first] if before[first] > 100 * FLOOR else 1.0
        if width > 1:
            ratio = block_ratio(f, as_int(first), width, problem.start[term])
            query.work += width * (width + 32) * (f.m + width) // 2
        if ratio < cut and problem.rule[node, partner] != FORBIDDEN:
            gain = _gain(state, node, ratio, width) - _penalty(state, node, as_int(term))
            wanted[count], query.gains[count] = term, gain
            count += gain > 0
    query.wants = count


@inline_kernel
def _credit(state: _State) -> float:
    problem, shapes, f, node = state.problem, state.problem.shapes, state.factor, state.query.node
    if not len(shapes.lines) or f.m > f.k + 1 or problem.precision[node] > 0:
        return 0.0
    last_row = f.F[f.k * f.stride + f.m : f.k * f.stride + 2 * f.m]
    noise = measure_noise(
        shapes.lines, shapes.weights[f.group], f.columns, last_row, state.residual
    )
    state.query.work += 2 * (f.m + 20) * shapes.lines.shape[1]
    # Rows with a blank in the family are not judged, and fewer rows earn more by chance.
    chance = shapes.chance[f.group] * problem.penalties.missing[node]
    for index in range(state.query.size):
        owner = problem.owner[state.query.terms[index]]
        chance *= problem.penalties.missing[owner] ** (1 / state.uses[owner])
    nats = _TRUST_IN_SHAPE * noise.negentropy + _TRUST_IN_SIZE * noise.heteroscedasticity
    return float(2 * problem.rows[node] * max(nats - chance, 0.0))


@addressed_kernel
def _answer(state: _State) -> None:
    problem, query, f, node = state.problem, state.query, state.factor, state.query.node
    start, size, m = problem.start, query.size, 0
    query.score, query.credit, query.removal, query.wants, query.work = np.inf, 0.0, -1, 0, 0
    for index in range(size + 1):
        term = query.terms[index] if index < size else node
        if m + start[term + 1] - start[term] > len(f.columns):
            return
        f.k = m
        for column in range(start[term], start[term + 1]):
            f.columns[m] = column
            m += 1
    f.group, f.m, query.work = problem.group[node], m, m * m * (m + 64) // 2
    factor_family(f)
    loss, state.stake = 0.0, problem.rows[node]
    for i in range(f.k, m):
        loss -= 2 * state.stake * log(f.scale[i])
    if problem.precision[node] > 0:
        loss = state.stake = state.stake * problem.precision[node] / f.scale[f.k] ** 2
    for index in range(size):
        loss += _penalty(state, node, as_int(query.terms[index]))
        _count_uses(state, as_int(query.terms[index]), as_int(1))
    state.correction = _small_sample(problem, node, f.k)
    query.score, query.removal = loss + state.correction, _best_removal(state)
    if query.removal < 0:
        query.credit = _credit(state)
        _list_wanted(state)
    for index in range(size):
        _count_uses(state, as_int(query.terms[index]), as_int(-1))
