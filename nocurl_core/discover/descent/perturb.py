"""Leave a local optimum: reverse an edge, descend again, and keep the graph unless it is worse."""

import numpy as np

from nocurl_core.discover.descent.families import (
    BEGIN,
    MIDDLE,
    WORK,
    Families,
    is_crowded,
    scramble,
)
from nocurl_core.discover.descent.problem import FREE, Problem
from nocurl_core.discover.descent.sweep import (
    DRAWS,
    JOURNAL,
    KICKS,
    LAST_GAIN,
    QUEUE_HEAD,
    QUEUE_TAIL,
    Walk,
    enqueue,
    move,
    scan,
    set_family,
    sweep,
)
from nocurl_core.numerics.jit import as_int, hot_kernel, inline_kernel


@inline_kernel
def _draw(walk: Walk, bound: int) -> int:
    walk.counts[DRAWS] += 1
    return scramble(walk.counts[DRAWS]) % bound


@inline_kernel
def _reverse(problem: Problem, families: Families, walk: Walk, parent: int, child: int) -> None:
    """Move the child, and its ancestors above the parent, to just below the parent.

    This is the tuck of GRaSP (Lam et al. 2022): it turns one edge and disturbs little else.
    """
    record, height = families.record, walk.height
    low, high = height[parent] // 2, height[child] // 2
    walk.is_marked[child] = True
    for place in range(high, low, -1):
        if walk.is_marked[walk.order[place]]:
            family = walk.family[walk.order[place]]
            for index in range(record[family, BEGIN], record[family, MIDDLE]):
                term = families.pool[index]
                for ancestor in (problem.owner[term], problem.partner[term]):
                    walk.is_marked[ancestor] = height[ancestor] > height[parent]
    for place in range(low + 1, high + 1):
        node = as_int(walk.order[place])
        if walk.is_marked[node]:
            walk.is_marked[node] = False
            reached = scan(problem, families, walk, node, height[parent] // 2, np.inf)[2]
            move(problem, families, walk, node, reached)


@inline_kernel
def _change_since_kept(families: Families, walk: Walk) -> float:
    change = 0.0
    for node in walk.journal[: walk.counts[JOURNAL]]:
        change += families.score[walk.family[node]] - families.score[walk.kept[node]]
    return change


@inline_kernel
def _conclude(problem: Problem, families: Families, walk: Walk, accept: bool) -> None:
    """Make the present graph the kept one, or go back to the kept one."""
    for node in walk.journal[: walk.counts[JOURNAL]]:
        if not accept:
            set_family(
                problem.owner,
                problem.partner,
                families.record,
                families.pool,
                walk,
                as_int(node),
                as_int(walk.kept[node]),
            )
        walk.kept[node] = -1
    walk.counts[JOURNAL] = 0
    source, copy = (walk.order, walk.kept_order) if accept else (walk.kept_order, walk.order)
    for place in range(len(source)):
        if copy[place] != source[place]:
            copy[place] = source[place]
            walk.height[source[place]] = 2 * place


@inline_kernel
def _exile(problem: Problem, families: Families, walk: Walk, node: int) -> None:
    """Push a node far up or down the order, and let the others adapt before it may return."""
    walk.is_queued[node] = True
    end = walk.first if _draw(walk, 2) else len(walk.order) - 1
    move(
        problem,
        families,
        walk,
        node,
        scan(problem, families, walk, node, end, 4 * walk.patience)[2],
    )
    walk.is_queued[node] = False
    enqueue(walk, node)


@inline_kernel
def _kick(problem: Problem, families: Families, walk: Walk) -> None:
    """Mostly reverse one edge; at times a few neighbouring ones, or all those of a node."""
    # Drawn by place, not by index, so that the order of the columns changes nothing.
    child = as_int(walk.order[walk.first + _draw(walk, len(walk.order) - walk.first)])
    if _draw(walk, 12) == 0:
        _exile(problem, families, walk, child)
        return
    for _ in range(2 + _draw(walk, 3) if _draw(walk, 4) == 0 else 1):
        record = families.record[walk.family[child]]
        if record[MIDDLE] == record[BEGIN]:
            return
        term = families.pool[record[BEGIN] + _draw(walk, record[MIDDLE] - record[BEGIN])]
        parent = problem.owner[term]
        if problem.partner[term] != parent and _draw(walk, 2):
            parent = problem.partner[term]
        if problem.rule[parent, child] == FREE:
            _reverse(problem, families, walk, parent, child)
        child = parent if _draw(walk, 2) else child


@hot_kernel
def advance(problem: Problem, families: Families, walk: Walk, kicks: int, work: int) -> None:
    """Search until `kicks` perturbations are done, `work` is spent or the memory is crowded.

    It returns only between steps, each of which leaves a graph that is no worse.
    """
    counts = walk.counts
    while families.used[WORK] < work and not is_crowded(families.used, len(families.score)):
        families.used[WORK] += 1
        is_kicked = counts[QUEUE_HEAD] == counts[QUEUE_TAIL]
        if is_kicked:
            if counts[KICKS] >= kicks:
                return
            counts[KICKS] += 1
            _kick(problem, families, walk)
        while counts[QUEUE_HEAD] < counts[QUEUE_TAIL]:
            node = as_int(walk.queue[counts[QUEUE_HEAD] % len(walk.queue)])
            counts[QUEUE_HEAD] += 1
            # At the kept score again, the graph is the kept one or an equivalent: nothing to find.
            if not is_kicked or abs(_change_since_kept(families, walk)) > walk.tolerance:
                sweep(problem, families, walk, node)
            walk.is_queued[node] = False
            if not is_kicked:
                break
        change = _change_since_kept(families, walk)
        if change < -walk.tolerance:
            counts[LAST_GAIN] = counts[KICKS]
        _conclude(problem, families, walk, change <= walk.tolerance)
