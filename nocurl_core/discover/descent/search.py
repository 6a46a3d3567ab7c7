"""Drive the kernels: hold a graph, improve it, and hand it back."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent import steps
from nocurl_core.discover.descent.families import BEGIN, MIDDLE, Families, new_families
from nocurl_core.discover.descent.problem import FORBIDDEN, Graph, Problem
from nocurl_core.discover.descent.score import gaussian_scorer
from nocurl_core.discover.descent.scorer import Scorer
from nocurl_core.discover.descent.walk import Walk, new_walk, spread_out
from nocurl_core.numerics.arrays import Ints
from nocurl_core.numerics.clock import ShouldStop

# Small graphs are perturbed more often for their size, which costs little.
_EXTRA_NODES = 30
# A search that keeps finding small gains ends after this many times its persistence.
_MOST_STALLS = 3
# Dense graphs make perturbations dear; past this much work for each, fewer are tried.
_MOST_WORK_PER_TRY = 5_000_000
# About a tenth of a second.
_WORK_BETWEEN_REPORTS = 500_000_000
_MOST_FAMILIES = 2**20
_NO_NODES = np.zeros(0, np.int64)
_Step = Callable[[Families, Walk, Ints, int], int]


class Outcome(NamedTuple):
    """`converged` is false if the search was told to stop."""

    graph: Graph
    score: float
    converged: bool


def descend(
    problem: Problem | Scorer,
    start: Graph,
    persistence: float,
    seed: Sequence[int],
    should_stop: ShouldStop,
) -> Outcome:
    """Descend from `start`, then perturb each node until `persistence` tries in a row find nothing.

    `should_stop` is asked now and then, with the fraction done.
    """
    scorer = problem if isinstance(problem, Scorer) else gaussian_scorer(problem)
    search = _Search(scorer, start, seed, should_stop)
    converged = search.run(ceil(persistence))
    return Outcome(search.graph, search.score, converged)


class _Search:
    """The state of one descent. Going on for longer never gives a worse score."""

    def __init__(
        self, scorer: Scorer, start: Graph, seed: Sequence[int], should_stop: ShouldStop
    ) -> None:
        d, self._scorer, self._should_stop = len(start.order), scorer, should_stop
        self._rng, self._fraction = np.random.default_rng(seed), 0.0
        can_have_parents = (np.delete(scorer.rule[node], node) != FORBIDDEN for node in start.order)
        self._first = next((at for at, can in enumerate(can_have_parents) if can.any()), d - 1)
        self._walk = new_walk(scorer, start.order, self._first, int(self._rng.integers(2**62)))
        self._height = np.argsort(start.order)
        spread_out(self._walk, self._height)
        self._remember(start, min(1 << max(15, (128 * d).bit_length()), _MOST_FAMILIES), work=0)

    def run(self, persistence: int) -> bool:
        """Whether it came to its own end."""
        if not self._descend():
            return False
        repeats = 1 + _EXTRA_NODES / len(self._in_play)
        tries = persistence * repeats * len(self._in_play)
        level, tried, most_work = 1, 0, self._families.work + tries * _MOST_WORK_PER_TRY
        while level <= persistence and tried < _MOST_STALLS * tries:
            if not len(due := self._due(round(level * repeats), ceil(repeats))):
                level += 1
                continue
            self._fraction, tried = min(tried / tries, 1.0), tried + len(due)
            if not self._take(steps.advance, due, most_work):
                return self._families.work > most_work
        return not self._scorer.is_wide or self._descend()

    @property
    def _in_play(self) -> Ints:
        """By place, not by index, so that the order of the columns changes nothing."""
        return self._walk.ranked[self._first :].copy()

    def _due(self, failures: int, most: int) -> Ints:
        """Each node as often as it is short of so many failures, shuffled."""
        nodes = self._in_play
        owed = np.clip(failures - self._walk.failures[nodes], 0, most)
        return self._rng.permutation(np.repeat(nodes, owed))

    def _descend(self) -> bool:
        """Go downhill until no sweep and no change of one term helps."""
        while self._take(steps.complete, self._in_play):
            if self._walk.head == self._walk.tail:
                return True
            if not self._take(steps.advance, _NO_NODES):
                break
        return False

    def _take(self, step: _Step, nodes: Ints, most_work: float = np.inf) -> bool:
        """Run a kernel to its end, with pauses for the clock and for a new memory."""
        # However late it is, there is always time for a first graph.
        if step is steps.advance and self._should_stop(self._fraction):
            return False
        done, last_full = 0, None
        while True:
            families = _resumed(self._families)
            done = step(families, self._walk, nodes, done)
            if not families.has_refused:
                spread_out(self._walk, self._height)
                return True
            if families.work > most_work or self._should_stop(self._fraction):
                return False
            if families.is_full:
                capacity, place = len(families.score), done if len(nodes) else self._walk.head
                # One step that fills the memory by itself needs more, whatever the limit.
                most = 2 * capacity if place == last_full else max(capacity, _MOST_FAMILIES)
                self._remember(self.graph, min(4 * capacity, most), families.work)
                last_full = place

    def _remember(self, graph: Graph, capacity: int, work: int) -> None:
        """Start an empty memory that holds `graph`."""
        families = self._families = new_families(self._scorer, self._height, capacity, work)
        self._walk.cares[:], done, d = 0, 0, len(graph.order)
        while (done := steps.load(_resumed(families), self._walk, *graph[1:], done)) < d:
            if families.is_full:
                self._remember(graph, 2 * capacity, work)
                return
            self._should_stop(self._fraction)

    @property
    def score(self) -> float:
        return float(self._families.score[self._families.current].sum())

    @property
    def graph(self) -> Graph:
        first, last = self._families.record[self._families.current][:, [BEGIN, MIDDLE]].T
        begin = np.concatenate([[0], np.cumsum(last - first)])
        places = np.arange(begin[-1]) + np.repeat(first - begin[:-1], last - first)
        return Graph(np.argsort(self._height), begin, self._families.pool[places].astype(np.int64))


def _resumed(families: Families) -> Families:
    families.most_work, families.has_refused = families.work + _WORK_BETWEEN_REPORTS, False
    return families
