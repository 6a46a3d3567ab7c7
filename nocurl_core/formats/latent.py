"""Hidden causes as the nodes and edges of a graph file."""

from nocurl_core.spec.hidden import HiddenCause
from nocurl_core.spec.result import Edge, ResultData


def all_nodes(result: ResultData) -> list[str]:
    """The columns, then the hidden causes."""
    return [*result.nodes, *(cause.name for cause in result.hidden)]


def all_edges(result: ResultData) -> list[Edge]:
    """The edges between columns, then those from hidden causes."""
    return [*result.edges, *(edge for cause in result.hidden for edge in edges_of(cause))]


def edges_of(cause: HiddenCause) -> list[Edge]:
    """Strongest first. They have no weight or sign: the cause's opposite fits as well."""
    return [
        Edge(
            source=cause.name,
            target=column,
            weight=None,
            strength=cause.strengths[column],
            oriented=True,
            confidence=cause.confidence,
        )
        for column in cause.columns
    ]
