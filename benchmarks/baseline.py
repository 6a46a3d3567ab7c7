"""NoCurl with the published choices and no tuning, against which `method="paper"` is timed.

It works on the rows, in double precision, with SciPy's L-BFGS-B in both fitting phases.
"""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.sparse.csgraph import floyd_warshall


def untuned_nocurl(rows, lambdas=(10.0, 1000.0), threshold=0.3):
    """Return the d × d weights."""
    d = rows.shape[1]
    room = np.where(np.eye(d, dtype=bool), 0, np.inf).ravel()
    prediction = np.zeros(d * d)
    for weight in lambdas:
        prediction = _solve(_penalised, prediction, rows, weight, bounds=Bounds(-room, room))

    predicted = np.abs(prediction.reshape(d, d)) >= threshold
    reach = (floyd_warshall(predicted, unweighted=True) < np.inf).astype(int)
    heights = (reach - reach.T).sum(axis=0) / d
    climbs = np.nonzero(heights[:, None] < heights)
    rises = heights[climbs[1]] - heights[climbs[0]]

    dag = np.zeros((d, d))

    def loss_of_flow(flow):
        dag[climbs] = flow * rises
        value, gradient = _loss(dag, rows)
        return value, gradient[climbs] * rises

    if len(rises):
        dag[climbs] = _solve(loss_of_flow, np.zeros_like(rises)) * rises
    return dag * (np.abs(dag) >= threshold)


def _solve(function, start, *args, bounds=None):
    options = {"ftol": 1e-8}
    return minimize(function, start, args, "L-BFGS-B", jac=True, bounds=bounds, options=options).x


def _loss(matrix, rows):
    misfit = rows - rows @ matrix
    return 0.5 * np.square(misfit).sum() / len(rows), -rows.T @ misfit / len(rows)


def _penalised(entries, rows, weight):
    d = rows.shape[1]
    matrix = entries.reshape(d, d)
    base = np.identity(d) + np.square(matrix) / d
    power = np.linalg.matrix_power(base, d - 1)
    value, gradient = _loss(matrix, rows)
    value += weight * ((power @ base).trace() - d)
    return value, (gradient + weight * (2 * matrix * power.T)).ravel()
