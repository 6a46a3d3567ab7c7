import runpy
from types import SimpleNamespace

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="session")
def reference(shared):
    """The functions of the programs that define the problems and the baseline."""
    names = {}
    for program in ("simulate.py", "textbook_nocurl.py"):
        names |= runpy.run_path(str(shared / "reference" / program))
    return SimpleNamespace(**names)


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On small matrices, the thread pools of NumPy and SciPy only slow each other."""
    with threadpool_limits(1):
        yield
