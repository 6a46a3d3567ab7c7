"""Questions through the client and the command line give what Python does."""

import json
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from nocurl_core import ParameterError, learn_dag
from nocurl_core.client import Client
from nocurl_core.formats.rows import write_rows
from nocurl_core.spec.changes import parse_changes
from nocurl_core.spec.hidden import HiddenCause

GRAPH = [["growth", "harvest"], ["sunlight", "harvest"]]


@pytest.fixture(scope="module")
def rows(example):
    return pl.read_csv(example).tail(50).with_columns(pl.col("harvest") + 20)


@pytest.fixture(scope="module")
def asked(service, example):
    with Client(service.url, service.key) as client:
        yield client, client.wait(client.submit(example))


def test_the_client_asks_for_effects(asked, example, example_result):
    client, job = asked
    for data, table in ((False, None), (True, example)):
        found = client.effect(job, "watering", "harvest", contrast=(2, 4), data=data)
        local = example_result.effect("watering", "harvest", contrast=(2, 4), data=table)
        assert found.statement == local.statement
    assert client.effect(job, "watering", "harvest").contrast is None
    assert client.drivers(job, "harvest")[0].source == example_result.drivers("harvest")[0].source
    assert {each.source for each in client.consequences(job, "heating")} == {"heating"}
    with pytest.raises(ParameterError, match="data=True"):
        client.effect(job, "watering", "harvest", data=example)


def test_the_client_asks_about_rows(asked, rows, example_result):
    client, job = asked
    assert client.explain(job, rows, "harvest").changed == ["harvest"]
    assert client.explain(job, rows.row(0, named=True)).rows == 1
    local = example_result.what_if(rows, {"watering": 3.5})
    assert_frame_equal(client.what_if(job, rows, {"watering": 3.5}), local, check_dtypes=False)
    with pytest.warns(UserWarning, match="watering"):
        client.what_if(job, rows, {"watering": 1000})
    with pytest.raises(ParameterError, match="Did you mean 'watering'"):
        client.what_if(job, rows, {"waterng": 3})


def test_the_client_sends_a_graph_file_and_asks_for_its_check(asked, example, tmp_path):
    client, local = asked[0], learn_dag(example, graph=GRAPH)
    (path := tmp_path / "mine.gml").write_text(local.export("gml"))
    assert client.check(client.wait(client.submit(example, graph=path))) == local.check


def test_explain_on_the_command_line(nocurl, rows, example_result):
    rows.write_csv("rows.csv")
    run = nocurl("explain saved.json rows.csv --target harvest --format json")
    local = example_result.explain(rows, "harvest")
    assert (run.code, json.loads(run.out)["statement"]) == (0, local.statement)
    run = nocurl("explain saved.json rows.csv --strict")
    assert run.code == 3 and ["harvest", "level"] in [x.split()[:2] for x in run.out.splitlines()]
    assert nocurl("explain saved.json example.csv --strict").code == 0
    assert "is not a result" in nocurl("explain rows.csv rows.csv").err


def test_what_if_on_the_command_line(nocurl, rows, example_result):
    Path("rows.csv").write_text(rows.write_csv(), encoding="utf-16-le")
    line = "what-if saved.json rows.csv --set watering=3.5 --set heating=10"
    assert nocurl(f"{line} -o out.parquet --params", '{"encoding": "utf-16-le"}').code == 0
    local = example_result.what_if(rows, {"watering": 3.5, "heating": 10})
    assert_frame_equal(pl.read_parquet("out.parquet"), local, check_dtypes=False)
    run = nocurl("what-if saved.json example.csv --set watering=1000")
    assert run.out.startswith("sunlight,") and run.err.startswith("Note: ")
    assert nocurl("what-if saved.json example.csv --set watering").code == 2


def test_effects_take_a_contrast_and_rows(nocurl, example, example_result):
    line = "effects saved.json --source watering --contrast -1 4 --data example.csv -f json"
    local = example_result.effect("watering", "harvest", contrast=(-1, 4), data=example)
    assert json.loads(nocurl(f"{line} --target harvest").out) == local.to_dict()
    assert "for one effect" in nocurl(line).err


def test_a_graph_is_checked_on_the_command_line(nocurl):
    fitted = nocurl("fit example.csv -o mine.json --graph", json.dumps(GRAPH))
    assert fitted.code == 0 and "does not agree" in nocurl("export mine.json").out
    nocurl("export mine.json -o mine.dot")
    assert "also an input" in nocurl("fit example.csv --graph mine.dot -o mine.dot").err
    run = nocurl("check mine.json --strict")
    assert run.code == 3 and ["missing"] in [line.split()[:1] for line in run.out.splitlines()]
    assert "no graph" in nocurl("check saved.json").err


def test_the_summary_and_the_notebook_tell_what_the_edges_do_not(nocurl, rows):
    result = learn_dag(rows.with_columns(pl.col("heating").gt(18).alias("<on>")), graph=GRAPH)
    columns = dict.fromkeys(["growth", "mildew"], 0.5)
    cause = {"kind": "pair", "columns": list(columns), "loadings": columns, "strengths": columns}
    result.hidden = [HiddenCause(name="hidden 1", **cause)]
    Path("mine.json").write_text(result.export("json"))
    text, page = nocurl("export mine.json").out, result._repr_html_()
    assert "hidden 1: 'growth', 'mildew'" in text and "yes or no: '<on>'" in text
    for words in ("Hidden causes", "Check of your graph", "yes or no"):
        assert words in text and words in page
    assert "<on>" not in page


def test_a_name_and_a_value_may_hold_an_equals_sign():
    nodes = ["colour", "colour=red"]
    assert parse_changes(["colour=red=1", "colour=a=b"], nodes) == {
        "colour=red": "1",
        "colour": "a=b",
    }
    with pytest.raises(ParameterError, match="twice"):
        parse_changes(["a=1", "a=2"], ["a"])


def test_rows_as_csv_hold_no_formula():
    frame = pl.DataFrame({"=a": ["=1+1", None, "b"], "x": [-1, 2, 3]})
    assert write_rows(frame, [], "csv") == b"'=a,x\n'=1+1,-1\n,2\nb,3\n"
