"""Callers that stall, leave, or come in crowds."""

import asyncio
import resource
import socket
from contextlib import ExitStack

import httpx
import pytest
from sqlalchemy import event

from app.watchers import Watchers
from benchmarks.service_servers import LOOPBACK, wait_for
from nocurl_core import Params
from tests.service.support import (
    TABLE,
    WAIT,
    begin_upload,
    children,
    has_ended,
    new_dataset,
    resume,
    start_endless_job,
    uploads,
)
from worker.problems import ProblemError
from worker.settings import Settings
from worker.store import Store
from worker.store.jobs import Submission


def test_stalled_uploads_time_out_and_others_are_served(new_stack):
    stack = new_stack(max_idle_seconds=3).start()
    stack.api.popen.rlimit(resource.RLIMIT_NOFILE, (256, 256))
    with ExitStack() as held:
        mute = held.enter_context(socket.create_connection((LOOPBACK, stack.port), timeout=30))
        stalled = [held.enter_context(begin_upload(stack, 10**6)) for _ in range(150)]
        assert stack.submit(TABLE, WAIT).json()["state"] == "succeeded"
        assert all(connection.recv(100).startswith(b"HTTP/1.1 408") for connection in stalled)
        assert mute.recv(100) == b""
        mute = held.enter_context(socket.create_connection((LOOPBACK, stack.port), timeout=30))
        mute.sendall(b"HEAD /healthz HTTP/1.1\r\n\r\n")
        assert mute.recv(2000).startswith(b"HTTP/1.1")
        mute.sendall(b"GET /heal")
        assert mute.recv(100) == b""
    wait_for(lambda: "upload" not in uploads(stack.data))


def test_reading_stops_when_its_caller_leaves(service):
    dataset = service.http.post("/v1/datasets", content=TABLE).json()
    helpers = children(service.api, "nocurl-helper")
    for helper in helpers:
        helper.suspend()
    with pytest.raises(httpx.ReadTimeout):
        service.http.get(f"/v1/datasets/{dataset['id']}/sample?columns=x0", timeout=1)
    wait_for(lambda: any(map(has_ended, helpers)))
    resume(helpers)
    assert service.http.post("/v1/datasets", content=TABLE).status_code == 201


def test_waiting_stops_when_its_caller_leaves(service):
    job_id = start_endless_job(service)
    with pytest.raises(httpx.ReadTimeout):
        service.http.get(f"/v1/jobs/{job_id}", headers=WAIT, timeout=0.3)
    wait_for(
        lambda: [e for e in service.events() if (e.get("job_id"), e.get("status")) == (job_id, 400)]
    )
    assert service.job(job_id)["state"] == "running"
    service.http.delete(f"/v1/jobs/{job_id}")


def test_one_query_serves_every_follower(tmp_path):
    store = Store(Settings(data_dir=tmp_path, database_url=None, blob_url=None))
    jobs = [store.jobs.submit(Submission("", new_dataset(), True, Params())) for _ in range(20)]
    queries = []

    async def follow_all():
        watchers = Watchers(store.jobs)
        watchers.start()
        streams = [watchers.follow("", job.id, 60) for job in jobs for _ in range(10)]
        assert {(await anext(stream)).state for stream in streams} == {"queued"}
        store.jobs.delete(jobs[0].id, jobs[0].dataset_id)
        for job in jobs[1:]:
            store.jobs.cancel("", job.id)
        with store.database.read() as connection:
            event.listen(connection.engine, "before_execute", lambda *_: queries.append(1))
        ends = await asyncio.gather(*map(anext, streams), return_exceptions=True)
        watchers.close()
        return ends

    ends = asyncio.run(follow_all())
    assert all(isinstance(end, ProblemError) for end in ends[:10])
    assert {end.state for end in ends[10:]} == {"cancelled"}
    assert len(queries) <= 2
    store.close()
