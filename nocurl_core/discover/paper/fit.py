"""The three phases: predict, project, fit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nocurl_core.discover.paper.lbfgs import minimise
from nocurl_core.discover.paper.objective import Objective
from nocurl_core.graph.hodge import potential_of
from nocurl_core.numerics.arrays import Bools, Floats

# Added to the diagonal of the correlations, so that dependent columns still have a finite fit.
_RIDGE = 1e-10
# Progress through one λ reads one half after this many steps.
_USUAL_STEPS = 50
# Rising to the published threshold.
_CYCLE_CUTS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


class PaperFit(NamedTuple):
    """`weights` is a DAG. `converged` is false if the prediction was cut short or got stuck."""

    weights: Floats
    converged: bool
    evaluations: int


def fit_paper(
    covariance: Floats,
    lambdas: Sequence[float],
    threshold: float,
    allowed: Bools | None,
    required: Bools | None,
    should_stop: Callable[[float], bool],
) -> PaperFit:
    """Learn a DAG from a d × d covariance (divided by n), in the data's own units.

    No edge outside `allowed` is ever nonzero. `required` must be acyclic, and its edges are in
    the result however weak. `should_stop` gets the fraction done before each step of the
    prediction; once it returns true, the prediction so far is projected and fitted.
    """
    d = len(covariance)
    required = np.zeros((d, d), bool) if required is None else np.ascontiguousarray(required)
    free = np.ascontiguousarray(~np.eye(d, dtype=bool) & ~required.T)
    if allowed is not None:
        free &= allowed
    variances = np.where(covariance.diagonal() > 0, covariance.diagonal(), 1.0)
    scales = np.sqrt(variances)
    correlation = np.ascontiguousarray(covariance / scales / scales[:, None])
    np.fill_diagonal(correlation, 1.0)
    np.fill_diagonal(correlation, 1 + _RIDGE - min(np.linalg.eigvalsh(correlation)[0], 0))
    to_units = scales / scales[:, None]

    z, converged, evaluations = np.zeros((d, d)), True, 0
    for stage, weight in enumerate(lambdas if free.any() else ()):

        def stop(steps: int, stage: int = stage) -> bool:
            return should_stop((stage + steps / (steps + _USUAL_STEPS)) / len(lambdas))

        objective = Objective(correlation, variances, free, required, float(weight))
        found = minimise(objective, z, stop)
        z, converged, evaluations = found.x, found.converged, evaluations + found.evaluations

    potential = _project(np.abs(z * to_units), threshold, required)
    weights = _regress(correlation, potential, free) * to_units
    weights[(np.abs(weights) < threshold) & ~required] = 0.0
    # A zero would read as no edge.
    weights[required & (weights == 0)] = np.finfo(float).tiny
    return PaperFit(weights, converged, evaluations)


def _project(sizes: Floats, threshold: float, required: Bools) -> Floats:
    """The potential of the prediction cut at the threshold, in which required edges climb."""
    graph = ((sizes >= threshold) & (sizes > 0)) | required
    potential = potential_of(len(graph), *np.nonzero(graph))
    # The penalty leaves faint cycles everywhere. Under a threshold lower than the published one
    # they would tie all heights and leave no edge, so they are broken at their weakest edges.
    for cut in (cut for cut in _CYCLE_CUTS if cut > threshold):
        graph &= (potential[:, None] < potential) | (sizes >= cut) | required
        potential = potential_of(len(graph), *np.nonzero(graph))
    level = potential[:, None] == potential
    stuck = (required & level).any(axis=1)
    if stuck.any():
        graph &= ~(level & np.isin(potential, potential[stuck])) | required
        potential = potential_of(len(graph), *np.nonzero(graph))
    return potential


def _regress(correlation: Floats, potential: Floats, free: Bools) -> Floats:
    """Minimise the loss over W with p fixed: regress each variable on all that lie below it."""
    below = potential[:, None] < potential
    order = np.argsort(potential, kind="stable")
    by_height = np.ix_(order, order)
    # In this order the regressors are a prefix, so one factorisation serves every variable.
    upper = np.linalg.cholesky(correlation[by_height]).T
    z = np.empty_like(correlation)
    z[by_height] = np.linalg.solve(upper, upper * below[by_height])
    for child in np.flatnonzero((below & ~free).any(axis=0)):
        parents = np.flatnonzero(below[:, child] & free[:, child])
        z[parents, child] = np.linalg.solve(
            correlation[np.ix_(parents, parents)], correlation[parents, child]
        )
    return np.where(below & free, z, 0.0)
