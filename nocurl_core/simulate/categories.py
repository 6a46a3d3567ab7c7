"""Tables whose columns are all categories, as level numbers."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.simulate.numeric import random_dag

Mechanism = Literal["tables", "any_cause", "additive"]


def category_problem(
    d: int, degree: int, seed: int, mechanism: Mechanism = "tables", n: int = 2000
) -> tuple[Ints, Bools]:
    """Return n × d levels and the true graph.

    "tables": 2 to 4 levels, with chances drawn afresh for each combination of the parents.
    "any_cause": yes or no, where each parent alone may bring about a yes (a noisy or).
    "additive": yes or no, where the parents add up in the log odds.
    """
    rng = np.random.default_rng(seed)
    graph = random_dag(d, degree, "er", rng)
    columns = np.zeros((d, n), np.int64)
    for child, is_parent in enumerate(graph.T):
        chances = _CHANCES[mechanism](columns[is_parent], rng)
        columns[child] = (rng.random((n, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    order = rng.permutation(d)
    return columns[order].T, graph[np.ix_(order, order)]


def _tables(parents: Ints, rng: Generator) -> Floats:
    cell = np.unique(4 ** np.arange(len(parents)) @ parents, return_inverse=True)[1]
    spread = 0.5 if len(parents) else 5.0
    return rng.dirichlet(np.full(rng.integers(2, 5), spread), cell.max() + 1)[cell]


def _any_cause(parents: Ints, rng: Generator) -> Floats:
    spared = np.exp(np.log(rng.uniform(0.2, 0.7, len(parents))) @ parents)
    no = spared * (0.95 if len(parents) else rng.uniform(0.6, 0.9))
    return np.column_stack([no, 1 - no])


def _additive(parents: Ints, rng: Generator) -> Floats:
    total = rng.uniform(0.7, 2, len(parents)) * rng.choice([-1, 1], len(parents)) @ parents
    no = 1 / (1 + np.exp(total - total.mean() + rng.uniform(-1, 1)))
    return np.column_stack([no, 1 - no])


_CHANCES = {"tables": _tables, "any_cause": _any_cause, "additive": _additive}
