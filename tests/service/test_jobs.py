"""Submitting and following jobs, on the embedded service."""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.service_servers import wait_for
from benchmarks.service_stack import learned_here, table_csv, untimed
from tests.service.support import (
    TABLE,
    WAIT,
    children,
    has_ended,
    outcomes,
    problem,
    resume,
    start_endless_job,
    start_held_job,
    uploads,
    wait_for_state,
)


def inline(table):
    header, *lines = table.decode().splitlines()
    rows = [[float(cell) for cell in line.split(",")] for line in lines]
    return {"columns": header.split(","), "rows": rows}


def pairs(result):
    return {(edge["source"], edge["target"]) for edge in result["edges"]}


def test_an_upload_gives_the_graph_that_python_gives(service, expected):
    reply = service.submit(TABLE)
    job = reply.json()
    assert (reply.status_code, reply.headers["location"]) == (202, f"/v1/jobs/{job['id']}")
    assert (job["name"], job["params"]["method"]) == ("table.csv", "refined")
    assert untimed(service.result(job["id"])) == expected
    assert service.job(job["id"])["progress"]["fraction"] == 1


@pytest.mark.parametrize("rows", [50, 3000])
def test_an_inline_table_of_any_size(service, rows):
    table = table_csv(6, rows=rows)
    body = {"data": inline(table), "params": {"seed": 3}}
    job = service.http.post("/v1/jobs", json=body, headers=WAIT).json()
    assert job["state"] == "succeeded"
    assert pairs(service.result(job["id"])) == pairs(learned_here(table, seed=3))


def test_an_inline_infinity_is_not_taken_for_a_blank(service):
    data = inline(TABLE)
    data["rows"][5][2] = float("inf")
    headers = WAIT | {"Content-Type": "application/json"}
    job = service.http.post("/v1/jobs", content=json.dumps({"data": data}), headers=headers).json()
    assert "x2" in job["error"]["detail"]


def test_parameters_may_come_as_a_file_before_the_table(service):
    files = [("params", ("p.json", b'{"method": "paper"}')), ("file", ("t.csv", TABLE))]
    job = service.http.post("/v1/jobs", files=files).json()
    assert untimed(service.result(job["id"])) == learned_here(TABLE, method="paper")


def test_a_small_bootstrap_is_not_split(service):
    job_id = service.submit(TABLE, bootstrap=20).json()["id"]
    assert untimed(service.result(job_id)) == learned_here(TABLE, bootstrap=20)
    assert wait_for(lambda: outcomes(service, job_id)) == ["succeeded"]


