"""The formats that networkx writes. It is slow to import, so each function does that itself."""

import io
import json

from nocurl_core.formats.spelling import respell
from nocurl_core.spec.result import ResultData

_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"


def to_node_link(result: ResultData) -> str:
    """The JSON that `networkx.node_link_graph` reads."""
    import networkx

    return json.dumps(networkx.node_link_data(result.to_networkx()), ensure_ascii=False) + "\n"


def to_gml(result: ResultData) -> str:
    """GML, in which a node's label is its name."""
    import networkx

    return "\n".join(networkx.generate_gml(result.to_networkx())) + "\n"


def to_graphml(result: ResultData) -> str:
    """GraphML, in which a node's id is its name."""
    import networkx

    graph = networkx.relabel_nodes(result.to_networkx(), respell(result.nodes, _NOT_XML))
    out = io.BytesIO()
    networkx.write_graphml_xml(graph, out, named_key_ids=True)
    return out.getvalue().decode()
