"""The formats that are a line of text for each edge."""

import csv
import io
from typing import Any

from nocurl_core.formats.latent import all_edges, all_nodes
from nocurl_core.formats.spelling import CONTROL, as_attributes, exact_name, respell
from nocurl_core.spec.graph_files import FORMULA
from nocurl_core.spec.result import ResultData

# DAGitty keeps two words for itself, and mistakes the members of every JavaScript object for nodes.
_RESERVED = (
    "graph|node|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|toLocaleString"
    r"|toString|valueOf|__proto__|__(?:define|lookup)[GS]etter__"
)
_UNSAFE_IN_DAGITTY = rf"""{CONTROL}|["\\]|^'|[',]$|^(?=(?:{_RESERVED})$)."""
# Round brackets mark a latent node, and square ones a node by which the rows were selected.
_UNSAFE_IN_TETRAD = rf"{CONTROL}|[\s,;]|^[(\[]|(?<=^Nodes):$"


def to_json(result: ResultData) -> str:
    """Everything in the result."""
    return result.model_dump_json() + "\n"


def to_csv(result: ResultData) -> str:
    """A row for each edge, then a row with no target for each unconnected node."""
    columns = result.edge_columns()
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows(map(as_cell, row) for row in zip(*columns.values(), strict=True))
    writer.writerows([as_cell(node), *[""] * (len(columns) - 1)] for node in result.unconnected)
    return out.getvalue()


def as_cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def to_dagitty(result: ResultData) -> str:
    """A plain DAG: pgmpy and DoWhy take no undirected edges, and pgmpy no escapes in names."""
    names = respell(all_nodes(result), _UNSAFE_IN_DAGITTY)
    latent = {cause.name for cause in result.hidden}
    nodes = []
    for name, spelling in names.items():
        marks = ["latent"] if name in latent else as_attributes(exact_name(name, spelling))
        nodes.append(f'"{spelling}"' + "".join(f" [{mark}]" for mark in marks))
    edges = [f'"{names[edge.source]}" -> "{names[edge.target]}"' for edge in all_edges(result)]
    return "\n".join(["dag {", *nodes, *edges, "}", ""])


def to_tetrad(result: ResultData) -> str:
    """Tetrad's text graph. It has no quoting, so a key at the end gives each respelt name."""
    names = respell(all_nodes(result), _UNSAFE_IN_TETRAD)
    latent = [names[cause.name] for cause in result.hidden]
    nodes = [*(names[node] for node in result.nodes), *(f"({name})" for name in latent)]
    lines = ["Graph Nodes:", ";".join(nodes), ""]
    if latent:
        # Tetrad skips this section. causal-learn, which does not know the brackets, needs it.
        lines += ["Latent Nodes:", ";".join(latent), ""]
    edges = [
        f"{number}. {names[edge.source]} {'-->' if edge.oriented else '---'} {names[edge.target]}"
        for number, edge in enumerate(all_edges(result), start=1)
    ]
    key = [f"// {spelling} is {name!r}" for name, spelling in names.items() if spelling != name]
    return "\n".join([*lines, "Graph Edges:", *edges, "", *key]).rstrip("\n") + "\n"
