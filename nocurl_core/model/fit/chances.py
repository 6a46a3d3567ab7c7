"""Fit the chances of levels to rows: by logistic regression, and by a table of counts."""

import numpy as np

from nocurl_core.model.mechanisms import softmax
from nocurl_core.numerics.arrays import Floats, Ints

_MOST_STEPS = 40
# The weights, in rows, that an additive fit may get in each cell. The last leaves cells no say.
_PRIOR_ROWS = np.array([1.0, 4, 16, 64, 256, 1e7])


def fit_logistic(z: Floats, indicators: Floats, ridge: float | Floats) -> Floats:
    """(levels − 1, 1 + features): intercepts, then coefficients, by Newton's method.

    z: (features, rows). indicators: (levels − 1, rows). `ridge` is the precision of a prior.
    """
    design = np.vstack([np.ones(z.shape[1]), z])
    scores, size = len(indicators), len(design)
    prior = np.concatenate([[1e-6], np.broadcast_to(ridge, len(z))])
    seen = np.vstack([1 - indicators.sum(axis=0), indicators])
    shares = seen.sum(axis=1) + 0.5
    fitted = np.zeros((scores, size))
    fitted[:, 0] = np.log(shares[1:] / shares[0])

    def judged(candidate: Floats) -> tuple[Floats, float]:
        chances = softmax(candidate @ design)
        fit = np.log((chances * seen).sum(axis=0) + 1e-300).sum()
        return chances[1:], float((prior * candidate**2).sum() / 2 - fit)

    chances, loss = judged(fitted)
    for _ in range(_MOST_STEPS):
        gradient = (chances - indicators) @ design.T + prior * fitted
        weighted = (chances[:, None] * design).reshape(scores * size, -1)
        hessian = np.diag(np.tile(prior, scores)) - weighted @ weighted.T
        for low in range(0, len(hessian), size):
            hessian[low : low + size, low : low + size] += weighted[low : low + size] @ design.T
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(scores, size)
        if (step * gradient).sum() < 1e-3:
            return fitted - step
        while (trial := judged(fitted - step))[1] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        fitted, (chances, loss) = fitted - step, trial
    return fitted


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
