"""Real servers on free loopback ports, for the service's benchmarks and tests."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil

LOOPBACK = "127.0.0.1"


class NotInstalledError(Exception):
    """Its message is the program's name."""


def find_program(name: str) -> str:
    debian = max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=None)
    if not (found := shutil.which(name) or shutil.which(name, path="/usr/sbin") or debian):
        raise NotInstalledError(name)
    return str(found)


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def wait_for(condition: Callable[[], object], seconds: float = 60):
    """Return the condition's first true value. A refused connection counts as false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(ConnectionError, httpx.TransportError):
            if value := condition():
                return value
        time.sleep(0.02)
    raise TimeoutError(f"still not true after {seconds} s")


def _signal_all(processes: list[psutil.Process], how: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(how)


class Process:
    """A program that can be stopped in any way and started again. Its output goes to `log`."""

    def __init__(self, command: list, log: Path, **options) -> None:
        self.command, self.log, self._options = [str(word) for word in command], log, options
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.popen = psutil.Popen(self.command, stdout=log, stderr=log, **self._options)

    def stop(self, how: int = signal.SIGKILL) -> None:
        if self.popen.poll() is None:
            self.popen.send_signal(how)
            self.popen.wait(60)

    def crash(self) -> None:
        self.stop(signal.SIGKILL)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """It and its children keep their connections, and answer nothing."""
        self.popen.suspend()
        family = [self.popen, *self.popen.children(recursive=True)]
        try:
            _signal_all(family, signal.SIGSTOP)
            yield
        finally:
            _signal_all(family, signal.SIGCONT)

    def wait_for(self, condition: Callable[[], object], seconds: float = 60):
        def checked() -> object:
            if self.popen.poll() is not None:
                raise RuntimeError(f"{self.command} ended:\n{self.log.read_text()[-3000:]}")
            return condition()

        return wait_for(checked, seconds)


class Listener(Process):
    """A server that has started once it listens on its `port`."""

    port: int

    def start(self) -> None:
        super().start()
        self.wait_for(lambda: socket.create_connection((LOOPBACK, self.port)).close() is None)


class Redis(Listener):
    """It keeps nothing on disk, so a restart loses every message."""

    def __init__(self, folder: Path, *options: object) -> None:
        (self.port,) = free_ports(1)
        self.url = f"redis://{LOOPBACK}:{self.port}/0"
        where = ["--bind", LOOPBACK, "--port", self.port, "--save", ""]
        command = [find_program("redis-server"), *where, *options]
        super().__init__(command, folder / "redis.log", cwd=folder)


class PostgreSQL(Process):
    def __init__(self) -> None:
        initdb, server = find_program("initdb"), find_program("postgres")
        (self.port,) = free_ports(1)
        # It refuses to run as root, so it needs a folder that another user can reach.
        self._folder = Path(tempfile.mkdtemp(prefix="nocurl-postgresql-"))
        options = {"cwd": self._folder}
        if os.geteuid() == 0:
            options["user"] = "nobody"
            shutil.chown(self._folder, "nobody")
        data = self._folder / "data"
        create = [initdb, "-D", data, "-U", "nocurl", "-A", "trust", "-E", "UTF8", "--no-locale"]
        subprocess.run([*create, "--no-sync"], check=True, capture_output=True, **options)
        command = [server, "-D", data, "-h", LOOPBACK, "-p", self.port, "-k", ""]
        super().__init__(command, self._folder / "log", **options)

    def _run(self, program: str, *words: str) -> bool:
        where = ["-h", LOOPBACK, "-p", str(self.port), "-U", "nocurl"]
        done = subprocess.run([find_program(program), *where, *words], capture_output=True)
        return done.returncode == 0

    def start(self) -> None:
        super().start()
        self.wait_for(lambda: self._run("pg_isready", "-d", "postgres"))

    def crash(self) -> None:
        """End every connection with no checkpoint, so that the next start must recover."""
        self.stop(signal.SIGQUIT)

    def new_database(self, name: str | None = None) -> str:
        name = name or f"nocurl_{time.time_ns()}"
        assert self._run("createdb", name)
        return f"postgresql://nocurl@{LOOPBACK}:{self.port}/{name}"

    def remove(self) -> None:
        self.crash()
        shutil.rmtree(self._folder)


class SeaweedFS(Process):
    """An S3 server with one bucket. `settings` is all that a client needs to find it."""

    def __init__(self, folder: Path) -> None:
        parts = ["master", "volume", "filer", "s3"]
        names = [f"{part}.{port}" for part in parts for port in ("port", "port.grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        key = {"accessKey": "test-key", "secretKey": "test-secret"}
        user = {"name": "test", "credentials": [key], "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        self.filer = f"http://{LOOPBACK}:{ports['filer.port']}"
        self.port = ports["s3.port"]
        self.settings = {
            "NOCURL_BLOB_URL": "s3://tables/nocurl",
            "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{self.port}",
            "AWS_ACCESS_KEY_ID": key["accessKey"],
            "AWS_SECRET_ACCESS_KEY": key["secretKey"],
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }
        command = [
            *(find_program("weed"), "server", "-dir=.", "-s3", "-s3.config=s3.json"),
            *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", f"-s3.ip.bind={LOOPBACK}"),
            *(f"-{name}={port}" for name, port in ports.items()),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0"),
            *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64"),
            *("-volume.max=32", "-volume.minFreeSpace=0"),
        ]
        super().__init__(command, folder / "seaweedfs.log", cwd=folder)
        self.wait_for(lambda: httpx.get(self.settings["AWS_ENDPOINT_URL"]))
        self.wait_for(lambda: httpx.post(f"{self.filer}/buckets/tables/").is_success)

    def objects(self) -> list[str]:
        listing = httpx.get(
            f"{self.filer}/buckets/tables/nocurl/", headers={"Accept": "application/json"}
        )
        entries = listing.json()["Entries"] if listing.is_success else None
        return [Path(entry["FullPath"]).name for entry in entries or []]
