"""Drive the kernels: hold a graph, improve it, and hand it back."""

from collections.abc import Callable, Sequence

import numpy as np

from nocurl_core.arrays import Ints
from nocurl_core.descent.families import (
    BEGIN,
    MIDDLE,
    NO_ROOM,
    WORK,
    Families,
    find,
    is_crowded,
    new_families,
    settle,
)
from nocurl_core.descent.perturb import advance
from nocurl_core.descent.problem import Graph, Problem
from nocurl_core.descent.sweep import DRAWS, KICKS, QUEUE_HEAD, QUEUE_TAIL, Walk, set_family
from nocurl_core.jit import hot_kernel

# A sweep turns back when the score has risen by the price of this many edges.
_PATIENCE = 4
# Dense graphs make perturbations dear; past this much work for each, fewer are tried.
_MOST_WORK_PER_KICK = 20_000
_PRODUCTS_BETWEEN_REPORTS = 200_000_000
_MOST_FAMILIES = 2**20


@hot_kernel
def _load(problem: Problem, families: Families, walk: Walk, begin: Ints, terms: Ints) -> None:
    for node in range(len(walk.order)):
        count = begin[node + 1] - begin[node]
        for index in range(count):
            families.draft[index] = terms[begin[node] + index]
        family = settle(problem, families, node, find(problem, families, node, count), walk.height)
        set_family(problem.owner, families.record, families.pool, walk, node, family)


class Search:
    """A descent from `start`. Going on for longer never gives a worse score."""

    def __init__(self, problem: Problem, start: Graph, seed: Sequence[int]) -> None:
        d = len(start.order)
        self.problem = problem
        order = start.order.astype(np.int32)
        counts = np.zeros(5, np.int64)
        counts[QUEUE_TAIL], counts[DRAWS] = d, np.random.default_rng(seed).integers(2**62)
        self._walk = Walk(
            order=order,
            height=2 * np.argsort(order).astype(np.int32),
            family=np.full(d, NO_ROOM, np.int32),
            cares=np.zeros((d, d), np.bool_),
            queue=order.copy(),
            is_queued=np.ones(d, np.bool_),
            journal=np.empty(d, np.int32),
            kept=np.full(d, -1, np.int32),
            kept_order=order.copy(),
            passed=np.empty((d, 2), np.int32),
            is_marked=np.zeros(d, np.bool_),
            counts=counts,
            tolerance=1e-8 * float(problem.rows.max()),
            patience=_PATIENCE * problem.prices.usual,
        )
        self._remember(start, min(1 << max(15, (128 * d).bit_length()), _MOST_FAMILIES), work=0)

    def _remember(self, graph: Graph, capacity: int, work: int) -> None:
        """Start an empty memory that holds `graph` with room to spare."""
        walk = self._walk
        while True:
            self._families = new_families(self.problem, capacity)
            walk.family[:] = NO_ROOM
            _load(self.problem, self._families, walk, graph.begin, graph.terms)
            if not is_crowded(self._families):
                self._families.used[WORK] = work
                return
            capacity *= 2
            walk.cares[:] = False

    def run(self, kicks: int, should_stop: Callable[[float], bool]) -> bool:
        """Descend, and go on to `kicks` perturbations in all. Return false if stopped early.

        `should_stop` is asked now and then, with the fraction done.
        """
        counts, budget = self._walk.counts, kicks * _MOST_WORK_PER_KICK
        between_reports = _PRODUCTS_BETWEEN_REPORTS // (self.problem.S.shape[1] + 200)
        while True:
            work = int(self._families.used[WORK])
            done = max(counts[KICKS] / kicks, work / budget) if kicks else 1.0
            if done >= 1 and counts[QUEUE_HEAD] == counts[QUEUE_TAIL]:
                return True
            if should_stop(min(done, 1.0)):
                return False
            advance(self.problem, self._families, self._walk, kicks, work + between_reports)
            if is_crowded(self._families):
                graph, capacity = self.graph, len(self._families.score)
                self._walk.cares[:] = False
                capacity = max(capacity, min(4 * capacity, _MOST_FAMILIES))
                self._remember(graph, capacity, int(self._families.used[WORK]))

    @property
    def score(self) -> float:
        return float(self._families.score[self._walk.family].sum())

    @property
    def graph(self) -> Graph:
        first, last = self._families.record[self._walk.family][:, [BEGIN, MIDDLE]].T
        begin = np.concatenate([[0], np.cumsum(last - first)])
        places = np.arange(begin[-1]) + np.repeat(first - begin[:-1], last - first)
        terms = self._families.pool[places].astype(np.int64)
        return Graph(self._walk.order.astype(np.int64), begin, terms)
