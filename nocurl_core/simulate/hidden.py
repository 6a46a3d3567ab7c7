"""Frames with unmeasured common causes. The truth holds the edges between measured columns."""

from typing import Literal

import numpy as np

from nocurl_core.simulate.frames import Simulated, random_weights, shuffled
from nocurl_core.simulate.numeric import propagate

Shape = Literal["normal", "skewed", "two-valued"]


def factors(
    seed: int, d: int = 50, n: int = 2000, hidden: int = 3, shape: Shape = "normal"
) -> Simulated:
    """Each hidden cause acts on about half of the columns."""
    rng = np.random.default_rng(seed)
    weights, size = random_weights(d, rng), (hidden, d)
    loadings = (rng.random(size) < 0.5) * rng.uniform(0.5, 1.2, size) * rng.choice([-1, 1], size)
    causes = rng.standard_normal((n, hidden))
    if shape == "skewed":
        causes = rng.exponential(size=causes.shape)
    elif shape == "two-valued":
        causes = np.sign(causes)
    rows = propagate(weights, causes @ loadings + rng.standard_normal((n, d)))
    return shuffled(rows, weights, rng)


def confounded(seed: int, d: int = 20, n: int = 2000, hidden: int = 4) -> Simulated:
    """Each hidden cause acts on two columns that no edge joins."""
    rng = np.random.default_rng(seed)
    weights, noise = random_weights(d, rng), rng.standard_normal((n, d))
    unjoined = np.argwhere(np.triu(weights == 0, 1))
    for pair in rng.permutation(unjoined)[:hidden]:
        noise[:, pair] += np.outer(rng.standard_normal(n), rng.uniform(0.7, 1.2, 2))
    return shuffled(propagate(weights, noise), weights, rng)
