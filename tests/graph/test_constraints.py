import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nocurl_core import ParameterError
from nocurl_core.graph.constraints import resolve
from nocurl_core.spec.params import Params, parse_params

LAGGED = ["a", "b", "a[t-1]", "b[t-1]"]
TETRAD = """\ufeff/knowledge
// a comment
addtemporal

2 c "d e"\r
0*  a b
1

forbiddirect
c "d e"
requiredirect
a c"""


def constraints(knowledge, nodes, **options):
    return resolve(parse_params({"knowledge": knowledge}).knowledge, list(nodes), **options)


def pairs(mask, nodes):
    return {(nodes[i], nodes[j]) for i, j in zip(*np.nonzero(mask), strict=True)}


def forbidden(knowledge, nodes, **options):
    allowed = constraints(knowledge, nodes, **options).allowed
    assert not allowed.diagonal().any()
    return {(a, b) for a, b in pairs(~allowed, nodes) if a != b}


def test_tetrad_text_is_read_and_survives_a_round_trip():
    params = parse_params({"knowledge": TETRAD})
    saved = json.loads(json.dumps(params.to_dict()))
    assert saved["knowledge"] == {
        "forbidden": [["c", "d e"]],
        "required": [["a", "c"]],
        "tiers": [["a", "b"], [], ["c", "d e"]],
        "closed_tiers": [0],
    }
    assert parse_params(saved).knowledge == params.knowledge


def test_the_schema_shows_both_forms():
    forms = Params.model_json_schema()["$defs"]["Knowledge"]["anyOf"]
    assert [form["type"] for form in forms] == ["object", "string"]


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ("knowledge.txt", "not the name"),
        ("/knowledge\na b", "line 2 .* addtemporal"),
        ("/knowledge\naddtemporal\nfirst a", "line 3 .* tier's number"),
        ("/knowledge\nforbiddirect\n\na b c", "line 4 .* a cause and an effect"),
        ({"tiers": [["a"]], "closed_tiers": [1]}, "closed_tiers holds 1"),
        ({"forbid": []}, "knowledge.forbid"),
        ({"forbidden": [["heigth", "a"]]}, "'heigth' is no column. Did you mean 'height'"),
        ({"tiers": [["zz*"]]}, r"'zz\*' matches no column"),
        ({"required": [["a", "b"], ["b", "c"], ["c", "a"]]}, "cycle: 'b' → 'c' → 'a' → 'b'"),
        ({"required": [["*", "*"]]}, "cycle"),
        ({"required": [["a", "a"]]}, "nothing causes itself"),
        ({"required": [["b", "a"]], "tiers": [["a"], ["b"]]}, "'b' → 'a', but its tiers"),
        ({"required": [["a", "b"]], "tiers": [["a", "b"]], "closed_tiers": [0]}, "its tiers"),
        ({"required": [["a", "b"]], "forbidden": [["*", "b"]]}, "'a' → 'b', but also forbids"),
        ({"required": [["a", "id"]]}, "'id' is left out"),
        ({"tiers": [["a"], ["a"]]}, "'a' in two tiers"),
        ({"tiers": [["h*"], ["*t"]]}, "'height' in two tiers"),
    ],
)
def test_bad_knowledge_is_refused_with_its_cause(knowledge, message):
    with pytest.raises(ParameterError, match=message):
        constraints(knowledge, ["a", "b", "c", "height"], left_out=["id"])


def test_nothing_causes_age_is_one_line():
    nodes = ["age", "b", "c"]
    assert forbidden({"forbidden": [["*", "age"]]}, nodes) == {("b", "age"), ("c", "age")}


def test_tiers_forbid_backward_edges_and_leave_other_nodes_free():
    knowledge = {"tiers": [["a", "b"], ["c"]]}
    assert forbidden(knowledge, "abcd") == {("c", "a"), ("c", "b")}
    closed = forbidden(knowledge | {"closed_tiers": [0]}, "abcd")
    assert closed == {("c", "a"), ("c", "b"), ("a", "b"), ("b", "a")}


def test_the_more_precise_name_decides_the_tier():
    knowledge = {"tiers": [["pre_*"], ["*"], ["pre_last"]]}
    assert forbidden(knowledge, ["pre_a", "b", "pre_last"]) == {
        ("b", "pre_a"),
        ("pre_last", "pre_a"),
        ("pre_last", "b"),
    }


