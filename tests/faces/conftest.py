import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from app.cli import main
from nocurl_core import learn_dag
from nocurl_core.example import example_csv


class Service(NamedTuple):
    url: str
    key: str
    greeting: str


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "example.csv"
    path.write_bytes(example_csv())
    return path


@pytest.fixture(scope="session")
def example_result(example):
    return learn_dag(example)


@pytest.fixture(scope="session")
def command():
    """The start of a command line that runs `nocurl` in a new process."""
    return [sys.executable, "-c", "from app.cli import main; main()"]


@pytest.fixture(scope="session")
def service(command, tmp_path_factory):
    """A real `nocurl serve --demo` that needs a key."""
    folder, key = tmp_path_factory.mktemp("service"), "a-key-for-the-client-tests"
    settings = {name: value for name, value in os.environ.items() if "NOCURL_" not in name}
    settings |= {"NOCURL_DATA_DIR": str(folder / "data"), "NOCURL_API_KEYS": key}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [*command, "serve", "--demo", "--port", "0"],
            env=settings,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            greeting = ""
            for line in process.stdout:
                greeting += line
                if address := re.search(r"Explore it at (http://[0-9.:]+)", line):
                    break
            else:
                pytest.fail((folder / "log").read_text())
            yield Service(address[1], key, greeting)
        finally:
            process.terminate()


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def nocurl(capsys, monkeypatch, tmp_path, example, example_result):
    """Runs a command in a folder that holds example.csv and its result, saved.json."""
    monkeypatch.chdir(tmp_path)
    Path("example.csv").write_bytes(example.read_bytes())
    Path("saved.json").write_text(example_result.export("json"))

    def run(line, *more):
        with pytest.raises(SystemExit) as caught:
            main([*line.split(), *more])
        return Run(caught.value.code, *capsys.readouterr())

    return run
