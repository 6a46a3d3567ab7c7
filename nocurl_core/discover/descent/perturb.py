"""Leave a local optimum: reverse an edge, descend again, and keep the graph unless it is worse."""

from nocurl_core.discover.descent.families import BEGIN, MIDDLE, Families, scramble, settle
from nocurl_core.discover.descent.problem import FREE, REQUIRED
from nocurl_core.discover.descent.sweep import list_ahead, move, scan
from nocurl_core.discover.descent.walk import STEP, Walk, change, enqueue, node_at
from nocurl_core.numerics.jit import as_int, inline_kernel

# One perturbation in so many moves a node far away; one in so many reverses a run of edges.
# Without the first, graphs with hubs or curves stick more often; without the second, dense ones.
_EXILES, _RUNS = 12, 4
# An exiled node goes this many times as far uphill as a sweep would.
_EXILE_PATIENCE = 4


@inline_kernel
def _draw(walk: Walk, bound: int) -> int:
    walk.draws += 1
    return scramble(walk.draws) % bound


@inline_kernel
def _highest_first(families: Families, walk: Walk, first: int, last: int) -> int:
    """Bring the highest of `walk.marked[first:last]` to the front, and return it."""
    height, marked = families.height, walk.marked
    for index in range(first + 1, last):
        if height[marked[index]] > height[marked[first]]:
            marked[index], marked[first] = marked[first], marked[index]
    return as_int(marked[first])


@inline_kernel
def _mark_ancestors(families: Families, walk: Walk, parent: int, child: int) -> tuple[int, int]:
    """List the child and its ancestors above the parent in `walk.marked`, from the highest down.

    Return their number, or 0 if one must stay above the parent; and their highest other parent.
    """
    height, marked = families.height, walk.marked
    marked[0], count, done, low, is_free = child, as_int(1), as_int(0), walk.floor, True
    while done < count:
        node, done = _highest_first(families, walk, done, count), done + 1
        walk.is_marked[node] = False
        is_free &= walk.rule[node, parent] != REQUIRED
        record = families.record[families.current[node]]
        for index in range(2 * record[BEGIN], 2 * record[MIDDLE]):
            term = families.pool[index >> 1]
            ancestor = families.owner[term] if index & 1 else families.partner[term]
            if height[ancestor] < height[parent]:
                low = max(low, height[ancestor])
            elif ancestor != parent and not walk.is_marked[ancestor]:
                walk.is_marked[ancestor], marked[count] = True, ancestor
                count += 1
    return count * is_free, low


@inline_kernel
def _reverse(families: Families, walk: Walk, parent: int, child: int) -> None:
    """Move the child, and its ancestors above the parent, to just below the parent.

    This is the tuck of GRaSP (Lam et al. 2022): it turns one edge and disturbs little else.
    """
    height, top = families.height, families.height[parent]
    count, low = _mark_ancestors(families, walk, parent, child)
    gap = (top - low) // (count + 1)
    if gap < 2 * STEP:
        return
    touched = count
    for index in range(count):
        walk.is_marked[walk.marked[index]] = True
    for index in range(count):
        node = walk.marked[index]
        for at in range(list_ahead(families, walk, node, as_int(-1))):
            other = node_at(walk, -walk.ahead[at])
            if height[other] > top - gap * (count + 1) and not walk.is_marked[other]:
                walk.is_marked[other], walk.marked[touched] = True, other
                touched += 1
    for index in range(count):
        node = walk.marked[index]
        change(families, walk, node, as_int(families.current[node]))
        height[node] = top - gap * (index + 1) & -STEP | height[node] & STEP - 1
    for index in range(touched):
        # The others were listed by their columns, whose order must not steer the search.
        node = _highest_first(families, walk, index, index + 1 if index < count else touched)
        walk.is_marked[node] = False
        change(families, walk, node, settle(families, node, as_int(families.current[node])))


@inline_kernel
def _exile(families: Families, walk: Walk, node: int) -> None:
    """Push a node far up or down the order, and let the others adapt before it may return."""
    walk.is_queued[node], step = True, 2 * _draw(walk, as_int(2)) - 1
    move(
        families,
        walk,
        node,
        step,
        scan(families, walk, node, step, _EXILE_PATIENCE * walk.patience)[2],
    )
    walk.is_queued[node] = False
    enqueue(families, walk, node)


@inline_kernel
def perturb(families: Families, walk: Walk, child: int) -> None:
    """Mostly reverse one edge into `child`; at times a few neighbouring ones, or all of its own."""
    if _draw(walk, as_int(_EXILES)) == 0:
        _exile(families, walk, child)
        return
    for _ in range(2 + _draw(walk, as_int(3)) if _draw(walk, as_int(_RUNS)) == 0 else 1):
        record = families.record[families.current[child]]
        if record[MIDDLE] == record[BEGIN]:
            return
        term = families.pool[record[BEGIN] + _draw(walk, record[MIDDLE] - record[BEGIN])]
        parent = families.owner[term] if _draw(walk, as_int(2)) else families.partner[term]
        if walk.rule[parent, child] == FREE:
            _reverse(families, walk, parent, child)
        child = parent if _draw(walk, as_int(2)) else child
