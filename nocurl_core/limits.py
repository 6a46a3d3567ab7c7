"""Limits on the size of a table."""

from pydantic import BaseModel, PositiveInt

from nocurl_core.errors import LimitError

_COUNTS = {
    "max_bytes": "bytes",
    "max_unpacked_bytes": "bytes once unpacked",
    "max_document_bytes": "bytes of workbook or JSON, which unlike CSV and Parquet are read whole",
    "max_columns": "columns",
    "max_json_depth": "levels of JSON nesting",
}


class Limits(BaseModel):
    """Input past these is refused. The service reads each from NOCURL_<NAME>."""

    max_bytes: PositiveInt = 20 * 2**30
    max_unpacked_bytes: PositiveInt = 100 * 2**30
    max_document_bytes: PositiveInt = 2 * 2**30
    max_columns: PositiveInt = 10_000
    max_json_depth: PositiveInt = 32

    def check(self, name: str, amount: int) -> None:
        """Raise `LimitError` if `amount` is past the limit called `name`."""
        limit = getattr(self, name)
        if amount > limit:
            raise LimitError(
                f"The table is past the limit of {limit:,} {_COUNTS[name]}. "
                f"Send a smaller table, or raise {name} (NOCURL_{name.upper()})."
            )
