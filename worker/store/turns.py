"""Queues the writers of a SQLite file, among threads and processes.

SQLite's own lock is polled slowly, and before 3.51.3 it does not keep one connection's checkpoint
from racing with another's commit.
"""

import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import lock_descriptor, unlock_descriptor
from sqlalchemy import exc

# A writer that holds its turn for longer is taken to be frozen.
TURN_SECONDS = 8
_POLL_SECONDS = 0.002
_BUSY = "Another writer holds the database."


class Turns:
    def __init__(self, path: Path) -> None:
        # Kept open: a `FileLock` takes as long as a small transaction, and a job has four.
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o644)
        weakref.finalize(self, os.close, self._descriptor)
        self._thread_lock = threading.Lock()

    @contextmanager
    def take(self, seconds: float = TURN_SECONDS) -> Iterator[None]:
        deadline = time.monotonic() + seconds
        if not self._thread_lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
            raise exc.TimeoutError(_BUSY)
        try:
            while not lock_descriptor(self._descriptor, blocking=False):
                if time.monotonic() > deadline:
                    raise exc.TimeoutError(_BUSY)
                time.sleep(_POLL_SECONDS)
            try:
                yield
            finally:
                unlock_descriptor(self._descriptor)
        finally:
            self._thread_lock.release()
