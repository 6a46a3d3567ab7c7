"""Each export is loaded by the tool that it is for."""

import csv
import importlib
import io
import json
import os
import shutil
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import ParameterError, Result
from nocurl_core.formats import FORMATS
from nocurl_core.formats.spelling import printable, respell
from tests.faces.graphs import edge, graph
from tests.formats.samples import AWKWARD, CONFOUNDED, hidden_cause

SVG = "{http://www.w3.org/2000/svg}"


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
        assert (attributes["oriented"], attributes["sign"]) == (each.oriented, each.sign)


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

    spell = underscored

    def key(source, target, oriented):
        return (tuple if oriented else frozenset)((spell(source), spell(target)))

    assert list(map(spell, loaded.get_node_names())) == list(map(spell, AWKWARD.nodes))
    assert {
        key(each.node1.name, each.node2.name, each.endpoint2.name == "ARROW")
        for each in loaded.get_graph_edges()
    } == {key(each.source, each.target, each.oriented) for each in AWKWARD.edges}
    assert """// a_"b" is 'a "b"'""" in path.read_text(encoding="utf-8")


def run_peer(command, **more):
    done = subprocess.run(command, capture_output=True, cwd=Path(__file__).parent / "peers", **more)
    assert done.returncode == 0, done.stderr[-500:]
    return json.loads(done.stdout)


@pytest.fixture
def peer(missing):
    """The path of a file that .ci/peers installs."""

    def find(pattern):
        cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
        return next((cache / "nocurl-test-peers").glob(pattern), None) or missing(pattern)

    return find


def assert_is_confounded(nodes, edges, latent, spell=plain):
    links = [edge(cause.name, column) for cause in CONFOUNDED.hidden for column in cause.columns]
    assert_same_graph(nodes, edges, graph(CONFOUNDED.edges + links, loose=["alone"]), spell)
    assert sorted(map(spell, latent)) == [spell("hidden 1"), spell("hidden 2")]


def underscored(name):
    return plain(name).replace(" ", "_")


def test_dagitty_reads_its_file(peer):
    members = ["graph", "constructor", "__proto__", "toString", "valueOf", "hasOwnProperty"]
    reserved = graph([edge(name, "z") for name in members])
    texts = json.dumps([result.export("dagitty") for result in (CONFOUNDED, reserved)])
    program = peer("lib/R/library/dagitty/js/dagitty-alg.js")
    first, second = run_peer([peer("bin/node"), "load_dagitty.js", program], input=texts.encode())
    assert_is_confounded(**first)
    assert_same_graph(second["nodes"], second["edges"], reserved)


def test_tetrad_reads_its_file(peer, tmp_path):
    (tmp_path / "graph.txt").write_text(CONFOUNDED.export("tetrad"), encoding="utf-8")
    java = [peer("bin/java"), "-Dstdout.encoding=UTF-8", "-cp", peer("**/tetrad-gui-7.6.8*.jar")]
    loaded = run_peer([*java, "LoadTetrad.java", tmp_path / "graph.txt"])
    # Tetrad sorts the ends of an open edge.
    written = {(underscored(e.source), underscored(e.target)): e for e in CONFOUNDED.edges}
    edges = []
    for source, target, is_directed in loaded["edges"]:
        known = written.get((plain(source), plain(target)))
        edges.append((source, target) if is_directed or known else (target, source))
        assert known is None or known.oriented == is_directed
    assert_is_confounded(loaded["nodes"], edges, loaded["latent"], underscored)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["gml", "dot", "dagitty"])
def test_dowhy_takes_hidden_causes_as_unobserved(tool, format):
    load = tool("dowhy.causal_graph").CausalGraph
    loaded = load([], [], CONFOUNDED.export(format), observed_node_names=CONFOUNDED.nodes)._graph
    unobserved = [node for node, seen in loaded.nodes(data="observed") if seen == "no"]
    # DoWhy also takes a respelt name for one that is not in the table.
    latent = [node for node in unobserved if node.startswith("hidden")]
    assert_is_confounded(loaded.nodes, loaded.edges, latent)


@pytest.mark.filterwarnings("ignore")
def test_pgmpy_takes_hidden_causes_as_latent(tool):
    loaded = tool("pgmpy.base").DAG.from_dagitty(CONFOUNDED.export("dagitty"))
    assert_is_confounded(loaded.nodes, loaded.edges, loaded.latents)


def test_causal_learn_reads_hidden_causes(tool, tmp_path):
    (path := tmp_path / "graph.txt").write_text(CONFOUNDED.export("tetrad"), encoding="utf-8")
    loaded = tool("causallearn.utils.TXT2GeneralGraph").txt2generalgraph(path)
    children = loaded.get_children(loaded.get_node("hidden_1"))
    assert {child.name for child in children} == set(CONFOUNDED.hidden[0].columns)


@pytest.mark.parametrize("load", [nx.parse_gml, nx.parse_graphml])
def test_networkx_finds_hidden_causes_marked(load):
    loaded = load(CONFOUNDED.export(load.__name__.removeprefix("parse_")))
    assert nx.get_node_attributes(loaded, "observed") == {"hidden 1": "no", "hidden 2": "no"}
    potential = nx.get_node_attributes(loaded, "potential")
    assert all(potential[source] < potential[target] for source, target in loaded.edges)


def test_svg_draws_a_hidden_cause_as_another_kind_of_node():
    names = [f"v{number}" for number in range(40)]
    result = graph([], loose=names, hidden=[hidden_cause(1, names), hidden_cause(2, names[-2:])])
    svg = result.export("svg")
    groups = ElementTree.fromstring(svg).iterfind(f".//{SVG}g[@class='node']")
    ovals = [g.findtext(f"{SVG}text") for g in groups if g.find(f"{SVG}ellipse") is not None]
    assert sorted(ovals) == ["hidden 1 (12 of 40 shown)", "hidden 2"]
    assert len(svg_texts(svg, "edge")) == 14
    assert "from a hidden cause" in svg and "Only 14 variables are shown" in svg


def test_a_curve_is_coloured_by_its_sign():
    def colour(each):
        drawn = ElementTree.fromstring(graph([each]).export("svg"))
        return drawn.find(f".//{SVG}g[@class='edge']/{SVG}path").get("stroke")

    colours = [colour(edge("a", "b", None, sign=sign)) for sign in (1, -1, 0)]
    assert colours[:2] == [colour(edge("a", "b", 2.0)), colour(edge("a", "b", -2.0))]
    assert len(set(colours)) == 3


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
