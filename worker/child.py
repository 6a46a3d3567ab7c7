"""Warm child processes, for all work on a user's data: it can be stopped, and can crash, alone."""

import logging
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar, cast

import psutil

from nocurl_core.numerics.clock import Progress
from worker.problems import ProblemError
from worker.records import new_id

logger = logging.getLogger(__name__)

Value = TypeVar("Value")

_TICK_SECONDS = 0.1
# Allocators keep what they once held, so a child that has grown this large is replaced.
_IDLE_BYTES = 2**30
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


class ChildLostError(Exception):
    """The process ended during a call. The message says how."""


class Child:
    """A process that runs functions of this package. It ends when its parent does."""

    def __init__(self, label: str, threads: int, folder: Path) -> None:
        """`label` shows in `ps`. `folder` is its temporary folder, emptied after each call."""
        self._folder = folder
        folder.mkdir()
        self.progress = Progress("starting", 0.0)
        self._popen = subprocess.Popen(
            # -P keeps a folder named `worker` in the current directory from being imported.
            [sys.executable, "-P", "-c", "from worker.child_main import main; main()", label],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | dict.fromkeys(_THREAD_VARIABLES, str(threads))
            | {"TMPDIR": str(folder)},
            start_new_session=True,
        )
        self._calls = cast(IO[bytes], self._popen.stdin)
        self._answers: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._process: psutil.Process | None = None
        self.is_ready = False
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with cast(IO[bytes], self._popen.stdout) as pipe, suppress(EOFError, pickle.PickleError):
            while True:
                kind, content = pickle.load(pipe)
                if kind == "progress":
                    self.progress = content
                else:
                    self._answers.put((kind, content))
        self._answers.put(("lost", None))

    def call(
        self, function: Callable[..., Value], *arguments: Any, on_tick: Callable[[], None]
    ) -> Value:
        """Run a function. `on_tick` is called while it runs, and may raise to kill the process."""
        self.progress = Progress("starting", 0.0)
        try:
            with suppress(OSError, ValueError):  # A dead process is reported by `_listen`.
                pickle.dump(pickle.dumps((function, arguments)), self._calls)
                self._calls.flush()
            kind, content = self._await_answer(on_tick)
        except BaseException:
            self.kill()
            raise
        finally:
            self._clear_folder()
        if kind == "value":
            return cast(Value, content)
        if kind == "bug":
            logger.error("unexpected error in a child process", extra={"trace": content})
            raise ProblemError("internal_error", "An unexpected error. The server's log has more.")
        raise content

    def _clear_folder(self) -> None:
        with suppress(OSError):
            if any(self._folder.iterdir()):
                shutil.rmtree(self._folder, ignore_errors=True)
                self._folder.mkdir()

    def _await_answer(self, on_tick: Callable[[], None]) -> tuple[str, Any]:
        while True:
            try:
                kind, content = self._answers.get(timeout=_TICK_SECONDS)
            except Empty:
                on_tick()
                continue
            if kind != "lost":
                return kind, content
            self.kill()
            code = self._popen.returncode
            raise ChildLostError(
                f"it was killed by signal {-code}" if code < 0 else f"it exited with code {code}"
            )

    def warm(self, function: Callable[..., None], *arguments: Any, **hooks: Any) -> None:
        # On Windows the process that was started is only a launcher.
        pid = self.call(os.getpid, **hooks)
        with suppress(psutil.Error):
            self._process = psutil.Process(pid)
        self.call(function, *arguments, **hooks)
        self.is_ready = True

    @property
    def memory(self) -> int:
        """Resident bytes, without mapped files, which the system can take back."""
        with suppress(psutil.Error):
            if self._process:
                used = self._process.memory_info()
                return int(used.rss - getattr(used, "shared", 0))
        return 0

    @property
    def is_alive(self) -> bool:
        return self._popen.poll() is None

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()
        with suppress(OSError):
            self._calls.close()

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)


class Allowance:
    """The time and memory that one call may use. A part of a job gets its `share` of the time."""

    def __init__(self, child: Child, seconds: float, share: float = 1) -> None:
        self._child, self._seconds, self._share = child, seconds, share
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def check(self, memory: int) -> None:
        """The memory on offer changes as workers come and go."""
        if self.elapsed > self._seconds * self._share:
            raise ProblemError(
                "time_limit",
                f"The work took longer than this server allows, {self._seconds:g} s. "
                "Try a smaller table, less effort or a time_limit.",
            )
        if self._child.memory > memory:
            raise ProblemError(
                "memory_limit",
                f"The work needed more memory than this server allows, {memory >> 20} MiB. "
                "Try fewer columns.",
            )


class Children:
    """Lends out warm children, and starts one whenever none is idle."""

    def __init__(
        self, label: str, threads: int, folder: Path, warm: Callable[[Child], None]
    ) -> None:
        self._label, self._threads, self._folder, self._warm = label, threads, folder, warm
        self._idle: list[Child] = []
        self._all: set[Child] = set()
        self._is_closed = False
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self) -> Iterator[Child]:
        child = self._take()
        try:
            if not child.is_ready:
                self._warm(child)
            yield child
        finally:
            if not child.is_ready or child.memory > _IDLE_BYTES:
                child.kill()
            with self._lock:
                self._idle.append(child)

    def _take(self) -> Child:
        with self._lock:
            if self._is_closed:
                raise ChildLostError("the server is stopping")
            while self._idle:
                child = self._idle.pop()
                if child.is_alive:
                    return child
                child.remove()
                self._all.remove(child)
            child = Child(self._label, self._threads, self._folder / new_id())
            self._all.add(child)
            return child

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for child in self._all:
                child.kill()
