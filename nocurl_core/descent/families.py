"""Remember every family scored, so that a search mostly walks between known ones."""

from typing import NamedTuple

import numpy as np

from nocurl_core.arrays import Floats, Ints
from nocurl_core.descent.cholesky import Scratch, new_scratch
from nocurl_core.descent.problem import Problem
from nocurl_core.descent.score import Gains, Small, evaluate
from nocurl_core.jit import hot_kernel, inline_kernel

# Columns of Families.record. A family's terms are pool[BEGIN:MIDDLE]; it wants pool[MIDDLE:END].
KEY, BEGIN, MIDDLE, END, REMOVAL = range(5)
# Entries of Families.used. WORK counts the products of two columns spent on scoring.
RECORDS, POOL, WORK = range(3)
# What a full memory answers with: a family of infinite score, which no move accepts.
NO_ROOM = 0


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
        pool=np.empty(48 * capacity, np.int32),
        gains=np.empty(48 * capacity, np.float32),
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
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@hot_kernel
def is_crowded(families: Families) -> bool:
    used = families.used
    return bool(
        4 * used[RECORDS] > 3 * len(families.score) or 4 * used[POOL] > 3 * len(families.pool)
    )


@hot_kernel
def _add(problem: Problem, families: Families, node: int, count: int, key: int) -> int:
    family, begin = families.used[RECORDS], families.used[POOL]
    middle, pool = begin + count, families.pool
    if family == len(families.score) or middle + len(problem.owner) >= len(pool):
        return NO_ROOM
    for index in range(count):
        pool[begin + index] = families.draft[index]
    score, credit, removal, wanted = evaluate(
        problem, families.scratch, node, pool[begin:middle], pool[middle:], families.gains[middle:]
    )
    families.score[family], families.credit[family] = score - credit, credit
    record = families.record[family]
    record[KEY], record[BEGIN], record[MIDDLE] = key, begin, middle
    record[END], record[REMOVAL] = middle + wanted, removal
    families.used[RECORDS], families.used[POOL] = family + 1, middle + wanted
    families.used[WORK] += (count + 4) ** 2
    return int(family)


@inline_kernel
def find(problem: Problem, families: Families, node: int, count: int) -> int:
    """The family of `node` with the first `count` terms of the draft."""
    key = scramble(-2 - node)
    for index in range(count):
        key ^= scramble(families.draft[index])
    mask = len(families.slots) - 1
    slot = key & mask
    while families.slots[slot] and families.record[families.slots[slot], KEY] != key:
        slot = (slot + 1) & mask
    if not families.slots[slot]:
        families.slots[slot] = _add(problem, families, node, count, key)
    return int(families.slots[slot])


@inline_kernel
def settle(problem: Problem, families: Families, node: int, family: int, height: Small) -> int:
    """From `family`, remove and add terms one at a time until no change helps.

    Only terms of nodes lower than `node` may stay or enter.
    """
    record, pool, owner, draft = families.record, families.pool, problem.owner, families.draft
    while family != NO_ROOM:
        count, is_forced, removal = 0, False, record[family, REMOVAL]
        for index in range(record[family, BEGIN], record[family, MIDDLE]):
            is_lower = height[owner[pool[index]]] < height[node]
            is_forced |= not is_lower
            draft[count] = pool[index]
            count += is_lower & (pool[index] != removal)
        if not is_forced and removal < 0:
            best = np.float32(0)
            for index in range(record[family, MIDDLE], record[family, END]):
                gain = families.gains[index] * np.float32(height[owner[pool[index]]] < height[node])
                if gain > best:
                    best, draft[count] = gain, pool[index]
            if best == 0:
                break
            count += 1
        following = find(problem, families, node, count)
        # Rounding can promise a gain that is not there.
        change = families.score[following] - families.score[family]
        if not is_forced and change + families.credit[following] - families.credit[family] >= 0:
            break
        family = following
    return family
