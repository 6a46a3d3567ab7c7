"""Working folders that can be told from the debris of a killed process."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from worker.records import new_id

# A folder is made a moment before it is locked.
_GRACE_SECONDS = 2


def _lock_of(path: Path) -> FileLock:
    return FileLock(path / "lock", blocking=False, thread_local=False)


class Folder:
    """A folder whose lock lasts as long as its process. Its name is a fresh id."""

    def __init__(self, root: Path) -> None:
        self.id = new_id()
        self.path = root / self.id
        self.path.mkdir(parents=True)
        self._lock = _lock_of(self.path)
        self._lock.acquire()

    def abandon(self) -> None:
        """Leave the folder to whoever next clears up, once its grace is over."""
        with suppress(OSError):
            os.utime(self.path)
        self._lock.release()

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


class Scratch:
    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(parents=True, exist_ok=True)

    def new_folder(self) -> Folder:
        return Folder(self._root)

    def abandoned(self) -> Iterator[str]:
        """The id of each folder that nobody holds, which is removed once the caller moves on."""
        for path in self._root.glob("*/"):
            if self._is_abandoned(path):
                yield path.name
                shutil.rmtree(path, ignore_errors=True)

    @staticmethod
    def _is_abandoned(path: Path) -> bool:
        with suppress(Timeout, FileNotFoundError):
            if time.time() - path.stat().st_mtime > _GRACE_SECONDS:
                with _lock_of(path):
                    return True
        return False
