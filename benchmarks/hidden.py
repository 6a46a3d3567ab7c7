"""Tables with hidden common causes, and tables without."""

from functools import partial
from time import perf_counter

import numpy as np

from benchmarks.claims import by_flop, by_nocurl, record
from benchmarks.report import Table, Target
from nocurl_core import learn_dag
from nocurl_core.simulate import hub_problem, linear_problem
from nocurl_core.simulate.everyday import plain
from nocurl_core.simulate.hidden import confounded, factors

_CLAIMS = "wrong pairs / right arrows / wrong arrows"
# The options of `factors`, the number of seeds, and FLOP's restarts. It cannot fit the last.
_WIDESPREAD = {
    "three over 50 columns": ({}, 10, 2),
    "one over 20": ({"d": 20, "hidden": 1}, 20, 20),
    "three, skewed": ({"shape": "skewed"}, 5, 2),
    "three, two-valued": ({"shape": "two-valued"}, 5, 2),
    "five over 500": ({"d": 500, "hidden": 5}, 1, 0),
    "two over 200, in 100 rows": ({"d": 200, "n": 100, "hidden": 2}, 5, None),
}


def by_gfci(table):
    """As `by_nocurl`. Only a tail with an arrowhead is an arrow, and two arrowheads are no edge."""
    import andrey

    tail, head, start = 1, 2, perf_counter()
    with andrey.config(backend="numpy", num_workers=1):
        marks = andrey.gfci(table.frame.to_numpy()).structure.to_numpy()
    is_into = (marks == head) & np.isin(marks.T, (tail, head))
    return (marks > 0) & ~is_into, perf_counter() - start


def hidden(setup):
    rows, targets = [], []
    by_nocurl(factors(0)), by_nocurl(confounded(0))
    for label, (options, seeds, restarts) in setup.cases(list(_WIDESPREAD.items())):
        tables = [factors(seed, **options) for seed in setup.seeds(seeds)]
        right = sum(len(learn_dag(t.frame).hidden) == options.get("hidden", 3) for t in tables)
        ours, count = record(by_nocurl, tables), f"{right} of {len(tables)}"
        flop = None if restarts is None else record(by_flop, tables, restarts=restarts)
        rows.append([label, count, ours, record(by_nocurl, tables, hidden=0), flop or "fails"])
        if not options:
            goal = f"{label}: at most 8 wrong pairs and 6 wrong arrows, the right number in 9 of 10"
            is_met = ours.wrong_pairs <= 8 and ours.wrong_arrows <= 6 and right >= 0.9 * len(tables)
            targets.append(Target(goal, f"{ours}; {count}", is_met))
        elif flop:
            figures = f"{ours.wrong_pairs:.1f} against {flop.wrong_pairs:.1f}"
            is_met = 10 * ours.wrong_pairs <= flop.wrong_pairs
            targets.append(Target(f"{label}: a tenth of FLOP's wrong pairs", figures, is_met))

    tables = [confounded(seed) for seed in setup.seeds()]
    ours, without = record(by_nocurl, tables), record(by_nocurl, tables, hidden=0)
    rows.append(["four pairs in 20 columns", "", ours, without, record(by_flop, tables)])
    header = ["hidden causes", "right number", "nocurl", "hidden=0", "FLOP"]
    yield Table(f"2000 rows, as {_CLAIMS}:", header, rows)
    yield f"On the pairs, andrey's GFCI has {record(by_gfci, tables)}."
    yield from targets
    is_met = ours.wrong_pairs <= 3.5 and ours.wrong_arrows <= 2 and ours.right_arrows >= 20
    goal = "Pairs: at most 3.5 wrong pairs and 2 wrong arrows, and 20 right arrows"
    yield Target(goal, str(ours), is_met)
    yield from _without_any(setup)


def _without_any(setup):
    standard = partial(linear_problem, suite="standard")
    makers = {
        "plain": lambda seed: plain(seed).frame,
        "50 variables, degree 8": lambda seed: standard(50, 8, seed)[0],
        "100 variables, degree 4": lambda seed: standard(100, 4, seed)[0],
        "100 variables, scale-free": lambda seed: standard(100, 4, seed, kind="sf")[0],
        "hubs": lambda seed: hub_problem(75, seed)[0],
    }
    for label, make in setup.cases(list(makers.items())):
        results = [learn_dag(make(seed)) for seed in setup.seeds()]
        phases = [result.diagnostics["seconds"] for result in results]
        looking = sum(seconds["hidden"] for seconds in phases)
        share = looking / (sum(sum(seconds.values()) for seconds in phases) - looking)
        false = sum(bool(result.hidden) for result in results)
        yield Target(
            f"{label}: no hidden cause in 19 runs of 20, and at most a fifth more time",
            f"{len(results) - false} of {len(results)}, {share:.0%} more",
            20 * false <= len(results) and share <= 0.2,
        )
