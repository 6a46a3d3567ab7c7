"""The embedded service on a small file system of its own."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from benchmarks.service_servers import Process, wait_for
from benchmarks.service_stack import NOCURL
from nocurl_core import Params
from tests.service.support import SAVED, TABLE, WAIT, new_dataset, problem, uploads
from worker.settings import Settings
from worker.store import Store
from worker.store.jobs import Submission


@pytest.fixture
def disk(tmp_path, isolate):
    """A folder of 8 MB, mounted where only a process that waits for the test's end sees it."""
    mount = tmp_path / "disk"
    mount.mkdir()
    script = 'mount -t tmpfs -o size=8m none "$0" && touch "$0/mounted" && exec sleep 600'
    holder = Process([*isolate, "sh", "-c", script, mount], tmp_path / "holder.log")
    inside = Path(f"/proc/{holder.popen.pid}/root{mount}")
    holder.wait_for((inside / "mounted").exists)
    user = ["--user", "--preserve-credentials"] if os.geteuid() else []
    yield mount, inside, ["nsenter", "--target", holder.popen.pid, "--mount", *user]
    holder.stop()


@pytest.fixture
def stack(new_stack, disk):
    mount, _, enter = disk
    stack = new_stack(data_dir=mount)
    command = [*enter, NOCURL, "serve", "--port", stack.port]
    stack.api = Process(command, stack.folder / "serve.log", env=stack.environment())
    stack.processes.append(stack.api)
    stack.wait_until_ready()
    return stack


def fill(folder, but=0):
    with suppress(OSError), (folder / "filler").open("ab", buffering=0) as filler:
        filler.write(bytes(max(0, shutil.disk_usage(folder).free - but)))


def test_a_refused_upload_leaves_no_debris(stack, disk):
    data = disk[1]
    problem(stack.submit(TABLE * 400), 507, "disk_full")
    assert not uploads(data)
    # Room for the upload, but not for its record.
    fill(data, but=len(TABLE) + 8192)
    problem(stack.submit(TABLE), 507, "disk_full")
    wait_for(lambda: not uploads(data))
    (data / "filler").unlink()
    assert stack.submit(TABLE, WAIT).json()["state"] == "succeeded"


def test_deleting_works_and_frees_room_also_after_a_restart(stack, disk):
    data = disk[1]
    small = [stack.submit(TABLE, WAIT).json()["id"] for _ in range(6)]
    large = stack.http.post("/v1/datasets", content=TABLE + TABLE.partition(b"\n")[2] * 80).json()
    for how in (None, signal.SIGKILL, signal.SIGTERM):
        fill(data)
        if how:
            stack.api.stop(how)
            fill(data)
            stack.api.start()
            stack.api.wait_for(lambda: stack.http.get("/healthz"))
        for _ in range(2):
            fill(data)
            assert "disk is full" in problem(stack.http.get("/readyz"), 503, "unavailable")
            assert stack.http.delete(f"/v1/jobs/{small.pop()}").status_code == 204
    fill(data)
    assert stack.http.delete(f"/v1/datasets/{large['id']}").status_code == 204
    stack.wait_until_ready()
    assert stack.submit(TABLE, WAIT).json()["state"] == "succeeded"


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_deleted_result_gives_its_room_back(tmp_path, is_saved):
    if is_saved:
        with closing(sqlite3.connect(tmp_path / "nocurl.db")) as database:
            database.executescript((SAVED / "0001" / "nocurl.sql").read_text())
    store = Store(Settings(data_dir=tmp_path, database_url=None, blob_url=None))
    job = store.jobs.submit(Submission("", new_dataset(), True, Params()))
    claims = iter(lambda: store.tasks.claim("a", False), None)
    store.tasks.succeed(next(c for c in claims if c.job_id == job.id), bytes(5_000_000))
    store.jobs.delete(job.id, job.dataset_id)
    assert sum(path.stat().st_size for path in tmp_path.glob("nocurl.db*")) < 500_000
    store.close()


def test_a_deleted_result_leaves_nothing_in_the_file(tmp_path):
    store = Store(Settings(data_dir=tmp_path, database_url=None, blob_url=None))
    gone, _ = (store.jobs.submit(Submission("", new_dataset(), True, Params())) for _ in range(2))
    for body in (b"private ", b"staying "):
        store.tasks.succeed(store.tasks.claim("a", False), body * 3000)
    store.jobs.delete(gone.id, gone.dataset_id)
    store.close()
    stored = (tmp_path / "nocurl.db").read_bytes()
    assert (b"private" in stored, b"staying" in stored) == (False, True)
