"""Tell whether a hidden cause moved, which shifts the residuals of all its columns in step."""

from typing import NamedTuple

import numpy as np

from nocurl_core.model.explain.batch import Batch
from nocurl_core.model.explain.readings import residual_of
from nocurl_core.model.fit.sample import row_means
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.hidden import HiddenCause

_ROUNDS = 10


class HiddenMoves(NamedTuple):
    """`added` is what the causes that moved add to each of their columns, in units of its noise."""

    names: list[str]
    added: dict[int, float]


def hidden_moves(batch: Batch, causes: list[HiddenCause]) -> HiddenMoves:
    """Each move is a median over the columns, so that one broken column cannot pass for it."""
    if not causes:
        return HiddenMoves([], {})
    index, loadings = batch.equations.index, np.zeros((len(causes), len(batch.columns)))
    for line, cause in zip(loadings, causes, strict=True):
        for name, loading in cause.loadings.items():
            line[index[name]] = np.sign(loading or 0) * cause.strengths[name]
    loadings[:, batch.filled == 0] = 0
    # A strength is a share of the column's own noise and that cause; the residual holds them all.
    loadings /= np.sqrt(np.maximum(1 - loadings**2, 1e-6))
    loadings /= np.sqrt(1 + (loadings**2).sum(axis=0))
    nodes = np.flatnonzero(loadings.any(axis=0)).tolist()
    if not nodes:
        return HiddenMoves([], {})
    loadings = loadings[:, nodes]
    means = row_means(np.array([residual_of(batch.equations.mechanism(n), batch) for n in nodes]))
    moves = np.zeros(len(causes))
    for _ in range(_ROUNDS):
        for at, line in enumerate(loadings):
            moves[at] = _agreed(means - moves @ loadings + moves[at] * line, line)
    noise = max((batch.noise(node) for node in nodes), key=lambda each: each.autocorrelation)
    noise = noise._replace(kurtosis=0)
    # The columns' own noise blurs the move, the less the more columns there are.
    blur = 1 + 1 / np.maximum((loadings**2 / (1 - loadings**2)).sum(axis=1), 1e-9)
    has_moved = np.abs(moves) > noise.bar(batch.rows) * noise.error(batch.rows) * np.sqrt(blur)
    added = (moves * has_moved) @ loadings
    return HiddenMoves(
        [cause.name for cause, moved in zip(causes, has_moved, strict=True) if moved],
        {node: float(size) for node, size in zip(nodes, added, strict=True) if size},
    )


def _agreed(means: Floats, loadings: Floats) -> float:
    """The median of what the columns say. Between two equal sides, it is the one nearer to 0."""
    votes = np.sort(means[loadings != 0] / loadings[loadings != 0])
    if len(votes) < 2:
        return 0.0
    return float(np.clip(0, votes[(len(votes) - 1) // 2], votes[len(votes) // 2]))
