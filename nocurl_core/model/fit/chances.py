"""Fit the chances of levels to rows: by logistic regression, and by a table of counts."""

from typing import NamedTuple

import numpy as np

from nocurl_core.numerics.arrays import Floats, Ints

_MOST_STEPS = 40
# A step that gains less than this in log-likelihood is the last: it lands well within the noise.
_NEAR = 0.3
_MOST_LOG_ODDS = 600
# The weights, in rows, that an additive fit may get in each cell. The last leaves cells no say.
_PRIOR_ROWS = np.array([1.0, 4, 16, 64, 256, 1e7])


class Logistic(NamedTuple):
    """coefficients: (levels − 1, 1 + features), intercepts first. loss: minus the log posterior."""

    coefficients: Floats
    loss: float


def fit_logistic(z: Floats, indicators: Floats, ridge: float, start: Floats) -> Logistic:
    """By Newton's method. z: (features, rows). indicators: (levels − 1, rows).

    `ridge` is the precision of a prior on each coefficient.
    """
    design = np.vstack([np.ones(z.shape[1]), z])
    (scores, size), across = start.shape, indicators @ design.T
    prior = np.append(1e-6, np.full(len(z), ridge))
    curvature = np.diag(np.tile(prior, scores))

    def judged(candidate: Floats) -> tuple[Floats, float]:
        odds = np.exp(np.minimum(candidate @ design, _MOST_LOG_ODDS))
        totals = 1 + odds.sum(axis=0)
        loss = np.log(totals).sum() + (candidate * (prior * candidate / 2 - across)).sum()
        return odds / totals, float(loss)

    fitted, (chances, loss) = start, judged(start)
    counts = np.append(z.shape[1] - across[:, 0].sum(), across[:, 0]) + 1e-9
    if loss > -counts @ np.log(counts / z.shape[1]):
        # From a start that is worse than knowing only the shares, the steps may run wild.
        fitted = np.zeros(start.shape)
        fitted[:, 0] = np.log(counts[1:] / counts[0])
        chances, loss = judged(fitted)
    for _ in range(_MOST_STEPS):
        gradient = chances @ design.T - across + prior * fitted
        weighted = (chances[:, None] * design).reshape(scores * size, -1)
        hessian = curvature - weighted @ weighted.T
        for low in range(0, len(hessian), size):
            hessian[low : low + size, low : low + size] += weighted[low : low + size] @ design.T
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(scores, size)
        if (gain := (step * gradient).sum() / 2) < _NEAR:
            return Logistic(fitted - step, loss - gain)
        while (trial := judged(fitted - step))[1] > loss:
            step /= 4
            if np.abs(step).max() < 1e-3:
                return Logistic(fitted, loss)
        fitted, (chances, loss) = fitted - step, trial
    return Logistic(fitted, loss)


def fit_table(cells: Ints, levels: Ints, additive: Floats) -> tuple[Ints, Floats] | None:
    """The cells and their chances, shrunk towards the `additive` ones; None if those suffice.

    Each argument has an entry a row. How far to shrink is chosen by the marginal likelihood.
    """
    from scipy.special import gammaln

    known, first, cell = np.unique(cells, return_index=True, return_inverse=True)
    counts = np.bincount(levels * len(known) + cell, minlength=len(additive) * len(known))
    counts = counts.reshape(len(additive), -1)
    priors = _PRIOR_ROWS[:, None, None] * (additive[:, first] + 1e-9)
    totals = priors.sum(axis=1)
    evidence = (gammaln(priors + counts) - gammaln(priors)).sum(axis=(1, 2))
    evidence -= (gammaln(totals + counts.sum(axis=0)) - gammaln(totals)).sum(axis=1)
    best = int(evidence.argmax())
    if evidence[best] < evidence[-1] + 1:
        return None
    return known, (priors[best] + counts) / (totals[best] + counts.sum(axis=0))
