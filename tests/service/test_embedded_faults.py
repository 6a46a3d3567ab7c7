"""The embedded service loses no job, and leaves no process behind."""

import signal
from contextlib import suppress

import psutil

from benchmarks.service_servers import wait_for
from benchmarks.service_stack import untimed
from tests.service.support import (
    begin_upload,
    children,
    has_ended,
    resume,
    start_endless_job,
    start_held_job,
    uploads,
)


def test_a_killed_service_resumes_without_waiting_for_the_lease(new_stack, expected):
    stack = new_stack(lease_seconds=3600).start()
    job_id, held = start_held_job(stack, stack.api)
    with begin_upload(stack, 10**8):
        wait_for(lambda: "upload" in uploads(stack.data))
        stack.api.stop(signal.SIGKILL)
    resume(held)
    stack.api.start()
    stack.wait_until_ready()
    assert untimed(stack.result(job_id)) == expected
    wait_for(lambda: "upload" not in uploads(stack.data))

    start_endless_job(stack)
    family = stack.api.popen.children(recursive=True)
    stack.api.stop(signal.SIGKILL)
    wait_for(lambda: all(map(has_ended, family)), seconds=10)


def test_sigterm_refunds_the_attempt(new_stack, expected):
    stack = new_stack(lease_seconds=3600).start()
    job_id, _ = start_held_job(stack, stack.api)
    family = stack.api.popen.children(recursive=True)
    stack.api.stop(signal.SIGTERM)
    assert all(map(has_ended, family))
    stack.api.start()
    stack.wait_until_ready()
    assert untimed(stack.result(job_id)) == expected
    assert stack.job(job_id)["crashes"] == 0


def test_a_job_that_keeps_losing_its_process_fails_and_says_why(service):
    job_id = start_endless_job(service)
    while (job := service.job(job_id, wait=0.1))["state"] != "failed":
        for child in children(service.api) if job["state"] == "running" else ():
            with suppress(psutil.NoSuchProcess):
                child.kill()
    error = job["error"]
    assert job["crashes"] == 3
    assert error["code"] == "crashed"
    assert "3 times" in error["detail"]
    assert "signal 9" in error["detail"]
