"""The description of a table. It imports no numeric library."""

from pydantic import BaseModel, Field

from nocurl_core.spec.notes import Note
from nocurl_core.spec.schema import Column


class ColumnInfo(BaseModel):
    """How one column was read."""

    name: str
    type: str = Field(description="number, category, timestamp, id, text or nested.")
    missing: int = Field(description="The number of rows with no value.")
    used: bool = Field(description="Whether the column becomes a node.")
    reason: str | None = Field(None, description="Why it does not.")
    levels: list[str] | None = Field(None, description="A category's or a condition's labels.")
    is_numeric: bool = Field(False, description="Whether `columns` can have it used as a number.")
    examples: list[float] = Field([], description="The first few values of a number in use.")


class TableInfo(BaseModel):
    """How a table was read."""

    rows: int
    format: str
    sheets: list[str] = Field([], description="A workbook's sheets.")
    sheet: str | None = Field(None, description="The one that was read.")
    notes: list[Note] = []
    columns: list[ColumnInfo]


class Preview(TableInfo):
    """How a job with given parameters would take a table."""

    unit: list[str] = Field(description="The columns that say whose row it is.")
    time: list[str] = Field(description="The columns that say when.")
    nodes: list[Column] = Field([], description="What each column in use would be taken to be.")
    problem: str | None = Field(None, description="Why the job would fail, if that is known.")
