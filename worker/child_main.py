"""The child process: it runs the calls that arrive on its input, one at a time.

Each call is a pickled (function, arguments). It is answered by any number of ("progress", …)
and then one ("value", …), ("problem", …), ("outage", …) or ("bug", …).
"""

import errno
import os
import pickle
import signal
import threading
import time
from queue import SimpleQueue
from typing import Any, BinaryIO

from nocurl_core.errors import DataError, LimitError, ParameterError
from nocurl_core.numerics.clock import Progress
from worker.problems import BlobOutageError, ProblemError, disk_full, trace_of

_PROGRESS_SECONDS = 0.05
_CODES = {LimitError: "limit_exceeded", DataError: "bad_data", ParameterError: "bad_parameters"}


class Reporter:
    """A progress callback that reports to the parent, a few times a second."""

    pipe: BinaryIO
    _lock = threading.Lock()

    def __init__(self) -> None:
        self._phase, self._sent_at = "", 0.0

    def __call__(self, progress: Progress) -> None:
        if progress.phase != self._phase or time.monotonic() - self._sent_at > _PROGRESS_SECONDS:
            self._phase, self._sent_at = progress.phase, time.monotonic()
            self.send("progress", progress)

    @classmethod
    def send(cls, kind: str, content: Any) -> None:
        with cls._lock:
            cls.pipe.write(pickle.dumps((kind, content)))
            cls.pipe.flush()


def _listen(pipe: BinaryIO, calls: SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent dies, however it dies, and this process follows."""
    try:
        while True:
            calls.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _answer(call: bytes) -> tuple[str, Any]:
    try:
        function, arguments = pickle.loads(call)
        return "value", function(*arguments)
    except ProblemError as error:
        return "problem", error
    except (DataError, ParameterError) as error:
        code = next(code for kind, code in _CODES.items() if isinstance(error, kind))
        return "problem", ProblemError(code, str(error))
    except BlobOutageError as error:
        return "outage", error
    except MemoryError:
        return "problem", ProblemError("memory_limit", "Out of memory. Try fewer columns.")
    except BaseException as error:  # A panic in Polars is no Exception.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            return "problem", disk_full()
        return "bug", trace_of(error)


def main() -> None:
    # The parent decides when this process ends, even if a signal goes to the whole group.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    incoming, Reporter.pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # What a library prints would corrupt the pipe, or put a table's values in the log.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    calls: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, calls), daemon=True).start()
    while True:
        Reporter.send(*_answer(calls.get()))