@pytest.mark.parametrize(
    ("params", "named"),
    [
        ('{"sede": 1}', "seed"),
        ('{"method": "paper", "effort": 2}', "effort"),
        ('{"threads": 64}', "threads"),
        ('{"limits": {"max_bytes": 1}}', "limits"),
        ('{"sparsity": NaN}', "sparsity"),
        ("[1]", "JSON object"),
        ("{seed: 1}", "JSON object"),
        ("[" * 100_000, "JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_parameters_are_refused_at_once(service, params, named):
    before = uploads(service.data)
    reply = service.http.post("/v1/jobs", files={"file": TABLE}, data={"params": params})
    assert named in problem(reply, 422, "bad_parameters")
    assert uploads(service.data) <= before


@pytest.mark.parametrize(
    ("request_parts", "status", "code"),
    [
        ({"json": {}}, 422, "bad_parameters"),
        ({"json": {"path": "table.csv"}}, 422, "bad_parameters"),
        ({"json": {"data": "table.csv"}}, 422, "bad_parameters"),
        ({"json": {"dataset_id": "../nocurl.db"}}, 404, "not_found"),
        ({"files": {"table": TABLE}}, 422, "bad_parameters"),
        ({"files": {"params": b"{}"}}, 422, "bad_parameters"),
        ({"files": [("file", TABLE), ("file", TABLE)]}, 422, "bad_parameters"),
        ({"files": {"file": TABLE}, "params": {"seed": 1}}, 422, "bad_parameters"),
        ({"content": TABLE}, 415, "unsupported_media_type"),
    ],
)
def test_malformed_requests(service, request_parts, status, code):
    problem(service.http.post("/v1/jobs", **request_parts), status, code)


def test_a_form_that_is_cut_short_is_not_taken_for_a_shorter_table(service):
    body = b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + TABLE
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    problem(service.http.post("/v1/jobs", content=body, headers=headers), 400, "bad_request")


@pytest.mark.parametrize(
    "table", [TABLE + b"about 12,1,1,1,1,1,1,1\n", b"", b"PAR1 cut short", b"\x1f\x8b\x08 torn"]
)
def test_bad_data_fails_the_job_once_and_names_no_path(service, table):
    job = service.submit(table, WAIT).json()
    assert (job["state"], job["error"]["code"], job["crashes"]) == ("failed", "bad_data", 0)
    assert str(service.folder) not in json.dumps(job)
    reply = service.http.get(f"/v1/jobs/{job['id']}/result")
    assert job["error"]["detail"] in problem(reply, 409, "no_result")


def test_logs_carry_the_job_and_none_of_its_data(service):
    job = service.submit(TABLE + b"s3cret,1,1,1,1,1,1,1\n", WAIT).json()
    assert "s3cret" in job["error"]["detail"]
    assert wait_for(lambda: outcomes(service, job["id"])) == ["failed: bad_data"]
    assert "s3cret" not in service.api.log.read_text()


def test_an_idempotency_key_makes_one_job(service):
    key, before = {"Idempotency-Key": str(uuid.uuid4())}, uploads(service.data)
    with ThreadPoolExecutor(6) as pool:
        jobs = list(pool.map(lambda _: service.submit(TABLE, key).json(), range(6)))
    assert len({job["id"] for job in jobs}) == 1
    assert uploads(service.data) - before == {jobs[0]["dataset_id"]}
    problem(service.submit(TABLE, key, seed=1), 422, "idempotency_key_reused")
    problem(service.submit(TABLE.replace(b"1", b"2"), key), 422, "idempotency_key_reused")


def test_waiting_ends_when_time_is_up_and_events_follow_to_the_end(service):
    job_id, held = start_held_job(service, service.api)
    assert service.job(job_id, wait=0.2)["state"] == "running"
    problem(service.http.get(f"/v1/jobs/{job_id}/order"), 409, "no_result")
    states = []
    with service.http.stream("GET", f"/v1/jobs/{job_id}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("data:"):
                states.append(json.loads(line[5:])["state"])
                resume(held)
    assert (states[0], states[-1]) == ("running", "succeeded")


def test_cancel_kills_a_running_job_and_drops_a_queued_one(service):
    running = start_endless_job(service)
    queued = service.submit(TABLE, effort=10_000, bootstrap=10_000).json()["id"]
    before = children(service.api)
    for job_id in (queued, running):
        assert service.http.post(f"/v1/jobs/{job_id}/cancel").json()["state"] == "cancelled"
    wait_for(lambda: any(map(has_ended, before)))
    assert service.job(queued)["started_at"] is None
    done = service.submit(TABLE, WAIT).json()["id"]
    assert service.http.post(f"/v1/jobs/{done}/cancel").json()["state"] == "succeeded"


def test_a_small_job_passes_long_ones(service, expected):
    long_jobs = [start_endless_job(service)]
    long_jobs.append(service.submit(TABLE, effort=10_000, bootstrap=10_000).json()["id"])
    assert untimed(service.result(service.submit(TABLE).json()["id"])) == expected
    assert [service.job(job_id)["state"] for job_id in long_jobs] == ["running", "queued"]
    for job_id in reversed(long_jobs):
        service.http.delete(f"/v1/jobs/{job_id}")


def test_a_job_that_only_looked_small_gives_up_the_extra_slot(service, expected):
    long_job = start_endless_job(service)
    service.result(service.submit(TABLE).json()["id"])
    slow, held = start_held_job(service, service.api)
    wait_for_state(service, slow, "queued")
    resume(held)
    assert untimed(service.result(service.submit(TABLE).json()["id"])) == expected
    assert service.job(slow)["state"] == "queued"
    service.http.delete(f"/v1/jobs/{long_job}")
    assert untimed(service.result(slow)) == expected
    assert service.job(slow)["crashes"] == 0


def test_listing_pages_through_every_job_newest_first(service):
    made = [service.submit(TABLE, WAIT).json()["id"] for _ in range(5)]
    listed, query = [], {"limit": 2}
    while True:
        page = service.http.get("/v1/jobs", params=query).json()
        listed += [job["id"] for job in page["items"]]
        if page["next"] is None:
            break
        query["cursor"] = page["next"]
    assert listed[:5] == made[::-1]
    assert len(set(listed)) == len(listed)
    failed = service.submit(b"", WAIT).json()["id"]
    items = service.http.get("/v1/jobs?state=failed").json()["items"]
    assert (items[0]["id"], {job["state"] for job in items}) == (failed, {"failed"})


def test_deleting_the_last_job_on_an_upload_removes_the_upload(service):
    first = service.submit(TABLE, WAIT).json()
    body = {"dataset_id": first["dataset_id"]}
    second = service.http.post("/v1/jobs", json=body, headers=WAIT).json()
    assert service.http.delete(f"/v1/jobs/{first['id']}").status_code == 204
    problem(service.http.get(f"/v1/jobs/{first['id']}/result"), 404, "not_found")
    assert first["dataset_id"] in uploads(service.data)
    service.http.delete(f"/v1/jobs/{second['id']}")
    assert first["dataset_id"] not in uploads(service.data)


def test_a_job_is_named_in_any_form_and_listed_by_name(service):
    name = f"weekly & <b>{uuid.uuid4()}"
    form = {"files": {"file": ("table.csv", TABLE)}, "data": {"name": name}}
    first = service.http.post("/v1/jobs", **form).json()
    second = service.http.post("/v1/jobs", json={"dataset_id": first["dataset_id"], "name": name})
    unnamed = service.http.post("/v1/jobs", json={"dataset_id": first["dataset_id"]}).json()
    listed = service.http.get("/v1/jobs", params={"name": name}).json()["items"]
    assert [job["id"] for job in listed] == [second.json()["id"], first["id"]]
    assert (first["name"], unnamed["name"]) == (name, "table.csv")
    assert service.http.get("/v1/jobs", params={"name": name[:-1]}).json()["items"] == []


def test_every_prefer_header_counts(service):
    job = service.submit(TABLE, [("Prefer", "respond-async"), ("Prefer", "wait=100")]).json()
    assert job["state"] == "succeeded"
