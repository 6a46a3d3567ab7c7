"""Every accepted job ends once, and rightly, whatever happens to Celery, Redis or PostgreSQL."""

import signal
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
)
from worker.broker import TASK, make_celery


@pytest.fixture
def worker(cluster):
    return cluster.workers[0]


@pytest.fixture
def check(cluster, expected):
    def ends_once_and_rightly(job_id):
        assert untimed(cluster.result(job_id)) == expected
        wait_for(lambda: "succeeded" in outcomes(cluster, job_id))
        assert outcomes(cluster, job_id).count("succeeded") == 1

    return ends_once_and_rightly


def test_killed_child(cluster, worker, check):
    job_id, held = start_held_job(cluster, worker)
    for child in held:
        child.kill()
    check(job_id)
    assert cluster.job(job_id)["crashes"] == 1


def test_killed_worker(cluster, worker, check):
    job_id, held = start_held_job(cluster, worker)
    worker.stop(signal.SIGKILL)
    resume(held)
    wait_for(lambda: all(map(has_ended, held)))
    assert "No worker" in wait_for(lambda: cluster.http.get("/readyz").json().get("detail"))
    worker.start()
    check(job_id)


def test_sigterm_refunds_the_attempt(cluster, worker, check):
    job_id, held = start_held_job(cluster, worker)
    worker.stop(signal.SIGTERM)
    assert (worker.popen.returncode, all(map(has_ended, held))) == (0, True)
    assert (cluster.job(job_id)["state"], cluster.job(job_id)["crashes"]) == ("queued", 0)
    worker.start()
    check(job_id)


def test_killed_api(cluster, worker, check):
    job_id, held = start_held_job(cluster, worker)
    cluster.api.stop(signal.SIGKILL)
    resume(held)
    cluster.api.start()
    cluster.wait_until_ready()
    check(job_id)


def test_killed_redis(cluster, worker, redis, check):
    running, held = start_held_job(cluster, worker)
    redis.stop(signal.SIGKILL)
    assert "broker" in problem(cluster.http.get("/readyz"), 503, "unavailable")
    resume(held)
    check(running)
    accepted_meanwhile = cluster.submit(TABLE).json()["id"]
    redis.start()
    check(accepted_meanwhile)
    check(cluster.submit(TABLE).json()["id"])


def test_frozen_redis_holds_up_no_request(cluster, redis, check):
    redis.popen.suspend()
    try:
        job_id = cluster.submit(TABLE).json()["id"]
        assert "broker" in problem(cluster.http.get("/readyz"), 503, "unavailable")
    finally:
        redis.popen.resume()
    check(job_id)


def test_frozen_postgresql_is_named_and_holds_up_no_exit(cluster, worker, postgresql, check):
    job_id, held = start_held_job(cluster, worker)
    with ThreadPoolExecutor(100) as pool:
        waiting = pool.submit(cluster.http.get, f"/v1/jobs/{job_id}", headers=WAIT)
        with postgresql.frozen():
            resume(held)
            # More requests than the service has threads or connections.
            replies = pool.map(cluster.http.get, ["/readyz", *["/v1/jobs"] * 90])
            for reply in (*replies, waiting.result(), cluster.submit(TABLE)):
                assert "database" in problem(reply, 503, "unavailable")
    cluster.wait_until_ready()
    check(job_id)
    with postgresql.frozen():
        for process in (cluster.api, worker):
            process.stop(signal.SIGTERM)
    assert worker.popen.returncode == 0


def test_postgresql_restart(cluster, worker, postgresql, check):
    job_id, held = start_held_job(cluster, worker)
    postgresql.crash()
    resume(held)
    assert "database" in problem(cluster.http.get("/readyz"), 503, "unavailable")
    assert "nocurl_database_up 0" in cluster.http.get("/metrics").text
    refusal = cluster.submit(TABLE)
    problem(refusal, 503, "unavailable")
    assert "retry-after" in refusal.headers
    wait_for(lambda: "cannot record" in worker.log.read_text())
    postgresql.start()
    check(job_id)
    assert cluster.job(job_id)["crashes"] == 0


def test_duplicate_messages(cluster, worker, redis, check):
    job_id, held = start_held_job(cluster, worker)
    with make_celery(redis.url) as celery:
        for _ in range(5):
            celery.send_task(TASK)
    resume(held)
    check(job_id)
    check(cluster.submit(TABLE).json()["id"])
    assert outcomes(cluster, job_id) == ["succeeded"]


def test_a_small_job_passes_a_long_one_and_cancel_stops_that(cluster, worker, check):
    long_job = start_endless_job(cluster)
    check(cluster.submit(TABLE).json()["id"])
    assert cluster.job(long_job)["state"] == "running"
    before = children(worker)
    cluster.http.post(f"/v1/jobs/{long_job}/cancel")
    wait_for(lambda: any(map(has_ended, before)))
    assert cluster.job(long_job)["state"] == "cancelled"


@pytest.fixture
def add_worker(cluster):
    added = []
    yield lambda: added.append(cluster.start_worker()) or added[-1]
    for worker in added:
        worker.stop(signal.SIGTERM)


def test_a_worker_frozen_past_its_lease_cannot_finish_twice(cluster, worker, check, add_worker):
    job_id, held = start_held_job(cluster, worker)
    worker.popen.suspend()
    try:
        resume(held)
        add_worker()
        check(job_id)
        finished = cluster.job(job_id)
    finally:
        worker.popen.resume()
    wait_for(lambda: "dropped" in outcomes(cluster, job_id))
    assert cluster.job(job_id) == finished


def test_a_large_bootstrap_spreads_and_survives_a_killed_worker(cluster, worker, add_worker):
    second = add_worker()
    cluster.wait_until_ready(workers=2)
    table, params = table_csv(40, rows=200), {"bootstrap": 1200, "model": "linear"}
    job_id = cluster.submit(table, **params).json()["id"]

    def has_begun_a_part(process):
        lines = process.log.read_text().splitlines()
        return any(job_id in line and '"part"' in line and "running" in line for line in lines)

    both = [worker, second]
    victim = wait_for(lambda: next(filter(has_begun_a_part, both), None))
    held = children(victim)
    for child in held:
        child.suspend()
    wait_for(lambda: all(map(has_begun_a_part, both)))
    victim.stop(signal.SIGKILL)
    resume(held)
    on_one_machine = learned_here(table, **params)
    assert untimed(cluster.result(job_id)) == on_one_machine
    assert (outcomes(cluster, job_id)[0], cluster.job(job_id)["crashes"] > 0) == ("split", True)
