"""The learned graph, as Python, the command line and HTTP all return it."""

from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from nocurl_core.spec.context import Context
from nocurl_core.spec.given import Check
from nocurl_core.spec.hidden import HiddenCause
from nocurl_core.spec.model import Model
from nocurl_core.spec.notes import Note
from nocurl_core.spec.schema import Column, optional
from nocurl_core.spec.versions import RESULT_VERSION, check_version, columns_of_version_1

if TYPE_CHECKING:
    import networkx

    from nocurl_core.numerics.arrays import Floats

_MOST_EDGES_SHOWN = 20
# A curve has a sign if it goes back by less than this share of its way: its tails always waver.
_WAVERING = 0.25

Sign = Literal[1, -1, 0]


class Curve(BaseModel):
    """What the source adds to the target at each x, the target's other causes held fixed."""

    x: list[float] | list[str] = Field(description="Values of the source, or its levels.")
    y: list[float] = Field(description="In the target's units; 0 is the target's mean.")


def sign_of(weight: float | None, curve: Curve | None) -> Sign:
    """Whether the target rises with the source. Levels with no weight have no order."""
    if weight is None and curve and not isinstance(curve.x[0], str):
        return sign_of_steps([after - before for before, after in pairwise(curve.y)])
    return sign_of_steps([weight or 0.0])


def sign_of_steps(steps: list[float]) -> Sign:
    """The way that these changes go, if nearly all of their size goes one way."""
    rise, fall = sum(max(step, 0) for step in steps), sum(max(-step, 0) for step in steps)
    return 1 if fall < _WAVERING * rise else -1 if rise < _WAVERING * fall else 0


class Edge(BaseModel):
    """A direct effect of `source` on `target`."""

    source: str
    target: str
    weight: float | None = Field(
        description="The target's change for one unit more of the source, on average; "
        "null for a curve, an interaction or many levels."
    )
    strength: float = Field(description="Unit-free, from 0 to 1.")
    oriented: bool = Field(description="False if the reverse direction fits equally well.")
    sign: Sign = Field(0, description="1 raises, -1 lowers; 0 if no one sign fits.")
    imposed: bool | None = optional("True if the knowledge requires the edge.")
    formula: bool | None = optional("True if the target is computed exactly from its causes.")
    interacts_with: list[str] | None = optional("The other causes that this effect depends on.")
    slope: float | None = optional("In place of a weight: the average slope over the usual range.")
    curve: Curve | None = optional("The shape of a curved edge, or the effect of each level.")
    confidence: float | None = optional("The share of resamples that join the pair.")
    direction_confidence: float | None = optional(
        "Of the resamples that join the pair, the share with this direction; open counts half."
    )
    weight_interval: tuple[float, float] | None = optional("95% interval of weight or slope.")

    def attributes(self) -> dict[str, float | bool | None]:
        """The edge's plain values, for the formats that hold no lists."""
        low, high = self.weight_interval or (None, None)
        return {
            "weight": self.weight,
            "strength": self.strength,
            "oriented": self.oriented,
            "imposed": self.imposed,
            "slope": self.slope,
            "confidence": self.confidence,
            "direction_confidence": self.direction_confidence,
            "weight_low": low,
            "weight_high": high,
            "sign": self.sign,
            "formula": self.formula,
        }

    def __str__(self) -> str:
        arrow = "→" if self.oriented else "—"
        weight = "" if self.weight is None else f"weight {self.weight:.3g}, "
        return f"{self.source} {arrow} {self.target} ({weight}strength {self.strength:.2f})"


class AbsentEdge(BaseModel):
    """A pair that resamples often join and the graph does not."""

    source: str
    target: str
    confidence: float
    direction_confidence: float


