"""Parameters that say how a table is read and which of its columns are used."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

_DELIMITER_NAMED = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
}


# The options that say how a file is read, whichever of its columns are used.
FILE_OPTIONS = {"sheet", "header_row", "delimiter", "decimal", "encoding", "date_order"}


class ReadOptions(BaseModel):
    """How to read a table. What is not set is told from the table itself."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    columns: list[str] | None = Field(None, description="Use only these columns.")
    exclude: list[str] | None = Field(None, description="Leave these columns out.")
    categorical: list[str] | None = Field(None, description="Treat these columns as categories.")
    sheet: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="The workbook's sheet: name, or number from 1.",
    )
    header_row: int | None = Field(
        None, ge=0, le=10_000, description="The line with the column names, from 1; 0 for none."
    )
    delimiter: str | None = Field(
        None, description="Between cells: one character, or comma, semicolon, tab, pipe or space."
    )
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    encoding: str | None = Field(None, description="A text file's encoding, such as cp1252.")
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read a timestamp such as 01/02/2026."
    )

    @field_validator("delimiter")
    @classmethod
    def _check_delimiter(cls, value: str | None) -> str | None:
        if value is None:
            return None
        mark = _DELIMITER_NAMED.get(value, value)
        if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
            raise ValueError("must be one punctuation mark, tab or space")
        return mark

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str | None) -> str | None:
        if value is not None:
            try:
                "\n".encode(value)
            except (LookupError, ValueError):
                raise ValueError(f"{value!r} is not a known text encoding") from None
        return value
