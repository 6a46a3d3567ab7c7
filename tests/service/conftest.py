import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from benchmarks.service_servers import NotInstalledError, PostgreSQL, Redis, SeaweedFS
from benchmarks.service_stack import Stack, learned_here
from tests.service.support import TABLE


@pytest.fixture(scope="session")
def installed(missing):
    @contextmanager
    def block():
        try:
            yield
        except NotInstalledError as error:
            missing(str(error))

    return block


@pytest.fixture(scope="session")
def expected():
    """The graph of TABLE. Learning it first also compiles the kernels for every process."""
    return learned_here(TABLE)


@pytest.fixture(scope="session")
def service(tmp_path_factory, expected):
    """An embedded service for the tests that do it no harm."""
    stack = Stack(tmp_path_factory.mktemp("service"), concurrency=1, long_seconds=0.3)
    try:
        yield stack.start()
    finally:
        stack.close()


@pytest.fixture
def new_stack(tmp_path_factory, expected):
    """Makes a stack of the test's own, not yet started."""
    stacks = []

    def make(**settings):
        stacks.append(Stack(tmp_path_factory.mktemp("stack"), **{"concurrency": 1} | settings))
        return stacks[-1]

    yield make
    for stack in stacks:
        stack.close()


@pytest.fixture(scope="session")
def redis(tmp_path_factory, installed):
    with installed():
        server = Redis(tmp_path_factory.mktemp("redis"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def postgresql(installed):
    with installed():
        server = PostgreSQL()
    yield server
    server.remove()


@pytest.fixture
def own_broker(redis):
    """A queue that no other stack's workers read."""
    return redis.url.removesuffix("0") + "1"


@pytest.fixture(scope="session")
def s3(tmp_path_factory, installed):
    with installed():
        server = SeaweedFS(tmp_path_factory.mktemp("s3"))
    yield server
    server.stop()


@pytest.fixture
def started(installed):
    """Starts a server of some kind, which is stopped after the test."""
    servers = []

    def start(kind, *arguments):
        with installed():
            servers.append(kind(*arguments))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def isolate(missing):
    """The start of a command whose mounts are its own."""
    command = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*command, "true"]).returncode:
        missing("a usable unshare")
    return command


@pytest.fixture
def environment(monkeypatch, tmp_path):
    """For running the service's code in this process."""
    for name in [name for name in os.environ if name.startswith(("NOCURL_", "AWS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NOCURL_DATA_DIR", str(tmp_path))
    return monkeypatch


@pytest.fixture(scope="module")
def _cluster(tmp_path_factory, redis, postgresql, expected):
    urls = {"broker_url": redis.url, "database_url": postgresql.new_database()}
    stack = Stack(tmp_path_factory.mktemp("cluster"), **urls, lease_seconds=3, long_seconds=0.3)
    try:
        yield stack.start(workers=1)
    finally:
        stack.close()


@pytest.fixture
def cluster(_cluster, redis, postgresql):
    """An API and one worker on Redis and PostgreSQL. What a test killed is started again."""
    for process in (redis, postgresql, _cluster.api, *_cluster.workers):
        if process.popen.poll() is not None:
            process.start()
    _cluster.wait_until_ready()
    return _cluster
