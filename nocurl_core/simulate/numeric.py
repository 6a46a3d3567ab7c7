"""Arrays drawn from linear and additive models, and from mixtures of numbers and categories."""

from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Literal, TypeVar

import numpy as np
from numpy.random import Generator

from nocurl_core.numerics.arrays import Bools, Floats

Graph = TypeVar("Graph", Bools, Floats)
Kind = Literal["er", "sf"]
Noise = Literal["gauss", "gumbel", "exponential", "uniform"]

_DRAW_NOISE: dict[Noise, Callable[[Generator, tuple[int, int]], Floats]] = {
    "gauss": lambda rng, size: rng.normal(size=size),
    "gumbel": lambda rng, size: rng.gumbel(size=size),
    "exponential": lambda rng, size: rng.exponential(size=size),
    "uniform": lambda rng, size: rng.uniform(-np.sqrt(3), np.sqrt(3), size),
}
_WEIGHT_SIZES = {"paper": (0.5, 2.0), "standard": (0.25, 1.0)}


def random_dag(d: int, degree: int, kind: Kind, rng: Generator) -> Bools:
    """An upper triangular graph with about d · degree / 2 edges.

    "er" joins each pair with the same chance. "sf" grows by preferential attachment, which
    makes hubs with many parents.
    """
    if kind == "er":
        return np.triu(rng.random((d, d)) < degree / max(d - 1, 1), 1)
    graph = np.zeros((d, d), bool)
    # A node holds one ticket for each of its edges. The graph grows from the last node down.
    tickets = [d - 1]
    for newcomer in reversed(range(d - 1)):
        drawn = [tickets[place] for place in rng.integers(len(tickets), size=round(degree / 2))]
        graph[newcomer, drawn] = True
        tickets.extend([newcomer, *drawn])
    return graph


def linear_problem(
    d: int,
    degree: int,
    seed: int,
    *,
    suite: Literal["paper", "standard"],
    kind: Kind = "er",
    noise: Noise = "gauss",
    n: int = 1000,
) -> tuple[Floats, Floats]:
    """Return n × d rows and the true d × d weights.

    "paper" has weights of size 0.5 to 2 and equal noise variances, in raw units. "standard" has
    weights of size 0.25 to 1 and noise variances of 0.5 to 2, and is standardised, so that the
    variances do not give the order away.
    """
    rng = np.random.default_rng(seed)
    graph = random_dag(d, degree, kind, rng)
    weights = rng.uniform(*_WEIGHT_SIZES[suite], (d, d))
    weights *= graph
    weights *= rng.choice([-1, 1], (d, d))
    disturbances = _DRAW_NOISE[noise](rng, (n, d))
    if suite == "paper":
        return _shuffle(propagate(weights, disturbances), weights, rng)
    disturbances *= np.sqrt(rng.uniform(0.5, 2, d))
    return _shuffle(*_standardise(propagate(weights, disturbances), weights), rng)


def hub_problem(d: int, seed: int, n: int = 1000) -> tuple[Floats, Floats]:
    """Standardised rows and true weights of a network with weak edges and hubs.

    Over a random graph of degree 2, one node in 25 drives 20 others, and as many have 20 causes
    (or as many as their place in the order allows). Weights are log-uniform from 0.1 to 1.
    """
    rng = np.random.default_rng(seed)
    graph = random_dag(d, 2, "er", rng)
    for _ in range(max(d // 25, 1)):
        driver, collector = rng.integers(d // 2), rng.integers(d // 2, d)
        graph[driver, rng.permutation(np.arange(driver + 1, d))[:20]] = True
        graph[rng.permutation(collector)[:20], collector] = True
    weights = graph * 10 ** rng.uniform(-1, 0, (d, d)) * rng.choice([-1, 1], (d, d))
    rows = sample_network(weights, rng.uniform(0.5, 2, d), n, rng)
    return _shuffle(*_standardise(rows, weights), rng)


def sample_network(weights: Floats, variances: Floats, n: int, seed: int | Generator) -> Floats:
    """Draw n rows from a linear Gaussian DAG with these weights and noise variances."""
    disturbances = np.random.default_rng(seed).normal(size=(n, len(weights)))
    return propagate(weights, disturbances * np.sqrt(variances))


def additive_problem(d: int, degree: int, seed: int, n: int = 1000) -> tuple[Floats, Bools]:
    """Standardised rows and the true graph; each variable sums smooth curves of its parents."""
    rng = np.random.default_rng(seed)
    graph = random_dag(d, degree, "er", rng)
    columns = np.empty((d, n))
    for child, is_parent in enumerate(graph.T):
        total = rng.uniform(0.5, 1) * rng.normal(size=n)
        for cause in columns[is_parent]:
            curve = _random_curve(cause, rng)
            total += rng.uniform(0.5, 1) * curve / curve.std()
        columns[child] = z_scores(total)
    return _shuffle(columns.T, graph, rng)


def mixed_problem(
    d: int, degree: int, seed: int, n: int = 1000, share: float = 0.3
) -> tuple[Floats, Bools, Bools]:
    """Rows, the true graph, and which columns are categories (`share` of them).

    A category has 2 to 4 unordered levels, coded 0, 1, …. As a cause it shifts its effect by an
    amount for each level; as an effect it follows a multinomial logit. Numbers act linearly.
    """
    rng = np.random.default_rng(seed)
    graph = random_dag(d, degree, "er", rng)
    is_category = rng.permutation(d) < round(share * d)
    columns = np.empty((d, n))

    def push(parent: int) -> Floats:
        cause = columns[parent]
        if is_category[parent]:
            cause = rng.normal(size=4)[cause.astype(int)]
        return float(rng.choice((-1, 1))) * rng.uniform(0.5, 1) * z_scores(cause)

    for child in range(d):
        parents = np.flatnonzero(graph[:, child]).tolist()
        if is_category[child]:
            utilities = rng.gumbel(size=(rng.integers(2, 5), n))
            # The first level is the reference, so that pushes on two levels cannot cancel.
            for utility in utilities[1:]:
                utility += 1.5 * sum(map(push, parents))
            columns[child] = utilities.argmax(axis=0)
        else:
            columns[child] = z_scores(sum(map(push, parents), rng.normal(size=n)))
    order = rng.permutation(d)
    return columns[order].T.copy(), graph[order][:, order], is_category[order]


def _random_curve(x: Floats, rng: Generator, waves: int = 20) -> Floats:
    """A draw from a Gaussian process of length scale 1, by random Fourier features."""
    frequencies = rng.normal(size=waves)
    phases = rng.uniform(0, 2 * np.pi, waves)
    curve: Floats = np.cos(x[:, None] * frequencies + phases) @ rng.normal(size=waves)
    return curve


def propagate(weights: Floats, disturbances: Floats) -> Floats:
    """Solve X = X · weights + disturbances, parents first, in time linear in the edges."""
    parents = {child: np.flatnonzero(edges).tolist() for child, edges in enumerate(weights.T != 0)}
    columns = disturbances.T.copy()
    for child in TopologicalSorter(parents).static_order():
        columns[child] += weights[parents[child], child] @ columns[parents[child]]
    return columns.T


def z_scores(values: Floats) -> Floats:
    spread = values.std(axis=0)
    scores: Floats = (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
    return scores


def _standardise(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    spread = rows.std(axis=0)
    return z_scores(rows), weights * spread[:, None] / spread


def _shuffle(rows: Floats, graph: Graph, rng: Generator) -> tuple[Floats, Graph]:
    order = rng.permutation(len(graph))
    return np.ascontiguousarray(rows[:, order]), graph[order[:, None], order]
