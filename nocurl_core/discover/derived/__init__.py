"""Columns made from others: exact formulas, and one-hot sets."""

from collections.abc import Sequence
from typing import NamedTuple

from nocurl_core.discover.derived.formulas import Derived
from nocurl_core.numerics.arrays import Ints


class Made(NamedTuple):
    """`sets` holds the nodes of each one-hot set."""

    formulas: Sequence[Derived] = ()
    sets: Sequence[Ints] = ()

    @property
    def unsure(self) -> set[tuple[int, int]]:
        """The edges into formulas for which another member might as well be the formula."""
        unsure = (each for each in self.formulas if not each.is_sure)
        return {(int(source), each.node) for each in unsure for source in each.inputs}


NOTHING_MADE = Made()
