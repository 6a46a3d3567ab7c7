"""Tell a file's format from its content. A format's library is imported only when needed."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nocurl_core.errors import DataError
from nocurl_core.limits import Limits
from nocurl_core.spec.read_options import ReadOptions
from nocurl_core.tables import documents, memory
from nocurl_core.tables.source import Batch, Source, rows_per_batch, steps
from nocurl_core.tables.streams import DAMAGED, TextFile, start_of

_FORMAT_OF = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "arrow",
    b"\xff\xff\xff\xff": "arrow-stream",
    b"\x93NUMPY": "npy",
    b"\xd0\xcf\x11\xe0": "excel",
}
_NOT_TABLES = {
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded because it can run code",
    rb"%PDF-": "a PDF document",
    rb"\s*<(\?xml|!doctype|html|table)": "XML or HTML",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard",
}
_JSON_START = re.compile(
    # JSON below a comment or a code fence is not valid, but must not pass for delimited text.
    rb"(\xef\xbb\xbf)?\s*((//|/\*|#|```)[^\r\n]*+\s*+)*"
    rb'(\{\s*["}]|\[\s*[\[{\]]|\[[^\],]*,[^\]]*\]\s*(\[|\Z))'
)


def from_path(path: Path, options: ReadOptions, limits: Limits, labels: Sequence[str]) -> Source:
    try:
        is_file = (path := path.expanduser().absolute()).is_file()
    except (OSError, RuntimeError):
        is_file = False
    if not is_file:
        raise DataError(f"There is no file {str(path)[:300]!r}.")
    limits.check("max_bytes", path.stat().st_size)
    format = _binary_format(path)
    if format == "npy":
        return _from_npy(path, limits)
    if format == "excel":
        from nocurl_core.tables.workbook import from_workbook

        return from_workbook(path, options, limits, labels)
    if format:
        from nocurl_core.tables import arrow

        if format == "parquet":
            return arrow.from_parquet(path, limits)
        return arrow.from_ipc(path, limits, is_stream=format == "arrow-stream")

    _check_is_text(start_of(path, limits, 512))
    file = TextFile(path, options.encoding, limits)
    if _JSON_START.match(next(file.pieces(512), b"")):
        return documents.from_json_file(file, limits)
    from nocurl_core.tables.text.delimited import from_text

    return from_text(file.blocks, lambda _: file.fraction, options, limits, labels, file.notes)


def _binary_format(path: Path) -> str | None:
    try:
        with path.open("rb") as stream:
            start = stream.read(8)
        if start.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(path) as archive:
                is_workbook = {"[Content_Types].xml", "mimetype"} & set(archive.namelist())
            return "excel" if is_workbook else None
    except DAMAGED as error:
        raise DataError(f"The file cannot be read: {error}.") from None
    return next((name for magic, name in _FORMAT_OF.items() if start.startswith(magic)), None)


def _check_is_text(start: bytes) -> None:
    if not start:
        raise DataError("The file is empty: it has no rows.")
    if start.startswith((*_FORMAT_OF, b"PK\x03\x04", b"\x1f\x8b")):
        raise DataError("Only text can be read from a packed file. Unpack it first.")
    for pattern, what in _NOT_TABLES.items():
        if re.match(pattern, start, re.IGNORECASE):
            raise DataError(f"The file is {what}. Save the table as CSV or Parquet.")


def _from_npy(path: Path, limits: Limits) -> Source:
    def mapped() -> np.ndarray:
        try:
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        except Exception as error:  # NumPy's header parser raises many kinds.
            raise DataError(f"The .npy file is damaged or holds Python objects: {error}") from None

    array = mapped()
    source = memory.from_array(array, limits)
    rows, step = len(array), rows_per_batch(len(source.names))

    def batches(wanted: Sequence[int] | None) -> Iterator[Batch]:
        # Mapped anew for each batch, so that pages already read do not count as memory in use.
        for part, fraction in steps(rows, step):
            for batch in memory.from_array(np.array(mapped()[part]), limits).batches(wanted):
                yield replace(batch, fraction=fraction)

    return Source("npy", source.names, batches, source.kinds)
