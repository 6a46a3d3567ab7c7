"""A total effect, as Python, the command line and HTTP all return it."""

from typing import Any

from pydantic import BaseModel, Field


class CausalPath(BaseModel):
    """A chain of edges from the source to the target."""

    nodes: list[str]
    effect: float | None = Field(description="The part of the total that takes this path.")


class Effect(BaseModel):
    """What happens to `target` when `source` is set by force."""

    source: str
    target: str
    effect: float | None = Field(
        description="The change in the target for one unit more of the source, with the edges "
        "as drawn. Null if a path meets a category of more than two levels."
    )
    interval: tuple[float, float] | None = Field(description="95%, if there was a bootstrap.")
    standardized: float | None = Field(
        description="The effect with both variables measured in standard deviations."
    )
    importance: float = Field(
        description="Unit-free, for ranking: the size of the standardized effect, or for curves "
        "and categories the strength of the strongest path."
    )
    determined: bool = Field(description="False if the effect depends on an open direction.")
    open_edge: tuple[str, str] | None = Field(description="An open edge that it depends on.")
    approximate: bool = Field(description="True if a curve was replaced by its average slope.")
    paths: list[CausalPath] = Field(description="The strongest paths, at most five.")
    statement: str = Field(description="All this in plain words.")

    def to_dict(self) -> dict[str, Any]:
        """The effect as JSON data."""
        return self.model_dump(mode="json")

    def __str__(self) -> str:
        return self.statement
