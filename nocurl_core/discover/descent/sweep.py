"""The exact line search along one height: sweep a node through the order.

The move is that of BOSS (Andrews et al. 2023) and FLOP (Wienöbst et al. 2025). A node passes most
others for free; families are refitted only where one of the two has or wants the other.
"""

from typing import NamedTuple

from nocurl_core.discover.descent.families import (
    BEGIN,
    END,
    MIDDLE,
    WORK,
    Families,
    height_of,
    settle,
)
from nocurl_core.discover.descent.problem import REQUIRED, Problem
from nocurl_core.discover.descent.score import Small
from nocurl_core.numerics.arrays import Bools, Ints
from nocurl_core.numerics.jit import as_int, hot_kernel, inline_kernel

# Entries of Walk.counts.
QUEUE_HEAD, QUEUE_TAIL, JOURNAL, KICKS, LAST_GAIN, DRAWS = range(6)


class Walk(NamedTuple):
    """Where the search stands.

    height: twice a node's place in `order`, so that a moving node fits between two others.
    cares: [v, u] is true if the family of u has or wants a term of v.
    queue, is_queued: a ring of the nodes to sweep again.
    journal, kept: the nodes changed since the last accepted graph, and their families in it.
    passed: for each place of a sweep, the families of the mover and of the node passed there.
    first: the lowest place in play; the nodes below it can have no parent.
    tolerance: scores closer than this are equal. patience: how far uphill a sweep goes.
    """

    order: Small
    height: Small
    family: Small
    cares: Bools
    queue: Small
    is_queued: Bools
    journal: Small
    kept: Small
    kept_order: Small
    passed: Small
    is_marked: Bools
    counts: Ints
    first: int
    tolerance: float
    patience: float


@inline_kernel
def enqueue(walk: Walk, node: int) -> None:
    if not walk.is_queued[node] and walk.height[node] >= 2 * walk.first:
        walk.is_queued[node] = True
        walk.queue[walk.counts[QUEUE_TAIL] % len(walk.queue)] = node
        walk.counts[QUEUE_TAIL] += 1


@hot_kernel
def set_family(
    owner: Ints, partner: Ints, record: Ints, pool: Small, walk: Walk, node: int, family: int
) -> None:
    old = walk.family[node]
    for index in range(record[old, BEGIN], record[old, END]):
        walk.cares[owner[pool[index]], node] = walk.cares[partner[pool[index]], node] = False
    for index in range(record[family, BEGIN], record[family, END]):
        walk.cares[owner[pool[index]], node] = walk.cares[partner[pool[index]], node] = True
    walk.family[node] = family


@hot_kernel
def _change(
    owner: Ints, partner: Ints, record: Ints, pool: Small, walk: Walk, node: int, family: int
) -> None:
    """Give a node a new family, note the old one, and revisit everyone in either."""
    old = walk.family[node]
    if family == old:
        return
    if walk.kept[node] < 0:
        walk.kept[node] = old
        walk.journal[walk.counts[JOURNAL]] = node
        walk.counts[JOURNAL] += 1
    for either in (as_int(old), family):
        for index in range(record[either, BEGIN], record[either, MIDDLE]):
            enqueue(walk, owner[pool[index]])
            enqueue(walk, partner[pool[index]])
    enqueue(walk, node)
    set_family(owner, partner, record, pool, walk, node, family)


@inline_kernel
def _next_stop(
    problem: Problem, families: Families, height: Small, node: int, family: int, step: int
) -> int:
    """The place of the nearest node ahead that the family has (going down) or wants (going up)."""
    record = families.record
    first = record[family, MIDDLE] if step > 0 else record[family, BEGIN]
    last = record[family, END] if step > 0 else record[family, MIDDLE]
    nearest = 2 * len(height) + 2
    for index in range(first, last):
        distance = (height_of(problem, height, families.pool[index]) - height[node]) * step
        nearest = min(nearest, distance if distance > 0 else nearest)
    return int((height[node] + nearest * step) // 2)


@hot_kernel
def scan(
    problem: Problem, families: Families, walk: Walk, node: int, last: int, patience: float
) -> tuple[float, int, int]:
    """Try `node` at each place up to `last`, until the score has risen by more than `patience`.

    Return the lowest change of score, its place, and the last place reached.
    """
    height, score, cares = walk.height, families.score, walk.cares[node]
    home = height[node] // 2
    step = 1 if last > home else -1
    mine, others = as_int(walk.family[node]), 0.0
    best, best_place, reached = 0.0, home, last
    stop = _next_stop(problem, families, height, node, mine, step)
    for place in range(home + step, last + step, step):
        other = as_int(walk.order[place])
        theirs = -1
        if place == stop or cares[other]:
            child, parent = (other, node) if step > 0 else (node, other)
            if problem.rule[child, parent] == REQUIRED:
                reached = place - step
                break
            height[node] = 2 * place + step
            families.used[WORK] += 4
            if cares[other]:
                theirs = settle(problem, families, other, as_int(walk.family[other]), height)
                others += score[theirs] - score[walk.family[other]]
            if place == stop:
                mine = settle(problem, families, node, mine, height)
                stop = _next_stop(problem, families, height, node, mine, step)
            rise = others + score[mine] - score[walk.family[node]]
            if rise < best - walk.tolerance:
                best, best_place = rise, place
            if not rise - best <= patience:
                reached = place - step
                break
        walk.passed[place, 0], walk.passed[place, 1] = mine, theirs
    height[node] = 2 * home
    return best, best_place, reached


@inline_kernel
def move(problem: Problem, families: Families, walk: Walk, node: int, target: int) -> None:
    """Move `node` to a place that it has just been scanned through."""
    home = walk.height[node] // 2
    if target == home:
        return
    owner, partner, record, pool = problem.owner, problem.partner, families.record, families.pool
    step = 1 if target > home else -1
    for place in range(home + step, target + step, step):
        other = as_int(walk.order[place])
        walk.order[place - step], walk.height[other] = other, 2 * (place - step)
        if walk.passed[place, 1] >= 0:
            _change(owner, partner, record, pool, walk, other, as_int(walk.passed[place, 1]))
    walk.order[target], walk.height[node] = node, 2 * target
    _change(owner, partner, record, pool, walk, node, as_int(walk.passed[target, 0]))


@inline_kernel
def sweep(problem: Problem, families: Families, walk: Walk, node: int) -> None:
    """Move `node` to its best height."""
    best, target = 0.0, as_int(walk.height[node] // 2)
    for last in (walk.first, len(walk.order) - 1):
        rise, place, _ = scan(problem, families, walk, node, last, walk.patience)
        if rise < best - walk.tolerance:
            best, target = rise, place
    move(problem, families, walk, node, target)
