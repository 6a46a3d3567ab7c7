"""Runs `nocurl serve` and `nocurl worker` as processes, for the service's benchmarks and tests."""

import io
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from benchmarks.service_servers import LOOPBACK, PostgreSQL, Process, Redis, free_ports
from nocurl_core import learn_dag
from nocurl_core.simulate import linear_problem

NOCURL = Path(sys.executable).with_name("nocurl")
# Enough for a first start, which compiles.
_START_SECONDS = 240


def table_csv(variables: int, seed: int = 0, rows: int = 1000) -> bytes:
    data, _ = linear_problem(variables, 4, seed, suite="standard", n=rows)
    text = io.BytesIO()
    header = ",".join(f"x{i}" for i in range(variables))
    np.savetxt(text, data, fmt="%.6f", delimiter=",", header=header, comments="")
    return text.getvalue()


def untimed(result: dict) -> dict:
    """A result without its timings."""
    return {key: value for key, value in result.items() if key != "diagnostics"}


def learned_here(table, **params):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        path.write_bytes(table)
        return untimed(learn_dag(path, **params).to_dict())


class Stack:
    """An API and any workers, with the same settings and one data folder."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder, self.data = folder, folder / "data"
        (self.port,) = free_ports(1)
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120)
        self.processes: list[Process] = []
        self._settings = {"data_dir": self.data, **settings}

    def environment(self, **settings: object) -> dict[str, str]:
        """A name in lower case is one of nocurl's. None of the caller's own leaks in."""
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("NOCURL_", "AWS_"))}
        return inherited | {
            name if name.isupper() else f"NOCURL_{name.upper()}": str(value)
            for name, value in (self._settings | settings).items()
        }

    def run(self, *words: object, **settings: object) -> Process:
        log = self.folder / f"{words[0]}-{len(self.processes)}.log"
        self.processes.append(Process([NOCURL, *words], log, env=self.environment(**settings)))
        return self.processes[-1]

    def start(self, workers: int = 0) -> "Stack":
        """Return once a job would run. Each worker has one slot and one thread."""
        self.api = self.run("serve", "--port", self.port)
        self.workers = [self.start_worker() for _ in range(workers)]
        self.wait_until_ready(max(workers, 1))
        return self

    def start_worker(self, **settings: object) -> Process:
        return self.run("worker", "--concurrency", 1, "--threads", 1, **settings)

    def wait_until_ready(self, workers: int = 1) -> None:
        self.api.wait_for(
            lambda: self.http.get("/readyz").json().get("workers", 0) >= workers, _START_SECONDS
        )

    def submit(self, table: bytes, headers: dict | None = None, **params: object) -> httpx.Response:
        form = {"files": {"file": ("table.csv", table)}, "data": {"params": json.dumps(params)}}
        return self.http.post("/v1/jobs", headers=headers, **form)

    def job(self, job_id: str, wait: float = 0) -> dict:
        reply = self.http.get(f"/v1/jobs/{job_id}", headers={"Prefer": f"wait={wait}"})
        return reply.raise_for_status().json()

    def result(self, job_id: str) -> dict:
        """Wait for the job, which must succeed."""
        job = self.job(job_id, wait=100)
        assert job["state"] == "succeeded", job
        return self.http.get(f"/v1/jobs/{job_id}/result").raise_for_status().json()

    def events(self) -> list[dict]:
        """Every line of JSON that the processes have logged."""
        lines = [line for p in self.processes for line in p.log.read_text().splitlines()]
        return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("}")]

    def close(self) -> None:
        self.http.close()
        for process in self.processes:
            # A child that a failed test left frozen could not follow its parent.
            with suppress(psutil.NoSuchProcess):
                for child in process.popen.children():
                    child.resume()
            process.stop()


@contextmanager
def embedded_stack(**settings: object) -> Iterator[Stack]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        stack = Stack(Path(folder), **settings)
        try:
            yield stack
        finally:
            stack.close()


@contextmanager
def celery_stack(**settings: object) -> Iterator[tuple[Stack, Redis, PostgreSQL]]:
    with ExitStack() as cleanup:
        redis = Redis(Path(cleanup.enter_context(tempfile.TemporaryDirectory())))
        cleanup.callback(redis.stop)
        postgresql = PostgreSQL()
        cleanup.callback(postgresql.remove)
        urls = {"broker_url": redis.url, "database_url": postgresql.new_database()}
        yield cleanup.enter_context(embedded_stack(**urls, **settings)), redis, postgresql
