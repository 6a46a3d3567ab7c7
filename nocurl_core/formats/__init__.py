"""Write a result in the formats that other tools read."""

from collections.abc import Callable
from typing import NamedTuple

from nocurl_core.errors import ParameterError, suggest
from nocurl_core.formats import drawing, graphs, text
from nocurl_core.spec.result import ResultData


class Format(NamedTuple):
    """`extension` has no leading dot."""

    media_type: str
    extension: str
    write: Callable[[ResultData], str]


FORMATS = {
    "json": Format("application/json", "json", text.to_json),
    "csv": Format("text/csv", "csv", text.to_csv),
    "node-link": Format("application/json", "node-link.json", graphs.to_node_link),
    "gml": Format("text/plain", "gml", graphs.to_gml),
    "graphml": Format("application/graphml+xml", "graphml", graphs.to_graphml),
    "dot": Format("text/vnd.graphviz", "dot", drawing.to_dot),
    "dagitty": Format("text/plain", "dagitty", text.to_dagitty),
    "tetrad": Format("text/plain", "tetrad.txt", text.to_tetrad),
    "svg": Format("image/svg+xml", "svg", drawing.to_svg),
}


def render(result: ResultData, format: str) -> str:
    """The result as the text of a file in one of `FORMATS`."""
    if format not in FORMATS:
        raise ParameterError(
            f"Unknown format {format!r}.{suggest(format, FORMATS)} "
            f"The formats are {', '.join(FORMATS)}."
        )
    return FORMATS[format].write(result)
