"""A total effect, as Python, the command line and HTTP all return it."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class CausalPath(BaseModel):
    """A chain of edges from the source to the target."""

    nodes: list[str]
    effect: float | None = Field(description="The product of its edges' weights or slopes.")


class Alternative(BaseModel):
    """The effect under one way of directing the source's open edges."""

    required: list[tuple[str, str]] = Field(
        description="The directions taken, as knowledge would require them."
    )
    effect: float
    interval: tuple[float, float]


class Effect(BaseModel):
    """What happens to `target` when `source` is set by force."""

    source: str
    target: str
    effect: float | None = Field(
        description="The change in the target over `contrast`, or else for one unit more of the "
        "source. Null only if a result of version 1 meets a category of more than two levels."
    )
    interval: tuple[float, float] | None = Field(
        description="95%. It spans those of all the alternatives."
    )
    contrast: tuple[float, float] | tuple[str, str] | None = Field(
        None, description="The two values or levels compared; null if the effect is for one unit."
    )
    usual_range: tuple[float, float] | None = Field(
        None, description="For one unit: the range of the source that it is an average over."
    )
    level: str | None = Field(None, description="The effect is a change in this level's chance.")
    by_level: dict[str, float] | None = Field(
        None, description="For a category: the change in the chance of each of its levels."
    )
    adjusted_for: list[str] = Field([], description="The columns that were held equal.")
    method: Literal["known", "edges", "model", "rows"] = Field(
        "model",
        description="known: it is exactly 0. edges: from the drawn edges alone. model: also from "
        "what the graph leaves out. rows: doubly robust, from a table.",
    )
    overlap: float | None = Field(
        None, description="With rows: the share that had a fair chance of either level."
    )
    standardized: float | None = Field(
        description="The effect with both variables measured in standard deviations."
    )
    importance: float = Field(
        description="Unit-free, for ranking: the size of the standardized effect, or for a curve "
        "at least the strength of the strongest path."
    )
    determined: bool = Field(
        description="False if the effect depends on an open direction or a hidden cause blocks it."
    )
    open_edge: tuple[str, str] | None = Field(description="An open edge that it depends on.")
    alternatives: list[Alternative] = Field([], description="The answer under each direction.")
    hidden_causes: list[str] = Field([], description="Those that confound source and target.")
    approximate: bool = Field(description="True if it is an average over a curve.")
    paths: list[CausalPath] = Field(description="The strongest drawn paths, at most five.")
    statement: str = Field(description="All this in plain words.")

    def to_dict(self) -> dict[str, Any]:
        """The effect as JSON data."""
        return self.model_dump(mode="json")

    def __str__(self) -> str:
        return self.statement