def test_only_the_star_is_special_and_a_column_of_that_name_wins():
    nodes = ["a*b", "axb", "q?[1]", "qx1", "y"]
    assert forbidden({"forbidden": [["a*b", "y"]]}, nodes) == {("a*b", "y")}
    assert forbidden({"forbidden": [["q?[1]*", "y"]]}, nodes) == {("q?[1]", "y")}


@given(
    st.text("ab*?[]!.\\\n-", min_size=1, max_size=5), st.sets(st.text("ab?[]!.\\\n-", max_size=4))
)
def test_wildcards_match_as_a_plain_reading_does(pattern, names):
    plain = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.DOTALL)
    nodes = [*sorted(names | {pattern.replace("*", "")}), "y"]
    expected = {(name, "y") for name in nodes[:-1] if plain.fullmatch(name)}
    assert forbidden({"forbidden": [[pattern, "y"]]}, nodes) == expected


def test_knowledge_of_a_column_that_is_left_out_gets_a_note():
    found = constraints({"tiers": [["id", "a"], ["*"]]}, "ab", left_out=["id", "time"])
    assert pairs(found.allowed, "ab") == {("a", "b")}
    assert [(note.code, note.columns) for note in found.notes] == [("knowledge_ignored", ["id"])]


@pytest.mark.parametrize(
    ("knowledge", "expected"),
    [
        ({"forbidden": [["*", "a"]]}, {("b", "a"), ("a[t-1]", "a"), ("b[t-1]", "a")}),
        ({"forbidden": [["b", "a"]]}, {("b", "a"), ("b[t-1]", "a")}),
        ({"forbidden": [["b[t]", "a"]]}, {("b", "a")}),
        ({"forbidden": [["b[t-1]", "a"]]}, {("b[t-1]", "a")}),
        ({"forbidden": [["*[t]", "*"]]}, {("a", "b"), ("b", "a")}),
        ({"tiers": [["a"], ["*"]]}, {("b", "a"), ("b[t-1]", "a")}),
        ({"tiers": [["a[t]"], ["b[t]"]]}, {("b", "a")}),
        (
            {"tiers": [["a", "b"]], "closed_tiers": [0]},
            {("b", "a"), ("b[t-1]", "a"), ("a", "b"), ("a[t-1]", "b")},
        ),
    ],
)
def test_a_plain_name_covers_its_lagged_copies(knowledge, expected):
    found = forbidden(knowledge, LAGGED, lags=1)
    assert {pair for pair in found if pair[1] in ("a", "b")} == expected


def test_a_required_edge_means_the_present_unless_it_names_a_lag():
    found = constraints({"required": [["a", "b"], ["b[t-1]", "a"]]}, LAGGED, lags=1)
    assert pairs(found.required, LAGGED) == {("a", "b"), ("b[t-1]", "a")}
    with pytest.raises(ParameterError, match="ends in the present"):
        constraints({"required": [["a", "b[t-1]"]]}, LAGGED, lags=1)


def test_without_lags_a_column_that_looks_lagged_is_its_own():
    assert forbidden({"forbidden": [["a", "b"]]}, LAGGED) == {("a", "b")}


def test_thousands_of_nodes_and_rules():
    nodes = [f"v{number}" for number in range(3000)]
    chain = [nodes[number : number + 2] for number in range(2999)]
    found = constraints({"tiers": [[node] for node in nodes], "required": chain}, nodes)
    assert found.allowed.sum() == 3000 * 2999 // 2
    assert found.required.sum() == 2999
    with pytest.raises(ParameterError, match="Require fewer"):
        constraints({"required": [["*", "*"]]}, nodes)


def real_case(shared, name):
    folder = shared / "data" / name
    text = next(folder.glob("raw/*.knowledge.txt")).read_text()
    return text, (folder / "data.csv").read_text().partition("\n")[0].split(",")


def test_real_tetrad_files(shared):
    airfoil = forbidden(*real_case(shared, "airfoil_self_noise"))
    assert {("Chord", "Attack"), ("Pressure", "Frequency")} <= airfoil
    assert ("Frequency", "Displacement") not in airfoil
    assert ("mpg", "weight") in forbidden(*real_case(shared, "auto_mpg"))


def test_every_name_that_a_real_table_lacks_is_reported_at_once(shared):
    with pytest.raises(ParameterError) as caught:
        constraints(*real_case(shared, "abalone"))
    assert dict(re.findall(r"'(\w+)' is no column. Did you mean '(\w+)'", str(caught.value))) == {
        "Len": "Length",
        "Hei": "Height",
        "ShkW": "Shucked",
        "ShlW": "Shell",
        "VisW": "Viscera",
        "WhW": "Whole",
    }
