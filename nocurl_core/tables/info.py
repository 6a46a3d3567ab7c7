"""The description of a table. It imports no numeric library."""

from pydantic import BaseModel, Field

from nocurl_core.spec.notes import Note


class ColumnInfo(BaseModel):
    """How one column was read."""

    name: str
    type: str = Field(description="number, category, timestamp, id, text or nested.")
    missing: int = Field(description="The number of rows with no value.")
    used: bool = Field(description="Whether the column becomes a node.")
    reason: str | None = Field(None, description="Why it does not.")
    levels: list[str] | None = Field(None, description="A category's levels.")


class TableInfo(BaseModel):
    """How a table was read."""

    rows: int
    format: str
    sheets: list[str] = Field([], description="A workbook's sheets.")
    notes: list[Note] = []
    columns: list[ColumnInfo]
