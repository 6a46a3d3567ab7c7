"""Write the rows of a what-if as a file."""

import io
from typing import TYPE_CHECKING, Literal

from pydantic_core import to_json

from nocurl_core.formats.text import as_cell
from nocurl_core.spec.notes import Note

if TYPE_CHECKING:
    import polars as pl

RowFormat = Literal["json", "csv", "parquet"]
MEDIA_TYPES: dict[RowFormat, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}
# The key in a Parquet file's metadata that holds the notes, as JSON.
NOTES_KEY = "nocurl.notes"


def write_rows(frame: "pl.DataFrame", notes: list[Note], format: RowFormat) -> bytes:
    """CSV has no place for the notes."""
    if format == "json":
        # Column by column, so that one column at a time is Python objects.
        columns = [
            b"%b:%b" % (to_json(each.name), to_json(each.to_list(), inf_nan_mode="null"))
            for each in frame
        ]
        return b'{"columns":{%b},"notes":%b}' % (b",".join(columns), to_json(notes))
    file = io.BytesIO()
    if format == "csv":
        _for_spreadsheets(frame).write_csv(file)
    else:
        frame.write_parquet(file, metadata={NOTES_KEY: to_json(notes).decode()})
    return file.getvalue()


def _for_spreadsheets(frame: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    def guarded(column: pl.Series) -> pl.Series:
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
            column = column.replace({text: as_cell(text) for text in column.unique().drop_nulls()})
        return column.alias(as_cell(column.name))

    return pl.DataFrame([guarded(column) for column in frame])
