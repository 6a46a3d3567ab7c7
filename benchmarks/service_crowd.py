"""How the service answers beside a crowd of event streams and stalled uploads.

python -m benchmarks.service_crowd [--streams 1000] [--uploads 300]
"""

import argparse
import resource
import selectors
import socket
import threading
import time
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import median

from benchmarks.report import Table, Target, duration
from benchmarks.service_servers import LOOPBACK, wait_for
from benchmarks.service_stack import embedded_stack, table_csv
from benchmarks.trials import FIRST_FINAL_SEED

_FOLLOWED_JOBS = 50
_ENDLESS = {"effort": 10_000, "bootstrap": 10_000}
_SECONDS_A_MEASURE = 6
_STALLED_UPLOAD = "POST /v1/datasets HTTP/1.1\r\nContent-Length: 1000000\r\n{host}\r\na,b\r\n"


class Crowd(threading.Thread):
    """Connections that have each sent one request, and read whatever comes."""

    def __init__(self, port, requests):
        super().__init__()
        self.answered, self.closed = set(), set()
        self._selector, self._done = selectors.DefaultSelector(), threading.Event()
        self._connections = ExitStack()
        for request in requests:
            connection = self._connections.enter_context(socket.create_connection((LOOPBACK, port)))
            connection.sendall(request.format(host=f"Host: {LOOPBACK}\r\n").encode())
            self._selector.register(connection, selectors.EVENT_READ)

    def run(self):
        while not self._done.wait(0.05):
            for key, _ in self._selector.select(0):
                if b"data:" in (text := key.fileobj.recv(2**20)):
                    self.answered.add(key.fd)
                elif not text:
                    self.closed.add(key.fd)
                    self._selector.unregister(key.fileobj)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()
        self._connections.close()


def measure(stack, table):
    """The median seconds of a probe and of a small job, taken in turns."""
    probes, jobs, until = [], [], time.monotonic() + _SECONDS_A_MEASURE
    while time.monotonic() < until:
        began = time.perf_counter()
        stack.http.get("/healthz").raise_for_status()
        probed = time.perf_counter()
        stack.result(stack.submit(table).json()["id"])
        probes.append(probed - began)
        jobs.append(time.perf_counter() - probed)
        time.sleep(0.02)
    return median(probes), median(jobs)


def crowd(streams, uploads):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 2 * (streams + uploads) + 1024), most))
    small, large = (table_csv(columns, FIRST_FINAL_SEED) for columns in (10, 100))
    with embedded_stack(concurrency=1, threads=1, long_seconds=0.5) as stack:
        stack.start()
        # The first of these runs throughout, and reports its progress. The others wait behind it.
        followed = [stack.submit(large, **_ENDLESS).json()["id"] for _ in range(_FOLLOWED_JOBS)]
        stack.result(stack.submit(small).json()["id"])
        idle = measure(stack, small)
        job_ids = islice(cycle(followed + followed[:1] * _FOLLOWED_JOBS), streams)
        requests = [f"GET /v1/jobs/{job_id}/events HTTP/1.1\r\n{{host}}\r\n" for job_id in job_ids]
        with Crowd(stack.port, requests + [_STALLED_UPLOAD] * uploads) as callers:
            wait_for(lambda: len(callers.answered) == streams)
            crowded = measure(stack, small)
            assert not callers.closed, "the service dropped part of the crowd"
    yield Table(
        f"Embedded, beside one long job. The streams follow {_FOLLOWED_JOBS} jobs, and half of "
        "them that one.",
        ["while", "`/healthz`", "a small job, to its result"],
        [
            ["nobody else calls", *map(duration, idle)],
            [f"{streams} event streams and {uploads} stalled uploads", *map(duration, crowded)],
        ],
    )
    ratio = max(busy / calm for busy, calm in zip(crowded, idle, strict=True))
    yield Target("probes and small jobs within 3× idle in a crowd", f"{ratio:.1f}×", ratio <= 3)


def run(setup):
    return crowd(100, 30) if setup.quick else crowd(1000, 300)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--uploads", type=int, default=300)
    print(*crowd(**vars(parser.parse_args())), sep="\n\n")
