"""What a reader of the graph must know besides its edges, for the terminal and the notebook."""

from collections import defaultdict

from nocurl_core.spec.notes import listing
from nocurl_core.spec.result import ResultData
from nocurl_core.spec.schema import Column

_KINDS = {
    "count": "counts",
    "mostly_zero": "mostly zero",
    "ordinal": "ordered levels",
    "yes_no": "yes or no",
    "category": "categories",
}
_ROLES = {"formula": "computed from others", "indicator": "parts of one category"}


def remarks(result: ResultData) -> dict[str, list[str]]:
    """Lines under their headings. A heading with nothing to say is left out."""
    sections = {
        "Check of your graph": [result.check.statement] if result.check else [],
        "Hidden causes": [f"{cause.name}: {listing(cause.columns)}" for cause in result.hidden],
        "Columns taken as": _columns(result),
    }
    return {heading: lines for heading, lines in sections.items() if lines}


def _columns(result: ResultData) -> list[str]:
    """Plain numbers go without saying."""
    names = defaultdict(list)
    for column in result.columns:
        if not column.is_unused and (description := _description(column)):
            names[description].append(column.name)
    return [f"{description}: {listing(each)}" for description, each in names.items()]


def _description(column: Column) -> str | None:
    kind = _ROLES.get(column.role) or _KINDS.get(column.kind)
    return f"{kind or 'numbers'}, on a log scale" if column.scale else kind
