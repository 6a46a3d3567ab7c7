"""Where a command reads and writes: files, or the standard streams as `-`."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError

from nocurl_core import DataError, ParameterError
from nocurl_core.result import Result

_STANDARD_STREAM = Path("-")
# The first key of a result as it is written, or with its keys sorted.
_RESULT_START = re.compile(rb'\s*\{\s*"(nodes|absent_edges|diagnostics)"\s*:\s*[\[{]')


@contextmanager
def open_input(path: Path) -> Iterator[Path]:
    """The input as a regular file. A pipe is copied, because a table is read more than once."""
    is_stdin = path == _STANDARD_STREAM
    try:
        source = nullcontext(sys.stdin.buffer) if is_stdin else path.open("rb")
    except OSError as error:
        raise DataError(f"Cannot read {str(path)!r}: {error.strerror}.") from None
    with source as stream:
        if not is_stdin and path.is_file():
            yield path
            return
        with TemporaryDirectory(prefix="nocurl-") as folder:
            copy = Path(folder, "stdin" if is_stdin else path.name)
            with copy.open("wb") as out:
                shutil.copyfileobj(stream, out)
            yield copy


def read_saved_result(path: Path) -> Result | None:
    """The result that the file holds as JSON, or None if it holds something else."""
    with path.open("rb") as file:
        if not _RESULT_START.match(file.read(200)):
            return None
    try:
        result = Result.model_validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        reason = " ".join([*map(str, fault["loc"]), fault["msg"].lower()])
        raise DataError(f"{path.name!r} is not a whole result: {reason}.") from None
    if not _is_consistent(result):
        raise DataError(f"The nodes, edges and order in {path.name!r} disagree. Fit it again.")
    return result


def _is_consistent(result: Result) -> bool:
    """A saved result may have been edited by hand."""
    place = {node: position for position, node in enumerate(result.order)}
    return (
        place.keys() == set(result.nodes) == result.potential.keys()
        and all(place.get(e.source, len(place)) < place.get(e.target, -1) for e in result.edges)
        and len(result.resampled_weights or result.edges) == len(result.edges)
    )


class Output:
    """A destination that is checked before the work starts, and changed only once it is done."""

    def __init__(self, path: Path | None, inputs: Iterable[Path] = ()) -> None:
        self.path = None if path == _STANDARD_STREAM else path
        if self.path is None:
            return
        if self.path.is_dir():
            raise ParameterError(f"The output {str(path)!r} is a folder. Name a file in it.")
        if self.path.is_file() and any(_is_same(self.path, each) for each in inputs):
            raise ParameterError(f"The output {str(path)!r} is also an input. Name another file.")
        folder = self.path.resolve().parent
        if not os.access(self.path if self.path.exists() else folder, os.W_OK) or folder.is_file():
            reason = "permission denied" if folder.is_dir() else "its folder does not exist"
            raise ParameterError(f"Cannot write {str(path)!r}: {reason}.")

    def write(self, text: str) -> None:
        """Write UTF-8, whatever the locale. An old file survives a failure half-way."""
        content = text.encode()
        if self.path is None:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
        elif self.path.exists() and not self.path.is_file():
            self.path.write_bytes(content)
        else:
            _replace(self.path.resolve(), content)


def _is_same(output: Path, source: Path) -> bool:
    if source == _STANDARD_STREAM:
        return os.path.samestat(output.stat(), os.fstat(0))
    return source.exists() and output.samefile(source)


def _replace(path: Path, content: bytes) -> None:
    with TemporaryDirectory(prefix=".nocurl-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
