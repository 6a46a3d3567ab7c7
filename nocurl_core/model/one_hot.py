"""The indicators of a one-hot set follow their parents together, so that they stay exclusive."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from nocurl_core.model.features import Values
from nocurl_core.model.mechanisms import Discrete, drawn_levels, moved_levels
from nocurl_core.numerics.arrays import Floats, Ints


@dataclass
class Indicator(Discrete):
    """`members` are the set's mechanisms, each fitted by itself. All must get the same draws.

    reference: the node of the member that is 1 wherever the others are not; None if none is.
    """

    members: list[Discrete] = field(default_factory=list)
    reference: int | None = None

    @cached_property
    def parents(self) -> list[int]:
        return sorted({parent for member in self.members for parent in member.parents})

    def chances(self, values: Values) -> Floats:
        own = self._joint(values)[self._place]
        return np.stack([1 - own, own])

    def carry(self, before: Values, after: Values, draws: Floats) -> Floats:
        is_yes = [before[each.node] == each.column.codes[1] for each in self.members]
        seen = np.argmax([*is_yes, np.ones(len(draws), bool)], axis=0)
        levels = moved_levels(seen, self._joint(before), self._joint(after), draws)
        return np.where(levels == seen, before[self.node], self._coded(levels))

    def generate(self, values: Values, draws: Floats, noise: Floats) -> Floats:
        return self._coded(drawn_levels(self._joint(values), draws))

    @cached_property
    def _place(self) -> int:
        return [each.node for each in self.members].index(self.node)

    def _coded(self, levels: Ints) -> Floats:
        return np.where(levels == self._place, *self.column.codes[::-1])

    def _joint(self, values: Values) -> Floats:
        """(members + 1, rows). The last is the chance that no member is 1."""
        lines = {parent: values[parent] for parent in self.parents}
        own = {each.node: values[self.node] for each in self.members}
        chances = np.zeros((len(own) + 1, len(values[self.node])))
        for place, each in enumerate(self.members):
            if each.node != self.reference:
                chances[place] = each.predict(lines | own)
        rest = -1 if self.reference is None else list(own).index(self.reference)
        chances[rest] = np.maximum(1 - chances.sum(axis=0), 0)
        joint: Floats = chances / chances.sum(axis=0)
        return joint
