"""Studies of one treatment whose true effect is known, and tables with known counterfactuals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from nocurl_core.numerics.arrays import Floats
from nocurl_core.simulate.frames import random_weights

TIERS = {"tiers": [["*"], ["treatment"], ["outcome"]]}


class Study(NamedTuple):
    """The frame has "treatment", "outcome", and covariates that come before both.

    effect: the mean change in the outcome from the first value of `contrast` to the second.
    terms: (rows, some), the true functions of the covariates and of the treatment that matter.
    steps: (some,) how far each term moves over the contrast, on average.
    """

    frame: pl.DataFrame
    effect: float
    contrast: tuple[float, float]
    terms: Floats
    steps: Floats
    confounders: list[str]


def _chance(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def _treated(log_odds: Floats, rng: Generator) -> Floats:
    return (rng.random(len(log_odds)) < _chance(log_odds)).astype(float)


def _study(
    x: Floats,
    treatment: Floats,
    outcome: Floats,
    effect: float,
    terms: list[Floats],
    confounders: int,
    steps: tuple[float, ...] = (1.0,),
    contrast: tuple[float, float] = (0.0, 1.0),
) -> Study:
    """The terms that move with the treatment come first, one for each of `steps`."""
    covariates = {f"x{at}": line for at, line in enumerate(x.T)}
    frame = pl.DataFrame(covariates | {"treatment": treatment, "outcome": outcome})
    design = np.column_stack(terms)
    moves = np.pad(steps, (0, design.shape[1] - len(steps)))
    return Study(frame, effect, contrast, design, moves, list(covariates)[:confounders])


def _many_weak(seed: int, n: int, effect: float, is_dose: bool = False) -> Study:
    """Each of 30 confounders is too weak to be drawn, and all push the same way."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 40))
    pull, push = (x[:, :30] @ rng.uniform(0.3, 1, 30) for _ in range(2))
    treatment = 0.08 * pull + rng.standard_normal(n) if is_dose else _treated(0.2 * pull, rng)
    outcome = effect * treatment + 0.1 * push + rng.standard_normal(n)
    return _study(x, treatment, outcome, effect, [treatment, x[:, :30]], 30)


def weak_confounders(seed: int, n: int = 1500) -> Study:
    return _many_weak(seed, n, 0.5)


def weak_effect(seed: int, n: int = 1500) -> Study:
    return _many_weak(seed, n, 0.1)


def no_effect(seed: int, n: int = 1500) -> Study:
    return _many_weak(seed, n, 0.0, is_dose=True)


def curved_confounders(seed: int, n: int = 1500) -> Study:
    """Bowls, waves and bends act on who is treated and on the outcome."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 10))
    bent = np.column_stack([x[:, 0] ** 2 - 1, np.sin(2 * x[:, 1]), np.abs(x[:, 2]) - 0.8, x[:, 3]])
    treatment = _treated(bent @ rng.uniform(0.2, 0.6, 4), rng)
    outcome = treatment + bent @ rng.uniform(0.3, 1, 4) + rng.standard_normal(n)
    return _study(x, treatment, outcome, 1.0, [treatment, bent], 4)


def curved_dose(seed: int, n: int = 1500) -> Study:
    """The response to a dose levels off."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 10))
    dose = x[:, :5] @ rng.uniform(0.1, 0.4, 5) + rng.standard_normal(n)
    response = np.column_stack([np.tanh(dose), dose, dose**2, dose**3])
    outcome = 1.5 * response[:, 0] + x[:, :5] @ rng.uniform(0.2, 0.8, 5) + rng.standard_normal(n)
    steps = 2 * float(np.tanh(1)), 2.0, 0.0, 2.0
    return _study(x, dose, outcome, 1.5 * steps[0], [response, x[:, :5]], 5, steps, (-1.0, 1.0))


