"""What a job's child process runs. The numeric libraries are imported there only."""

import gc
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic_core import from_json, to_json

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.spec.params import Params
from worker.blobs import Blobs
from worker.child_main import Reporter
from worker.problems import ProblemError

# SQLite and PostgreSQL both hold a value of just under 1 GB, and the latter doubles it in transit.
_MOST_RESULT_BYTES = 500_000_000


@contextmanager
def hiding(path: Path) -> Iterator[Path]:
    """Keep the server's path out of what the reader says about a file."""
    try:
        yield path
    except DataError as error:
        message = str(error)
        for place, name in ((path, "upload"), (Path(tempfile.gettempdir()), "tmp")):
            for spelling in (str(place), repr(str(place))[1:-1], place.as_posix()):
                message = message.replace(spelling, name)
        raise type(error)(message) from None


@dataclass(frozen=True)
class Source:
    """A stored table."""

    blobs: Blobs
    dataset_id: str

    @contextmanager
    def open(self) -> Iterator[Path]:
        try:
            path = self.blobs.fetch(self.dataset_id)
        except FileNotFoundError:
            raise ProblemError(
                "not_found",
                "The table is not in the blob store. The API and the workers must share one.",
            ) from None
        with hiding(path):
            yield path


@dataclass(frozen=True)
class Work:
    """A job, or some resamples of its bootstrap, and what it may use."""

    source: Source
    params: Params
    resamples: range
    threads: int
    limits: Limits


def warm_up(lock: Path) -> None:
    """Load everything that a job needs. The first process compiles; the others wait for it."""
    from nocurl_core import learn

    with FileLock(lock):
        learn.warm_up()
    gc.freeze()


def learn(work: Work) -> bytes:
    """The JSON of the result or, given some resamples, of that part of it."""
    from nocurl_core.learn import learn_dag, learn_part

    options = {"progress": Reporter(), "threads": work.threads, "limits": work.limits}
    arguments: dict[str, Any] = work.params.to_dict() | options
    with work.source.open() as path:
        if work.resamples:
            return _to_store(learn_part(path, work.resamples, **arguments))
        return _to_store(learn_dag(path, **arguments))


def join(parts: list[bytes]) -> bytes:
    from nocurl_core.learn import join_parts

    return _to_store(join_parts([from_json(part) for part in parts]))


def _to_store(value: Any) -> bytes:
    return storable(to_json(value), "Lower bootstrap.")


def storable(output: bytes, remedy: str) -> bytes:
    if len(output) > _MOST_RESULT_BYTES:
        raise ProblemError("limit_exceeded", f"The result is too large to store. {remedy}")
    return output
