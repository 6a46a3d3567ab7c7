import os
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and sample files, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the public data is absent")
    return folder


@pytest.fixture(scope="session")
def missing():
    """Call with the name of a server or program that is not installed: skips, but fails in CI."""

    def stop(what):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")

    return stop


@pytest.fixture(scope="session")
def reference(shared):
    """The functions of the programs that define the problems and the baseline."""
    names = {}
    for program in ("simulate.py", "textbook_nocurl.py"):
        names |= runpy.run_path(str(shared / "reference" / program))
    return SimpleNamespace(**names)
