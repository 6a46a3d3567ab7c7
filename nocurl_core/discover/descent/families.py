"""Remember every family scored, so that a search mostly walks between known ones."""

import numpy as np

from nocurl_core.discover.descent.scorer import EVERY, Query, Scorer, Small
from nocurl_core.numerics.arrays import Bools, Floats, Ints, Singles
from nocurl_core.numerics.jit import as_int, inline_kernel, inner_kernel, unsigned
from nocurl_core.numerics.struct import Struct, call

# Columns of Families.record. A family's terms are pool[BEGIN:MIDDLE]; it wants pool[MIDDLE:END].
# IS_WHOLE says that it was offered every node.
KEY, BEGIN, MIDDLE, END, REMOVAL, IS_WHOLE = range(6)
# What a refusal answers with: a family of infinite score, which no move accepts.
REFUSED = 0
_POOL_PER_FAMILY = 32
# What looking up, storing and walking to a family costs, in the units of `Query.work`.
_OVERHEAD = 8000


class Families(Struct):
    """A hash table of families. A key is the XOR of one random number for the node and for each
    term. `gains` runs beside `pool`. `count` and `filled` say how much is in use.

    answer, state, query, owner, partner, is_wide: those of the `Scorer`.
    current, height: each node's family and potential in the graph that the search stands at.
    has_refused: a family was not scored, as the table `is_full` or `work` passed `most_work`.
    """

    answer: int
    state: int
    query: Query
    owner: Ints
    partner: Ints
    is_wide: int
    is_offered: Bools
    current: Small
    height: Ints
    slots: Small
    record: Ints
    score: Floats
    credit: Floats
    count: int
    pool: Small
    gains: Singles
    filled: int
    work: int
    most_work: int
    has_refused: int
    is_full: int


def new_families(scorer: Scorer, height: Ints, capacity: int, work: int) -> Families:
    """Room for `capacity` families, a power of two."""
    families = Families(
        answer=scorer.answer,
        state=scorer.state.address,
        query=scorer.state.query,
        owner=scorer.owner,
        partner=scorer.partner,
        is_wide=scorer.is_wide,
        is_offered=np.zeros(len(height), np.bool_),
        current=np.full(len(height), REFUSED, np.int32),
        height=height,
        slots=np.zeros(2 * capacity, np.int32),
        record=np.empty((capacity, 6), np.int64),
        score=np.empty(capacity),
        credit=np.empty(capacity),
        count=1,
        pool=np.empty(_POOL_PER_FAMILY * capacity, np.int32),
        gains=np.empty(_POOL_PER_FAMILY * capacity, np.float32),
        filled=0,
        work=work,
        most_work=work,
        has_refused=False,
        is_full=False,
    )
    families.record[REFUSED] = 0, 0, 0, 0, -1, True
    families.score[REFUSED], families.credit[REFUSED] = np.inf, 0
    return families


@inline_kernel
def scramble(value: int) -> int:
    """The SplitMix64 mix of an integer, as 63 bits."""
    z = np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int((z ^ (z >> np.uint64(31))) >> np.uint64(1))


@inline_kernel
def _slot(families: Families, key: int) -> int:
    """The slot that holds `key`, or the empty one where it belongs."""
    mask = len(families.slots) - 1
    slot = key & mask
    while families.slots[slot] and families.record[families.slots[slot], KEY] != key:
        slot = (slot + 1) & mask
    return slot


@inner_kernel
def add(families: Families, node: int) -> int:
    """Score and remember the family of `node` with the terms and the offer of the query."""
    query, pool, family, begin = families.query, families.pool, families.count, families.filled
    middle = begin + query.size
    is_full = family == len(families.score) or middle + len(families.owner) >= len(pool)
    if is_full or families.work > families.most_work:
        families.has_refused, families.is_full = True, is_full
        return REFUSED
    query.node = node
    call(families.answer, families.state)
    key, end = scramble(-2 - node), middle + query.wants
    for index in range(query.size):
        pool[begin + index] = query.terms[index]
        key ^= scramble(as_int(query.terms[index]))
    for index in range(query.wants):
        pool[middle + index], families.gains[middle + index] = (
            query.wanted[index],
            query.gains[index],
        )
    families.score[family], families.credit[family] = query.score - query.credit, query.credit
    record = families.record[family]
    record[KEY], record[BEGIN], record[MIDDLE], record[END] = key, begin, middle, end
    record[REMOVAL], record[IS_WHOLE] = query.removal, query.offers == EVERY
    families.slots[_slot(families, key)] = family
    families.count, families.filled = family + 1, end
    families.work += query.work + _OVERHEAD
    return family


@inline_kernel
def height_of(families: Families, term: int) -> int:
    """The height above which a node may use `term`."""
    height = families.height
    if term < len(height):
        return as_int(height[unsigned(term)])
    return as_int(max(height[families.owner[term]], height[families.partner[term]]))


@inner_kernel
def _offer(families: Families, family: int) -> None:
    """Offer the nodes that `family` has or wants."""
    query = families.query
    for index in range(families.record[family, BEGIN], families.record[family, END]):
        node = query.offered[query.offers] = families.owner[families.pool[index]]
        query.offers += not families.is_offered[node]
        families.is_offered[node] = True


@inner_kernel
def _add_changed(families: Families, node: int, family: int, term: int) -> int:
    """Add `family` without the terms of higher nodes, and with `term` put in or taken out.

    A change mostly makes a family want the neighbours of the terms that came or went. In a wide
    table it is offered only those, and what it had or wanted before.
    """
    query, record, size = families.query, families.record[family], 0
    query.offers = 0 if families.is_wide else EVERY
    for index in range(record[BEGIN], record[MIDDLE] + (term != record[REMOVAL] and term >= 0)):
        each = as_int(families.pool[index]) if index < record[MIDDLE] else term
        is_kept = height_of(families, each) < families.height[node] and (
            each != term or index == record[MIDDLE]
        )
        query.terms[size] = each
        size += is_kept
        if families.is_wide and (each == term or not is_kept):
            _offer(families, as_int(families.current[families.owner[each]]))
    if families.is_wide:
        _offer(families, family)
        _offer(families, as_int(families.current[node]))
        for index in range(query.offers):
            families.is_offered[query.offered[index]] = False
    query.size = size
    return add(families, node)


@inner_kernel
def settle(families: Families, node: int, family: int) -> int:
    """From `family`, drop the terms of higher nodes; then change one term while that helps."""
    record, pool, limit = families.record, families.pool, families.height[node]
    forced = 0
    for index in range(record[family, BEGIN], record[family, MIDDLE]):
        term = as_int(pool[unsigned(index)])
        forced ^= scramble(term) if height_of(families, term) > limit else 0
    while family != REFUSED:
        best, term = np.float32(0), -1 if forced else record[family, REMOVAL]
        for index in range(record[family, MIDDLE], 0 if forced else record[family, END]):
            wanted = as_int(pool[unsigned(index)])
            gain = families.gains[unsigned(index)] * np.float32(height_of(families, wanted) < limit)
            best, term = (gain, wanted) if gain > best else (best, term)
        if not forced and term < 0:
            break
        key = record[family, KEY] ^ (forced or scramble(term))
        following = as_int(families.slots[_slot(families, key)])
        if not following:
            following = _add_changed(families, node, family, term)
        # Rounding can promise a gain that is not there. NaN is no gain either.
        change = families.score[following] - families.score[family]
        if not (forced or change + families.credit[following] - families.credit[family] < 0):
            break
        family, forced = following, 0
    return family
