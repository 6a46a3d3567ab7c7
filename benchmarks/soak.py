"""Many clients, and a random kill every few seconds: no job may be lost, repeated or wrong.

python -m benchmarks.soak [--jobs 2000] [--clients 50] [--kill-every 4]
"""

import argparse
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil

from benchmarks.report import Table, Target, duration
from benchmarks.service_stack import Stack, celery_stack, learned_here, table_csv, untimed

_WORKERS = 2
_TABLES = 20
_LONGEST_SECONDS = 1800


class Killer(threading.Thread):
    """Kills one process of the stack at a time, and starts it again."""

    def __init__(self, stack, redis, postgresql, seconds):
        super().__init__()
        self.kills, self.done = Counter(), threading.Event()
        self._stack, self._seconds, self._random = stack, seconds, random.Random(0)
        self._victims = {
            "child": stack.workers,
            "worker": stack.workers,
            "API": [stack.api],
            "Redis": [redis],
            "PostgreSQL": [postgresql],
        }

    def run(self):
        while True:
            for kind in self._random.sample(list(self._victims), len(self._victims)):
                if self.done.wait(self._random.uniform(0.5, 1.5) * self._seconds):
                    return
                self._kill(kind, self._random.choice(self._victims[kind]))
                # On a slow machine the kills would otherwise outpace the restarts.
                self._stack.wait_until_ready()

    def _kill(self, kind, process):
        if kind == "child":
            for child in process.popen.children():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
                    self.kills[kind] += 1
        else:
            process.crash()
            self.kills[kind] += 1
            process.start()


def persist(request, deadline):
    """Repeat a request through outages, as a client should. Any other error is final."""
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if (reply := request()).status_code not in (429, 503):
                return reply.raise_for_status().json()
        time.sleep(0.3)
    raise TimeoutError


def run_job(stack: Stack, number, table, expected, deadline):
    """Return "right", "wrong", "failed" or "lost"."""
    headers = {"Idempotency-Key": str(number), "Prefer": "wait=30"}
    try:
        job = persist(lambda: stack.submit(table, headers), deadline)
        path = f"/v1/jobs/{job['id']}"
        while job["state"] in ("queued", "running"):
            job = persist(lambda: stack.http.get(path, headers=headers), deadline)
        if job["state"] != "succeeded":
            print(json.dumps(job))
            return "failed"
        result = persist(lambda: stack.http.get(f"{path}/result"), deadline)
    except (TimeoutError, httpx.HTTPStatusError) as error:
        print(repr(error))
        return "lost"
    return "right" if untimed(result) == expected else "wrong"


def stored_jobs(stack):
    jobs, query = [], {"limit": 1000}
    while True:
        page = stack.http.get("/v1/jobs", params=query).json()
        jobs += page["items"]
        if not page["next"]:
            return jobs
        query["cursor"] = page["next"]


def soak(jobs, clients, kill_every):
    tables = [table_csv(20, seed, rows=500) for seed in range(_TABLES)]
    cases = [(table, learned_here(table)) for table in tables]
    with celery_stack(lease_seconds=5) as (stack, redis, postgresql):
        stack.start(_WORKERS)
        killer, began = Killer(stack, redis, postgresql, kill_every), time.monotonic()

        def client(number):
            return run_job(stack, number, *cases[number % _TABLES], began + _LONGEST_SECONDS)

        killer.start()
        try:
            with ThreadPoolExecutor(clients) as pool:
                ends = Counter(pool.map(client, range(jobs)))
        finally:
            killer.done.set()
            killer.join()
        seconds = time.monotonic() - began
        stack.wait_until_ready()
        stored = stored_jobs(stack)
        finishes = Counter(e["job_id"] for e in stack.events() if e["event"] == "task succeeded")
    twice = len(stored) - jobs + sum(count > 1 for count in finishes.values())
    kills = ", ".join(f"{count} {kind}" for kind, count in sorted(killer.kills.items()))
    rows = [
        ["kills", kills],
        ["attempts lost and run again", sum(job["crashes"] for job in stored)],
        *([end, ends[end]] for end in ("right", "wrong", "failed", "lost")),
        ["made or finished twice", twice],
        ["time", duration(seconds)],
        ["jobs a second", f"{jobs / seconds:.1f}"],
    ]
    title = (
        f"{jobs} jobs of 20 variables × 500 rows from {clients} clients, on {_WORKERS} one-thread "
        f"workers, with a kill about every {kill_every:g} s."
    )
    yield Table(title, ["", "count"], rows)
    measured = f"{ends['right']} of {jobs} right, {twice} twice"
    yield Target(
        "no job lost, finished twice or wrong", measured, ends["right"] == jobs and not twice
    )


def run(setup):
    return soak(100, 10, 2) if setup.quick else soak(2000, 50, 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--kill-every", type=float, default=4, metavar="SECONDS")
    table, target = soak(**vars(parser.parse_args()))
    print(table, target, sep="\n\n")
    raise SystemExit(not target.met)
