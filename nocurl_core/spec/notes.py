"""Notes tell the user what was done to the data."""

from collections.abc import Sequence

from pydantic import BaseModel


class Note(BaseModel, frozen=True):
    """Something done to the data or found in it. `code` is stable; `message` is for people."""

    code: str
    columns: list[str] = []
    message: str


def listing(names: Sequence[str], most: int = 8) -> str:
    """Quote names for a message, and count those that do not fit."""
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
