"""What the simulated frames share: their weights, and their columns v0, v1, … in a random order."""

from typing import Any, NamedTuple

import polars as pl
from numpy.random import Generator

from nocurl_core.numerics.arrays import Bools, Floats
from nocurl_core.simulate.numeric import random_dag


class Simulated(NamedTuple):
    """truth[i, j] is the edge vi → vj. Other columns, such as a date, have no edges."""

    frame: pl.DataFrame
    truth: Bools

    @property
    def names(self) -> list[str]:
        return [f"v{node}" for node in range(len(self.truth))]


def random_weights(d: int, rng: Generator, degree: int = 3) -> Floats:
    """An upper triangular graph whose weights have either sign, and a size of 0.4 to 1."""
    graph = random_dag(d, degree, "er", rng)
    weights: Floats = graph * rng.uniform(0.4, 1, graph.shape) * rng.choice([-1, 1], graph.shape)
    return weights


def shuffled(rows: Floats, weights: Floats, rng: Generator, **others: Any) -> Simulated:
    """Name the columns of `rows` in a random order, and put `others` beside them."""
    order = rng.permutation(len(weights))
    columns = {f"v{place}": rows[:, node] for place, node in enumerate(order)}
    return Simulated(pl.DataFrame(columns | others), weights[order][:, order] != 0)
