"""Total effects: what happens to one variable when another is set, by every path between them.

The graph says what to adjust for, and the effect is then estimated afresh. Multiplying the edges
that survived the search would drop weak effects and weak confounders alike.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from nocurl_core.limits import Limits
from nocurl_core.model.effects.effect import Alternative, CausalPath, Effect
from nocurl_core.spec.result import ResultData

if TYPE_CHECKING:
    from nocurl_core.model.effects.analyst import Analyst

__all__ = [
    "Alternative",
    "CausalPath",
    "Effect",
    "rank_consequences",
    "rank_drivers",
    "total_effect",
]


def total_effect(
    result: ResultData,
    source: str,
    target: str,
    contrast: Sequence[Any] | None = None,
    data: Any = None,
    limits: Limits | None = None,
) -> Effect:
    """The change in `target` when `source` goes up by a unit, or between the `contrast` values."""
    return _analyst(result).effect(source, target, contrast, data, limits)


def rank_drivers(result: ResultData, target: str) -> list[Effect]:
    """The effect on `target` of each node that causes it or may do, the most important first."""
    return _analyst(result).drivers(target)


def rank_consequences(result: ResultData, source: str) -> list[Effect]:
    """The effect of `source` on each node that it causes or may do, the most important first."""
    return _analyst(result).consequences(source)


def _analyst(result: ResultData) -> "Analyst":
    # The API names these functions, and must not load the numeric libraries.
    from nocurl_core.model.effects.analyst import Analyst

    return Analyst(result)
