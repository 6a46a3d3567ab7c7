"""Limits on the size of a table."""

from pydantic import BaseModel, PositiveInt


class Limits(BaseModel):
    """Input past these is refused. The service reads each from NOCURL_<NAME>."""

    max_bytes: PositiveInt = 20 * 2**30
    max_unpacked_bytes: PositiveInt = 100 * 2**30
    max_columns: PositiveInt = 10_000
    max_json_depth: PositiveInt = 32
