"""The exact line search along one height: sweep a node through the order.

The move is that of BOSS (Andrews et al. 2023) and FLOP (Wienöbst et al. 2025). The score changes
only where the node passes one that it has or wants, or that has or wants it. A sweep steps from
one such meeting to the next, so its time does not grow with the number of nodes.
"""

import numpy as np

from nocurl_core.discover.descent.families import BEGIN, END, MIDDLE, Families, height_of, settle
from nocurl_core.discover.descent.problem import REQUIRED
from nocurl_core.discover.descent.walk import SPACING, STEP, Walk, change, node_at
from nocurl_core.numerics.jit import as_int, inline_kernel, inner_kernel, unsigned

# Columns of Walk.passed: the node met, its family and the mover's once passed, and a height there.
_OTHER, _THEIRS, _MINE, _HEIGHT = range(4)
FAR = 2**62


@inline_kernel
def list_ahead(families: Families, walk: Walk, node: int, step: int) -> int:
    """Put height · step in `walk.ahead` for the nodes ahead that care, and return their number."""
    count, home = 0, families.height[node] * step
    for word in range(walk.cares.shape[1]):
        bits = walk.cares[node, word]
        while bits:
            # The place of the lowest bit is the exponent of its float.
            place = (np.float64(bits & -bits).view(np.int64) >> 52) - 1023
            bits &= bits - np.uint64(1)
            at = walk.ahead[unsigned(count)] = families.height[unsigned(64 * word + place)] * step
            count += at > home
    return count


@inline_kernel
def _next_stop(families: Families, node: int, family: int, step: int) -> int:
    """height · step of the nearest node ahead that the family has (down) or wants (up)."""
    record, home, nearest = families.record[family], families.height[node] * step, FAR
    first, last = (record[MIDDLE], record[END]) if step > 0 else (record[BEGIN], record[MIDDLE])
    for index in range(first, last):
        at = height_of(families, as_int(families.pool[unsigned(index)])) * step
        nearest = min(nearest, at if at > home else FAR)
    return nearest


@inner_kernel
def scan(
    families: Families, walk: Walk, node: int, step: int, patience: float
) -> tuple[float, int, int]:
    """Take `node` up (1) or down (-1) until the score has risen by more than `patience`.

    Return the lowest change of score, the meetings that lead to it, and those that lead farthest.
    """
    height, score, ahead, passed = (
        families.height,
        families.score,
        walk.ahead,
        walk.passed[step + 1 >> 1],
    )
    home, count = height[node], list_ahead(families, walk, node, step)
    end = len(height) * SPACING if step > 0 else -walk.floor
    mine, others, rise, best = as_int(families.current[node]), 0.0, 0.0, 0.0
    stop, last = _next_stop(families, node, mine, step), home * step
    met = best_met = farthest = 0
    while True:
        nearest, which = FAR, 0
        for index in range(count):
            nearest, which = (ahead[index], index) if ahead[index] < nearest else (nearest, which)
        at = min(nearest, stop)
        if met and min(at, end) - last > 4 * STEP:
            passed[met, _HEIGHT] = (last + min(at, end) >> 1) * step & -STEP | home & STEP - 1
            farthest = met
            if rise < best - walk.tolerance:
                best, best_met = rise, met
        if at > end:
            break
        other = node_at(walk, at * step)
        child, parent = (other, node) if step > 0 else (node, other)
        if walk.rule[child, parent] == REQUIRED:
            break
        height[node], theirs = (at + 1) * step, as_int(families.current[other])
        if at == nearest:
            count -= 1
            ahead[which] = ahead[count]
            theirs = settle(families, other, theirs)
            others += score[theirs] - score[families.current[other]]
        if at == stop:
            mine = settle(families, node, mine)
            stop = _next_stop(families, node, mine, step)
        rise, last, met = others + score[mine] - score[families.current[node]], at, met + 1
        if not rise - best < patience:
            break
        passed[met, _OTHER], passed[met, _THEIRS], passed[met, _MINE] = other, theirs, mine
    height[node] = home
    return best, best_met, farthest


@inner_kernel
def move(families: Families, walk: Walk, node: int, step: int, met: int) -> None:
    """Move `node` past the first `met` meetings of its last scan that way."""
    passed = walk.passed[step + 1 >> 1]
    for index in range(1, met + 1):
        change(families, walk, passed[index, _OTHER], passed[index, _THEIRS])
    if met:
        change(families, walk, node, passed[met, _MINE])
        families.height[node] = passed[met, _HEIGHT]


@inline_kernel
def sweep(families: Families, walk: Walk, node: int) -> None:
    """Move `node` to its best height."""
    best, best_step, best_met = 0.0, 1, 0
    for step in range(-1, 2, 2):
        rise, met, _ = scan(families, walk, node, step, walk.patience)
        if rise < best - walk.tolerance:
            best, best_step, best_met = rise, step, met
    if not families.has_refused:
        move(families, walk, node, best_step, best_met)
