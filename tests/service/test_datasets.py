"""Stored tables, on the embedded service."""

import gzip
from concurrent.futures import ThreadPoolExecutor

from benchmarks.service_servers import wait_for
from benchmarks.service_stack import untimed
from nocurl_core.example import example_csv
from tests.service.support import (
    TABLE,
    WAIT,
    begin_upload,
    children,
    problem,
    resume,
    start_held_job,
    uploads,
)


def test_a_dataset_reports_its_columns(service):
    rows = [f"{i * 7 % 11}.5,{'' if i % 4 else i % 7},{'ab'[i % 3 > 0]}" for i in range(40)]
    table = "\n".join(["rain,wet,site", *rows])
    reply = service.http.post("/v1/datasets?name=yard.csv", content=table)
    dataset = reply.json()
    assert (reply.status_code, dataset["rows"], dataset["name"]) == (201, 40, "yard.csv")
    columns = [(c["name"], c["type"], c["missing"], c["used"]) for c in dataset["columns"]]
    assert columns == [
        ("rain", "number", 0, True),
        ("wet", "number", 30, True),
        ("site", "category", 0, True),
    ]
    assert service.http.get(reply.headers["location"]).json() == dataset
    assert service.http.get("/v1/datasets?limit=1").json()["items"] == [dataset]
    sample = service.http.get(f"/v1/datasets/{dataset['id']}/sample?columns=wet&columns=site")
    assert sample.json()["columns"]["wet"][:2] == [0, None]


def test_a_preview_takes_the_datasets_options_unless_they_are_overruled(service):
    dataset = service.http.post("/v1/datasets?exclude=harvest", content=example_csv())
    address = f"{dataset.headers['location']}/preview"
    for params, count in [({}, 9), ({"exclude": None}, 10)]:
        found = service.http.post(address, json=params).json()
        assert (len(found["nodes"]), found["problem"]) == (count, None)
    for body in [b"[1]", b'{"sede": 1}', b'{"exclude": ["absent"]}']:
        assert service.http.post(address, content=body).json()["code"] == "bad_parameters"


def test_reader_options_become_the_defaults_of_its_jobs(service):
    upload = {"files": {"file": ("t.csv.gz", gzip.compress(TABLE))}}
    dataset = service.http.post("/v1/datasets?exclude=x0&exclude=x1", **upload).json()
    for params, count in (({}, 6), ({"exclude": ["x2"]}, 7)):
        body = {"dataset_id": dataset["id"], "params": params}
        job = service.http.post("/v1/jobs", json=body).json()
        assert len(service.result(job["id"])["nodes"]) == count


def test_a_jobs_upload_is_described_on_demand_and_not_listed(service):
    dataset_id = service.submit(TABLE, WAIT, exclude=["x0"]).json()["dataset_id"]
    dataset = service.http.get(f"/v1/datasets/{dataset_id}").json()
    assert (dataset["rows"], dataset["options"]) == (300, {})
    assert dataset_id not in service.http.get("/v1/datasets").text


def test_bad_data_and_bad_options_are_refused_and_leave_nothing(service):
    before = uploads(service.data)
    reply = service.http.post("/v1/datasets", content=TABLE + b"about 12,1,1,1,1,1,1,1\n")
    assert "about 12" in problem(reply, 422, "bad_data")
    reply = service.http.post("/v1/datasets", content=b"PAR1 cut short")
    assert str(service.folder) not in problem(reply, 422, "bad_data")
    reply = service.http.post("/v1/datasets?shet=1", content=TABLE)
    assert "shet" in problem(reply, 422, "bad_parameters")
    assert uploads(service.data) <= before


def test_an_aborted_upload_leaves_nothing(service):
    with begin_upload(service, 10**8) as connection:
        connection.sendall(TABLE)
        wait_for(lambda: "upload" in uploads(service.data))
    wait_for(lambda: "upload" not in uploads(service.data))


def test_deleting_a_dataset_waits_for_the_job_that_needs_it(service, expected):
    job_id, held = start_held_job(service, service.api)
    dataset_id = service.job(job_id)["dataset_id"]
    assert service.http.delete(f"/v1/datasets/{dataset_id}").status_code == 204
    problem(service.http.get(f"/v1/datasets/{dataset_id}"), 404, "not_found")
    problem(service.http.post("/v1/jobs", json={"dataset_id": dataset_id}), 404, "not_found")
    resume(held)
    assert untimed(service.result(job_id)) == expected
    wait_for(lambda: dataset_id not in uploads(service.data))


def test_a_reader_that_hangs_or_dies_harms_only_its_own_request(service):
    assert service.http.get("/v1/example").content == example_csv()
    helpers = children(service.api, "nocurl-helper")
    for helper in helpers:
        helper.suspend()
    with ThreadPoolExecutor() as pool:
        stuck = pool.submit(service.http.post, "/v1/datasets", content=TABLE)
        wait_for(lambda: "upload" in uploads(service.data))
        assert service.submit(TABLE, WAIT).json()["state"] == "succeeded"
        for helper in helpers:
            helper.kill()
        problem(stuck.result(), 503, "unavailable")
    assert service.http.post("/v1/datasets", content=TABLE).status_code == 201
