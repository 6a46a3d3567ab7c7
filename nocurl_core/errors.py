"""Errors that the caller can fix. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class DataError(ValueError):
    """The table cannot be read, or no graph can be learned from it."""


class LimitError(DataError):
    """The input is past a stated limit."""


class ParameterError(ValueError):
    """A parameter is unknown, out of range, or at odds with the table."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean …?" with the nearest known name, or "" if none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.4)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
