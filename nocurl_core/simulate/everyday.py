"""Frames with the columns that people have: yes/no, counts, amounts, ratings, and all at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from nocurl_core.numerics.arrays import Floats
from nocurl_core.simulate.frames import Simulated, random_weights, shuffled
from nocurl_core.simulate.numeric import propagate, z_scores

# Makes a column from the weighted sum of its parents, and from those parents, all standardised.
Mechanism = Callable[[Floats, Floats, Generator], Floats]


def _grown(
    seed: int, d: int, n: int, mechanism: Mechanism, acting: Callable[[Floats], Floats] = np.asarray
) -> Simulated:
    """`acting` gives the scale on which a column acts on its children."""
    rng = np.random.default_rng(seed)
    weights, rows = random_weights(d, rng), np.empty((n, d))
    for child, incoming in enumerate(weights.T):
        parents = z_scores(acting(rows[:, incoming != 0]))
        rows[:, child] = mechanism(parents @ incoming[incoming != 0], parents, rng)
    return shuffled(rows, weights, rng)


def _chance(log_odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def plain(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Straight lines and Gaussian noise."""
    return _grown(seed, d, n, lambda total, _, rng: total + rng.standard_normal(n))


def yes_no(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """40% of the columns are logistic, some of them rare. The others' noise varies in shape."""

    def mechanism(total: Floats, _: Floats, rng: Generator) -> Floats:
        if rng.random() < 0.4:
            return (rng.random(n) < _chance(1.5 * total + rng.uniform(-3, 0))).astype(float)
        shape = ("normal", "uniform", "gumbel")[rng.integers(3)]
        return total + z_scores(getattr(rng, shape)(size=n))

    return _grown(seed, d, n, mechanism)


def counts(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Negative binomial counts with a log link, which act through log(1 + count)."""

    def mechanism(total: Floats, _: Floats, rng: Generator) -> Floats:
        mean = np.exp(0.6 * total + rng.uniform(0, 3))
        return rng.poisson(mean * rng.gamma(5, 0.2, n)).astype(float)

    return _grown(seed, d, n, mechanism, np.log1p)


def skewed(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """`plain`, with 70% of the columns recorded as their exponential."""
    table, rng = plain(seed, d, n), np.random.default_rng([seed, 1])
    amounts = {
        name: np.exp(
            rng.uniform(0.5, 1.2) * z_scores(table.frame[name].to_numpy()) + rng.uniform(0, 8)
        )
        for name in np.compress(rng.random(d) < 0.7, table.names)
    }
    return table._replace(frame=table.frame.with_columns(**amounts))


def ratings(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """`plain`, with each column recorded as 1 to 5, at cuts that are often lopsided."""
    table, rng = plain(seed, d, n), np.random.default_rng([seed, 1])
    cuts = np.linspace(-1.2, 1.2, 4) + rng.uniform(-0.8, 0.8, (d, 1))
    answers = 1 + (z_scores(table.frame.to_numpy())[:, :, None] >= cuts).sum(axis=2)
    return table._replace(frame=pl.DataFrame(answers, table.names, orient="row"))


def spread(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Straight lines, whose noise is larger where they are higher."""

    def mechanism(total: Floats, _: Floats, rng: Generator) -> Floats:
        return total + rng.standard_normal(n) * np.exp(z_scores(total) / 2)

    return _grown(seed, d, n, mechanism)


def products(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """A column's first two causes also act together."""

    def mechanism(total: Floats, parents: Floats, rng: Generator) -> Floats:
        if parents.shape[1] >= 2:
            total = total + 2 * np.tanh(parents[:, 0]) * np.tanh(parents[:, 1])
        return total + rng.standard_normal(n)

    return _grown(seed, d, n, mechanism)


def bowls(seed: int, d: int = 20, n: int = 2000) -> Simulated:
    """Yes/no columns among numbers, of which every second cause acts through a U."""

    def mechanism(total: Floats, parents: Floats, rng: Generator) -> Floats:
        total = total / 2 + 0.7 * z_scores(np.abs(parents[:, ::2] + 0.5)).sum(axis=1)
        if rng.random() < 0.3:
            return (rng.random(n) < _chance(1.5 * total)).astype(float)
        return np.asarray(total + 0.7 * rng.standard_normal(n))

    return _grown(seed, d, n, mechanism)


def survey(seed: int, d: int = 10, n: int = 3000) -> Simulated:
    """As in a social survey: every pair is related, most of them weakly, and half say yes or no."""
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.laplace(0, 0.15, (d, d)), 1)
    rows = propagate(weights, rng.standard_normal((n, d)))
    rows[:, ::2] = rows[:, ::2] > 0.3
    return shuffled(rows, weights, rng)


def assorted(seed: int, d: int = 20, n: int = 2000, blank: float = 0.05) -> Simulated:
    """Every kind of column in one table, with blank cells.

    Its mechanisms are unlike those above: probit, Poisson, gamma, two-part and multinomial, and
    children see each column as recorded, through a logarithm if it is an amount or a count.
    """
    rng = np.random.default_rng(seed)
    weights, rows, acting = random_weights(d, rng), np.empty((n, d)), np.empty((n, d))
    for child, incoming in enumerate(weights.T):
        parents = acting[:, incoming != 0]
        total = parents @ incoming[incoming != 0]
        if parents.shape[1] >= 2 and rng.random() < 0.3:
            total += 0.5 * parents[:, -2:].clip(-2, 2).prod(axis=1)
        rows[:, child], acts_as = _any_kind(total, rng)
        acting[:, child] = z_scores(acts_as)
    rows[rng.random(rows.shape) < blank] = np.nan
    return shuffled(rows, weights, rng)


def _any_kind(total: Floats, rng: Generator) -> tuple[NDArray[Any], Floats]:
    """A column as it is recorded, and as it acts."""
    n = len(total)
    latent = total + rng.standard_normal(n)
    x: NDArray[Any]
    match rng.integers(8):
        case 0:
            x = latent > np.quantile(latent, rng.uniform(0.4, 0.9))
        case 1:
            x = np.digitize(latent, np.quantile(latent, rng.uniform(0.05, 0.95, 5).cumsum() / 5))
        case 2:
            x = rng.poisson(np.exp(rng.uniform(0.5, 2.5) + 0.4 * total))
            return x, np.log(x + 0.5)
        case 3:
            x = rng.gamma(4, np.exp(0.5 * total + rng.uniform(0, 6)))
            return x, np.log(x)
        case 4:
            x = (latent > rng.uniform(0, 0.6)) * np.exp(3 + 0.3 * total + rng.normal(0, 0.5, n))
            return x, np.log1p(x)
        case 5:
            utility = np.outer(total, rng.permutation([-1.5, -0.5, 0.5, 1.5]))
            x = (utility + rng.gumbel(size=(n, 4))).argmax(axis=1)
            return x, rng.permutation(4)[x].astype(float)
        case 6:
            x = total + rng.standard_t(5, n) * (0.4 + _chance(total))
        case _:
            x = latent
    return x, x.astype(float)


EVERYDAY = (plain, yes_no, counts, skewed, ratings, spread, products, assorted)
