"""Read the names and values in a question, and set nodes to them by force."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.model.equations import Equations, even_draws
from nocurl_core.model.features import Values
from nocurl_core.numerics.arrays import Floats
from nocurl_core.spec.notes import listing
from nocurl_core.spec.schema import Column
from nocurl_core.tables.levels import find_level

# A value is far outside if it lies past an end of what was seen by this share of the usual range.
_FAR = 0.25


def node_named(name: str, index: Mapping[str, int]) -> int:
    if not isinstance(name, str) or name not in index:
        raise ParameterError(f"{name!r} is not in the graph.{suggest(str(name), index)}")
    return index[name]


def has_fixed_levels(column: Column) -> bool:
    """Whether nothing lies between its values."""
    return bool(column.levels) and (column.kind in ("yes_no", "category") or not column.values)


def code_of(column: Column, value: Any) -> float:
    """The number that stands for a value or a level, which may be given as text."""
    if has_fixed_levels(column):
        levels = column.levels or ()
        if (level := find_level(levels, value)) is not None:
            return column.codes[level]
        if isinstance(value, int | float) and value in (column.values or ()):
            return float(value)
        hint = suggest(str(value), levels) or f" Its levels are {listing(levels)}."
        raise ParameterError(f"Column {column.name!r} has no level {value!r}.{hint}")
    try:
        if isfinite(number := float(value)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise ParameterError(f"Column {column.name!r} takes a finite number, not {value!r}.")


def far_outside(equations: Equations, node: int, value: float) -> str | None:
    """A warning, if the data say little about this value."""
    least, most = equations.profile.quantiles[node, [0, -1]]
    low, high = equations.usual_range(node)
    margin, column = _FAR * (high - low), equations.columns[node]
    # Nothing that is like a logarithm's argument lies beyond its origin.
    is_past_origin = column.scale and (value > column.scale.origin) != (most > column.scale.origin)
    if has_fixed_levels(column) or (
        least - margin <= value <= most + margin and not is_past_origin
    ):
        return None
    return (
        f"{value:g} is far outside the values of {column.name!r} that were seen, {least:.4g} to "
        f"{most:.4g}, so the answer is an extrapolation."
    )


def forced(equations: Equations, values: Values, codes: Mapping[int, float]) -> dict[int, Floats]:
    """The lines of the nodes that are set, and of the siblings that then have to give way."""
    lines = {node: np.full(len(values[node]), code) for node, code in codes.items()}
    for node in codes:
        if not lines.keys() >= set(members := equations.members(node)):
            lines = _one_hot(equations, values, codes, members) | lines
    return lines


def _one_hot(
    equations: Equations, values: Values, codes: Mapping[int, float], members: list[int]
) -> dict[int, Floats]:
    """Rows that lose their level take one of the others, as common as those are."""
    pairs = {node: equations.columns[node].codes for node in members}
    chosen = [node for node in members if codes.get(node) == pairs[node][1]]
    free, rows = [node for node in members if node not in codes], len(values[members[0]])
    if len(chosen) > 1:
        names = listing([equations.columns[node].name for node in chosen])
        raise ParameterError(f"{names} are levels of one category. Set only one of them to yes.")
    if chosen:
        return {node: np.full(rows, pairs[node][0]) for node in free}
    shares = equations.profile.mean
    ends = np.cumsum([*shares[free], max(1 - shares[members].sum(), 0)])
    drawn = np.searchsorted(ends, even_draws(rows, members) * ends[-1])
    is_lost = np.any([values[node] == pairs[node][1] for node in members if node in codes], axis=0)
    return {
        node: np.where(is_lost, np.take(pairs[node], drawn == at), values[node])
        for at, node in enumerate(free)
    }
