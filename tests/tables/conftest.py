import itertools

import pytest

from nocurl_core.tables import source


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file whose name says nothing of its format."""
    numbers = itertools.count()

    def write(content):
        path = tmp_path / f"upload{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def small_batches(monkeypatch):
    """Make a table of a few thousand rows stream as a large one does."""
    monkeypatch.setattr(source, "_BATCH_BYTES", 8192)
