"""Remember every family scored, so that a search mostly walks between known ones."""

from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.cholesky import Scratch, new_scratch
from nocurl_core.discover.descent.problem import Problem
from nocurl_core.discover.descent.score import Gains, Small, evaluate
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.jit import as_int, hot_kernel, inline_kernel

# Columns of Families.record. A family's terms are pool[BEGIN:MIDDLE]; it wants pool[MIDDLE:END].
KEY, BEGIN, MIDDLE, END, REMOVAL = range(5)
# Entries of Families.used. WORK counts the products of two columns spent on scoring.
RECORDS, POOL, WORK = range(3)
# What a full memory answers with: a family of infinite score, which no move accepts.
NO_ROOM = 0
_POOL_PER_FAMILY = 32


class Families(NamedTuple):
    """A hash table of families. A key is the XOR of one random number for the node and for each
    term. `gains` runs beside `pool`. `draft` holds the terms of the family being looked up.
    """

    slots: Small
    record: Ints
    score: Floats
    credit: Floats
    pool: Small
    gains: Gains
    used: Ints
    draft: Small
    scratch: Scratch


def new_families(problem: Problem, capacity: int) -> Families:
    """Room for `capacity` families, a power of two."""
    families = Families(
        slots=np.zeros(2 * capacity, np.int32),
        record=np.empty((capacity, 5), np.int64),
        score=np.empty(capacity),
        credit=np.empty(capacity),
        pool=np.empty(_POOL_PER_FAMILY * capacity, np.int32),
        gains=np.empty(_POOL_PER_FAMILY * capacity, np.float32),
        used=np.array([1, 0, 0]),
        draft=np.empty(len(problem.owner) + 1, np.int32),
        scratch=new_scratch(problem),
    )
    families.record[NO_ROOM] = 0, 0, 0, 0, -1
    families.score[NO_ROOM], families.credit[NO_ROOM] = np.inf, 0
    return families


@inline_kernel
def scramble(value: int) -> int:
    """The SplitMix64 mix of an integer, as 63 bits."""
    z = np.uint64(value + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return as_int((z ^ (z >> np.uint64(31))) >> np.uint64(1))


@hot_kernel
def is_crowded(used: Ints, capacity: int) -> bool:
    return bool(4 * max(used[RECORDS], used[POOL] // _POOL_PER_FAMILY) > 3 * capacity)


@hot_kernel
def add(problem: Problem, families: Families, node: int, count: int) -> int:
    """Score and remember the family of `node` with the first `count` terms of the draft."""
    family, begin = families.used[RECORDS], families.used[POOL]
    middle, pool = begin + count, families.pool
    if family == len(families.score) or middle + len(problem.owner) >= len(pool):
        return NO_ROOM
    key = scramble(-2 - node)
    for index in range(count):
        pool[begin + index] = families.draft[index]
        key ^= scramble(families.draft[index])
    score, credit, removal, wanted = evaluate(
        problem, families.scratch, node, pool[begin:middle], pool[middle:], families.gains[middle:]
    )
    families.score[family], families.credit[family] = score - credit, credit
    record = families.record[family]
    record[KEY], record[BEGIN], record[MIDDLE] = key, begin, middle
    record[END], record[REMOVAL] = middle + wanted, removal
    families.slots[_slot(families, key)] = family
    families.used[RECORDS], families.used[POOL] = family + 1, middle + wanted
    families.used[WORK] += (count + 4) ** 2
    return int(family)


@inline_kernel
def _slot(families: Families, key: int) -> int:
    """The slot that holds `key`, or the empty one where it belongs."""
    mask = len(families.slots) - 1
    slot = key & mask
    while families.slots[slot] and families.record[families.slots[slot], KEY] != key:
        slot = (slot + 1) & mask
    return slot


@inline_kernel
def height_of(problem: Problem, height: Small, term: int) -> int:
    """The height above which a node may use `term`."""
    if term < len(height):
        return as_int(height[term])
    return as_int(max(height[problem.owner[term]], height[problem.partner[term]]))


@inline_kernel
def _best_change(
    problem: Problem, families: Families, family: int, height: Small, limit: int
) -> int:
    """The term best removed, or else best added from below `limit`; -1 if none helps."""
    record = families.record[family]
    best, term = np.float32(0), record[REMOVAL]
    for index in range(record[MIDDLE], record[END]):
        gain = families.gains[index] * np.float32(
            height_of(problem, height, families.pool[index]) < limit
        )
        best, term = (gain, as_int(families.pool[index])) if gain > best else (best, term)
    return int(term)


@inline_kernel
def settle(problem: Problem, families: Families, node: int, family: int, height: Small) -> int:
    """From `family`, drop the terms of higher nodes; then change one term while that helps."""
    record, pool, limit = families.record, families.pool, height[node]
    forced = 0
    for index in range(record[family, BEGIN], record[family, MIDDLE]):
        forced ^= scramble(pool[index]) if height_of(problem, height, pool[index]) > limit else 0
    while family != NO_ROOM:
        term = -1 if forced else _best_change(problem, families, family, height, limit)
        if not forced and term < 0:
            break
        key = record[family, KEY] ^ (forced or scramble(term))
        following = as_int(families.slots[_slot(families, key)])
        if not following:
            count = 0
            for index in range(record[family, BEGIN], record[family, MIDDLE]):
                families.draft[count] = pool[index]
                count += (height_of(problem, height, pool[index]) < limit) & (pool[index] != term)
            families.draft[count] = term
            count += term >= 0 and term != record[family, REMOVAL]
            following = add(problem, families, node, count)
        # Rounding can promise a gain that is not there.
        change = families.score[following] - families.score[family]
        if not forced and change + families.credit[following] - families.credit[family] >= 0:
            break
        family, forced = following, 0
    return family