class ResultData(BaseModel):
    """A DAG over a table's columns, as plain data. `Result` adds the questions and the exports."""

    version: Annotated[int, AfterValidator(check_version)] = Field(
        1, description="The layout of this JSON. An earlier one is brought up to date when read."
    )
    nodes: list[str]
    edges: list[Edge]
    hidden: list[HiddenCause] = Field([], description="Unmeasured common causes of some nodes.")
    order: list[str] = Field(description="A topological order: causes before effects.")
    potential: dict[str, float] = Field(description="Rises along every edge.")
    columns: list[Column] = Field([], description="What each node's column was taken to be.")
    rows_used: int
    notes: list[Note] = []
    params: dict[str, Any] = {}
    diagnostics: dict[str, Any] = {}
    check: Check | None = optional("With `graph`: whether the data agrees with it.")
    context: Context | None = optional("The unit, the time and the lags; absent if there are none.")
    levels: dict[str, list[str]] | None = optional(
        "The levels of each category. With two, a weight counts the first as 0, the second as 1."
    )
    absent_edges: list[AbsentEdge] | None = optional("Frequent in resamples, not in the graph.")
    resampled_weights: list[list[float] | None] | None = optional(
        "For each edge, its weight or slope in each resample."
    )
    model: Model | None = optional("The fitted equations; absent if version 1 saved the result.")

    @model_validator(mode="after")
    def _upgrade(self) -> Self:
        self.columns = self.columns or columns_of_version_1(self.nodes, self.levels or {})
        if self.version == 1:
            for edge in self.edges:
                edge.sign = sign_of(edge.weight, edge.curve)
            self.version = RESULT_VERSION
        return self

    @property
    def adjacency(self) -> "Floats":
        """Entry [i, j] is the weight of nodes[i] → nodes[j], or else its signed strength."""
        import numpy as np

        index = {name: position for position, name in enumerate(self.nodes)}
        matrix = np.zeros((len(index), len(index)))
        for edge in self.edges:
            value = (edge.sign or 1) * edge.strength if edge.weight is None else edge.weight
            matrix[index[edge.source], index[edge.target]] = value
        return matrix

    @property
    def lags(self) -> int:
        """How many rows back the graph looks, whether that was given or chosen."""
        return self.context.lags if self.context else int(self.params.get("lags", 0))

    @property
    def unconnected(self) -> list[str]:
        """The nodes that have no edge."""
        joined = {end for edge in self.edges for end in (edge.source, edge.target)}
        return [node for node in self.nodes if node not in joined]

    def edge_columns(self) -> dict[str, list[Any]]:
        """The edges by column. Beyond the first five, a column is there if some edge has it."""
        rows = [{"source": e.source, "target": e.target, **e.attributes()} for e in self.edges]
        names = ["source", "target", "weight", "strength", "oriented"]
        for name in rows[0] if rows else ():
            if name not in names and any(row[name] is not None for row in rows):
                names.append(name)
        return {name: [row[name] for row in rows] for name in names}

    def to_frame(self, library: Literal["polars", "pandas"] = "polars") -> Any:
        """The edges as a dataframe, with the columns of `edge_columns`."""
        return import_module(library).DataFrame(self.edge_columns())

    def to_networkx(self) -> "networkx.DiGraph":
        """The DAG with every node, its `potential`, and the `attributes` that each edge has."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from((node, {"potential": self.potential[node]}) for node in self.nodes)
        for edge in self.edges:
            known = {name: value for name, value in edge.attributes().items() if value is not None}
            graph.add_edge(edge.source, edge.target, **known)
        return graph

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON data."""
        return self.model_dump(mode="json")

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        return cls.model_validate(data)

    def summary(self) -> str:
        """The size of the graph, in a line."""
        summary = f"{_count(len(self.nodes), 'variable')}, {_count(len(self.edges), 'edge')}"
        if open_count := sum(not edge.oriented for edge in self.edges):
            summary += f" ({open_count:,} of open direction)"
        if self.hidden:
            summary += f", {_count(len(self.hidden), 'hidden cause')}"
        return f"{summary}, from {_count(self.rows_used, 'row')}"

    def __repr__(self) -> str:
        return f"<Result: {self.summary()}>"

    def __str__(self) -> str:
        strongest = sorted(self.edges, key=lambda edge: -edge.strength)[:_MOST_EDGES_SHOWN]
        lines = [self.summary(), *(f"  {edge}" for edge in strongest)]
        if len(self.edges) > len(strongest):
            lines.append(f"  and {_count(len(self.edges) - len(strongest), 'weaker edge')}")
        lines += [f"  {cause}" for cause in self.hidden[:_MOST_EDGES_SHOWN]]
        lines += [self.check.statement] if self.check else []
        return "\n".join([*lines, *(f"Note: {note.message}" for note in self.notes)])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
