"""How soon a frozen dependency is named, the service recovers, and a cancel acts."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from benchmarks.report import Table, Target, duration
from benchmarks.service_servers import SeaweedFS, wait_for
from benchmarks.service_stack import celery_stack, table_csv
from benchmarks.trials import FIRST_FINAL_SEED

_CALLERS = 60
_MOST_SECONDS = 10


def freeze(stack, table, server, word):
    """The slowest reply to a probe and to many uploads at once, and the time to recover."""

    def timed(request):
        began, reply = time.monotonic(), request()
        # Jobs are accepted without the broker.
        if not (word == "broker" and reply.status_code == 202):
            assert reply.status_code == 503 and word in reply.json()["detail"], reply.text
        return time.monotonic() - began

    requests = [lambda: stack.http.get("/readyz"), *[lambda: stack.submit(table)] * _CALLERS]
    with ThreadPoolExecutor(len(requests)) as pool, server.frozen():
        probe, *uploads = pool.map(timed, requests)
    thawed = time.monotonic()
    stack.wait_until_ready()
    stack.result(stack.submit(table).json()["id"])
    return probe, max(uploads), time.monotonic() - thawed


def cancel(stack):
    """From the request to the end of the job's process."""
    job_id = stack.submit(table_csv(150, FIRST_FINAL_SEED), effort=10_000).json()["id"]
    wait_for(lambda: stack.job(job_id)["progress"]["phase"] not in ("queued", "starting"))
    children, began = stack.workers[0].popen.children(), time.monotonic()
    stack.http.post(f"/v1/jobs/{job_id}/cancel")
    wait_for(lambda: not all(child.is_running() for child in children))
    return time.monotonic() - began


def run(setup):
    table = table_csv(10, FIRST_FINAL_SEED)
    with ExitStack() as cleanup:
        s3 = SeaweedFS(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        cleanup.callback(s3.stop)
        stack, redis, postgresql = cleanup.enter_context(celery_stack(**s3.settings))
        stack.start(workers=1)
        servers = {
            "PostgreSQL": (postgresql, "database"),
            "Redis": (redis, "broker"),
            "S3": (s3, "S3"),
        }
        times = {name: freeze(stack, table, *server) for name, server in servers.items()}
        stopped = max(cancel(stack) for _ in setup.seeds(3))
    yield Table(
        f"One dependency frozen, and {_CALLERS} uploads at once. Without Redis they are accepted.",
        [
            "frozen",
            "`/readyz` names it",
            "the last upload is answered",
            "a new job ends, once thawed",
        ],
        [[name, *map(duration, seconds)] for name, seconds in times.items()],
    )
    slowest = max(max(seconds[:2]) for seconds in times.values())
    goal = f"a 503 names a frozen dependency within {_MOST_SECONDS} s"
    yield Target(goal, duration(slowest), slowest <= _MOST_SECONDS)
    yield Target("cancel ends a job's process within 1 s", duration(stopped), stopped <= 1)
