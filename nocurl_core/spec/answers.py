"""Answers about rows, as plain data: an explanation, an edge's plot, a summary of a what-if."""

from typing import Literal

from pydantic import BaseModel, Field

from nocurl_core.spec.notes import Note

Change = Literal["level", "spread", "slope", "odd_rows", "new_value"]


class Cause(BaseModel):
    """How far one column departs from its own equation."""

    column: str
    changed: bool = Field(description="Its own equation changed; it did not merely follow.")
    contribution: float | None = Field(
        description="Its part of the target's shift, in the target's units; null with no target."
    )
    score: float = Field(description="What it is ranked by. Chance seldom takes it past 1.")
    change: Change | None = Field(description="What changed most clearly, if anything did.")
    statement: str


class Explanation(BaseModel):
    """Why some rows differ from those that the graph was learned from."""

    statement: str
    rows: int
    causes: list[Cause] = Field(description="Every column, the likeliest root first.")
    hidden: list[str] = Field(description="The hidden causes that moved.")
    target: str | None = None
    level: str | None = Field(None, description="If the shift is in the share of a level: which.")
    shift: float | None = Field(
        None, description="The target's mean, less its mean when learned. Contributions sum to it."
    )
    notes: list[Note] = []

    @property
    def changed(self) -> list[str]:
        """The columns whose own equation changed, the likeliest root first."""
        return [cause.column for cause in self.causes if cause.changed]

    def __repr__(self) -> str:
        return f"<Explanation: {self.statement}>"

    def __str__(self) -> str:
        return "\n".join([self.statement, *(f"Note: {note.message}" for note in self.notes)])


class Line(BaseModel):
    x: list[float]
    y: list[float]


class Plot(Line):
    """Rows and the fitted line of one edge, both with the target's other causes held at average."""

    source: str
    target: str
    line: Line
    x_levels: list[str] | None = Field(description="If set, each x is an index into these.")
    y_level: str | None = Field(
        description="If set, y is the chance of this level, and each point is a group of rows."
    )
    x_log: bool = Field(description="Whether a logarithmic axis suits x.")
    y_log: bool = Field(description="Whether a logarithmic axis suits y.")
    left_out: int = Field(description="How many points were too far off to be sent.")
    caption: str


class Moved(BaseModel):
    """A column's mean, or the share of one of its levels."""

    column: str
    level: str | None
    before: float
    after: float
    is_set: bool


class WhatIfSummary(BaseModel):
    """What would have been different, on average over the rows."""

    statement: str
    rows: int
    changes: list[Moved]
    notes: list[Note]
