"""Read the part of the DOT language that Graphviz and DAGitty share, without subgraphs."""

import re
from collections import defaultdict, deque

_TOKEN = re.compile(
    r'//.*|/\*[\s\S]*?(?:\*/|\Z)|("(?:[^"\\]|\\[\s\S])*+"|<->|->|<-|--|-?[\w.]+|[^\s;,])'
)
_DEFAULTS = ("graph", "node", "edge")
# DAGitty's <-> stands for a hidden common cause, which is no edge.
_ARROWS = ("->", "<-", "<->")

Attributes = dict[str, str]


def read_dot(text: str) -> tuple[dict[str, Attributes], list[tuple[str, str]]]:
    """Each node's attributes, and the edges. Raises `ValueError`."""
    body = text[text.find("{") + 1 :]
    # An empty token marks the end.
    tokens = deque([*filter(None, _TOKEN.findall(body)), ""])
    nodes: dict[str, Attributes] = defaultdict(dict)
    edges = []
    while tokens[0] != "}":
        is_default = tokens[0] in _DEFAULTS
        node = _word(tokens)
        is_node = not is_default and tokens[0] not in (*_ARROWS, "=")
        if tokens[0] == "=":
            tokens.popleft()
            _word(tokens)
        while tokens[0] in _ARROWS:
            arrow, other = tokens.popleft(), _word(tokens)
            if arrow != "<->":
                edges.append((node, other) if arrow == "->" else (other, node))
            node = other
        attributes = _attributes(tokens)
        if is_node:
            nodes[node] |= attributes
    return nodes, edges


def _attributes(tokens: deque[str]) -> Attributes:
    attributes = {}
    if tokens[0] == "[":
        tokens.popleft()
        while tokens[0] != "]":
            attributes[key := _word(tokens)] = ""
            if tokens[0] == "=":
                tokens.popleft()
                attributes[key] = _word(tokens)
        tokens.popleft()
    return attributes


def _word(tokens: deque[str]) -> str:
    token = tokens.popleft()
    if len(token) > 1 and token.startswith('"'):
        return token[1:-1].replace('\\"', '"')
    if not re.fullmatch(r"-?[\w.]+", token):
        found = repr(token) if token else "the end"
        raise ValueError(f'a name must stand in place of {found}; write each edge as "a" -> "b"')
    return token
