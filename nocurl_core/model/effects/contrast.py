"""Which two values of the source an effect compares."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nocurl_core.errors import ParameterError
from nocurl_core.model.equations import Equations
from nocurl_core.model.mechanisms import is_discrete
from nocurl_core.model.settings import code_of, has_fixed_levels
from nocurl_core.spec.schema import Column

# A category's commonest level is compared with so many of the next commonest.
_MOST_RIVALS = 5


class Contrast(NamedTuple):
    """Two codes. If `is_per_unit`, the change between them is divided by their distance."""

    low: float
    high: float
    is_per_unit: bool = False

    @property
    def divisor(self) -> float:
        return self.high - self.low if self.is_per_unit else 1.0

    def shown(self, column: Column) -> tuple[float, float] | tuple[str, str]:
        """As the user would write it."""
        if column.levels and not column.values:
            return column.levels[int(self.low)], column.levels[int(self.high)]
        return self.low, self.high


def given_contrast(column: Column, values: Sequence[Any]) -> Contrast:
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != 2:
        raise ParameterError(f"contrast takes two values of {column.name!r}: from, and to.")
    low, high = (code_of(column, value) for value in values)
    if low == high:
        raise ParameterError(f"contrast names one value of {column.name!r} twice. Give two.")
    return Contrast(low, high)


def usual_contrasts(
    equations: Equations | None, node: int, column: Column, target: Column
) -> list[Contrast]:
    """One, except that a category of many levels offers several, the best known first."""
    if equations is None:
        return [Contrast(0.0, 1.0, is_per_unit=not column.levels)]
    if column.kind == "category" and len(column.codes) > 2:
        first, *rivals = np.argsort(-equations.shares(node), kind="stable")[: 1 + _MOST_RIVALS]
        return [Contrast(column.codes[first], column.codes[rival]) for rival in rivals]
    if has_fixed_levels(column):
        low, high = column.codes[0], column.codes[-1]
        if not column.values or high - low == 1:
            return [Contrast(low, high)]
    else:
        low, high = equations.usual_range(node)
    # A whole unit may be far more than the source ever moves, and no chance can follow that.
    is_per_unit = high - low >= 1 or not is_discrete(target)
    return [Contrast(low, high, is_per_unit) if low < high else Contrast(low, low + 1)]
