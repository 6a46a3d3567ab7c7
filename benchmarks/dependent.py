"""Rows that are not independent: units, trends, cycles and lags."""

import tracemalloc
from time import perf_counter

import numpy as np

from benchmarks.claims import by_flop, by_nocurl, class_arrows, nearly_exact, record
from benchmarks.report import Table, Target, duration
from nocurl_core import learn_dag
from nocurl_core.simulate import dependent
from nocurl_core.spec.lag_names import split_lags

_SERIES = [
    {"d": 5, "n": 300, "lags": 2},
    {"d": 10, "n": 1000, "lags": 3},
    {"d": 20, "n": 1000, "lags": 3},
]
_ALPHAS = (0.01, 0.001)


def context(setup):
    rows, targets = [], []
    by_nocurl(dependent.economies(0))
    for kind in setup.cases(dependent.KINDS):
        tables = [kind(seed) for seed in setup.seeds(10)]
        ours, arrows = record(by_nocurl, tables), class_arrows(tables)
        pooled = record(by_nocurl, tables[:2], unit=None, time=None)
        rows.append([kind.__name__, f"{arrows:.1f}", ours, pooled, record(by_flop, tables[:2])])
        if kind in (dependent.panel, dependent.seasonal, dependent.sluggish):
            targets.append(nearly_exact(kind.__name__, ours, arrows))
        else:
            goal = f"{kind.__name__}: at most 2 wrong pairs of 30"
            targets.append(Target(goal, f"{ours.wrong_pairs:.1f}", ours.wrong_pairs <= 2))
    header = ["rows", "arrows of the true class", "nocurl", "no unit or time", "FLOP, 20 restarts"]
    title = (
        "20 columns and about 2000 rows, as wrong pairs / right arrows / wrong arrows. "
        "The last two columns are from two tables each:"
    )
    yield Table(title, header, rows)
    yield from targets
    yield from _growth(100 if setup.quick else 1000)


def _growth(units):
    """Memory is what NumPy allocates beyond the table itself."""
    costs = []
    for count in (units, 10 * units):
        frame = dependent.panel(0, units=count, times=100).frame
        start = perf_counter()
        learn_dag(frame)
        seconds = perf_counter() - start
        tracemalloc.start()
        learn_dag(frame)
        costs.append((count, seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    rows = [
        [f"{count:,}", duration(seconds), f"{size >> 20} MiB"] for count, seconds, size in costs
    ]
    yield Table("Panels of 20 columns and 100 rows a unit:", ["units", "time", "memory"], rows)
    _, time, memory = np.divide(costs[1], costs[0])
    goal = "Ten times the rows: at most ten times the time and the memory"
    yield Target(goal, f"{time:.1f}× and {memory:.1f}×", max(time, memory) <= 10)


def lags(setup):
    """PCMCI+ is told the true number of lags, and gets the better of two levels of its tests."""
    rows, totals = [], 0
    _with_lags(dependent.lagged(0)[0], "auto")
    for size in setup.cases(_SERIES):
        series = [dependent.lagged(seed, **size) for seed in setup.seeds(100 // size["d"])]
        runs = [_mean(series, _with_lags, lags) for lags in (size["lags"], "auto")]
        runs.append(min(_mean(series, _pcmci, size["lags"], alpha) for alpha in _ALPHAS))
        cells = [f"{errors:.2f} ({duration(seconds)})" for errors, seconds in runs]
        rows.append([*size.values(), *cells])
        totals += np.array(runs)
    header = ["columns", "rows", "lags", "nocurl", 'nocurl, lags="auto"', "PCMCI+"]
    yield Table("Wrong, missing and misdirected edges, about 2.5 true ones a column:", header, rows)
    (given, seconds), (auto, _), (theirs, their_seconds) = totals
    yield Target(
        "Half the errors of PCMCI+", f"{given:.2f} against {theirs:.2f}", 2 * given <= theirs
    )
    speed = their_seconds / seconds
    yield Target("100× the speed of PCMCI+", f"{speed:.0f}×", speed >= 100)
    goal = '"auto" as good as the true number of lags'
    yield Target(goal, f"{auto:.2f} against {given:.2f}", auto <= given)


def _mean(series, method, *options):
    """The errors and the seconds. A pair at one time is one error, if it is not as in truth."""
    runs = []
    for table, weights in series:
        found, seconds = method(table, *options)
        truth = np.zeros((max(len(found), len(weights)), *found.shape[1:]), bool)
        truth[: len(weights)] = weights != 0
        truth[: len(found)] ^= found
        runs.append((truth[1:].sum() + np.triu(truth[0] | truth[0].T).sum(), seconds))
    return tuple(np.mean(runs, axis=0))


def _with_lags(table, lags):
    """The graph as [lag, cause, effect], with open edges set both ways, and the seconds."""
    start = perf_counter()
    result = learn_dag(table.frame, lags=lags)
    seconds = perf_counter() - start
    nodes = dict(zip(result.nodes, split_lags(result.nodes, result.lags), strict=True))
    found = np.zeros((result.lags + 1, *table.truth.shape), bool)
    for edge in result.edges:
        name, lag = nodes[edge.source]
        cause, effect = table.names.index(name), table.names.index(edge.target)
        found[lag, cause, effect] = True
        found[lag, effect, cause] |= not edge.oriented
    return found, seconds


def _pcmci(table, lags, alpha):
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    rows, start = DataFrame(table.frame.select(table.names).to_numpy()), perf_counter()
    graph = PCMCI(rows, ParCorr()).run_pcmciplus(tau_max=lags, pc_alpha=alpha)["graph"]
    return np.isin(graph, ["-->", "o-o", "x-x"]).transpose(2, 0, 1), perf_counter() - start
