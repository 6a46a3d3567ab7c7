"""The formats that networkx writes. It is slow to import, so each function does that itself."""

import io
import json
from typing import TYPE_CHECKING

from nocurl_core.formats.latent import all_nodes, edges_of
from nocurl_core.formats.spelling import exact_name, respell
from nocurl_core.spec.graph_files import LATENT
from nocurl_core.spec.result import ResultData

if TYPE_CHECKING:
    import networkx

_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def to_node_link(result: ResultData) -> str:
    """The JSON that `networkx.node_link_graph` reads."""
    import networkx

    return json.dumps(networkx.node_link_data(_graph(result)), ensure_ascii=False) + "\n"


def to_gml(result: ResultData) -> str:
    """GML, in which a node's label is its name."""
    import networkx

    return "\n".join(networkx.generate_gml(_graph(result))) + "\n"


def to_graphml(result: ResultData) -> str:
    """GraphML, in which a node's id is its name."""
    import networkx

    graph, ids = _graph(result), respell(all_nodes(result), _NOT_XML)
    networkx.set_node_attributes(graph, {node: exact_name(node, ids[node]) for node in graph})
    out = io.BytesIO()
    networkx.write_graphml_xml(networkx.relabel_nodes(graph, ids), out, named_key_ids=True)
    return out.getvalue().decode()


def _graph(result: ResultData) -> "networkx.DiGraph":
    graph = result.to_networkx()
    below_all = min(result.potential.values(), default=0.0) - 1
    for cause in result.hidden:
        graph.add_node(cause.name, potential=below_all, **LATENT)
        for edge in edges_of(cause):
            known = {name: value for name, value in edge.attributes().items() if value is not None}
            graph.add_edge(edge.source, edge.target, **known)
    return graph
