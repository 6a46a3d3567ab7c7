"""Working folders that can be told from the debris of a killed process."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from worker.records import new_id
from worker.store.database import is_disk_full

# A folder is made a moment before it is locked.
_GRACE_SECONDS = 2
_SMALL_TABLE_BYTES = 2**17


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

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


class Scratch:
    def __init__(self, root: Path) -> None:
        self._root = root
        # One lock for all of this process's uploads, of which there may be hundreds.
        self._inbox = Folder(root)

    def new_folder(self) -> Folder:
        return Folder(self._root)

    def new_upload_folder(self) -> Path:
        """Its name is a fresh id."""
        folder = self._inbox.path / new_id()
        folder.mkdir()
        return folder

    def abandon(self, upload_folder: Path) -> None:
        """Leave it to whoever next clears up, once its grace is over."""
        with suppress(OSError):
            os.utime(upload_folder)
            upload_folder.rename(self._root / upload_folder.name)

    def is_full(self) -> bool:
        """Whether the disk, or a quota, leaves no room for even a small table."""
        try:
            with tempfile.TemporaryFile(dir=self._root, buffering=0) as file:
                return file.write(bytes(_SMALL_TABLE_BYTES)) < _SMALL_TABLE_BYTES
        except OSError as error:
            return is_disk_full(error)

    def abandoned(self) -> Iterator[str]:
        """The ids of the folders that nobody holds. Each is removed once the caller moves on."""
        for path in self._root.glob("*/"):
            if self._is_abandoned(path):
                yield from [path.name, *(inner.name for inner in path.glob("*/"))]
                shutil.rmtree(path, ignore_errors=True)

    @staticmethod
    def _is_abandoned(path: Path) -> bool:
        with suppress(Timeout, FileNotFoundError):
            if time.time() - path.stat().st_mtime > _GRACE_SECONDS:
                with _lock_of(path):
                    return True
        return False

    def close(self) -> None:
        for upload_folder in self._inbox.path.glob("*/"):
            self.abandon(upload_folder)
        self._inbox.remove()
