"""The default method on linear Gaussian problems."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean, geometric_mean

from benchmarks import datasets
from benchmarks.methods import boss, flop, ges, nocurl, nocurl_on_one_thread, pc
from benchmarks.report import Table, Target
from benchmarks.trials import (
    Problem,
    comparison,
    errors_target,
    speed_target,
    total_errors,
    try_methods,
)
from nocurl_core import learn_dag
from nocurl_core.simulate import hub_problem

STANDARD = [
    (50, 4, "er"),
    (50, 8, "er"),
    (100, 4, "er"),
    (100, 4, "sf"),
    (100, 8, "er"),
    (200, 4, "er"),
]


def standard(setup):
    methods = [nocurl(), nocurl_on_one_thread(), flop(20), flop(0)]
    methods += [boss().within(3, 20), ges().within(1, 8), pc().within(1, 8)]
    trials_of = {}
    for case in setup.cases(STANDARD):
        label, problems = datasets.linear(setup.seeds(), *case)
        trials_of[label] = try_methods(setup, label, methods, problems)
    yield from comparison("The standard problems", trials_of)

    everywhere, alone, peer, unrestarted, *_ = zip(*trials_of.values(), strict=True)

    def ratios(peer, trials):
        return [theirs.seconds / ours.seconds for theirs, ours in zip(peer, trials, strict=True)]

    for summary, words, goal in ((geometric_mean, "in geometric mean", 50), (min, "on each", 8)):
        ratio = summary(ratios(peer, everywhere))
        yield Target(
            f"{goal}× as fast as FLOP with 20 restarts, {words}",
            f"{ratio:.1f}× ({summary(ratios(peer, alone)):.1f}× on one thread; "
            f"{summary(ratios(unrestarted, everywhere)):.1f}× FLOP with no restarts)",
            ratio >= goal,
        )
    ours, theirs = total_errors(everywhere, peer)
    yield Target(
        "Half the errors of FLOP with 20 restarts, in total",
        f"{ours} against {theirs} ({total_errors(everywhere, unrestarted)[1]} with no restarts)",
        2 * ours <= theirs,
    )


def wide(setup):
    small, middle, large = (100, 200, 400) if setup.quick else (500, 1000, 5000)
    trials_of, seconds, rates, rows = {}, {}, {}, []
    for d in (small, middle, large):
        label, problems = datasets.linear(setup.seeds(3), d, 4)
        methods = [nocurl(), nocurl_on_one_thread().within(15)]
        methods += [flop(0)] if d < large else []
        trials = trials_of[label] = try_methods(setup, label, methods, problems)
        seconds[d] = trials[0].seconds
        rates[d] = trials[0].errors / fmean(run.truth.sum() for run in trials[0].runs)
        # A child of the fork server starts small, so its peak is the fit's own.
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as child:
            gigabytes = child.submit(_peak_bytes, problems[0].rows).result() / 1e9
        rows.append([d, f"{rates[d]:.3f}", f"{gigabytes:.2f} GB"])
        if d == middle:
            ours, _, theirs = trials
    yield from comparison("Wide tables", trials_of)
    yield Table("nocurl by width:", ["variables", "errors per true edge", "peak memory"], rows)

    yield speed_target(f"{middle} variables: 10× FLOP with no restarts", ours, theirs, 10)
    yield errors_target(f"{middle} variables: a third of FLOP's errors", ours, theirs, 1 / 3)
    growth = seconds[large] / seconds[small]
    span = f"{small} → {large} variables"
    yield Target(f"{span}: at most 150× the time", f"{growth:.0f}×", growth <= 150)
    yield Target(f"{span}: under 2 GB", f"{gigabytes:.2f} GB", gigabytes < 2)
    yield Target(
        f"{span}: errors per true edge at most doubled",
        f"{rates[small]:.3f} → {rates[large]:.3f}",
        rates[large] <= 2 * rates[small],
    )


def _peak_bytes(rows):
    learn_dag(rows)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def networks(setup):
    cases = {
        name: datasets.network(setup.data / name, setup.seeds())
        for name in ("ecoli70", "magic-niab")
    }
    for d in setup.cases([40, 75]):
        cases[f"hubs, {d} variables"] = [Problem(*hub_problem(d, seed)) for seed in setup.seeds()]
    methods = [nocurl(), nocurl_on_one_thread(), flop(50)]
    methods += [peer.within(1, 8) for peer in (boss(), ges(), pc())]
    trials_of = {name: try_methods(setup, name, methods, cases[name]) for name in cases}
    yield from comparison("Weak edges and hubs", trials_of)
    for name, (ours, _, theirs, *_) in trials_of.items():
        yield errors_target(f"{name}: no more errors than FLOP with 50 restarts", ours, theirs)
