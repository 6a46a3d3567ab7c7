"""Each export is loaded by the tool that it is for."""

import csv
import importlib
import io
import json
import shutil
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import ParameterError, Result
from nocurl_core.formats import FORMATS
from nocurl_core.formats.spelling import printable, respell
from tests.faces.graphs import awkward_graph, edge, graph

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = awkward_graph()


@pytest.fixture
def tool(missing):
    def load(module):
        try:
            return importlib.import_module(module)
        except ModuleNotFoundError:
            return missing(module)

    return load


def plain(name):
    """A name with stand-ins undone, as far as they can be."""
    letters = unicodedata.normalize("NFKC", name)
    return "".join(letter if letter.isprintable() else "_" for letter in letters)


def assert_same_graph(nodes, edges, result=AWKWARD, spell=plain):
    assert sorted(map(spell, nodes)) == sorted(map(spell, result.nodes))
    found = {(spell(source), spell(target)) for source, target in edges}
    assert found == {(spell(each.source), spell(each.target)) for each in result.edges}


def svg_texts(svg, kind):
    groups = ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='{kind}']")
    # Graphviz keeps runs of spaces by making them unbreakable.
    return [group.findtext(f"{SVG}text", "").replace("\xa0", " ") for group in groups]


def test_json_gives_the_result_back():
    assert json.loads(AWKWARD.export("json")) == AWKWARD.to_dict()
    assert Result.from_dict(AWKWARD.to_dict()) == AWKWARD


@pytest.mark.parametrize(
    ("format", "load", "spell"),
    [
        ("node-link", lambda text: nx.node_link_graph(json.loads(text)), str),
        ("gml", nx.parse_gml, str),
        ("graphml", nx.parse_graphml, lambda name: name.replace("\x1b", "_")),
    ],
)
def test_networkx_reads_names_and_numbers(format, load, spell):
    loaded = load(AWKWARD.export(format))
    assert type(loaded) is nx.DiGraph
    assert_same_graph(loaded.nodes, loaded.edges, spell=spell)
    for each in AWKWARD.edges:
        attributes = loaded.edges[spell(each.source), spell(each.target)]
        assert attributes.get("weight") == each.weight
        assert attributes.get("confidence") == each.confidence
        assert attributes["oriented"] == each.oriented


def test_csv_has_every_node_and_no_formula():
    result = graph(
        [edge("=1+1", "@x", -2.0), edge("-a", " +b"), edge('a "b",\r温', "\tc")], loose=["=d"]
    )
    rows = list(csv.DictReader(io.StringIO(result.export("csv"), newline="")))
    assert [(row["source"], row["target"], row["weight"]) for row in rows] == [
        ("'=1+1", "'@x", "-2.0"),
        ("'-a", "' +b", "1.0"),
        ('a "b",\r温', "'\tc", "1.0"),
        ("'=d", "", ""),
    ]


def test_graphviz_draws_dot_with_the_names_as_labels(missing):
    program = shutil.which("dot") or missing("Graphviz")
    run = subprocess.run(
        [program, "-Tsvg"], input=AWKWARD.export("dot").encode(), capture_output=True, check=True
    )
    assert not run.stderr
    assert sorted(svg_texts(run.stdout, "node")) == sorted(map(printable, AWKWARD.nodes))
    assert len(svg_texts(run.stdout, "edge")) == len(AWKWARD.edges)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["gml", "dot", "dagitty"])
def test_dowhy_reads_the_graph(tool, format):
    load = tool("dowhy.causal_graph").CausalGraph
    loaded = load([], [], AWKWARD.export(format), observed_node_names=AWKWARD.nodes)._graph
    assert_same_graph(loaded.nodes, loaded.edges)


@pytest.mark.filterwarnings("ignore")
def test_pgmpy_reads_dagitty(tool):
    loaded = tool("pgmpy.base").DAG.from_dagitty(AWKWARD.export("dagitty"))
    assert_same_graph(loaded.nodes, loaded.edges)


def test_causal_learn_reads_tetrad(tool, tmp_path):
    path = tmp_path / "graph.txt"
    path.write_text(AWKWARD.export("tetrad"), encoding="utf-8")
    loaded = tool("causallearn.utils.TXT2GeneralGraph").txt2generalgraph(path)

    def spell(name):
        return plain(name).replace(" ", "_")

    def key(source, target, oriented):
        return (tuple if oriented else frozenset)((spell(source), spell(target)))

    assert list(map(spell, loaded.get_node_names())) == list(map(spell, AWKWARD.nodes))
    assert {
        key(each.node1.name, each.node2.name, each.endpoint2.name == "ARROW")
        for each in loaded.get_graph_edges()
    } == {key(each.source, each.target, each.oriented) for each in AWKWARD.edges}
    assert """// a_"b" is 'a "b"'""" in path.read_text(encoding="utf-8")


@given(st.lists(st.text("a _2:：", max_size=4), unique=True))
def test_respelt_names_stay_distinct(names):
    spellings = respell(names, "[ :]")
    assert len(set(spellings.values())) == len(names)
    assert all(name and not {" ", ":"} & set(name) for name in spellings.values())


@given(st.lists(st.text(max_size=6) | st.text('&#;\\"<>%N1', max_size=6), min_size=2, unique=True))
def test_svg_shows_any_name_as_text(names):
    svg = graph([edge(*names[:2])], loose=names[2:]).export("svg")
    expected = [printable(name).replace("\xa0", " ") for name in names]
    assert sorted(svg_texts(svg, "node")) == sorted(expected)


def test_svg_shows_sign_strength_confidence_and_open_directions():
    result = graph(
        [
            edge("a", "b", 2.0, strength=0.9, confidence=1.0),
            edge("a", "c", -2.0, strength=0.1, confidence=0.4, oriented=False),
        ]
    )
    svg = result.export("svg")
    sure, doubtful = ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='edge']")
    thick, thin = sure.find(f"{SVG}path").attrib, doubtful.find(f"{SVG}path").attrib
    assert thick["stroke"] != thin["stroke"]
    assert float(thick["stroke-width"]) > float(thin["stroke-width"])
    assert float(thin["stroke-opacity"]) < float(thick.get("stroke-opacity", 1))
    assert "stroke-dasharray" in thin and "stroke-dasharray" not in thick
    assert sure.find(f"{SVG}polygon") is not None and doubtful.find(f"{SVG}polygon") is None
    assert svg_texts(svg, "edge") == ["+2 (100%)", "−2 (40%)"]
    assert "Only" not in svg


def test_a_large_svg_keeps_the_strongest_edges_and_says_so():
    result = graph([edge(f"v{n}", f"v{n + 1}", strength=n / 5000) for n in range(5000)])
    svg = result.export("svg")
    assert set(svg_texts(svg, "node")) == {f"v{n}" for n in range(4850, 5001)}
    assert "5,000 edges" in svg and "Only the 150 strongest edges are shown" in svg


def test_threads_can_draw_at_once():
    with ThreadPoolExecutor(4) as pool:
        drawings = list(pool.map(AWKWARD.export, ["svg"] * 12))
    assert len(set(drawings)) == 1


@pytest.mark.parametrize("format", FORMATS)
def test_a_graph_without_edges_still_has_its_nodes(format):
    text = graph([], loose=["first", "second"]).export(format)
    assert "first" in text and "second" in text


def test_an_unknown_format_names_the_nearest():
    with pytest.raises(ParameterError, match="Did you mean 'graphml'"):
        AWKWARD.export("graphxml")
