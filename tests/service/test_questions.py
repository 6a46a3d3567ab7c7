"""Questions about rows, answered at once and by the workers."""

import gzip
import io
import json

import httpx
import numpy as np
import polars as pl
import pytest

from benchmarks.service_servers import wait_for
from benchmarks.service_stack import Stack
from nocurl_core import Params, Result
from nocurl_core.model.plots import edge_plot
from nocurl_core.spec.read_options import ReadOptions
from tests.service.support import WAIT, children, outcomes, problem, resume, uploads
from worker.records import Question, StoredDataset, new_id
from worker.settings import Settings
from worker.store import Store
from worker.store.jobs import Submission


def table(n, shift=0.0):
    a, b, c = np.random.default_rng(n).normal(size=(3, n))
    return pl.DataFrame({"a": a, "b": a + b + shift, "c": 2 * (a + b + shift) + c}).cast(pl.Float32)


def csv(frame):
    return frame.write_csv().encode()


GRAPH = [["a", "b"], ["b", "c"]]
# At 2 MB a second, so that a table of over 200 bytes is a long question.
ALL_LONG = {"long_seconds": 1e-4}


class Asked:
    def __init__(self, stack, **params):
        self.stack = stack
        self.job = stack.submit(csv(table(500)), WAIT, **params).json()
        self.path = f"/v1/jobs/{self.job['id']}"
        self.result = Result.from_dict(stack.result(self.job["id"]))
        self.rows = pl.read_csv(io.BytesIO(csv(table(500))))

    def get(self, question, **query):
        return self.stack.http.get(f"{self.path}/{question}", params=query)

    def post(self, question, rows, **query):
        files = {"file": ("rows.csv", csv(rows))}
        return self.stack.http.post(f"{self.path}/{question}", params=query, files=files)


@pytest.fixture(scope="module", params=["at once", "by the workers"])
def asked(request, service, tmp_path_factory):
    if request.param == "at once":
        yield Asked(service, graph=GRAPH)
        return
    stack = Stack(tmp_path_factory.mktemp("long"), concurrency=1, **ALL_LONG)
    try:
        yield Asked(stack.start(), graph=GRAPH)
    finally:
        stack.close()


def test_explain_is_what_python_gives(asked):
    rows = table(50, shift=3)
    found = asked.post("explain", rows, target="c").json()
    local = asked.result.explain(rows, "c")
    assert found["statement"] == local.statement
    assert [cause["column"] for cause in found["causes"] if cause["changed"]] == ["b"]
    assert found["causes"][0]["contribution"] == pytest.approx(local.causes[0].contribution)


def test_an_effect_with_a_contrast_and_from_the_stored_table(asked):
    for query, data in (({}, None), ({"data": True}, asked.rows)):
        found = asked.get("effects", source="a", target="c", contrast=[0, 1.5], **query).json()
        local = asked.result.effect("a", "c", contrast=(0, 1.5), data=data)
        assert (found["method"], found["statement"]) == (local.method, local.statement)
        assert found["effect"] == pytest.approx(3, abs=0.5)
    problem(asked.get("effects", source="a", target="c", contrast=1), 422, "bad_parameters")


def test_what_if_in_each_format(asked):
    rows = table(50).cast(pl.Float64)
    local = asked.result.what_if(rows, {"a": 1.0}).to_numpy()
    readers = {
        "json": lambda reply: pl.DataFrame(reply.json()["columns"]),
        "csv": lambda reply: pl.read_csv(reply.content),
        "parquet": lambda reply: pl.read_parquet(reply.content),
    }
    for format, read in readers.items():
        reply = asked.post("what-if", rows, set="a=1", format=format)
        assert format in reply.headers["content-type"]
        np.testing.assert_allclose(read(reply).to_numpy(), local)
    notes = asked.post("what-if", rows, set=["a=99", "b=0"]).json()["notes"]
    assert [(note["code"], note["columns"]) for note in notes] == [("far_outside", ["a"])]
    assert "NAME=VALUE" in problem(asked.post("what-if", rows, set="a"), 422, "bad_parameters")
    assert "'c'" in problem(asked.post("what-if", rows.drop("c"), set="a=1"), 422, "bad_data")


def test_what_if_on_the_stored_table_is_a_summary(asked):
    found = asked.get("what-if", set="b=1").json()
    moved = [(each["column"], each["is_set"], each["after"]) for each in found["changes"]]
    assert moved == [("b", True, 1), ("c", False, pytest.approx(2, abs=0.2))]
    assert found["rows"] == 500 and "'c' would go from" in found["statement"]


def test_a_table_is_read_with_its_own_options(asked):
    stack, text = asked.stack, table(500).write_csv(include_header=False)
    encoded, options = f"à,b,c\n{text}".encode("cp850"), {"encoding": "cp850"}
    path = f"/v1/jobs/{stack.submit(encoded, WAIT, graph=[['à', 'b']], **options).json()['id']}"
    assert stack.http.get(f"{path}/plot", params={"source": "à", "target": "b"}).json()["x"]

    def explained(params):
        form = {"files": {"file": encoded}, "data": {"params": json.dumps(params)}}
        return stack.http.post(f"{path}/explain", **form)

    assert explained(options).json()["notes"] == []
    assert "encoding" in problem(explained({"target": "b"}), 422, "bad_parameters")


