import re

import numpy as np
import polars as pl
import pytest

from nocurl_core import ParameterError, Result, learn_dag
from nocurl_core.spec.params import parse_params

TRUE = [["a", "b"], ["b", "c"], ["a", "d"], ["c", "d"]]


def table(n=2000, leak=0.0, seed=0):
    a, b, c, d, e = np.random.default_rng(seed).normal(size=(5, n))
    b += a
    c += 0.8 * b + leak * a
    d += 0.5 * a - c
    return pl.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e})


def test_a_given_graph_is_fitted_as_it_is():
    result = learn_dag(table(), graph=TRUE)
    weights = {(edge.source, edge.target): edge.weight for edge in result.edges}
    expected = {("a", "b"): 1, ("b", "c"): 0.8, ("a", "d"): 0.5, ("c", "d"): -1}
    assert weights == pytest.approx(expected, abs=0.08)
    assert all(edge.oriented for edge in result.edges)
    assert result.effect("a", "d").effect == pytest.approx(-0.3, abs=0.1)
    assert result.check.consistent
    assert result.check.missing == result.check.unsupported == []
    assert Result.from_dict(result.to_dict()).check == result.check


def test_without_a_graph_there_is_no_check():
    assert "check" not in learn_dag(table()).to_dict()


def test_missing_edges_are_named_worst_first_and_not_blamed_on_ancestors():
    check = learn_dag(table(), graph=TRUE[:2]).check
    assert not check.consistent
    assert check.missing == [["c", "d"], ["a", "d"]]
    assert "'c' → 'd'" in check.statement


def test_a_needless_edge_is_kept_and_named():
    result = learn_dag(table(), graph=[*TRUE, ["e", "c"]])
    assert len(result.edges) == 5
    assert (result.check.consistent, result.check.unsupported) == (False, [["e", "c"]])


def test_an_edge_that_only_stands_in_for_a_missing_one_is_needless():
    check = learn_dag(table(), graph=[*TRUE[:3], ["b", "d"]]).check
    assert (check.missing, check.unsupported) == ([["c", "d"]], [["b", "d"]])


def test_few_rows_refute_no_edge():
    check = learn_dag(table(n=100), graph=[*TRUE, ["e", "c"]]).check
    assert (check.consistent, check.unsupported) == (True, [["e", "c"]])
    assert "more rows" in check.statement


def test_a_trivial_misfit_passes_however_many_rows_show_it():
    rows = table(n=200_000, leak=0.04)
    assert len(learn_dag(rows, model="linear").edges) == 5
    assert learn_dag(rows, graph=TRUE, model="linear").check.consistent


def test_curves_are_fitted_and_missed():
    rows = table().with_columns(e=pl.col("e") + pl.col("a") ** 2)
    result = learn_dag(rows, graph=[*TRUE, ["a", "e"]])
    assert result.check.consistent
    assert next(edge for edge in result.edges if edge.target == "e").curve
    assert learn_dag(rows, graph=TRUE).check.missing == [["a", "e"]]


@pytest.mark.parametrize("format", ["json", "csv", "gml", "dot", "dagitty"])
def test_an_exported_file_is_a_graph_by_path_by_name_and_as_text(format, tmp_path):
    rows, path = table(n=200), tmp_path / "graph"
    path.write_text(learn_dag(rows, graph=TRUE).export(format), encoding="utf-8")
    for graph in (path, str(path), path.read_text(encoding="utf-8")):
        assert sorted(learn_dag(rows, graph=graph).params["graph"]) == sorted(TRUE)


def test_a_hidden_cause_does_not_excuse_a_graph():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 12))
    assert learn_dag(rows).hidden
    result = learn_dag(rows, graph=[])
    assert (result.hidden, result.check.consistent) == ([], False)


def test_an_empty_graph_is_a_graph():
    result = learn_dag(table(), graph=[])
    assert (result.edges, len(result.check.missing)) == ([], 4)


def test_a_check_that_ran_out_of_time_passes_nothing():
    check = learn_dag(table(), graph=TRUE, time_limit=1e-9).check
    assert not check.consistent
    assert "Time ran out" in check.statement


def test_edges_at_a_constant_are_left_out_with_a_note():
    result = learn_dag(table().with_columns(e=1.0), graph=[*TRUE, ["e", "a"]])
    assert len(result.edges) == 4
    assert [note.columns for note in result.notes if note.code == "edges_left_out"] == [["e"]]


def test_a_star_in_a_name_is_no_wildcard():
    with pytest.raises(ParameterError, match=r"'\*' is no column"):
        learn_dag(table(), graph=[["*", "d"]])


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"graph": [*TRUE, ["c", "a"]]}, "cycle: 'b' → 'c' → 'a' → 'b'"),
        ({"graph": [["e", "e"]]}, "cycle: 'e' → 'e'"),
        ({"graph": [["a", "bb"], ["x", "a"]]}, "'bb' is no column. Did you mean 'b'? Also"),
        ({"graph": TRUE, "exclude": ["d"]}, "'d' is not in use"),
        ({"graph": [["a", "b[t-1]"]], "lags": 1}, "ends in the past"),
        ({"graph": [["a", "b", "c"]]}, "[[cause, effect], …]"),
        ({"graph": "absent.gml"}, "cannot read 'absent.gml'"),
        ({"graph": TRUE, "knowledge": {"tiers": [["a"]]}}, "remove one"),
        ({"graph": TRUE, "method": "paper"}, "graph does not apply"),
    ],
)
def test_a_bad_graph_is_refused_by_name(params, message):
    with pytest.raises(ParameterError, match=re.escape(message)):
        learn_dag(table(n=100), **params)


def test_what_a_service_accepts_never_names_a_file():
    with pytest.raises(ParameterError, match="not the name"):
        parse_params({"graph": "graph.gml"})
