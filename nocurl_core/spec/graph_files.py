"""Read the graph files that `formats` writes back to [cause, effect] pairs."""

import ast
import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from nocurl_core.spec.dot import read_dot

# The node attribute that holds a name, percent-encoded, where a format cannot spell it.
EXACT_NAME = "column"
# DoWhy's way to mark a node as latent.
LATENT = {"observed": "no"}
# A spreadsheet would run such a name, so CSV puts a ' before it, and before one that looks guarded.
FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")

_CSV_HEADER = re.compile(r'"?source"?([,;\t])"?target\b')
_TETRAD_KEY = re.compile(r"""// (\S+) is ('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


class _Graph(NamedTuple):
    attributes: Mapping[str, Mapping[str, Any]]
    edges: list[tuple[str, str]]


def read_graph(text: str) -> list[tuple[str, str]]:
    """The edges between measured columns. An open edge counts in the direction it is written.

    Raises `ValueError`.
    """
    text = text.removeprefix("\ufeff").lstrip()
    reader = next((read for start, read in _READERS if re.match(start, text)), None)
    if reader is None:
        raise ValueError(
            "give [cause, effect] pairs, or the text (not the name) of a graph file: "
            "json, csv, node-link, gml, graphml, dot, dagitty or tetrad"
        )
    try:
        attributes, edges = reader(text)
        names = {node: _exact_name(node, of) for node, of in attributes.items()}
        latent = {node for node, of in attributes.items() if _is_latent(of)}
        return [(names.get(a, a), names.get(b, b)) for a, b in edges if not {a, b} & latent]
    except Exception as error:  # Each library's parser raises many kinds.
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise ValueError(f"the graph file cannot be read: {cause}") from None


def _exact_name(node: str, attributes: Mapping[str, Any]) -> str:
    return unquote(attributes[EXACT_NAME]) if EXACT_NAME in attributes else node


def _is_latent(attributes: Mapping[str, Any]) -> bool:
    return "latent" in attributes or attributes.get("observed") == LATENT["observed"]


def _from_json(text: str) -> _Graph:
    """A whole result, or its node-link form."""
    data = json.loads(text)
    nodes = {node["id"]: node for node in data.get("nodes", []) if isinstance(node, dict)}
    return _Graph(nodes, [(edge["source"], edge["target"]) for edge in data["edges"]])


def _from_csv(text: str) -> _Graph:
    def name(cell: str) -> str:
        return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell

    # A spreadsheet may have saved it with another delimiter.
    (delimiter,) = _CSV_HEADER.findall(text)[:1]
    _, *rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    return _Graph({}, [(name(row[0]), name(row[1])) for row in rows if any(row[1:2])])


def _from_gml(text: str) -> _Graph:
    import networkx

    return _from_networkx(networkx.parse_gml(text))


def _from_graphml(text: str) -> _Graph:
    import networkx

    if "<!DOCTYPE" in text or "<graphml" not in text:
        raise ValueError("it is XML, but not plain GraphML")
    return _from_networkx(networkx.parse_graphml(text))


def _from_networkx(graph: Any) -> _Graph:
    if not graph.is_directed():
        raise ValueError("its edges have no direction")
    return _Graph(dict(graph.nodes(data=True)), list(graph.edges()))


def _from_dot(text: str) -> _Graph:
    return _Graph(*read_dot(text))


def _from_tetrad(text: str) -> _Graph:
    lines = [line.strip() for line in text.split("\n")]
    keys = filter(None, map(_TETRAD_KEY.fullmatch, lines))
    names = {key[1]: ast.literal_eval(key[2]) for key in keys}
    latent = {node[1:-1] for node in re.split("[;,]", lines[1]) if node.startswith("(")}
    edges = _tetrad_edges(lines[lines.index("Graph Edges:") + 1 :])
    return _Graph({}, [(names.get(a, a), names.get(b, b)) for a, b in edges if not {a, b} & latent])


def _tetrad_edges(lines: list[str]) -> Iterator[tuple[str, str]]:
    for line in lines:
        if re.fullmatch(r"Graph \w+:|.* Triples:", line):
            return
        if not line or line.startswith("//"):
            continue
        edge = re.match(r"(?:\d+\.\s+)?(\S+)\s+(-->|---|<--|<->)\s+(\S+)", line)
        if edge is None:
            raise ValueError(f"{line[:60]!r} is not an edge such as a --> b")
        if edge[2] != "<->":
            yield (edge[3], edge[1]) if edge[2] == "<--" else (edge[1], edge[3])


_READERS = [
    (r"\{", _from_json),
    (_CSV_HEADER.pattern, _from_csv),
    (r"graph\s*\[", _from_gml),
    (r"<", _from_graphml),
    (r"(strict\s+)?(digraph|dag)\b", _from_dot),
    (r"Graph Nodes:", _from_tetrad),
]
