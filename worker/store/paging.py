"""Pages of a list, newest first, of bounded size."""

from itertools import accumulate
from typing import Any

from sqlalchemy import Column, Connection, RowMapping, Select, Text, cast, func

# A page ends once the large column of its rows has passed this.
_PAGE_CHARACTERS = 2**21


def read_page(
    connection: Connection, query: Select[Any], large: Column[Any], before: str | None, count: int
) -> tuple[list[RowMapping], str | None]:
    """At most `count` rows with ids under `before`, and the `before` of the next page, if any."""
    row_id = large.table.c.id
    query = query.order_by(row_id.desc())
    if before:
        query = query.where(row_id < before)
    sizes = query.with_only_columns(row_id, func.coalesce(func.length(cast(large, Text)), 0))
    found = connection.execute(sizes.limit(count + 1)).all()
    starts = accumulate((size for _, size in found), initial=0)
    ids = [row.id for row, start in zip(found, starts, strict=False) if start < _PAGE_CHARACTERS]
    ids = ids[:count]
    rows = connection.execute(query.where(row_id.in_(ids))).mappings()
    return list(rows), ids[-1] if len(ids) < len(found) else None
