"""What every equation may use beside its parents."""

from dataclasses import dataclass, field

import numpy as np

from nocurl_core.data.context.memory import Depth
from nocurl_core.data.context.patterns import stacked
from nocurl_core.data.context.projection import Groups, groups_for
from nocurl_core.data.context.timeline import Timeline
from nocurl_core.numerics.arrays import Bools, Floats, Ints
from nocurl_core.spec.context import Allowance, Pattern


@dataclass
class Plan:
    """Each thing is here only where the rows showed it.

    levels, own: each unit has a level, and its own multiple of each of these patterns.
    keeps_levels: the unit is a node, so the levels are put back to show as its edges.
    shocks: each time has a level, which takes in all of `patterns`.
    depths: the summaries of the rows before the lags, as `memory` has them.
    fading: in place of those in a wide table, the share of the row before that is taken off.
    inflation: by how much the rows still depend on each other after all this.
    in_units, in_moments, in_calendar: the nodes that the unit, the time or a pattern fixes.
    is_slow: the nodes that are mostly their last value.
    is_stock: the nodes that their own past and other nodes fix; their past stays out.
    """

    in_units: Bools
    in_moments: Bools
    in_calendar: Bools
    is_slow: Bools
    is_stock: Bools
    lags: int = 0
    levels: bool = False
    keeps_levels: bool = False
    own: list[Pattern] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)
    shocks: bool = False
    depths: list[Depth] = field(default_factory=list)
    fading: float = 0.0
    inflation: float = 1.0

    @classmethod
    def empty(cls, d: int, lags: int = 0) -> "Plan":
        none = np.zeros(d, bool)
        return cls(none, none, none, none, none, lags)

    @property
    def allowed_for(self) -> list[Allowance]:
        found: dict[Allowance, bool] = {
            "unit_levels": self.levels and not self.keeps_levels,
            "unit_patterns": bool(self.own),
            **{pattern.shape: True for pattern in self.patterns},
            "shared_shocks": self.shocks,
            "slow_disturbances": self.reach > self.lags or (self.inflation > 1 and not self.levels),
        }
        return [name for name, is_found in found.items() if is_found]

    @property
    def reach(self) -> int:
        """How many rows must lie directly before one that is explained."""
        return self.lags + bool(self.depths or self.fading)

    @property
    def is_fixed(self) -> Bools:
        return self.in_units | self.in_moments | self.in_calendar

    @property
    def is_recalled(self) -> Bools:
        """The nodes whose past is in the background."""
        return ~(self.is_fixed | self.is_stock)

    def groups(self, timeline: Timeline, rows: Ints, weights: Floats | None = None) -> list[Groups]:
        weights = np.ones(len(rows)) if weights is None else weights
        shapes = stacked(self.own, timeline.times[rows], timeline.pace.step)
        moments = timeline.moments[rows] if self.shocks else None
        return groups_for(timeline.units[rows] if self.levels else None, shapes, moments, weights)
