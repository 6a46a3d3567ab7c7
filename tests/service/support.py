"""What the service's tests share."""

import socket
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.service_servers import LOOPBACK, wait_for
from benchmarks.service_stack import table_csv
from worker.records import StoredDataset, new_id

SAVED = Path(__file__).with_name("saved")
TABLE = table_csv(8, rows=300)
WAIT = {"Prefer": "wait=100"}
# Far longer than any test, on TABLE_FOR_EVER. The service can tell that from the request.
FOR_EVER = {"effort": 10_000}
TABLE_FOR_EVER = table_csv(150, rows=300)


def new_dataset():
    return StoredDataset(id=new_id(), name=None, bytes=9, options={}, created_at=datetime.now(UTC))


def problem(reply, status, code):
    """Check that a reply is this problem, and return its detail."""
    assert reply.headers["content-type"] == "application/problem+json", reply.text
    document = reply.json()
    assert (reply.status_code, document["status"], document["code"]) == (status, status, code)
    return document["detail"]


def children(process, label="nocurl-job"):
    found = []
    for child in process.popen.children():
        with suppress(psutil.Error):
            if label in child.cmdline():
                found.append(child)
    return found


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_for_state(stack, job_id, state):
    wait_for(lambda: stack.job(job_id)["state"] == state)


def start_endless_job(stack):
    job_id = stack.submit(TABLE_FOR_EVER, **FOR_EVER).json()["id"]
    wait_for(lambda: stack.job(job_id)["progress"]["phase"] not in ("queued", "starting"))
    return job_id


def start_held_job(stack, supervisor):
    """A small job that is running, and stays so until the returned children are resumed."""
    while True:
        stack.result(stack.submit(TABLE).json()["id"])
        held = children(supervisor)
        for child in held:
            child.suspend()
        job_id = stack.submit(TABLE).json()["id"]
        with suppress(TimeoutError):
            if wait_for(lambda: stack.job(job_id)["started_at"], seconds=3):  # noqa: B023
                return job_id, held
        # A child was still warming up, so the job could not be claimed.
        resume(held)
        stack.result(job_id)


def resume(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def outcomes(stack, job_id):
    """How each attempt ended, by the logs."""
    events = sorted(stack.events(), key=lambda event: event["timestamp"])
    ends = [event for event in events if event.get("job_id") == job_id and "seconds" in event]
    return [end["event"].removeprefix("task ") for end in ends if end["event"] != "request"]


def uploads(data_folder):
    """Every uploaded file in a data folder, whole or in part."""
    files = (path for path in (data_folder / "uploads").rglob("*") if path.name != "lock")
    return {path.name for path in files if path.is_file()}


def begin_upload(stack, length, path="/v1/datasets", content_type="text/csv"):
    """A connection that has sent the headers of an upload, and none of its body."""
    connection = socket.create_connection((LOOPBACK, stack.port), timeout=30)
    headers = f"Host: {LOOPBACK}\r\nContent-Type: {content_type}\r\nContent-Length: {length}"
    connection.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    return connection
