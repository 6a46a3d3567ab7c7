"""What each phase of the default method contributes: leave it out, and count again."""

from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks import datasets
from benchmarks.methods import nocurl
from benchmarks.report import Table
from benchmarks.trials import try_methods
from nocurl_core.discover.descent import score, walk
from nocurl_core.discover.descent.problem import Graph
from nocurl_core.discover.refined import fit, penalties, predict


def phases(setup):
    variants = [
        nocurl("the default"),
        _patched(nocurl("a random order to start from"), fit, starting_graph=_random_start),
        _patched(nocurl("the prediction in place of peeling"), predict, _MOST_PEELED=0),
        _patched(nocurl("descent without perturbation", effort=0), fit, PILOT_PERSISTENCE=0),
        _patched(nocurl("one fixed penalty"), penalties.Charges, adapted=lambda strict, *_: strict),
        nocurl('model="linear"', model="linear"),
        _patched(nocurl("sweeps that never turn back"), walk, _PATIENCE=np.inf),
        _patched(nocurl("sweeps that never climb"), walk, _PATIENCE=1e-3),
        _patched(nocurl("only neighbours on offer, as in wide tables"), score, _MOST_NARROW=0),
        nocurl("effort=0", effort=0),
        nocurl("effort=4", effort=4),
    ]
    columns = {}
    for case in setup.cases([(50, 8, "er"), (100, 4, "er"), (100, 4, "sf")]):
        label, problems = datasets.linear(setup.seeds(), *case)
        columns[label] = try_methods(setup, label, variants, problems)
    rows = [[trials[0].method.name, *trials] for trials in zip(*columns.values(), strict=True)]
    yield Table("One change at a time, as time / errors:", ["variant", *columns], rows)

    defaults = [trials[0] for trials in columns.values()]
    rows = [
        [phase, *(f"{_seconds_in(phase, trial) / trial.seconds:.0%}" for trial in defaults)]
        for phase in defaults[0].runs[0].result.diagnostics["seconds"]
    ]
    yield Table("Where the default spends its time:", ["phase", *columns], rows)


def _seconds_in(phase, trial):
    return fmean(run.result.diagnostics["seconds"].get(phase, 0) for run in trial.runs)


def _random_start(_dataset, rule):
    nothing = np.zeros(0, np.int64)
    return Graph.of(np.random.default_rng(0).permutation(len(rule)), nothing, nothing)


def _patched(method, module, **replacements):
    return method._replace(learn=patch.multiple(module, **replacements)(method.learn))
