"""Tables that are hard on the clock: many blank cells, and time limits on long runs."""

import signal
from time import perf_counter

import numpy as np
import polars as pl

from benchmarks.interfaces import frame_of
from benchmarks.methods import nocurl
from benchmarks.report import Table, Target, duration
from benchmarks.trials import Problem, by_dag, try_methods
from nocurl_core import learn_dag
from nocurl_core.simulate import additive_problem, everyday, hidden, linear_problem, mixed_problem

_BLANK = 0.3
_TICK_SECONDS = 0.05


def _straight(d, seed, n=2000):
    return Problem(*linear_problem(d, 4, seed, suite="standard", n=n))


def _curved(d, seed):
    return Problem(*additive_problem(d, 3, seed, 2000))


def _mixed(d, seed):
    rows, truth, is_category = mixed_problem(d, 3, seed, 2000)
    return Problem(rows, truth, np.flatnonzero(is_category))


def _blanked(rows, seed):
    return np.where(np.random.default_rng(seed).random(rows.shape) < _BLANK, np.nan, rows)


def blanks(setup):
    kinds, rows, ratios = {"lines": _straight, "curves": _curved, "categories": _mixed}, [], []
    for name, d in setup.cases([(name, d) for name in kinds for d in (50, 200)]):
        full = [kinds[name](d, seed) for seed in setup.seeds(3)]
        damaged = [each._replace(rows=_blanked(each.rows, at)) for at, each in enumerate(full)]
        whole, blank = (
            try_methods(setup, f"{name}, {d}", [nocurl()], problems, by_dag)[0]
            for problems in (full, damaged)
        )
        ratios.append(blank.seconds / whole.seconds)
        rows.append([name, d, whole, blank, f"{ratios[-1]:.1f}×"])
    header = ["model", "columns", "full", f"{_BLANK:.0%} blank", "time"]
    yield Table("2000 rows, as time / errors against the true DAG:", header, rows)
    yield Target("At most 3× the time of the full table", f"{max(ratios):.1f}×", max(ratios) <= 3)


def _labelled(frame, labels, seed):
    """Each label sets one column."""
    drawn = np.random.default_rng(seed).integers(labels, size=len(frame))
    targets = {f"set {at}": [frame.columns[at]] for at in range(labels)}
    frame = frame.with_columns(label=pl.Series([f"set {at}" for at in drawn]))
    return frame, {"interventions": {"column": "label", "targets": targets}}


def _many_levels(seed):
    ranks = _straight(50, seed, 5000).rows.argsort(axis=0).argsort(axis=0)
    return frame_of(ranks // 100), {"categorical": [f"x{at}" for at in range(50)]}


# A time limit, and what makes the table and the other parameters from a seed.
_LONG_RUNS = {
    "1000 × 200, sparsity 0.1": (1, lambda s: (_straight(200, s, 1000).rows, {"sparsity": 0.1})),
    "200,000 × 20, 1000 resamples": (
        2,
        lambda s: (_straight(20, s, 200_000).rows, {"bootstrap": 1000}),
    ),
    "2000 × 200, curves, 30% blank": (2, lambda s: (_blanked(_curved(200, s).rows, s), {})),
    "6000 × 250 counts, 100 labels": (
        1,
        lambda s: _labelled(everyday.counts(s, 250, 6000).frame, 100, s),
    ),
    "50,000 × 500, 500 labels": (
        2,
        lambda s: _labelled(frame_of(_straight(500, s, 50_000).rows), 500, s),
    ),
    "5000 × 50 categories of 50 levels": (1, _many_levels),
    "2000 × 1000, hidden causes": (1, lambda s: (hidden.factors(s, 1000).frame, {})),
    "1000 × 10,000": (5, lambda s: (_straight(10_000, s, 1000).rows, {})),
    "1000 × 1000, method paper": (1, lambda s: (_straight(1000, s).rows, {"method": "paper"})),
    "20,000 × 100, 5 lags": (1, lambda s: (_straight(100, s, 20_000).rows, {"lags": 5})),
}


def deadlines(setup):
    rows, pauses = [], []
    for name, (limit, make) in setup.cases(list(_LONG_RUNS.items())):
        table, params = make(setup.seeds()[0])
        seconds, pause = _timed(table, time_limit=limit, **params)
        pauses.append(pause)
        rows.append([name, duration(limit), duration(seconds), duration(pause)])
        if seconds > limit + max(1, limit / 5):
            yield Target(f"{name}: a limit of {limit} s, to within 1 s", duration(seconds), False)
    header = ["table", "time limit", "time taken", "longest wait for Ctrl+C"]
    yield Table("Rows × columns:", header, rows)
    yield Target("Ctrl+C acts within a second", duration(max(pauses)), max(pauses) <= 1)


def _timed(table, **params):
    """A run's seconds, and the longest for which it took no signal."""
    heard = [perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
    try:
        learn_dag(table, **params)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    heard.append(perf_counter())
    return heard[-1] - heard[0], np.diff(heard).max()
