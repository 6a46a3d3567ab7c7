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
from nocurl_core.numerics.jit import kernel

_MOST_STEPS = 60
# A step that gains less than this, in twice the log-likelihood, is the last.
_TOLERANCE = 0.05


class Posterior(NamedTuple):
    """In a row of standardised features x, the causes are N(weights @ x, spread)."""

    weights: Floats
    spread: Floats

    @classmethod
    def of_none(cls, size: int) -> "Posterior":
        return cls(np.zeros((0, size)), np.zeros((0, 0)))

    def mixed(self, mixing: Floats) -> "Posterior":
        """That of `mixing @ causes`."""
        return Posterior(mixing @ self.weights, mixing @ self.spread @ mixing.T)

    def beside(self, other: "Posterior") -> "Posterior":
        """That of these causes and then those of `other`."""
        count = len(self.weights)
        spread = np.pad(self.spread, (0, len(other.weights)))
        spread[count:, count:] = other.spread
        return Posterior(np.vstack([self.weights, other.weights]), spread)

    def removed_from(self, S: Floats) -> Floats:
        """(groups, features, features) covariances given the causes. More features may follow."""
        if not len(self.weights):
            return S
        across = self.weights @ S[:, : self.weights.shape[1]]
        own = across[:, :, : self.weights.shape[1]] @ self.weights.T + self.spread
        given: Floats = S - across.transpose(0, 2, 1) @ np.linalg.solve(own, across)
        return given

    @property
    def entropy(self) -> float:
        """Twice the entropy in a row, less a constant that the score also leaves out."""
        return float(np.linalg.slogdet(self.spread)[1])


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
        across = posterior.weights @ self.measured
        self.S[:, size:, :size], self.S[:, :size, size:] = across, across.transpose(0, 2, 1)
        self.S[:, size:, size:] = across @ posterior.weights.T + posterior.spread

    def improve(self, posterior: Posterior, graph: Graph, rows: float) -> Posterior:
        """Fit the equations of `graph` and the posterior to each other, and fill in the result."""
        size, last = self.measured.shape[1], np.inf
        self.fill(posterior)
        for _ in range(_MOST_STEPS):
            precision, loss = _precision(
                self.S, self.group, self.start, graph.begin, graph.terms, size
            )
            loss = rows * (loss - posterior.entropy)
            if not last - loss > _TOLERANCE:
                break
            spread: Floats = np.linalg.inv(precision[:, size:]).astype(float)
            posterior, last = Posterior(-spread @ precision[:, :size], spread), loss
            self.fill(posterior)
        return posterior


@kernel
def _precision(
    S: Floats, group: Ints, start: Ints, begin: Ints, terms: Ints, size: int
) -> tuple[Floats, float]:
    """The causes' rows of the inverse covariance that the fitted graph implies, and its loss."""
    precision, loss = np.zeros((S.shape[1] - size, S.shape[1])), 0.0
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
            # An equation that some rows break by force is trusted as far as it holds in all rows.
            variance = 0.0
            for i in range(own + 1 if group[node] else 0):
                for j in range(own + 1):
                    variance += noise[i] * noise[j] * S[0, columns[i], columns[j]]
            for i in range(own + 1):
                if columns[i] >= size:
                    for j in range(own + 1):
                        product = noise[i] * noise[j] / max(variance, 1.0)
                        precision[columns[i] - size, columns[j]] += product
    return precision, loss
