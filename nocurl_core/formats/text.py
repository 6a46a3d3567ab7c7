"""The formats that are a line of text for each edge."""

import csv
import io
import re
from typing import Any

from nocurl_core.formats.spelling import CONTROL, respell
from nocurl_core.spec.result import ResultData

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def to_json(result: ResultData) -> str:
    """Everything in the result."""
    return result.model_dump_json() + "\n"


def to_csv(result: ResultData) -> str:
    """A row for each edge, then a row with no target for each unconnected node."""
    columns = result.edge_columns()
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))
    writer.writerows([_cell(node), *[""] * (len(columns) - 1)] for node in result.unconnected)
    return out.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    # A spreadsheet would run such a name as a formula.
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def to_dagitty(result: ResultData) -> str:
    """A plain DAG: pgmpy and DoWhy take no undirected edges, and pgmpy no escapes in names."""
    names = respell(result.nodes, rf"""{CONTROL}|["\\]|^'|[',]$""")
    nodes = [f'"{name}"' for name in names.values()]
    edges = [f'"{names[edge.source]}" -> "{names[edge.target]}"' for edge in result.edges]
    return "\n".join(["dag {", *nodes, *edges, "}", ""])


def to_tetrad(result: ResultData) -> str:
    """Tetrad's text graph. It has no quoting, so a key at the end gives each respelt name."""
    names = respell(result.nodes, rf"{CONTROL}|[\s,;]|^\(|(?<=^Nodes):$")
    edges = [
        f"{number}. {names[edge.source]} {'-->' if edge.oriented else '---'} {names[edge.target]}"
        for number, edge in enumerate(result.edges, start=1)
    ]
    key = [f"// {spelling} is {name!r}" for name, spelling in names.items() if spelling != name]
    lines = ["Graph Nodes:", ";".join(names.values()), "", "Graph Edges:", *edges, "", *key]
    return "\n".join(lines).rstrip("\n") + "\n"
