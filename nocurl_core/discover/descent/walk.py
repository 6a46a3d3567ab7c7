"""Where the search stands, and the way back to the last graph that it kept."""

import numpy as np
from numpy.typing import NDArray

from nocurl_core.discover.descent.families import BEGIN, END, MIDDLE, Families
from nocurl_core.discover.descent.problem import Rule
from nocurl_core.discover.descent.scorer import Scorer, Small
from nocurl_core.numerics.arrays import Bools, Ints
from nocurl_core.numerics.jit import as_int, inline_kernel, inner_kernel, unsigned
from nocurl_core.numerics.struct import Struct

# A height is a multiple of STEP plus twice the node's place in `ranked`. So no two nodes tie, a
# height names its node, and one that is odd fits between any two. Ranks start SPACING apart.
STEP, SPACING = 2**16, 2**46
# A sweep turns back when the score has risen by the penalty of this many edges.
_PATIENCE = 3


class Walk(Struct):
    """ranked: the nodes by their height when heights were last spread out.
    floor: the nodes below this height can have no parent, and stay where they are.
    cares: bit u of row v is set if the family of u has or wants a term of v.
    queue, is_queued: a ring of the nodes to sweep again, from `head` to `tail`.
    journal: the first `changes` are the nodes that differ from the kept graph, in which they
    have `kept_family` (-1 for the others) and `kept_height`.
    failures: how often a perturbation of each node has found nothing since its family improved.
    tolerance: scores closer than this are equal. patience: how far uphill a sweep goes.
    """

    rule: Rule
    ranked: Ints
    floor: int
    cares: NDArray[np.uint64]
    queue: Small
    is_queued: Bools
    head: int
    tail: int
    journal: Small
    changes: int
    kept_family: Small
    kept_height: Ints
    failures: Ints
    draws: int
    tolerance: float
    patience: float
    # Work space of sweeps and perturbations.
    ahead: Ints
    passed: Ints
    marked: Ints
    is_marked: Bools


def new_walk(scorer: Scorer, order: Ints, first: int, draws: int) -> Walk:
    """The nodes of `order` from `first` on are in play, and wait for a sweep."""
    d = len(order)
    return Walk(
        rule=scorer.rule,
        ranked=order.astype(np.int64),
        floor=first * SPACING - SPACING // 2,
        cares=np.zeros((d, (d + 63) // 64), np.uint64),
        queue=order.astype(np.int32),
        is_queued=np.argsort(order) >= first,
        head=first,
        tail=d,
        journal=np.empty(d, np.int32),
        changes=0,
        kept_family=np.full(d, -1, np.int32),
        kept_height=np.empty(d, np.int64),
        failures=np.zeros(d, np.int64),
        draws=draws,
        tolerance=1e-8 * scorer.rows,
        patience=float(_PATIENCE * scorer.penalty),
        ahead=np.empty(d + 1, np.int64),
        passed=np.empty((2, d + 2, 4), np.int64),
        marked=np.empty(d, np.int64),
        is_marked=np.zeros(d, np.bool_),
    )


def spread_out(walk: Walk, height: Ints) -> None:
    """Space the heights evenly, in their order. Moves use up the room between them."""
    walk.ranked[:] = np.argsort(height)
    height[walk.ranked] = np.arange(len(height)) * (SPACING + 2)


@inline_kernel
def node_at(walk: Walk, height: int) -> int:
    return as_int(walk.ranked[(height & STEP - 1) >> 1])


@inner_kernel
def enqueue(families: Families, walk: Walk, node: int) -> None:
    if not walk.is_queued[node] and families.height[node] > walk.floor:
        walk.is_queued[node] = True
        walk.queue[unsigned(walk.tail) % unsigned(len(walk.queue))] = node
        walk.tail += 1


@inner_kernel
def set_family(families: Families, walk: Walk, node: int, family: int) -> None:
    word, bit = unsigned(node >> 6), np.uint64(1) << np.uint64(node & 63)
    for either, mark in ((as_int(families.current[node]), np.uint64(0)), (family, bit)):
        for index in range(families.record[either, BEGIN], families.record[either, END]):
            term = unsigned(families.pool[unsigned(index)])
            owner, partner = unsigned(families.owner[term]), unsigned(families.partner[term])
            walk.cares[owner, word] = walk.cares[owner, word] & ~bit | mark
            if partner != owner:
                walk.cares[partner, word] = walk.cares[partner, word] & ~bit | mark
    families.current[node] = family


@inner_kernel
def change(families: Families, walk: Walk, node: int, family: int) -> None:
    """Note the node in the journal. If its family is new, revisit everyone in the old and new."""
    old = as_int(families.current[node])
    if walk.kept_family[node] < 0:
        walk.kept_family[node], walk.kept_height[node] = old, families.height[node]
        walk.journal[walk.changes] = node
        walk.changes += 1
    if family != old:
        for either in (old, family):
            for index in range(families.record[either, BEGIN], families.record[either, MIDDLE]):
                enqueue(families, walk, families.owner[families.pool[index]])
                enqueue(families, walk, families.partner[families.pool[index]])
        enqueue(families, walk, node)
        set_family(families, walk, node, family)


@inner_kernel
def rise_since_kept(families: Families, walk: Walk) -> float:
    rise = 0.0
    for index in range(walk.changes):
        node = walk.journal[index]
        rise += families.score[families.current[node]] - families.score[walk.kept_family[node]]
    return rise


@inner_kernel
def conclude(families: Families, walk: Walk) -> None:
    """Keep the present graph unless it is worse or unfinished; else go back to the kept one."""
    rise = rise_since_kept(families, walk)
    for index in range(walk.changes):
        node = as_int(walk.journal[index])
        if families.has_refused or not rise <= walk.tolerance:
            set_family(families, walk, node, as_int(walk.kept_family[node]))
            families.height[node] = walk.kept_height[node]
        elif rise < -walk.tolerance and families.current[node] != walk.kept_family[node]:
            walk.failures[node] = 0
        walk.kept_family[node] = -1
    walk.changes = 0
