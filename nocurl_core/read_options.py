"""Parameters that say how a table is read and which of its columns are used."""

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """How to read a table."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    columns: list[str] | None = Field(None, description="Use only these columns.")
    exclude: list[str] | None = Field(None, description="Leave these columns out.")
    categorical: list[str] | None = Field(None, description="Treat these columns as categories.")
