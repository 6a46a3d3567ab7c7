"""Columns made from others: exact formulas, and one-hot sets."""

from collections.abc import Sequence
from typing import NamedTuple

from nocurl_core.discover.derived.formulas import Derived
from nocurl_core.numerics.arrays import Ints


class Made(NamedTuple):
    """`sets` holds the nodes of each one-hot set."""

    formulas: Sequence[Derived] = ()
    sets: Sequence[Ints] = ()


NOTHING_MADE = Made()
