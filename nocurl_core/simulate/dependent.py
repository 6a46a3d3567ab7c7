"""Tables whose rows are not independent: units, trends, cycles, slow disturbances and lags."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from nocurl_core.numerics.arrays import Floats
from nocurl_core.simulate.frames import Simulated, random_weights, shuffled
from nocurl_core.simulate.numeric import z_scores

_START = np.datetime64("2024-01-01", "ms")
_WARM_UP = 100


def _table(inputs: Floats, weights: Floats, rng: Generator, **others: Any) -> Simulated:
    """`inputs` is all that acts on each column besides its parents."""
    rows = np.linalg.solve((np.eye(len(weights)) - weights).T, inputs.T).T.astype(float)
    return shuffled(rows, weights, rng, **others)


def _times(counts: Floats | NDArray[np.int64], unit: str) -> NDArray[np.datetime64]:
    return np.asarray(_START + counts * np.timedelta64(1, unit).astype("m8[ms]"))  # type: ignore[call-overload]


def _levels(units: int, d: int, rng: Generator) -> Floats:
    """Large units are high in everything."""
    return rng.normal(size=(units, 1)) * rng.uniform(0.5, 1.5, d) + rng.normal(size=(units, d))


def _cycle(t: Floats | NDArray[np.int64], length: float, d: int, rng: Generator) -> Floats:
    heights = rng.uniform(0, 2, d)
    return heights * np.sin(2 * np.pi * t[:, None] / length + rng.uniform(0, 2 * np.pi, d))


def _fading(noise: Floats, memory: Floats | float) -> Floats:
    """Time runs along the first axis."""
    for t in range(1, len(noise)):
        noise[t] += memory * noise[t - 1]
    return noise


def panel(seed: int, d: int = 20, units: int = 100, times: int = 20) -> Simulated:
    """Stores by weeks, each store with its own levels."""
    rng = np.random.default_rng(seed)
    weights, (stores, weeks) = random_weights(d, rng), np.divmod(np.arange(units * times), times)
    inputs = _levels(units, d, rng)[stores] + rng.normal(size=(len(stores), d))
    return _table(inputs, weights, rng, store_id=stores, date=_times(weeks, "W"))


def seasonal(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Hourly readings, each with its own drift and daily cycle."""
    rng = np.random.default_rng(seed)
    weights, hours = random_weights(d, rng), np.arange(n)
    along = hours[:, None] / n
    drift = rng.normal(0, 2, d) * along + rng.normal(0, 1, d) * np.sin(np.pi * along)
    inputs = drift + _cycle(hours, 24, d, rng) + rng.normal(size=(n, d))
    return _table(inputs, weights, rng, time=_times(hours, "h"))


