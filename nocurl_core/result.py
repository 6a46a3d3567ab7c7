"""The learned graph, as Python, the command line and HTTP all return it."""

from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, Field

from nocurl_core.notes import Note

if TYPE_CHECKING:
    from nocurl_core.arrays import Floats


def _optional(description: str) -> Any:
    """A field that the JSON carries only when it has a value."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Curve(BaseModel):
    """What the source adds to the target at each x, the target's other causes held fixed."""

    x: list[float] | list[str] = Field(description="Values of the source, or its levels.")
    y: list[float] = Field(description="In the target's units; 0 is the target's mean.")


class Edge(BaseModel):
    """A direct effect of `source` on `target`."""

    source: str
    target: str
    weight: float | None = Field(
        description="The coefficient in the data's units; null for a curve or for many levels."
    )
    strength: float = Field(description="Unit-free, from 0 to 1.")
    oriented: bool = Field(description="False if the reverse direction fits equally well.")
    imposed: bool | None = _optional("True if the knowledge requires the edge.")
    slope: float | None = _optional("A curve's average slope over the data.")
    curve: Curve | None = _optional("The shape of a curved edge, or the effect of each level.")
    confidence: float | None = _optional("The share of resamples that join the pair.")
    direction_confidence: float | None = _optional(
        "Of the resamples that join the pair, the share with this direction; open counts half."
    )
    weight_interval: tuple[float, float] | None = _optional("95% interval of weight or slope.")


class AbsentEdge(BaseModel):
    """A pair that resamples often join and the graph does not."""

    source: str
    target: str
    confidence: float
    direction_confidence: float


class Result(BaseModel):
    """A DAG over a table's columns."""

    nodes: list[str]
    edges: list[Edge]
    order: list[str] = Field(description="A topological order: causes before effects.")
    potential: dict[str, float] = Field(description="Rises along every edge.")
    rows_used: int
    notes: list[Note] = []
    params: dict[str, Any] = {}
    diagnostics: dict[str, Any] = {}
    levels: dict[str, list[str]] | None = _optional(
        "The levels of each category. With two, a weight counts the first as 0, the second as 1."
    )
    absent_edges: list[AbsentEdge] | None = _optional("Frequent in resamples, not in the graph.")
    resampled_weights: list[list[float] | None] | None = _optional(
        "For each edge, its weight or slope in each resample; effects take intervals from these."
    )

    @property
    def adjacency(self) -> "Floats":
        """Entry [i, j] is the weight of nodes[i] → nodes[j]; the strength where that is null."""
        import numpy as np

        index = {name: position for position, name in enumerate(self.nodes)}
        matrix = np.zeros((len(index), len(index)))
        for edge in self.edges:
            value = edge.strength if edge.weight is None else edge.weight
            matrix[index[edge.source], index[edge.target]] = value
        return matrix

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        return self.model_dump(mode="json")

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        return cls.model_validate(data)
