"""Many clients, and a random kill every few seconds: no job may be lost, repeated or wrong.

python -m benchmarks.soak [--jobs 10000] [--clients 50] [--kill-every 4]
"""

import argparse
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import numpy as np
import psutil

from benchmarks.report import Table, Target, duration
from benchmarks.service_servers import LOOPBACK, free_ports
from benchmarks.service_stack import celery_stack
from benchmarks.soak_cases import cases
from nocurl_core.client import Client, NotFound, ServiceError, Unavailable

_WORKERS = 2
_RETRY_SECONDS = 300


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


class Gauge(threading.Thread):
    """The memory of each process with its children, once a second."""

    def __init__(self, processes):
        super().__init__(daemon=True)
        self.samples, self.done = [], threading.Event()
        self._processes = processes

    def run(self):
        while not self.done.wait(1):
            with suppress(psutil.NoSuchProcess):
                self.samples.append([self._bytes(process.popen) for process in self._processes])

    @staticmethod
    def _bytes(parent):
        """A spare child comes and goes with the load, so only the largest counts."""
        children = (child.memory_info().rss for child in parent.children())
        return parent.memory_info().rss + max(children, default=0)

    def quarters(self):
        """The peaks of the second quarter, when all is loaded, and of the last."""
        _, second, _, last = np.array_split(np.array(self.samples), 4)
        return second.max(axis=0), last.max(axis=0)


def run_job(client, case, name):
    """Return "right", "wrong", "failed" or "lost". The client repeats requests through outages."""
    try:
        if case.is_right(client, name):
            return "right"
    except (ServiceError, ValueError) as error:
        print(f"{case.kind}: {error!r}")
        return "lost" if isinstance(error, NotFound | Unavailable) else "failed"
    print(f"{case.kind}: not what Python gives")
    return "wrong"


def soak(jobs, clients, kill_every):
    with celery_stack(lease_seconds=5, long_seconds=0.5) as (stack, redis, postgresql):
        stack.start(_WORKERS)
        killer = Killer(stack, redis, postgresql, kill_every)
        # A leak would not show in a process that is killed now and then.
        (port,) = free_ports(1)
        spared = [stack.run("serve", "--port", port), stack.start_worker()]
        urls = stack.url, f"http://{LOOPBACK}:{port}"
        spared[0].wait_for(lambda: httpx.get(f"{urls[1]}/healthz"))
        apis = [Client(url, retry_for=_RETRY_SECONDS) for url in urls]
        for api in apis:  # A client is patient only with an address that has answered.
            list(api.jobs())
        kinds, gauge = cases(stack.folder, apis[0]), Gauge(spared)

        def send(number):
            api, case = random.Random(number).choice(apis), kinds[number % len(kinds)]
            return run_job(api, case, name=str(number))

        began = time.monotonic()
        with _running(killer), _running(gauge), ThreadPoolExecutor(clients) as pool:
            ends = Counter(pool.map(send, range(jobs)))
        seconds = time.monotonic() - began
        names = Counter(job.name for job in apis[1].jobs())
        events = stack.events()
    finishes = Counter(
        (event["job_id"], event["kind"]) for event in events if event["event"] == "task succeeded"
    )
    twice = sum(count > 1 for count in names.values())
    twice += sum(count > 1 for (_, kind), count in finishes.items() if kind != "part")
    early, late = gauge.quarters()
    rows = [
        ["kills", ", ".join(f"{count} {kind}" for kind, count in sorted(killer.kills.items()))],
        *([end, ends[end]] for end in ("right", "wrong", "failed", "lost")),
        ["made or finished twice", twice],
        ["bootstraps split", sum(event["event"] == "task split" for event in events)],
        *(
            [f"MiB of a spared {name}, second and last quarter", f"{before >> 20}, {after >> 20}"]
            for name, before, after in zip(("API", "worker"), early, late, strict=True)
        ),
        ["time", duration(seconds)],
    ]
    title = (
        f"{jobs} jobs from {clients} clients, on two APIs and {_WORKERS + 1} one-thread workers, "
        f"with a kill about every {kill_every:g} s. In turn: {', '.join(k.kind for k in kinds)}."
    )
    yield Table(title, ["", "count"], rows)
    measured, is_met = f"{ends['right']} of {jobs} right, {twice} twice", ends["right"] == jobs
    yield Target("no job lost, finished twice or wrong", measured, is_met and not twice)
    growth = max(late / early)
    yield Target("memory flat (within a tenth)", f"{growth:.2f}×", growth <= 1.1)


@contextmanager
def _running(thread):
    thread.start()
    try:
        yield
    finally:
        thread.done.set()
        thread.join()


def run(setup):
    return soak(100, 10, 2) if setup.quick else soak(400, 20, 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--kill-every", type=float, default=4, metavar="SECONDS")
    table, *targets = soak(**vars(parser.parse_args()))
    print(table, *targets, sep="\n\n")
    raise SystemExit(not all(target.met for target in targets))