def uneven_effect(seed: int, n: int = 1500) -> Study:
    """Those likeliest to be treated gain most, and vary most."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 10))
    treatment = _treated(x[:, :4] @ rng.uniform(0.3, 0.6, 4) - 0.8, rng)
    gain = 1 + x[:, :2] @ rng.uniform(0.2, 1, 2)
    noise = (1 + treatment / 2) * rng.standard_normal(n)
    outcome = gain * treatment + x[:, :4] @ rng.uniform(0.3, 1, 4) + noise
    terms = [treatment, treatment[:, None] * (x[:, :2] - x[:, :2].mean(axis=0)), x[:, :4]]
    return _study(x, treatment, outcome, 1.0, terms, 4)


def yes_no_outcome(seed: int, n: int = 1500) -> Study:
    """The outcome is logistic. The effect is the change in its chance."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 10))
    treatment = _treated(x[:, :6] @ rng.uniform(0.1, 0.5, 6), rng)
    weights = rng.uniform(0.1, 0.8, 6)
    outcome = _treated(0.8 * treatment + x[:, :6] @ weights - 1, rng)
    risk = np.linalg.norm(weights) * rng.standard_normal(200_000) - 1
    effect = float(np.mean(_chance(risk + 0.8) - _chance(risk)))
    return _study(x, treatment, outcome, effect, [treatment, x[:, :6]], 6)


def skewed_outcome(seed: int, n: int = 1500) -> Study:
    """Causes multiply, as they do for incomes. The effect is the change in the mean."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, 10))
    treatment = _treated(x[:, :4] @ rng.uniform(0.2, 0.5, 4), rng)
    weights = rng.uniform(0.1, 0.3, 4)
    outcome = np.exp(0.3 * treatment + x[:, :4] @ weights + 0.6 * rng.standard_normal(n))
    effect = float(np.expm1(0.3) * np.exp((weights @ weights + 0.36) / 2))
    return _study(x, treatment, outcome, effect, [treatment, x[:, :4]], 4)


STUDIES: dict[str, Callable[..., Study]] = {
    each.__name__: each
    for each in (
        weak_confounders,
        weak_effect,
        no_effect,
        curved_confounders,
        curved_dose,
        uneven_effect,
        yes_no_outcome,
        skewed_outcome,
    )
}


class Worlds(NamedTuple):
    """The same rows as they are, and as they would be under `changes`. Columns are causes first."""

    seen: pl.DataFrame
    changes: dict[str, float | str]
    unseen: pl.DataFrame


_SHAPES = (np.tanh, np.sin, np.abs, lambda x: x * x / 2, lambda x: x)


def worlds(seed: int, mixed: bool, d: int = 10, n: int = 3000) -> Worlds:
    """Curved equations. If `mixed`, some columns are amounts, and some roots are categories."""
    rng = np.random.default_rng(seed)
    weights, noise = random_weights(d, rng), rng.standard_normal((d, n))
    shapes = rng.integers(len(_SHAPES), size=(d, d))
    is_category = ~weights.any(axis=0) & mixed & (rng.random(d) < 0.7)
    is_amount = ~is_category & mixed & (rng.random(d) < 0.3)
    source = int(np.argmax((weights != 0).sum(axis=1)))

    def world(setting: float | None) -> pl.DataFrame:
        x, columns = noise.copy(), {}
        for node in range(d):
            for parent in np.flatnonzero(weights[:, node]):
                x[node] += 1.5 * weights[parent, node] * _SHAPES[shapes[parent, node]](x[parent])
            x[node] = x[node] / 1.5 if setting is None or node != source else setting
            line = np.exp(x[node] / 2) if is_amount[node] else x[node]
            if is_category[node]:
                level = np.digitize(x[node], [-0.3, 0.3])
                x[node], line = np.take([0.5, -1, 1], level), np.take(["ash", "elm", "oak"], level)
            columns[f"v{node}"] = line
        return pl.DataFrame(columns)

    unseen = world(0.7)
    return Worlds(world(None), {f"v{source}": unseen[0, source]}, unseen)
