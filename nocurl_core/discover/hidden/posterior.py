"""What the measured columns say about hidden ones, by expectation maximisation.

A hidden cause is a node whose every cell is missing. Given a graph over measured and hidden nodes,
its best guess in a row is a weighted sum of that row, so every step needs only the covariance.
"""

from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.descent.problem import Graph
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.cholesky import factor
from nocurl_core.numerics.clock import ShouldStop
from nocurl_core.numerics.jit import kernel

# A step costs a product for each group of `Moments`, so many groups get fewer.
_MOST_STEPS, _FEWEST_STEPS = 60, 3
# A step that gains less than this, in twice the log-likelihood, is the last.
_TOLERANCE = 0.05


class Posterior(NamedTuple):
    """In a row of standardised features x, the causes are N(weights @ x, spread).

    With interventions, `by_group` has one for each group of `Moments` after the first. In the rows
    of its own group, a node that others set by force says as much as any.
    """

    weights: Floats
    spread: Floats
    by_group: tuple["Posterior", ...] = ()

    @classmethod
    def of_none(cls, size: int) -> "Posterior":
        return cls(np.zeros((0, size)), np.zeros((0, 0)))

    def of_group(self, group: int) -> "Posterior":
        return self.by_group[group - 1] if group and self.by_group else Posterior(*self[:2])

    def mixed(self, mixing: Floats) -> "Posterior":
        """That of `mixing @ causes`."""
        by_group = tuple(each.mixed(mixing) for each in self.by_group)
        return Posterior(mixing @ self.weights, mixing @ self.spread @ mixing.T, by_group)

    def widened(self, size: int) -> "Posterior":
        """With a weight of 0 for further features."""
        weights = np.pad(self.weights, ((0, 0), (0, size - self.weights.shape[1])))
        return Posterior(weights, self.spread, tuple(each.widened(size) for each in self.by_group))

    def beside(self, other: "Posterior") -> "Posterior":
        """That of these causes and then those of `other`, which is the same in all groups."""
        count = len(self.weights)
        spread = np.pad(self.spread, (0, len(other.weights)))
        spread[count:, count:] = other.spread
        by_group = tuple(each.beside(other) for each in self.by_group)
        return Posterior(np.vstack([self.weights, other.weights]), spread, by_group)

    def covariances(self, S: Floats, group: int) -> tuple[Floats, Floats]:
        """Those of the causes with the features, and with each other. More features may follow."""
        weights, spread, _ = self.of_group(group)
        across = weights @ S[group, : weights.shape[1]]
        return across, across[:, : weights.shape[1]] @ weights.T + spread

    def removed_from(self, S: Floats) -> Floats:
        """(groups, features, features) covariances given the causes."""
        if not len(self.weights):
            return S
        given = S.copy()
        for group in range(len(S)):
            across, own = self.covariances(S, group)
            given[group] -= across.T @ np.linalg.solve(own, across)
        return given

    @property
    def entropy(self) -> float:
        """Twice the entropy in a row, less a constant that the score also leaves out.

        Each further group counts by what its own nodes add to the knowledge of the causes.
        """
        whole = float(np.linalg.slogdet(self.spread)[1])
        return whole + sum(each.entropy - whole for each in self.by_group)


class Completed:
    """Covariances of the measured features, followed by a column for each cause.

    `start` and `group` are as in `Problem`, and count the causes as the last nodes.
    """

    def __init__(self, S: Floats, start: Ints, group: Ints, causes: int) -> None:
        self.measured, size = S, S.shape[1]
        self.S = np.pad(S, ((0, 0), (0, causes), (0, causes))) if causes else S
        self.start = np.append(start, size + 1 + np.arange(causes))
        self.group = np.append(group, np.zeros(causes, np.int64))

    def fill(self, posterior: Posterior) -> None:
        size = self.measured.shape[1]
        for group, S in enumerate(self.S):
            S[size:, :size], S[size:, size:] = posterior.covariances(self.measured, group)
            S[:size, size:] = S[size:, :size].T

    def improve(
        self, posterior: Posterior, graph: Graph, rows: float, should_stop: ShouldStop | None = None
    ) -> Posterior:
        """Fit the equations of `graph` and the posterior to each other, and fill in the result."""
        size, last = self.measured.shape[1], np.inf
        self.fill(posterior)
        for _ in range(max(_MOST_STEPS // len(self.S), _FEWEST_STEPS)):
            if should_stop and should_stop(0.5):
                break
            precisions, loss = _precisions(
                self.S, self.group, self.start, graph.begin, graph.terms, size
            )
            loss = rows * (loss - posterior.entropy)
            if abs(last - loss) < _TOLERANCE:
                break
            spreads = np.linalg.inv(precisions[:, :, size:]).astype(float)
            whole, *by_group = map(Posterior, -spreads @ precisions[:, :, :size], spreads)
            posterior, last = whole._replace(by_group=tuple(by_group)), loss
            self.fill(posterior)
        return posterior


@kernel
def _precisions(
    S: Floats, group: Ints, start: Ints, begin: Ints, terms: Ints, size: int
) -> tuple[Floats, float]:
    """By group, the causes' rows of the inverse covariance that the graph implies; and its loss."""
    precision, loss = np.zeros((len(S), S.shape[1] - size, S.shape[1])), 0.0
    columns = np.empty(S.shape[1], np.int64)
    for node in range(len(group)):
        m = 0
        for index in range(begin[node], begin[node + 1] + 1):
            term = terms[index] if index < begin[node + 1] else node
            for column in range(start[term], start[term + 1]):
                columns[m] = column
                m += 1
        L, M = np.empty(m * m), np.empty(m * m)
        factor(S[group[node]], columns, m, L, M)
        for own in range(m - start[node + 1] + start[node], m):
            noise = M[own * m : own * m + own + 1]
            loss -= 2 * log(noise[own])
            for seen in range(len(S)):
                # Where rows break an equation by force, it is trusted only as far as it holds.
                variance = 0.0
                for i in range(own + 1 if 0 < group[node] != seen else 0):
                    for j in range(own + 1):
                        variance += noise[i] * noise[j] * S[seen, columns[i], columns[j]]
                for i in range(own + 1):
                    for j in range(own + 1 if columns[i] >= size else 0):
                        product = noise[i] * noise[j] / max(variance, 1.0)
                        precision[seen, columns[i] - size, columns[j]] += product
    return precision, loss
