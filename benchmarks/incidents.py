"""Root causes of simulated incidents, beside z-scores and DoWhy; and the check of a given graph."""

from statistics import fmean
from time import process_time

import networkx as nx
import numpy as np
import polars as pl

from benchmarks.report import Table, Target, duration
from nocurl_core import learn_dag
from nocurl_core.simulate.incidents import KINDS, System

_LEARNED_ROWS, _BATCH_ROWS, _FAULTS_A_SYSTEM = 2000, 200, 5
# The rows, the change and its size.
_INCIDENTS = {
    "one odd row": (1, "level", 5),
    "shifted batch": (_BATCH_ROWS, "level", 1),
    "wider noise": (_BATCH_ROWS, "spread", 2),
    "reversed slope": (_BATCH_ROWS, "slope", -1),
}


def explain(setup):
    rows, targets = [], []
    for kind in setup.cases(KINDS):
        ours, plain, quiet = _rank(kind, setup.seeds())
        rows.append(
            [kind, *(f"{ours[n]:.0%} ({plain[n]:.0%})" for n in _INCIDENTS), f"{quiet:.0%}"]
        )
        for name in list(_INCIDENTS)[:2]:
            goal = f"{name}, {kind}: the root is first in 90%"
            targets.append(Target(goal, f"{ours[name]:.0%}", ours[name] >= 0.9))
        goal = f"unchanged batch, {kind}: nothing is marked in 90%"
        targets.append(Target(goal, f"{quiet:.0%}", quiet >= 0.9))
    yield Table(
        f"How often the root is first among 30 columns, with the graph learned from "
        f"{_LEARNED_ROWS} rows; in brackets, by z-scores. An odd row is off by 5 standard "
        f"deviations of the root's noise, and a batch of {_BATCH_ROWS} rows by 1.",
        ["table", *_INCIDENTS, "unchanged batch passes"],
        rows,
    )
    yield from targets


def _rank(kind, seeds):
    ours, plain = ({name: [] for name in _INCIDENTS} for _ in range(2))
    quiet = []
    for seed in seeds:
        system = System(kind, seed)
        usual = system.rows(_LEARNED_ROWS)
        result = learn_dag(usual)
        for _ in range(_FAULTS_A_SYSTEM):
            quiet.append(not result.explain(system.rows(_BATCH_ROWS)).changed)
            for name, (count, change, size) in _INCIDENTS.items():
                fault = system.fault(change, size)
                batch = system.rows(count, fault)
                ours[name].append(result.explain(batch).causes[0].column == fault.root)
                plain[name].append(farthest_column(usual, batch) == fault.root)
    shares = ({name: fmean(hits) for name, hits in each.items()} for each in (ours, plain))
    return *shares, fmean(quiet)


def farthest_column(usual, batch):
    """The number whose mean has the largest z-score."""
    names = usual.select(pl.selectors.numeric()).columns
    return max(names, key=lambda n: abs(batch[n].mean() - usual[n].mean()) / usual[n].std())


def gcm(setup):
    """DoWhy needs a target: the root's last descendant. It is given linear mechanisms."""
    from dowhy import gcm

    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(1)
    hits, seconds = {"nocurl": [], "DoWhy": []}, {"nocurl": [], "DoWhy": []}
    for seed in setup.seeds(1 if setup.quick else 12):
        system = System("linear", seed, d=8 if setup.quick else 30)
        usual, fault = system.rows(_LEARNED_ROWS), system.fault("level", 5)
        row, graph = system.rows(1, fault), nx.DiGraph(system.edges)
        graph.add_nodes_from(usual.columns)
        below = nx.descendants(graph, fault.root) | {fault.root}
        target = [node for node in nx.topological_sort(graph) if node in below][-1]
        result, model = learn_dag(usual, graph=system.edges), _fitted_gcm(gcm, graph, usual)
        result.explain(row)
        gcm.util.general.set_random_seed(seed)

        start = process_time()
        first = result.explain(row, target).causes[0].column
        middle = process_time()
        scores = gcm.attribute_anomalies(model, target, row.to_pandas())
        seconds["nocurl"].append(middle - start)
        seconds["DoWhy"].append(process_time() - middle)
        hits["nocurl"].append(first == fault.root)
        hits["DoWhy"].append(max(scores, key=lambda node: scores[node][0]) == fault.root)
    yield Table(
        "One odd row among 30 linear columns, both given the true graph and already fitted.",
        ["method", "root first", "mean CPU time"],
        [[n, f"{sum(hits[n])} of {len(hits[n])}", duration(fmean(seconds[n]))] for n in hits],
    )
    ours, theirs = sum(hits["nocurl"]), sum(hits["DoWhy"])
    yield Target("as accurate as DoWhy's gcm", f"{ours} against {theirs}", ours >= theirs)
    ratio = sum(seconds["DoWhy"]) / sum(seconds["nocurl"])
    yield Target("100 times as fast as DoWhy's gcm", f"{ratio:.0f} times", ratio >= 100)


def _fitted_gcm(gcm, graph, usual):
    model = gcm.InvertibleStructuralCausalModel(graph)
    for node, parents in graph.in_degree:
        linear = gcm.AdditiveNoiseModel(gcm.ml.create_linear_regressor())
        model.set_causal_mechanism(node, linear if parents else gcm.EmpiricalDistribution())
    gcm.fit(model, usual.to_pandas())
    return model


def check(setup):
    header = ["the true graph passes", "a removed edge is named", "an added edge is named"]
    shares = {
        kind: np.mean([_checked(kind, seed) for seed in setup.seeds(40)], axis=0)
        for kind in setup.cases(KINDS)
    }
    yield Table(
        f"The check, on 15 columns and {_LEARNED_ROWS} rows.",
        ["table", *header],
        [[kind, *(f"{share:.0%}" for share in each)] for kind, each in shares.items()],
    )
    for name, share in zip(header, np.min(list(shares.values()), axis=0), strict=True):
        yield Target(f"{name} in 90%, on each kind of table", f"{share:.0%}", share >= 0.9)


def _checked(kind, seed):
    system, rng = System(kind, seed, d=15), np.random.default_rng(seed)
    rows, edges = system.rows(_LEARNED_ROWS), system.edges
    true = learn_dag(rows, graph=edges)
    absent = [(a, b) for at, a in enumerate(true.order) for b in true.order[at + 1 :]]
    absent = [pair for pair in absent if pair not in edges]
    removed, added = edges[rng.integers(len(edges))], absent[rng.integers(len(absent))]
    missing = learn_dag(rows, graph=[edge for edge in edges if edge != removed]).check.missing
    unsupported = learn_dag(rows, graph=[*edges, added]).check.unsupported
    return true.check.consistent, set(removed) in map(set, missing[:1]), list(added) in unsupported
