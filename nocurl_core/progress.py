"""Progress reports. The core never prints."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """`fraction` is of the whole run, from 0 to 1, and never falls."""

    phase: str
    fraction: float


ProgressCallback = Callable[[Progress], None]
