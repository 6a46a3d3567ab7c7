"""The bootstrap, and interventions."""

import numpy as np
import polars as pl

from benchmarks import datasets
from benchmarks.methods import flop, nocurl, nocurl_on_one_thread
from benchmarks.report import Table, Target, duration
from benchmarks.trials import try_methods
from nocurl_core import learn_dag
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of, pair_f1


def bootstrap(setup):
    methods = [nocurl(bootstrap=100), nocurl_on_one_thread(bootstrap=100).within(5), flop(20)]
    label, problems = datasets.linear(setup.seeds(), 50, 4, n=300)
    ours, alone, peer = try_methods(setup, label, methods, problems)
    rows = [[trial.method.name, duration(trial.seconds)] for trial in (ours, alone, peer)]
    yield Table(
        f"100 resamples of {label}, 300 rows, beside one run of FLOP:", ["method", "time"], rows
    )

    edges = []
    for run, problem in zip(ours.runs, problems, strict=True):
        for edge in run.result.edges:
            source, target = map(run.result.nodes.index, (edge.source, edge.target))
            weight, (low, high) = problem.truth[source, target], edge.weight_interval
            joined = weight != 0 or problem.truth[target, source] != 0
            edges.append((edge.confidence, joined, weight != 0, low <= weight <= high))
    confidence, joined, pointed, covered = map(np.array, zip(*edges, strict=True))
    bands = {
        "under 0.5": confidence < 0.5,
        "0.5 to 0.9": (confidence >= 0.5) & (confidence < 0.9),
        "0.9 or more": confidence >= 0.9,
        "any": confidence >= 0,
    }
    rows = [
        [name, band.sum(), *(f"{hits[band].mean():.1%}" for hits in (joined, pointed, covered))]
        for name, band in bands.items()
        if band.any()
    ]
    header = ["confidence", "edges", "pair is true", "direction too", "interval holds the weight"]
    yield Table("The edges found, where a false or reversed edge has true weight 0:", header, rows)

    sure, coverage = joined[confidence >= 0.9].mean(), covered.mean()
    yield Target("95% of the pairs with confidence 0.9 are true", f"{sure:.1%}", sure >= 0.95)
    yield Target("85% of the intervals hold the true weight", f"{coverage:.1%}", coverage >= 0.85)
    cost, single = ours.seconds / peer.seconds, alone.seconds / peer.beside(alone).seconds
    yield Target(
        "100 resamples cost at most 3 runs of FLOP with 20 restarts",
        f"{cost:.1f} ({single:.1f} on one thread)",
        cost <= 3,
    )


def interventions(setup):
    folder = setup.data / "sachs_full"
    truth = datasets.measured(folder).truth != 0
    conditions = pl.read_csv(folder / "conditions.csv").drop_nulls("target")
    targets = {row["condition"]: [row["target"]] for row in conditions.iter_rows(named=True)}
    rows = []
    for name, params in {
        "ignored": {"exclude": ["condition"]},
        "declared": {"interventions": {"column": "condition", "targets": targets}},
    }.items():
        result = learn_dag(folder / "data.csv", **params)
        graph = graph_of(result, [node for node in result.nodes if node != "condition"])
        counts = errors(truth, graph), errors(equivalence_class(truth), graph)
        oriented = sum(edge.oriented for edge in result.edges)
        rows.append([name, len(result.edges), oriented, *counts, f"{pair_f1(truth, graph):.2f}"])
    header = ["interventions", "edges", "oriented", "errors, true DAG", "errors, true class", "F1"]
    yield Table(f"sachs_full, which has {truth.sum()} true edges:", header, rows)
