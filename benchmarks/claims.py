"""Judge graphs of simulated frames by their wrong pairs, right arrows and wrong arrows."""

from time import perf_counter
from typing import NamedTuple

import numpy as np

from benchmarks.report import Target, duration
from nocurl_core import learn_dag
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import claims, graph_of


class Record(NamedTuple):
    """A method's means over some tables."""

    wrong_pairs: float
    right_arrows: float
    wrong_arrows: float
    seconds: float

    def __str__(self):
        return " / ".join(f"{count:.1f}" for count in self[:3]) + f" ({duration(self.seconds)})"


def by_nocurl(table, **params):
    """The graph, with open edges set both ways, and the seconds it took."""
    start = perf_counter()
    result = learn_dag(table.frame, **params)
    seconds = perf_counter() - start
    return graph_of(result, table.names), seconds


def by_flop(table, restarts=20):
    """As `by_nocurl`. FLOP gets the columns standardised, with the mean in each blank cell."""
    import flopsearch

    rows = table.frame.select(table.names).to_numpy().astype(float)
    rows = np.nan_to_num((rows - np.nanmean(rows, axis=0)) / np.nanstd(rows, axis=0))
    rows, start = np.ascontiguousarray(rows), perf_counter()
    found = flopsearch.flop(rows, 2.0, restarts=restarts)
    return found != 0, perf_counter() - start


def record(method, tables, **options):
    runs = [(table, *method(table, **options)) for table in tables]
    return Record(*np.mean([(*claims(t.truth, graph), s) for t, graph, s in runs], axis=0))


def class_arrows(tables):
    """How many edges the true equivalence class orients, on average."""
    classes = (equivalence_class(table.truth) for table in tables)
    return np.mean([np.count_nonzero(marks & ~marks.T) for marks in classes])


def nearly_exact(label, ours, arrows):
    goal = f"{label}: at most 1.5 wrong pairs and 1 wrong arrow, and 90% of the class's arrows"
    is_met = (
        ours.wrong_pairs <= 1.5 and ours.wrong_arrows <= 1 and ours.right_arrows >= 0.9 * arrows
    )
    return Target(goal, f"{ours}, of {arrows:.1f} arrows", is_met)