def sluggish(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Readings a minute apart, whose disturbances fade slowly."""
    rng = np.random.default_rng(seed)
    weights = random_weights(d, rng)
    noise = _fading(rng.normal(size=(n, d)), rng.uniform(0.8, 0.99, d))
    return _table(z_scores(noise), weights, rng, time=_times(np.arange(n), "m"))


def walks(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Weekdays, on which every disturbance wanders and never returns."""
    rng = np.random.default_rng(seed)
    weights, (weeks, weekday) = random_weights(d, rng), np.divmod(np.arange(n), 5)
    inputs = rng.normal(size=(n, d)).cumsum(axis=0)
    return _table(inputs, weights, rng, date=_times(7 * weeks + weekday, "D"))


def blurred_walks(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """A slow walk under quick noise, which the row before does not give away."""
    rng = np.random.default_rng(seed)
    weights = random_weights(d, rng)
    inputs = rng.normal(size=(n, d)).cumsum(axis=0) * rng.uniform(0.1, 0.5, d)
    return _table(inputs + rng.normal(size=(n, d)), weights, rng, time=_times(np.arange(n), "h"))


def years_of_days(seed: int, d: int = 20, n: int = 1826) -> Simulated:
    """Growth, seasons with a sharp peak, weekdays and weather that lasts; newest row first."""
    rng = np.random.default_rng(seed)
    weights, days = random_weights(d, rng), np.arange(n)
    peak = np.exp(-(((days[:, None] % 365.25 - 350) / 12) ** 2)) * rng.uniform(0, 3, d)
    inputs = np.expm1(days[:, None] / n) * rng.normal(0, 2, d) + _cycle(days, 365.25, d, rng) + peak
    inputs += rng.normal(size=(7, d))[days % 7] + _fading(rng.normal(size=(n, d)), 0.5)
    return _table(inputs[::-1], weights, rng, date=_times(days[::-1], "D"))


def visits(seed: int, d: int = 20, units: int = 250) -> Simulated:
    """Patients with 1 to 15 visits at uneven times, whose state fades over weeks; unsorted."""
    rng = np.random.default_rng(seed)
    weights, counts = random_weights(d, rng), rng.integers(1, 16, units)
    waits = np.ceil(rng.exponential(30, (counts.max(), units)))
    state, fading = rng.normal(size=(*waits.shape, d)), rng.uniform(10, 90, d)
    for visit in range(1, len(state)):
        remains = np.exp(-waits[visit, :, None] / fading)
        state[visit] = remains * state[visit - 1] + np.sqrt(1 - remains**2) * state[visit]
    days = waits.cumsum(axis=0) + rng.integers(0, 700, units)
    visit, patient = rng.permutation(np.argwhere(np.arange(len(state))[:, None] < counts)).T
    inputs = state[visit, patient] + _levels(units, d, rng)[patient]
    inputs += days[visit, patient, None] / 700 * rng.normal(size=d)
    names = [f"P{number:04}" for number in patient]
    return _table(inputs, weights, rng, patient=names, seen=_times(days[visit, patient], "D"))


def economies(seed: int, d: int = 20, units: int = 80, times: int = 30) -> Simulated:
    """Countries by years: own levels and growth, shocks that all share, and slow disturbances."""
    rng = np.random.default_rng(seed)
    weights, years = random_weights(d, rng), np.arange(times)
    inputs = _fading(rng.normal(size=(times, units, d)), rng.uniform(0.3, 0.9, d))
    inputs += _levels(units, d, rng) + years[:, None, None] / 8 * _levels(units, d, rng)
    inputs += _levels(times, d, rng)[:, None]
    year, country = np.nonzero(rng.random((times, units)) < 0.95)
    names = [f"Land {number}" for number in country]
    return _table(inputs[year, country], weights, rng, country=names, year=1990 + year)


def lagged(
    seed: int, d: int = 10, n: int = 1000, lags: int = 3, units: int = 1
) -> tuple[Simulated, Floats]:
    """A series for each unit, and its weights as [lag, cause, effect]. Lag 0 is the same time."""
    rng = np.random.default_rng(seed)
    weights = np.zeros((lags + 1, d, d))
    weights[0] = 0.6 * random_weights(d, rng, degree=1)
    weights[1] = np.diag(rng.uniform(0.2, 0.8, d))
    for lag in np.append(lags, rng.integers(1, lags + 1, d - 1)):
        cause, effect = rng.choice(d, 2, replace=False)
        weights[lag, cause, effect] = rng.uniform(0.2, 0.5) * rng.choice([-1, 1])
    spread = np.linalg.inv(np.eye(d) - weights[0])
    while _growth(weights[1:] @ spread) > 0.95:
        weights[1:] *= 0.95
    rows = rng.normal(size=(_WARM_UP + n, units, d)) + (units > 1) * _levels(units, d, rng)
    for t in range(lags, len(rows)):
        rows[t] += sum(rows[t - lag] @ weights[lag] for lag in range(1, lags + 1))
        rows[t] = rows[t] @ spread
    days, stores = np.divmod(np.arange(n * units), units)
    keys = {"date": _times(days, "D")} | ({"store_id": stores} if units > 1 else {})
    # The shuffle is drawn twice, so that the weights follow the columns.
    order = np.random.default_rng([seed, 1]).permutation(d)
    table = shuffled(
        rows[_WARM_UP:].reshape(-1, d), weights[0], np.random.default_rng([seed, 1]), **keys
    )
    return table, weights[:, order][:, :, order]


def _growth(steps: Floats) -> float:
    """The spectral radius of a series whose rows are the sum of earlier rows times `steps`."""
    lags, d, _ = steps.shape
    companion = np.eye(lags * d, k=d)
    companion[:, :d] = steps.reshape(-1, d)
    return float(np.abs(np.linalg.eigvals(companion)).max())


KINDS = (panel, seasonal, sluggish, visits, years_of_days, walks, blurred_walks, economies)
