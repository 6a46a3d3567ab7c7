"""Data that is not linear, Gaussian, numeric and complete."""

from statistics import fmean
from time import perf_counter

import numpy as np

from benchmarks import datasets
from benchmarks import methods as peers
from benchmarks.methods import nocurl, nocurl_on_one_thread
from benchmarks.report import Table, Target, duration
from benchmarks.trials import (
    Problem,
    by_class,
    by_dag,
    by_flags,
    comparison,
    errors_target,
    speed_target,
    try_methods,
)
from nocurl_core import learn_dag
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.simulate import additive_problem, mixed_problem

_PUBLIC = ["sachs_obs", "light_tunnel", "syntren_01", "syntren_02", "syntren_03"]


def additive(setup):
    methods = [nocurl(), nocurl_on_one_thread(), peers.flop(20), peers.notears_mlp().within(1)]
    trials_of = {}
    for d in setup.cases([20, 50]):
        label = f"{d} variables, curves"
        problems = [Problem(*additive_problem(d, 4, seed)) for seed in setup.seeds()]
        trials_of[label] = try_methods(setup, label, methods, problems, by_dag)
    yield from comparison("Sums of curves", trials_of)
    for label, (ours, alone, flop, neural) in trials_of.items():
        yield errors_target(f"{label}: a quarter of FLOP's errors", ours, flop, 0.25)
        yield speed_target(f"{label}: 20× NOTEARS-MLP, both on one thread", alone, neural, 20)
        yield errors_target(f"{label}: fewer errors than NOTEARS-MLP", ours, neural, 1 - 1e-9)


def mixed(setup):
    methods = [nocurl(), nocurl_on_one_thread()] + [
        peers.boss(f"BOSS, {words}, penalty {penalty}", score, penalty).within(4, 30)
        for words, score in (("conditional", "cond_gauss"), ("degenerate", "degen_gauss"))
        for penalty in (1, 2)
    ]
    trials_of = {}
    for d in setup.cases([20, 50]):
        drawn = (mixed_problem(d, 3, seed) for seed in setup.seeds())
        problems = [
            Problem(rows, dag, np.flatnonzero(kinds).tolist()) for rows, dag, kinds in drawn
        ]
        label = f"{d} variables, mixed"
        trials_of[label] = try_methods(setup, label, methods, problems, by_class)
    yield from comparison("Numbers and categories", trials_of)
    for label, (ours, _, *rivals) in trials_of.items():
        finished = [rival for rival in rivals if rival.runs] or rivals
        best = min(finished, key=lambda rival: rival.errors - ours.beside(rival).errors)
        yield errors_target(f"{label}: no more errors than any BOSS", ours, best)


def skew(setup):
    methods = [nocurl(), nocurl_on_one_thread(), peers.direct_lingam()]
    trials_of = {}
    for noise in setup.cases(["exponential", "uniform", "gumbel"]):
        label, problems = datasets.linear(setup.seeds(), 50, 4, noise=noise)
        trials_of[label] = try_methods(setup, label, methods, problems, by_dag)
    yield from comparison("Non-Gaussian noise", trials_of)
    for label, (ours, _, theirs) in trials_of.items():
        yield errors_target(f"{label}: half of DirectLiNGAM's errors", ours, theirs, 0.5)
        yield speed_target(f"{label}: 5× DirectLiNGAM", ours, theirs, 5)

    label, problems = datasets.linear(setup.seeds(100), 50, 4)
    claimed = undecidable = 0
    for run in try_methods(setup, label, [nocurl()], problems)[0].runs:
        is_open = run.dag & equivalence_class(run.dag).T
        undecidable += is_open.sum()
        claimed += (is_open & ~run.graph.T).sum()
    yield Target(
        "Gaussian noise: at most 1 open edge in 20 is claimed as oriented",
        f"{claimed} of {undecidable}",
        20 * claimed <= undecidable,
    )


