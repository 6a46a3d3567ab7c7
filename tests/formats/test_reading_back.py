"""Every graph file gives its edges back, with the exact names."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core.formats import FORMATS
from nocurl_core.spec.graph_files import read_graph
from tests.faces.graphs import edge, graph
from tests.formats.samples import CONFOUNDED

each_format = pytest.mark.parametrize("format", [name for name in FORMATS if name != "svg"])
NAMES = st.text(min_size=1, max_size=5) | st.text("'=\"\\ _a&#;(/{}[\r\n%", min_size=1, max_size=4)


def pairs(result):
    return sorted((each.source, each.target) for each in result.edges)


@each_format
def test_the_measured_edges_come_back(format):
    assert sorted(read_graph(CONFOUNDED.export(format))) == pairs(CONFOUNDED)
    assert read_graph(graph([], loose=["a", "b"]).export(format)) == []


@each_format
@given(names=st.lists(NAMES, min_size=2, max_size=8, unique=True))
def test_any_name_comes_back(format, names):
    result = graph([edge(*pair) for pair in pairwise(names)])
    assert sorted(read_graph(result.export(format))) == pairs(result)


@each_format
def test_a_file_saved_on_windows_is_read(format):
    result = graph([edge("é", "b c"), edge("b c", "d")])
    saved = "\ufeff" + "\r\n".join(result.export(format).splitlines())
    assert sorted(read_graph(saved)) == pairs(result)


@pytest.mark.parametrize(
    "text",
    [
        "digraph mine { rankdir=LR; a -> b -> c [color=red] // a -> c\n }",
        'dag {\nbb="0,0,1,1"\na [exposure,pos="0,1"]\nu [latent]\na->b\nc <- b\nu -> a\na <-> c\n}',
        "source;target\na;b\n\nb;c\nd;\n",
        "Graph Nodes:\na;b;c\n\nGraph Edges:\n1. a --> b dd\n\nc <-- b\n\nGraph Attributes:\nN: 1",
    ],
)
def test_a_file_edited_by_hand_is_read(text):
    assert read_graph(text) == [("a", "b"), ("b", "c")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("graph.dot", "not the name"),
        (CONFOUNDED.export("svg"), "not plain GraphML"),
        ("digraph { a -> { b c } }", "write each edge"),
        ("digraph { a -- b }", "write each edge"),
        ("digraph { a -> b", "the end"),
        ('graph [ node [ id 0 label "a" ] ]', "no direction"),
        ("graph [" + "a [" * 5000, "cannot be read"),
        ('{"nodes": []}', "lacks 'edges'"),
        ("Graph Nodes:\na;b\n\nGraph Edges:\n1. a o-o b", "not an edge"),
    ],
    ids=lambda value: value[:20],
)
def test_another_text_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_graph(text)
