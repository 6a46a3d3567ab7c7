import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from nocurl_core.example import example_csv
from tests.page.steps import KEY, submit
from tests.service.support import SAVED

# Generous, since a first job may have to compile; a passing test never waits this long.
PATIENCE = 120
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
]


@contextmanager
def running_service(folder, **settings):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = {name: value for name, value in os.environ.items() if "NOCURL_" not in name}
    command = [sys.executable, "-c", "from app.cli import main; main()", "serve", f"--port={port}"]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command,
            env=environment | {"NOCURL_DATA_DIR": str(folder / "data")} | settings,
            stdout=log,
            stderr=log,
        )
    try:
        url = f"http://127.0.0.1:{port}"
        deadline = time.monotonic() + PATIENCE
        while not answers(url):
            assert process.poll() is None, (folder / "log").read_text()
            assert time.monotonic() < deadline, "the service did not start"
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait(PATIENCE)


def answers(url):
    try:
        return httpx.get(f"{url}/healthz", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="session")
def chromium_path(missing):
    return shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium")


# Playwright keeps an event loop running in this thread, which must not outlast a module's tests.
@pytest.fixture(scope="module")
def browser(chromium_path):
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path, args=QUIET_FLAGS)


@pytest.fixture(scope="session")
def service(chromium_path, tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("service")) as url:
        submit(url, example_csv())
        yield url


@pytest.fixture(scope="session")
def locked_service(chromium_path, tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("locked"), NOCURL_API_KEYS=KEY) as url:
        yield url


@pytest.fixture
def oldest_service(chromium_path, tmp_path):
    """A service on a data folder as the first version left it."""
    shutil.copytree(SAVED / "0001" / "uploads", tmp_path / "data" / "uploads")
    with closing(sqlite3.connect(tmp_path / "data" / "nocurl.db")) as database:
        database.executescript((SAVED / "0001" / "nocurl.sql").read_text())
    with running_service(tmp_path) as url:
        yield url


@pytest.fixture
def page(browser, request):
    """A tab that fails its test on any console error, or any request to another site.

    The browser logs each refused request as an error; a test that provokes some asks for
    the `refusals` fixture, which collects them.
    """
    refusals = request.getfixturevalue("refusals") if "refusals" in request.fixturenames else None
    context = browser.new_context(viewport={"width": 1400, "height": 850}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE * 1000)
    tab = context.new_page()
    faults = []

    def logged(message):
        if refusals is not None and message.text.startswith("Failed to load resource"):
            refusals.append(message.text)
        elif message.type == "error":
            faults.append(message.text)

    def requested(sent):
        if not sent.url.removeprefix("blob:").startswith(("http://127.0.0.1:", "data:")):
            faults.append(f"request to {sent.url}")

    tab.on("console", logged)
    tab.on("pageerror", lambda error: faults.append(error.stack))
    tab.on("request", requested)
    yield tab
    context.close()
    assert not faults


@pytest.fixture
def refusals():
    return []