def damage(setup):
    label, problems = datasets.linear(setup.seeds(), 30, 4)
    rng = np.random.default_rng(setup.seeds()[0])
    trials = {}
    for name, share, filler in (
        ("none", 0, 0),
        ("10% blank", 0.1, np.nan),
        ("0.5% set to 9999", 0.005, 9999),
    ):
        damaged = [
            Problem(np.where(rng.random(rows.shape) < share, filler, rows), truth)
            for rows, truth, _ in problems
        ]
        (trials[name],) = try_methods(setup, f"{label}, {name}", [nocurl()], damaged)
    rows = [[name, trial] for name, trial in trials.items()]
    yield Table(f"{label}:", ["damaged cells", "time / errors"], rows)
    whole, blank, wild = (trial.errors for trial in trials.values())
    edges = fmean(np.count_nonzero(problem.truth) for problem in problems)
    for goal, count, most in (
        ("10% blank cells: at most twice the errors, plus six", blank, 2 * whole + 6),
        ("0.5% wild cells add at most a tenth of the edges in errors", wild, whole + edges / 10),
    ):
        yield Target(goal, f"{count:.1f}, where {most:.1f} would do", count <= most)


def public(setup):
    methods = [nocurl(), nocurl_on_one_thread(), nocurl('method="paper"', method="paper")]
    rivals = [peers.flop(50), peers.boss(), peers.ges(), peers.pc(), peers.direct_lingam()]
    rivals += [peers.dagma(), peers.notears()]
    names = setup.cases(_PUBLIC)
    columns = []
    for name in names:
        problem = datasets.measured(setup.data / name)
        ours, alone, published = try_methods(setup, name, methods, [problem], by_class)
        flagged = alone._replace(counts=[by_flags(alone.runs[0])])
        others = try_methods(setup, name, rivals, [datasets.standardised(problem)], by_class)
        columns.append([ours, flagged, published, *others])

    labels = ["nocurl, by its DAG's class", "nocurl, by its flags (1 thread)"]
    labels += [method.name for method in (methods[2], *rivals)]
    edges = [column[0].runs[0].truth.sum() for column in columns]
    rows, rates, scores = [], [], []
    for label, trials in zip(labels, zip(*columns, strict=True), strict=True):
        rates.append(
            fmean(trial.errors / count for trial, count in zip(trials, edges, strict=True))
        )
        scores.append(fmean(trial.f1 for trial in trials))
        cells = [f"{trial.errors:.0f} / {trial.f1:.2f}" for trial in trials]
        rows.append([label, *cells, f"{rates[-1]:.2f} / {scores[-1]:.2f}"])
    rows.append(["no edges at all", *(f"{count} / 0" for count in edges), "1 / 0"])
    header = ["method", *names, "mean errors per true edge / F1"]
    yield Table("Public data, as errors / F1 of the joined pairs:", header, rows)

    rate, rival = min(zip(rates[3:], labels[3:], strict=True))
    yield Target(
        "Errors per true edge 15% below every peer's",
        f"{rates[1]:.2f} by flags, {rates[0]:.2f} by class; {rival}: {rate:.2f}",
        max(rates[:2]) <= 0.85 * rate,
    )
    score, rival = max(zip(scores[3:], labels[3:], strict=True))
    yield Target(
        "F1 no lower than any peer's", f"{scores[0]:.2f}; {rival}: {score:.2f}", scores[0] >= score
    )
    yield _tables_without_a_graph(setup.data)


def _tables_without_a_graph(folder):
    rows = []
    for name, params in (("abalone", {}), ("auto_mpg", {"categorical": ["origin"]})):
        learn_dag(folder / name / "data.csv", **params)
        start = perf_counter()
        result = learn_dag(folder / name / "data.csv", **params)
        seconds = duration(perf_counter() - start)
        rows.append(
            [
                name,
                result.rows_used,
                len(result.nodes),
                len(result.edges),
                result.diagnostics["model"],
                seconds,
            ]
        )
    header = ["table", "rows", "nodes", "edges", "model chosen", "time"]
    return Table("Real tables with categories and no known graph, from their files:", header, rows)
