"""Limits, start-up, probes and metrics."""

import socket

import pytest
from prometheus_client.parser import text_string_to_metric_families

from app.server import serve
from benchmarks.service_servers import LOOPBACK, wait_for
from benchmarks.service_stack import table_csv
from tests.service.support import (
    FOR_EVER,
    TABLE,
    TABLE_FOR_EVER,
    WAIT,
    begin_upload,
    problem,
    uploads,
)
from worker.celery_app import run_worker
from worker.settings import load_settings
from worker.store import Store


def test_another_address_needs_keys_or_an_explicit_setting(environment):
    assert load_settings().host == LOOPBACK
    with pytest.raises(ValueError, match=r"NOCURL_API_KEYS.*NOCURL_ALLOW_UNAUTHENTICATED"):
        serve("0.0.0.0", 0)


def test_a_port_in_use_is_a_clear_refusal(environment):
    with socket.create_server((LOOPBACK, 0)) as taken, pytest.raises(ValueError, match="--port"):
        serve(port=taken.getsockname()[1])


def test_a_worker_needs_a_broker(environment):
    with pytest.raises(ValueError, match="NOCURL_BROKER_URL"):
        run_worker()


@pytest.mark.parametrize(
    ("name", "value"), [("API_KEYS", " , "), ("BROKER_URL", "amqp://"), ("MAX_JOB_MEMORY", "much")]
)
def test_a_bad_setting_is_named(environment, name, value):
    environment.setenv(f"NOCURL_{name}", value)
    with pytest.raises(ValueError, match=f"NOCURL_{name}"):
        load_settings()


@pytest.mark.parametrize("given", [{}, {"concurrency": 1}, {"threads": 1}])
def test_slots_and_threads_fit_the_cores(environment, given):
    for cores in range(1, 130):
        settings = load_settings(cores=cores, **given)
        assert 0.75 * cores <= settings.slots * settings.job_threads <= cores


def test_limits_on_size_time_and_the_queue(new_stack):
    limits = {"max_bytes": 500_000, "max_columns": 160, "max_queued_jobs": 1, "max_job_seconds": 2}
    stack = new_stack(**limits).start()
    with begin_upload(stack, 10**9) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    unannounced = (b"1,2\n" * 50_000 for _ in range(3))
    problem(stack.http.post("/v1/datasets", content=unannounced), 413, "limit_exceeded")
    problem(stack.submit(b"1,2\n" * 150_000), 413, "limit_exceeded")
    too_wide = table_csv(161, rows=5)
    problem(stack.http.post("/v1/datasets", content=too_wide), 413, "limit_exceeded")
    assert not uploads(stack.data)

    first = stack.submit(TABLE_FOR_EVER, {"Idempotency-Key": "a"}, **FOR_EVER).json()
    while (reply := stack.submit(TABLE_FOR_EVER, **FOR_EVER)).status_code == 202:
        pass
    problem(reply, 429, "queue_full")
    assert int(reply.headers["retry-after"]) > 0
    repeat = stack.submit(TABLE_FOR_EVER, {"Idempotency-Key": "a"}, **FOR_EVER)
    assert repeat.json()["id"] == first["id"]
    assert stack.job(first["id"], wait=60)["error"]["code"] == "time_limit"


def test_the_memory_limit_and_retention(new_stack):
    stack = new_stack(max_job_memory="20MB", retention_days=2 / 86_400).start()
    job = stack.submit(TABLE_FOR_EVER, WAIT, **FOR_EVER).json()
    assert (job["error"]["code"], job["crashes"]) == ("memory_limit", 0)
    wait_for(lambda: stack.http.get(f"/v1/jobs/{job['id']}").status_code == 404)
    wait_for(lambda: not uploads(stack.data))


def test_probes_and_metrics(service):
    job_id = service.submit(TABLE, WAIT).json()["id"]
    service.job(job_id)
    assert service.http.get("/healthz").json()["status"] == "ok"
    assert service.http.get("/readyz").json() == {"database": True, "broker": None, "workers": 1}
    text = service.http.get("/metrics").text
    values = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["nocurl_jobs", "succeeded"] >= 1
    assert values["nocurl_workers",] == 1
    assert values["nocurl_http_request_seconds_count", "GET", "/v1/jobs/{job_id}", "200"] >= 1
    assert job_id not in text


def test_unknown_addresses_and_methods_are_problems(service):
    for path in ("/v2", "/v1/jobs/%00", "/static/none.js", "/static/..%2fapi.py"):
        problem(service.http.get(path), 404, "not_found")
    problem(service.http.put("/v1/jobs"), 405, "method_not_allowed")


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("/v1/jobs", "GET, POST"),
        (f"/v1/jobs/{'0' * 32}", "DELETE, GET"),
        ("/static/x", "GET, HEAD"),
    ],
)
def test_a_405_names_every_method_of_its_address(service, path, allowed):
    assert service.http.put(path).headers["allow"] == allowed


def test_kubernetes_service_links_and_probes_by_address(environment, service):
    environment.setenv("NOCURL_PORT", "tcp://10.96.0.7:80")
    assert load_settings().port == 8000
    by_address = {"Host": "10.244.1.9:8000"}
    for probe in ("/healthz", "/readyz"):
        assert service.http.get(probe, headers=by_address).status_code == 200
    problem(service.http.get("/v1/jobs", headers=by_address), 403, "foreign_host")


@pytest.mark.parametrize("url", ["postgresql://u:p@s3cret@127.0.0.1/x", "postgresql://u:s3cret/x"])
def test_a_password_that_breaks_its_address_is_not_quoted(environment, url):
    with pytest.raises(ValueError, match="percent-encoded") as refusal:
        Store(load_settings(database_url=url))
    assert "s3cret" not in str(refusal.value)
