"""Drive the kernels: hold a graph, improve it, and hand it back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.families import (
    BEGIN,
    MIDDLE,
    NO_ROOM,
    WORK,
    Families,
    add,
    is_crowded,
    new_families,
    settle,
)
from nocurl_core.discover.descent.perturb import advance
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph, Problem
from nocurl_core.discover.descent.sweep import (
    DRAWS,
    KICKS,
    LAST_GAIN,
    QUEUE_HEAD,
    QUEUE_TAIL,
    Walk,
    set_family,
)
from nocurl_core.numerics.arrays import Ints
from nocurl_core.numerics.jit import hot_kernel

# A sweep turns back when the score has risen by the price of this many edges.
_PATIENCE = 3
# Small graphs are perturbed more often for their size, which costs little.
_EXTRA_NODES = 30
# A search that keeps finding small gains ends after this many times its persistence.
_MOST_STALLS = 3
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
        family = settle(problem, families, node, add(problem, families, node, count), walk.height)
        set_family(
            problem.owner, problem.partner, families.record, families.pool, walk, node, family
        )


class Outcome(NamedTuple):
    """`converged` is false if the search was told to stop."""

    graph: Graph
    score: float
    converged: bool


def descend(
    problem: Problem,
    start: Graph,
    persistence: float,
    seed: Sequence[int],
    should_stop: Callable[[float], bool],
) -> Outcome:
    """Descend from `start`, then perturb until `persistence` tries a node in a row find nothing.

    `should_stop` is asked now and then, with the fraction done.
    """
    search = _Search(problem, start, seed)
    converged = search.run(persistence, should_stop)
    return Outcome(search.graph, search.score, converged)


class _Search:
    """The state of one descent. Going on for longer never gives a worse score."""

    def __init__(self, problem: Problem, start: Graph, seed: Sequence[int]) -> None:
        d = len(start.order)
        self.problem = problem
        order = start.order.astype(np.int32)
        can_have_parents = (np.delete(problem.rule[node], node) != FORBIDDEN for node in order)
        first = next((place for place, can in enumerate(can_have_parents) if can.any()), d - 1)
        counts = np.zeros(6, np.int64)
        counts[QUEUE_HEAD] = first
        counts[QUEUE_TAIL], counts[DRAWS] = d, np.random.default_rng(seed).integers(2**62)
        self._walk = Walk(
            order=order,
            height=2 * np.argsort(order).astype(np.int32),
            family=np.full(d, NO_ROOM, np.int32),
            cares=np.zeros((d, d), np.bool_),
            queue=order.copy(),
            is_queued=np.argsort(order) >= first,
            journal=np.empty(d, np.int32),
            kept=np.full(d, -1, np.int32),
            kept_order=order.copy(),
            passed=np.empty((d, 2), np.int32),
            is_marked=np.zeros(d, np.bool_),
            counts=counts,
            first=first,
            tolerance=1e-8 * float(problem.rows.max()),
            patience=_PATIENCE * problem.penalties.usual,
        )
        self._remember(start, min(1 << max(15, (128 * d).bit_length()), _MOST_FAMILIES), work=0)

    def _remember(self, graph: Graph, capacity: int, work: int) -> None:
        """Start an empty memory that holds `graph` with room to spare."""
        walk = self._walk
        while True:
            self._families = new_families(self.problem, capacity)
            walk.family[:] = NO_ROOM
            _load(self.problem, self._families, walk, graph.begin, graph.terms)
            if not is_crowded(self._families.used, len(self._families.score)):
                self._families.used[WORK] = work
                return
            capacity *= 2
            walk.cares[:] = False

    def run(self, persistence: float, should_stop: Callable[[float], bool]) -> bool:
        counts = self._walk.counts
        stall = round(persistence * (len(self._walk.order) - self._walk.first + _EXTRA_NODES))
        most_kicks, most_work = stall * _MOST_STALLS, stall * _MOST_WORK_PER_KICK
        between_reports = _PRODUCTS_BETWEEN_REPORTS // (self.problem.S.shape[1] + 200)
        while True:
            work = int(self._families.used[WORK])
            kicks = min(counts[LAST_GAIN] + stall, most_kicks)
            done = max(counts[KICKS] / kicks, work / most_work) if kicks else 1.0
            if done >= 1 and counts[QUEUE_HEAD] == counts[QUEUE_TAIL]:
                return True
            if should_stop(min(done, 1.0)):
                return False
            # The first descent always runs to its end, whatever work it takes.
            step = between_reports if done >= 1 else min(between_reports, most_work - work)
            advance(
                self.problem, self._families, self._walk, 0 if done >= 1 else kicks, work + step
            )
            if is_crowded(self._families.used, len(self._families.score)):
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
