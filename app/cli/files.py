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
_STDIN, _STDOUT = 0, 1
# The first key of a result as it is written, or with its keys sorted.
_RESULT_START = re.compile(
    rb'\s*\{\s*("version"\s*:\s*\d+\s*,\s*)?("(nodes|absent_edges|diagnostics)"\s*:\s*[\[{]'
    rb'|"check"\s*:\s*\{\s*"consistent"|"columns"\s*:\s*\[\s*\{\s*"(kind|formula)")'
)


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
        if fault["loc"] == ("version",) and "ctx" in fault:
            raise DataError(f"Cannot read {path.name!r}. {fault['ctx']['error']}") from None
        reason = " ".join([*map(str, fault["loc"]), fault["msg"].lower()])
        raise DataError(f"{path.name!r} is not a whole result: {reason}.") from None
    if not _is_consistent(result):
        raise DataError(f"The nodes, edges and order in {path.name!r} disagree. Fit it again.")
    return result


def load_result(file: Path) -> Result:
    """The result that the file must hold."""
    with open_input(file) as path:
        result = read_saved_result(path)
    if result is None:
        raise DataError(f"{str(file)!r} is not a result. Make one with: nocurl fit FILE -o r.json")
    return result


def _is_consistent(result: Result) -> bool:
    """A saved result may have been edited by hand."""
    place = {node: position for position, node in enumerate(result.order)}
    return (
        place.keys() == set(result.nodes) == result.potential.keys()
        and all(place.get(e.source, len(place)) < place.get(e.target, -1) for e in result.edges)
        and [column.name for column in result.columns] == result.nodes
        and len(result.resampled_weights or result.edges) == len(result.edges)
    )


class Output:
    """A destination that is checked before the work starts, and changed only once it is done."""

    def __init__(self, path: Path | None, inputs: Iterable[Path] = ()) -> None:
        self.path = None
        if path is None or path == _STANDARD_STREAM:
            return
        if path.is_dir():
            raise ParameterError(f"The output {str(path)!r} is a folder. Name a file in it.")
        if path.is_file() and any(_is_same(path, each) for each in inputs):
            raise ParameterError(f"The output {str(path)!r} is also an input. Name another file.")
        if _is_stream(path, _STDOUT):  # Such as /dev/stdout, which may be a log to append to.
            return
        self._is_device = path.exists() and not path.is_file()
        folder = path.resolve().parent
        if not folder.is_dir():
            raise ParameterError(f"Cannot write {str(path)!r}: its folder does not exist.")
        changed = [path] if self._is_device else [path, folder]
        if not all(os.access(each, os.W_OK) for each in changed if each.exists()):
            raise ParameterError(f"Cannot write {str(path)!r}: permission denied.")
        self.path = path

    def write(self, text: str | bytes) -> None:
        """Write UTF-8, whatever the locale. An old file survives a failure half-way."""
        content = text.encode() if isinstance(text, str) else text
        if self.path is None:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
        elif self._is_device:
            self.path.write_bytes(content)
        else:
            _replace(self.path.resolve(), content)


def _is_same(output: Path, source: Path) -> bool:
    if source == _STANDARD_STREAM:
        return _is_stream(output, _STDIN)
    return source.exists() and output.samefile(source)


def _is_stream(path: Path, descriptor: int) -> bool:
    return path.exists() and os.path.samestat(path.stat(), os.fstat(descriptor))


def _replace(path: Path, content: bytes) -> None:
    with TemporaryDirectory(prefix=".nocurl-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(content)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
