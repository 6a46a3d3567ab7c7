"""Run methods on the same problems, count their errors, and lay the results side by side."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.methods import Method
from benchmarks.report import Table, Target, duration
from nocurl_core import Result, project
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of, pair_f1

# Nothing is tuned on the seeds from here on.
FIRST_FINAL_SEED = 1000
_QUICK_LIMIT = 8
# A first run shorter than this many seconds only warms the method, and is repeated.
_REPEATABLE = 2
# The very first may also have imported or compiled.
_REPEATABLE_WHEN_COLD = 10
_warm = set()


class Setup(NamedTuple):
    """The command line's options. `data` is the folder of public data sets."""

    quick: bool
    data: Path | None

    def seeds(self, count=20):
        if self.quick:
            return range(min(count, 2))
        return range(FIRST_FINAL_SEED, FIRST_FINAL_SEED + count)

    def cases(self, cases):
        """All the cases, or just the first in a quick run."""
        return cases[:1] if self.quick else cases


class Problem(NamedTuple):
    """`truth` is the true DAG, with its weights if it has any; `categories` are column numbers."""

    rows: np.ndarray
    truth: np.ndarray
    categories: Sequence[int] = ()


class Run(NamedTuple):
    """`graph` has open edges set both ways; `dag` is None if the method gives only a class."""

    seconds: float
    truth: np.ndarray
    graph: np.ndarray
    dag: np.ndarray | None
    result: Result | None


def by_class(run):
    """Errors against the true equivalence class, a DAG standing for its own class."""
    found = run.graph if run.dag is None else equivalence_class(run.dag)
    return errors(equivalence_class(run.truth), found)


def by_flags(run):
    """As `by_class`, but a Result is taken at its word on which edges are open."""
    return errors(equivalence_class(run.truth), run.graph) if run.result else by_class(run)


def by_dag(run):
    """Errors against the true DAG, where an open edge is one; a class is held to the true class."""
    return by_class(run) if run.dag is None else errors(run.truth, run.graph)


def by_drawn_dag(run):
    """As `by_dag`, but an open edge counts in the direction drawn, as for methods with no flags."""
    return by_class(run) if run.dag is None else errors(run.truth, run.dag)


class Trial(NamedTuple):
    """One method's runs on the first problems of a list. With no runs, it passed its limit."""

    method: Method
    runs: list[Run]
    counts: list[int]

    @property
    def seconds(self):
        return fmean(run.seconds for run in self.runs) if self.runs else self.method.limit

    @property
    def errors(self):
        return fmean(self.counts) if self.runs else np.nan

    @property
    def f1(self):
        return fmean(pair_f1(run.truth, run.graph) for run in self.runs) if self.runs else np.nan

    def beside(self, other):
        """This trial on only the problems that the other finished."""
        shared = len(other.runs) or None
        return Trial(self.method, self.runs[:shared], self.counts[:shared])

    def __str__(self):
        if not self.runs:
            return f"over {duration(self.seconds)}"
        return f"{duration(self.seconds)} / {self.errors:.1f}"


def try_methods(setup, label, methods, problems, count=by_flags):
    """A trial of each method on the problems."""
    trials = []
    for method in methods:
        if setup.quick and method.is_peer:
            method = method.within(min(method.budget, 1), min(method.limit, _QUICK_LIMIT))
        runs = _run_all(method, problems)
        trials.append(Trial(method, runs, [count(run) for run in runs]))
        print(f"  {label}, {method.name}: {trials[-1]} in {len(runs)} runs", file=sys.stderr)
    return trials


def _run_all(method, problems):
    runs, threads = [], method.threads[0]
    try:
        first = _run(method, problems[0], threads)
        longest = _REPEATABLE if method.name in _warm else _REPEATABLE_WHEN_COLD
        _warm.add(method.name)
        if first.seconds >= longest:
            runs.append(first)
        elif len(method.threads) > 1:
            threads = min(method.threads, key=lambda n: _run(method, problems[0], n).seconds)
        for problem in problems[len(runs) :]:
            if sum(run.seconds for run in runs) >= method.budget:
                break
            runs.append(_run(method, problem, threads))
    except TimeoutError:
        if not method.is_peer:
            raise
    return runs


def _expire(*_):
    raise TimeoutError


def _run(method, problem, threads):
    signal.signal(signal.SIGALRM, _expire)
    with threadpool_limits(threads if method.is_peer else None):
        signal.setitimer(signal.ITIMER_REAL, method.limit)
        start = perf_counter()
        try:
            found = method.learn(problem, threads)
            seconds = perf_counter() - start
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    truth = problem.truth != 0
    if isinstance(found, Result):
        return Run(seconds, truth, graph_of(found), found.adjacency != 0, found)
    graph = found != 0
    # A continuous method can end with a cycle, which has no equivalence class.
    return Run(seconds, truth, graph, project(graph)[0] != 0 if method.gives_dag else None, None)


def comparison(title, trials_of):
    """Yield a table with a row for each kind of problem, then where the first method loses."""
    names = list(dict.fromkeys(trial.method.name for row in trials_of.values() for trial in row))
    rows, faster, better = [], {}, {}
    for label, trials in trials_of.items():
        cells = dict.fromkeys(names, "not run")
        for trial in trials:
            ours, name = trials[0].beside(trial), trial.method.name
            cells[name] = str(trial)
            if 0 < len(trial.runs) < len(trials[0].runs):
                cells[name] += f" (first {len(trial.runs)}: {ours.errors:.1f})"
            if trial.method.is_peer and trial.runs:
                if trial.seconds < ours.seconds:
                    faster.setdefault(name, []).append(label)
                if trial.errors < ours.errors:
                    better.setdefault(name, []).append(label)
        rows.append([label, len(trials[0].runs), *cells.values()])
    yield Table(f"{title}, as time / errors:", ["problem", "runs", *names], rows)
    losses = [
        f"- {name} {verdict} on: {'; '.join(labels)}."
        for verdict, found in (("makes fewer errors", better), ("is faster", faster))
        for name, labels in found.items()
    ]
    if losses:
        yield "Where nocurl loses:\n\n" + "\n".join(losses)


def speed_target(goal, ours, theirs, times):
    """Met if ours is `times` as fast, on the problems that both finished."""
    ratio = theirs.seconds / ours.beside(theirs).seconds
    return Target(goal, f"{'' if theirs.runs else 'over '}{ratio:.1f}×", ratio >= times)


def errors_target(goal, ours, theirs, share=1.0):
    """Met if ours makes at most `share` of their errors, on the problems that both finished."""
    if not theirs.runs:
        return Target(goal, f"{theirs.method.name} did not finish", False)
    mean = ours.beside(theirs).errors
    return Target(goal, f"{mean:.1f} against {theirs.errors:.1f}", mean <= share * theirs.errors)


def total_errors(ours, theirs):
    """The errors of two lists of trials, summed over the problems that both finished."""
    pairs = [(one, other) for one, other in zip(ours, theirs, strict=True) if other.runs]
    return (
        sum(sum(one.beside(other).counts) for one, other in pairs),
        sum(sum(other.counts) for _, other in pairs),
    )