def test_the_body_may_be_the_file_itself(asked):
    reply = asked.stack.http.post(f"{asked.path}/explain", content=csv(table(50)))
    assert reply.json()["rows"] == 50


def test_a_plot_is_of_the_stored_table(asked):
    found = asked.get("plot", source="b", target="c").json()
    assert found["y"] == pytest.approx(edge_plot(asked.result, asked.rows, "b", "c").y)
    assert "'a' → 'c'" in problem(asked.get("plot", source="a", target="c"), 422, "bad_parameters")


def test_bad_questions_are_named_and_leave_nothing_behind(asked):
    stack = asked.stack
    before = uploads(stack.data), stack.http.get("/v1/jobs").json()
    assert "'x'" in problem(asked.post("explain", table(50), target="x"), 422, "bad_parameters")
    reply = asked.post("explain", table(50).drop("c"), target="c")
    assert "'c'" in problem(reply, 422, "bad_data")
    reply = stack.http.post(f"{asked.path}/explain", content=b"PAR1" + bytes(500))
    assert str(stack.data) not in problem(reply, 422, "bad_data")
    assert (uploads(stack.data), stack.http.get("/v1/jobs").json()) == before


def test_the_check(service):
    assert Asked(service, graph=GRAPH[:1]).get("check").json()["missing"] == [["b", "c"]]
    assert "no graph" in problem(Asked(service).get("check"), 422, "bad_parameters")


def test_a_graph_is_never_a_file_on_the_server(service, tmp_path):
    (path := tmp_path / "graph.csv").write_text("source,target\na,b\n")
    reply = service.submit(csv(table(50)), graph=str(path))
    assert "not the name" in problem(reply, 422, "bad_parameters")
    assert Asked(service, graph=path.read_text()).result.params["graph"] == [["a", "b"]]


def test_a_deleted_table_is_named(service):
    asked = Asked(service, graph=GRAPH)
    service.http.delete(f"/v1/datasets/{asked.job['dataset_id']}")
    assert "deleted" in problem(asked.get("plot", source="a", target="b"), 404, "not_found")
    assert asked.post("explain", table(5)).status_code == 200


@pytest.mark.parametrize("settings", [{}, ALL_LONG])
def test_rows_are_held_to_the_limits_of_a_job(new_stack, settings):
    asked = Asked(new_stack(max_bytes=100_000, max_unpacked_bytes=200_000, **settings).start())
    packed = gzip.compress(csv(pl.concat([table(50)] * 500)))
    reply = asked.stack.http.post(f"{asked.path}/explain", content=packed)
    assert "200,000" in problem(reply, 413, "limit_exceeded")
    assert "100,000" in problem(asked.post("explain", table(5000)), 413, "limit_exceeded")


def test_a_waiting_question_blocks_nobody_and_goes_when_its_caller_does(new_stack):
    asked = Asked(stack := new_stack(**ALL_LONG).start())
    before = uploads(stack.data)
    for child in (held := children(stack.api)):
        child.suspend()
    with pytest.raises(httpx.ReadTimeout):
        stack.http.post(f"{asked.path}/explain", content=csv(table(50)), timeout=1)
    assert asked.get("drivers", target="c").status_code == 200
    wait_for(lambda: uploads(stack.data) == before)
    resume(held)
    assert asked.post("explain", table(50)).status_code == 200


def test_a_question_whose_request_died_is_removed(tmp_path):
    store = Store(Settings(data_dir=tmp_path))
    question = Question(owner="", job_id="", kind="plot", arguments={}, options=ReadOptions())

    def submit(question):
        table = StoredDataset(id=new_id(), name=None, bytes=1, options={}, created_at=0)
        return store.jobs.submit(Submission("", table, True, Params(), question=question)).id

    ids = submit(None), submit(question)
    store.jobs.expire_questions(60)
    assert len(store.jobs.statuses(ids)) == 2
    store.jobs.expire_questions(-1)
    assert list(store.jobs.statuses(ids)) == [ids[0]]
    store.close()


def test_a_long_question_runs_on_a_celery_worker(cluster):
    asked = Asked(cluster)
    assert asked.post("explain", table(40_000, shift=1)).json()["causes"][0]["changed"]
    (worker,) = cluster.workers
    jobs = {e["job_id"] for e in cluster.events() if e["event"] == "task succeeded"}
    latest = max(jobs)
    assert latest != asked.job["id"] and latest in worker.log.read_text()
    assert outcomes(cluster, latest)[-1] == "succeeded"
    problem(cluster.http.get(f"/v1/jobs/{latest}"), 404, "not_found")
