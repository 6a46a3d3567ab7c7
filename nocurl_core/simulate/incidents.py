"""Systems that give rows of normal running, and further rows after one equation has broken."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from nocurl_core.numerics.arrays import Floats
from nocurl_core.simulate.frames import random_weights

Kind = Literal["linear", "curved", "mixed"]
KINDS: tuple[Kind, ...] = ("linear", "curved", "mixed")

_CURVES = (np.tanh, np.sin, np.abs, lambda z: np.maximum(z, 0), np.square)
_LEVELS = np.array(["red", "green", "blue"])
_CALIBRATION_ROWS = 4000


class Fault(NamedTuple):
    """`size` is added to the root, in standard deviations of its noise, or multiplies its noise
    or the slope of its strongest cause."""

    root: str
    change: Literal["level", "spread", "slope"]
    size: float


class System:
    """Columns v0, v1, … in a random causal order.

    A mixed system has yes/no columns, categories, amounts with a logarithmic scale, and numbers
    with skewed or flat noise.
    """

    def __init__(self, kind: Kind, seed: int, d: int = 30) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._weights = random_weights(d, rng)
        self._names = [f"v{place}" for place in rng.permutation(d)]
        self._noise = rng.uniform(0.5, 1, d)
        self._curve = rng.integers(len(_CURVES), size=(d, d)) if kind == "curved" else None
        forms = ["normal", "yes_no", "category", "amount", "gumbel", "uniform"]
        self._form = rng.choice(forms if kind == "mixed" else forms[:1], d)
        # The mean and deviation of each column, and of each edge's term, in normal running.
        self._usual: dict[tuple[int, ...], tuple[float, float]] = {}
        self.rows(_CALIBRATION_ROWS)

    @property
    def edges(self) -> list[tuple[str, str]]:
        return [(self._names[a], self._names[b]) for a, b in np.argwhere(self._weights)]

    def fault(self, change: Literal["level", "spread", "slope"], size: float) -> Fault:
        """A fault in a random column of numbers. A level moves either way."""
        can_break = ~np.isin(self._form, ["yes_no", "category"])
        if change == "slope":
            can_break &= self._weights.any(axis=0)
        sign = self._rng.choice([-1, 1]) if change == "level" else 1
        return Fault(self._names[self._rng.choice(np.flatnonzero(can_break))], change, sign * size)

    def rows(self, n: int, fault: Fault | None = None) -> pl.DataFrame:
        acting, recorded = np.empty((len(self._names), n)), {}
        for node, name in enumerate(self._names):
            weights = self._weights[:, node].copy()
            noise = _noise(self._form[node], n, self._rng)
            match fault:
                case Fault(root, "level", size) if root == name:
                    noise += size
                case Fault(root, "spread", size) if root == name:
                    noise *= size
                case Fault(root, "slope", size) if root == name:
                    weights[np.abs(weights).argmax()] *= size
            total = self._noise[node] * noise
            for parent in np.flatnonzero(weights).tolist():
                total += weights[parent] * self._term(parent, node, acting[parent])
            recorded[name], acts_as = _record(self._form[node], total)
            acting[node] = self._standardised((node,), acts_as)
        return pl.DataFrame({f"v{place}": recorded[f"v{place}"] for place in range(len(recorded))})

    def _term(self, parent: int, child: int, z: Floats) -> Floats:
        if self._curve is None:
            return z
        # Squares of squares would otherwise leave every range.
        curved = _CURVES[self._curve[parent, child]](z.clip(-4, 4))
        return self._standardised((parent, child), curved)

    def _standardised(self, key: tuple[int, ...], x: Floats) -> Floats:
        mean, deviation = self._usual.setdefault(key, (x.mean(), x.std()))
        return (x - mean) / deviation


def _noise(form: str, n: int, rng: Generator) -> Floats:
    """Of mean 0 and variance 1."""
    if form == "gumbel":
        return (rng.gumbel(size=n) - np.euler_gamma) * 6**0.5 / np.pi
    if form == "uniform":
        return rng.uniform(-(3**0.5), 3**0.5, n)
    return rng.standard_normal(n)


def _record(form: str, total: Floats) -> tuple[np.ndarray, Floats]:
    """A column as it is recorded, and as it acts."""
    if form == "yes_no":
        return np.where(total > 0.3, "yes", "no"), (total > 0.3).astype(float)
    if form == "category":
        level = np.digitize(total, [-0.4, 0.4])
        return _LEVELS[level], np.array([0.0, 2.0, 1.0])[level]
    return (100 * np.exp(total / 2) if form == "amount" else total), total
