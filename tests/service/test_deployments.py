"""Whole deployments: on real data, over S3, on SQLite with Celery, and as the compose file says."""

import csv
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks.service_servers import LOOPBACK, Process, find_program, wait_for
from benchmarks.service_stack import NOCURL, untimed
from nocurl_core import Result
from nocurl_core.graph.equivalence import equivalence_class
from nocurl_core.graph.metrics import errors, graph_of
from tests.service.support import TABLE, WAIT, problem

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss/w:rd#$1 %41"


@pytest.mark.parametrize("kind", ["service", "cluster"])
def test_sachs_from_upload_to_graph(request, shared, kind):
    stack, folder = request.getfixturevalue(kind), shared / "data" / "sachs_obs"
    job = stack.submit((folder / "data.csv").read_bytes(), WAIT).json()
    adjacency = stack.http.get(f"/v1/jobs/{job['id']}/adjacency").json()
    order = stack.http.get(f"/v1/jobs/{job['id']}/order").json()["order"]
    nodes, found = adjacency["nodes"], np.array(adjacency["matrix"]) != 0
    assert all(order.index(nodes[i]) < order.index(nodes[j]) for i, j in np.argwhere(found))
    truth = np.zeros_like(found)
    for source, target in list(csv.reader((folder / "truth.csv").read_text().splitlines()))[1:]:
        truth[nodes.index(source), nodes.index(target)] = True
    drawn = graph_of(Result.from_dict(stack.result(job["id"])), nodes)
    assert errors(equivalence_class(truth), drawn) <= 12


def test_celery_on_sqlite(new_stack, own_broker, expected):
    stack = new_stack(broker_url=own_broker).start(workers=2)
    job_ids = [stack.submit(TABLE).json()["id"] for _ in range(20)]
    assert all(untimed(stack.result(job_id)) == expected for job_id in job_ids)


def test_a_worker_that_shares_only_the_database_the_broker_and_s3(
    new_stack, own_broker, postgresql, s3, expected
):
    stack = new_stack(broker_url=own_broker, database_url=postgresql.new_database(), **s3.settings)
    stack.api = stack.run("serve", "--port", stack.port)
    stack.start_worker(data_dir=stack.folder / "elsewhere")
    stack.wait_until_ready()
    assert untimed(stack.result(stack.submit(TABLE).json()["id"])) == expected

    several_parts = TABLE + TABLE.partition(b"\n")[2] * 999
    dataset = stack.http.post("/v1/datasets", content=several_parts).json()
    job = stack.http.post("/v1/jobs", json={"dataset_id": dataset["id"]}).json()
    assert stack.result(job["id"])["rows_used"] == 300_000
    sample = stack.http.get(f"/v1/datasets/{dataset['id']}/sample?columns=x0&count=5").json()
    assert len(sample["columns"]["x0"]) == 5
    assert not list(stack.folder.glob("*/scratch/*/*/*"))
    assert dataset["id"] in s3.objects()
    stack.http.delete(f"/v1/datasets/{dataset['id']}")
    assert dataset["id"] not in s3.objects()

    # A job accepted before the bucket went away waits for it.
    (worker,) = stack.processes[1:]
    worker.popen.suspend()
    job_id = stack.submit(TABLE).json()["id"]
    s3.crash()
    worker.popen.resume()
    problem(stack.submit(TABLE), 503, "unavailable")
    wait_for(lambda: "postponed" in worker.log.read_text())
    s3.start()
    assert untimed(stack.result(job_id)) == expected


@pytest.fixture
def compose(installed, new_stack):
    """The services, as the real tool reads them with only an awkward password set."""
    with installed():
        command = [find_program("docker-compose"), "config", "--format", "json"]
    environment = new_stack(POSTGRES_PASSWORD=PASSWORD).environment()
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, check=True)
    return json.loads(done.stdout)["services"]


def test_compose_publishes_only_the_api_on_loopback(compose):
    ports = [(name, port["host_ip"]) for name in compose for port in compose[name].get("ports", [])]
    assert ports == [("api", LOOPBACK)]
    assert all("healthcheck" in service for service in compose.values())


def test_the_compose_files_own_commands_and_settings(
    compose, new_stack, own_broker, postgresql, expected
):
    stack = new_stack()
    database = compose["postgres"]["environment"]
    postgresql.new_database(database["POSTGRES_DB"])
    assert compose["api"]["environment"]["PGPASSWORD"] == database["POSTGRES_PASSWORD"]
    # What a container has to itself is replaced by its like on this machine.
    local = {
        "redis://redis:6379/0": own_broker,
        "@postgres:5432": f"@{LOOPBACK}:{postgresql.port}",
        "/tmp/": f"{stack.folder}/",
        "/data": str(stack.data),
        "0.0.0.0": LOOPBACK,
        "8000": str(stack.port),
        "$$": "$",
    }

    def localised(text):
        return next((text.replace(old, new) for old, new in local.items() if old in text), text)

    checks = []
    for name in ("api", "worker"):
        settings = {key: localised(value) for key, value in compose[name]["environment"].items()}
        environment = stack.environment(concurrency="") | settings
        environment["PATH"] = f"{NOCURL.parent}:{environment['PATH']}"
        command = [localised(word) for word in compose[name]["command"]]
        stack.processes.append(Process(command, stack.folder / f"{name}.log", env=environment))
        form, *words = map(localised, compose[name]["healthcheck"]["test"])
        checks.append({"args": words, "shell": form == "CMD-SHELL", "env": environment})
    for process, check in zip(stack.processes, checks, strict=True):
        process.wait_for(lambda: subprocess.run(**check, capture_output=True).returncode == 0)  # noqa: B023
    assert untimed(stack.result(stack.submit(TABLE).json()["id"])) == expected
    problem(stack.http.get("/v1/jobs", headers={"Host": "other.example"}), 403, "foreign_host")
