"""What the user knows about the graph before seeing the data."""

from pydantic import BaseModel, ConfigDict


class Knowledge(BaseModel):
    """Hard constraints on the graph."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    forbidden: list[tuple[str, str]] = []
    required: list[tuple[str, str]] = []
    tiers: list[list[str]] = []
