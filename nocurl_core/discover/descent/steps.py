"""The kernels that Python calls. Each works in steps that leave a graph that is no worse.

When the memory refuses a family, the step is undone and the kernel returns. Taken again, the step
soon reaches the same point, so it does not matter to the result where the pauses fall.
"""

from nocurl_core.discover.descent.families import (
    BEGIN,
    IS_WHOLE,
    KEY,
    MIDDLE,
    Families,
    add,
    settle,
)
from nocurl_core.discover.descent.perturb import perturb
from nocurl_core.discover.descent.scorer import EVERY
from nocurl_core.discover.descent.sweep import sweep
from nocurl_core.discover.descent.walk import Walk, change, conclude, rise_since_kept, set_family
from nocurl_core.numerics.arrays import Ints
from nocurl_core.numerics.jit import as_int, search_kernel


@search_kernel
def load(families: Families, walk: Walk, begin: Ints, terms: Ints, done: int) -> int:
    """Score the families of a graph from node `done` on, and return how many are done then."""
    query = families.query
    for node in range(done, len(begin) - 1):
        query.size, query.offers = begin[node + 1] - begin[node], EVERY
        for index in range(query.size):
            query.terms[index] = terms[begin[node] + index]
        set_family(families, walk, node, add(families, node))
        if families.has_refused:
            return node
    return len(begin) - 1


@search_kernel
def complete(families: Families, walk: Walk, nodes: Ints, done: int) -> int:
    """Give each of `nodes` a family that no change of one term improves, with all on offer."""
    query = families.query
    for at in range(done, len(nodes)):
        node = nodes[at]
        family = settle(families, node, as_int(families.current[node]))
        while not families.record[family, IS_WHOLE]:
            first = families.record[family, BEGIN]
            query.size, query.offers = families.record[family, MIDDLE] - first, EVERY
            for index in range(query.size):
                query.terms[index] = families.pool[first + index]
            family = settle(families, node, add(families, node))
        if families.has_refused:
            return at
        if families.record[family, KEY] == families.record[families.current[node], KEY]:
            set_family(families, walk, node, family)
        else:
            change(families, walk, node, family)
            walk.kept_family[node], walk.changes, walk.failures[node] = -1, 0, 0
    return len(nodes)


@search_kernel
def advance(families: Families, walk: Walk, nodes: Ints, done: int) -> int:
    """Sweep the nodes that wait; then perturb each of `nodes`, from place `done` on.

    Return how many are done then.
    """
    while walk.head < walk.tail or done < len(nodes):
        is_perturbed, draws = walk.head == walk.tail, walk.draws
        if is_perturbed:
            perturb(families, walk, nodes[done])
        while walk.head < walk.tail:
            node = as_int(walk.queue[walk.head % len(walk.queue)])
            # At the kept score again, the graph is the kept one or an equivalent: nothing to find.
            is_back = is_perturbed and abs(rise_since_kept(families, walk)) <= walk.tolerance
            if not (is_back or families.has_refused):
                sweep(families, walk, node)
            if is_perturbed or not families.has_refused:
                walk.head, walk.is_queued[node] = walk.head + 1, False
            if not is_perturbed:
                break
        if is_perturbed and not families.has_refused:
            walk.failures[nodes[done]] += 1
            done += 1
        conclude(families, walk)
        if families.has_refused:
            walk.draws = draws
            break
    return done
