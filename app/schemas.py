"""The shapes of requests and replies. A job's is in worker/records.py."""

from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, model_validator

from nocurl_core.model.effects import Effect
from nocurl_core.spec.notes import Note
from nocurl_core.tables.info import TableInfo
from worker.records import Job, StoredDataset

Item = TypeVar("Item", bound=Job | StoredDataset)

MOST_PARAMS_BYTES = 4 * 2**20

_NODES = ["rain", "wet", "slip"]
_TABLE: JsonValue = {
    "columns": ["rain", "wet"],
    "rows": [[0.1, 0.3], [2.4, 4.1], [1.2, 2.5], [0.7, 1.0], [3.1, 5.8], [1.8, 3.0]],
}
_MATRIX = [[0, 1.8, 0], [0, 0, 0.6], [0, 0, 0]]


class Page(BaseModel, Generic[Item]):
    """Part of a list, newest first."""

    items: list[Item]
    next: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")


class Dataset(TableInfo, StoredDataset):
    """An uploaded table, and how it was read."""


class Sample(BaseModel):
    """Evenly spread rows of a dataset, by column."""

    columns: dict[str, list[Any]] = Field(examples=[{"rain": [0.1, 2.4], "wet": [0.3, None]}])


class InlineTable(BaseModel):
    """A table inside the request."""

    # Written as text, an infinity reaches the reader, which names its cell.
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")

    columns: list[str]
    rows: list[list[Any]]


class JobRequest(BaseModel):
    """A job on a stored dataset, or on a table given inline."""

    model_config = ConfigDict(
        extra="forbid", json_schema_extra={"examples": [{"data": _TABLE, "params": {"seed": 1}}]}
    )

    dataset_id: str | None = None
    data: InlineTable | None = None
    params: dict[str, Any] | None = None
    name: str | None = Field(None, description="What to call the job. By default, as its table.")

    @model_validator(mode="after")
    def _check_one_table(self) -> Self:
        if (self.dataset_id is None) == (self.data is None):
            raise ValueError("give either dataset_id or data")
        return self


class JobOrder(NamedTuple):
    """A request for a job, in any form, without its table."""

    dataset_id: str | None
    params: dict[str, Any]
    name: str | None


class Adjacency(BaseModel):
    """A weighted graph: matrix[i][j] is the edge from nodes[i] to nodes[j], or 0."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    nodes: list[str] = Field(min_length=1, examples=[_NODES])
    matrix: list[list[float]] = Field(examples=[_MATRIX])

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        size = len(self.nodes)
        if len(set(self.nodes)) < size:
            raise ValueError("two nodes have the same name")
        if len(self.matrix) != size or any(len(row) != size for row in self.matrix):
            raise ValueError(f"the matrix must be {size} × {size}, as there are {size} nodes")
        return self


class NodeLink(BaseModel):
    """A result in the format `node-link`, which networkx reads."""

    directed: bool
    multigraph: bool
    nodes: list[dict[str, Any]]
    edges: list[dict[str, Any]]


class Order(BaseModel):
    """Causes before their effects."""

    order: list[str] = Field(examples=[_NODES])


class Ranking(BaseModel):
    """Total effects, strongest first."""

    items: list[Effect]


class Rows(BaseModel):
    """Rows by column, in the order in which they were sent."""

    columns: dict[str, list[Any]] = Field(examples=[{"rain": [1.0, 1.0], "wet": [1.9, None]}])
    notes: list[Note]


class RemovedEdge(BaseModel):
    source: str
    target: str
    weight: float


class Projection(Order, Adjacency):
    """The nearest DAG."""

    potential: dict[str, float] = Field(description="Rises along every edge that was kept.")
    removed: list[RemovedEdge]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str


class Readiness(BaseModel):
    """Whether a job submitted now would run."""

    database: bool
    broker: bool | None = Field(description="Null when the service runs its own jobs.")
    workers: int
