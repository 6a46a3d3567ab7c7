"""An unmeasured common cause, as a result names it."""

from typing import Literal

from pydantic import BaseModel, Field

from nocurl_core.spec.notes import listing
from nocurl_core.spec.schema import optional


class HiddenCause(BaseModel):
    """It has mean 0 and variance 1, no causes, and is independent of the other hidden causes."""

    name: str = Field(description="'hidden 1' and so on; never the name of a node.")
    kind: Literal["widespread", "pair"] = Field(
        description="A pair has two columns. Only the product of its loadings is known."
    )
    columns: list[str] = Field(description="The nodes that it affects directly, strongest first.")
    loadings: dict[str, float | None] = Field(
        description="How far one standard deviation of it moves each column, in the units of an "
        "edge's weight; null for many levels. Reversing every sign fits equally well."
    )
    strengths: dict[str, float] = Field(description="Unit-free, from 0 to 1, as for an edge.")
    confidence: float | None = optional("The share of resamples that find it again.")

    def __str__(self) -> str:
        return f"{self.name} → {listing(self.columns)}"
