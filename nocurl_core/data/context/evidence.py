"""Whether lines show something more, beyond what has been taken out of them."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np

from nocurl_core.data.context.projection import Groups, absorbed, whitener
from nocurl_core.numerics.arrays import Floats, Ints
from nocurl_core.numerics.threads import product

# Each test passes by chance about once in this many tables.
_RARITY = 10_000
# In standard deviations. Far values would make chance look like evidence.
_FARTHEST = 4
_MOST_IN_COMMON = 100


class Fit(NamedTuple):
    """left: (lines, rows), what remains. basis: the regressors so far, orthonormal."""

    groups: Sequence[Groups]
    basis: Floats
    left: Floats

    @classmethod
    def of(cls, lines: Floats, groups: Sequence[Groups]) -> "Fit":
        return cls(groups, lines[:0], absorbed(lines, groups))

    @property
    def spare(self) -> int:
        """The degrees of freedom that remain."""
        return len(self.left.T) - len(self.basis) - sum(each.count for each in self.groups)

    def given(self, regressors: Floats) -> "Fit":
        return self._with(self._new_in(regressors)[0]) if len(regressors) else self

    def showing(self, regressors: Floats) -> "Fit | None":
        """The fit with `regressors`, if together they explain some line beyond chance."""
        wider = self.given(regressors)
        return wider if self._is_beaten_by(wider.left, self.spare - wider.spare) else None

    def shows_groups(self, groups: Sequence[Groups], least: float = 0) -> bool:
        """Whether they explain some line beyond chance, and with an F of at `least`."""
        count = sum(each.count for each in groups)
        fit = self._replace(left=_with_common_part(self.left))
        return fit._is_beaten_by(absorbed(fit.left, groups), count, least)

    def of_others(self, lines: Floats) -> Floats:
        """What the same fit leaves of other lines."""
        left = absorbed(lines, self.groups)
        left -= _along(left, self.basis)
        return left

    def strongest(
        self, regressors: Floats, inflation: float = 1, rarity: int = _RARITY
    ) -> tuple["Fit", float]:
        """The fit with `regressors`, and the most that one explains of a line, beyond chance.

        That is a share of the line's variance. It is 0 if chance, with `inflation` times the usual
        variance, gives as much once in `rarity` times.
        """
        new, root = self._new_in(regressors)
        wider = self._with(new)
        if wider.spare < len(regressors):
            return wider, 0.0
        alone = root.T @ new
        sums = (alone @ self.left.T) ** 2
        plain = np.outer((alone**2).sum(axis=1), (wider.left**2).sum(axis=1)) / wider.spare
        # This form of z² holds up where rare events meet by chance.
        robust = alone**2 @ (self.left**2).T * (self.left.shape[1] / self.spare)
        gain = np.nan_to_num(sums / np.maximum(plain, robust), posinf=0).max(initial=0)
        return wider, float(gain / self.spare) if gain > inflation * _bar(
            sums.size * rarity
        ) else 0.0

    def _new_in(self, regressors: Floats) -> tuple[Floats, Floats]:
        new = self.of_others(regressors)
        root = whitener(product(new, new.T), (regressors**2).sum(axis=1))
        return product(root, new), root

    def _with(self, new: Floats) -> "Fit":
        return Fit(self.groups, np.vstack([self.basis, new]), self.left - _along(self.left, new))

    def _is_beaten_by(self, left: Floats, used: int, least: float = 0) -> bool:
        """An F test of each line, by Paulson's normal approximation."""
        spare = self.spare - used
        if used < 1 or spare < 3:
            return False
        before, after = (self.left**2).sum(axis=1), (left**2).sum(axis=1)
        is_live = before > 1e-9 * left.shape[1]
        root = np.cbrt((before - after) / np.maximum(after, 1e-12) * spare / used)[is_live]
        a, b = 2 / (9 * used), 2 / (9 * spare)
        z = ((1 - b) * root - (1 - a)) / np.sqrt(a + b * root**2)
        return bool(z[root**3 > least].max(initial=0) ** 2 > _bar(len(z) * _RARITY))


def _along(lines: Floats, basis: Floats) -> Floats:
    return product(product(lines, basis.T), basis)


def _bar(tests: int) -> float:
    """About the z² that one in so many tests passes by chance."""
    return 2 * log(max(tests, 100) / 5)


def tamed(lines: Floats) -> Floats:
    """Standardised, with far values drawn in."""
    centred = lines - lines.mean(axis=1, keepdims=True)
    deviation = np.maximum(centred.std(axis=1, keepdims=True), 1e-150)
    z: Floats = np.clip(centred / deviation, -_FARTHEST, _FARTHEST)
    return z


def _with_common_part(z: Floats) -> Floats:
    """Also their first principal component, in which a faint shared effect adds up."""
    if not len(z):
        return z
    z = z / np.maximum(z.std(axis=1, keepdims=True), 1e-3)
    # The first lines of a wide table are enough.
    some = z[:_MOST_IN_COMMON]
    common = np.linalg.eigh(some @ some.T)[1][:, -1] @ some
    return np.vstack([z, common])


def serial_inflation(left: Floats, units: Ints, most_lag: int = 40) -> float:
    """By how much neighbouring rows raise the variance of a typical correlation (Bartlett)."""
    lines = left[(left**2).sum(axis=1) > 1e-9 * left.shape[1]][:50]
    count, rows = lines.shape
    if count < 2:
        return 1.0
    lines = lines / np.linalg.norm(lines, axis=1, keepdims=True)
    total = 1.0
    for lag in range(1, min(most_lag, rows // 4) + 1):
        is_pair = units[lag:] == units[:-lag]
        if not is_pair.any():
            break
        each = (lines[:, lag:] * lines[:, :-lag]) @ is_pair
        term = (each.sum() ** 2 - each @ each) / (count * (count - 1)) * rows / is_pair.sum()
        total += 2 * term
        if lag > 2 and term < 1e-3:
            break
    return max(total, 1.0)
