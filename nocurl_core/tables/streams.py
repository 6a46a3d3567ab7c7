"""A file's bytes, unpacked within the limits, and its text as blocks of whole UTF-8 lines."""

import bz2
import codecs
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from isal import igzip, igzip_lib

from nocurl_core.errors import DataError, LimitError
from nocurl_core.limits import Limits
from nocurl_core.spec.notes import Note
from nocurl_core.tables.source import LONGEST_LINE, add_note

DAMAGED: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    RuntimeError,
    cast(type[Exception], igzip_lib.IsalError),
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)
# Real tables shrink some tenfold when packed.
_MOST_SHRINKAGE = 500
_WESTERN = ["cp1252", "cp1250", "mac_roman"]
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
_OTHER_SCRIPTS = ["cp1251", "cp1253", "cp932", "cp949", "gb18030", "big5"]


def _open_zipped(raw: IO[bytes]) -> IO[bytes]:
    with zipfile.ZipFile(raw) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
        if len(members) != 1:
            raise DataError(f"The zip file holds {len(members)} files. Send the table alone.")
        return archive.open(members[0])


_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"\xfd7zXZ": lzma.open,
    b"PK\x03\x04": _open_zipped,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}


def check_unpacked(size: int, packed: int, limits: Limits) -> None:
    limits.check("max_unpacked_bytes", size)
    if size > max(_MOST_SHRINKAGE * packed, 2**25):
        raise LimitError(
            f"The file is past the limit of unpacking to {_MOST_SHRINKAGE} times its size. "
            "Send the table as plain CSV or as Parquet."
        )


def start_of(path: Path, limits: Limits, size: int) -> bytes:
    """The first `size` bytes of the file's content."""
    return next((piece for piece, _ in _unpacked(path, limits, size)), b"")


def _unpacked(path: Path, limits: Limits, size: int) -> Iterator[tuple[bytes, int]]:
    """The file's content in pieces of `size` bytes, each with the place reached in the file."""
    try:
        with path.open("rb") as raw:
            start = raw.peek(8)
            unpack = next((f for magic, f in _UNPACKERS.items() if start.startswith(magic)), None)
            with unpack(raw) if unpack else raw as stream:
                total = 0
                while piece := stream.read(size):
                    total += len(piece)
                    check_unpacked(total, raw.tell(), limits)
                    yield piece, raw.tell()
    except DAMAGED as error:
        raise DataError(f"The file is damaged or cut short: {error}.") from None


class TextFile:
    """A text file in any usual encoding and with any line end.

    fraction: how much of the file the latest pass has read.
    """

    def __init__(self, path: Path, encoding: str | None, limits: Limits) -> None:
        self.notes: dict[str, Note] = {}
        self.size = path.stat().st_size
        self.fraction = 0.0
        self._path = path
        self._limits = limits
        self._encoding = encoding and codecs.lookup(encoding).name
        start = start_of(path, limits, 4096)
        if not encoding and _looks_wide(start):
            self._encoding = _detect(start, _WIDE)

    def blocks(self, size: int, quoted: bool = True) -> Iterator[bytes]:
        """Blocks of about `size` bytes. Each ends with a line, and not inside a quoted cell."""
        return map(self.as_utf8, _whole_lines(self.pieces(size), quoted))

    def pieces(self, size: int) -> Iterator[bytes]:
        """The content, cut anywhere, with its ASCII characters as single bytes."""
        pieces = self._bytes(size)
        if self._encoding not in _WIDE:
            yield from pieces
            return
        try:
            yield from (text.encode() for text in codecs.iterdecode(pieces, self._encoding))
        except UnicodeError:
            raise self._wrong_encoding() from None

    def _bytes(self, size: int) -> Iterator[bytes]:
        for piece, reached in _unpacked(self._path, self._limits, size):
            self.fraction = min(reached / self.size, 1.0)
            yield piece

    def as_utf8(self, block: bytes) -> bytes:
        if self._encoding not in _WIDE and not block.isascii():
            self._encoding = self._encoding or self._legacy_encoding(block) or "utf-8"
            try:
                block = block.decode(self._encoding).encode()
            except UnicodeError:
                raise self._wrong_encoding() from None
        return block.removeprefix(codecs.BOM_UTF8)

    def _wrong_encoding(self) -> DataError:
        return DataError(f"The file is not {self._encoding} text. Set encoding, or save as UTF-8.")

    def _legacy_encoding(self, block: bytes) -> str | None:
        try:
            block.decode()
        except UnicodeDecodeError as error:
            # Detectors are misled by pages of digits, so they get the words alone.
            near = block[max(error.start - 100, 0) : error.start + 100_000]
            words = b" ".join(dict.fromkeys(re.findall(rb"[A-z\x80-\xff]+", near)))
            in_runs = re.search(rb"[\x80-\xff]{3}|(?:[\x80-\xff][A-z]){2}[\x80-\xff]", words)
            name = _detect(words, _WESTERN + _OTHER_SCRIPTS if in_runs else _WESTERN)
            message = f"The file was read as {name}. If names look wrong, set encoding."
            add_note(self.notes, "encoding", message)
            return name
        return None


def _looks_wide(start: bytes) -> bool:
    """Whether this is UTF-16, UTF-32 or no text at all. One stray NUL in UTF-8 is none of them."""
    zeros = start.count(0)
    is_stray = 100 * zeros < len(start) and start.decode(errors="replace").count("\ufffd") < 2
    return start[:2] in (b"\xff\xfe", b"\xfe\xff") or (zeros > 0 and not is_stray)


def _detect(sample: bytes, candidates: list[str]) -> str:
    import chardet

    usual = candidates[0]
    guesses = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=candidates, no_match_encoding=usual
    )
    fit = {codecs.lookup(g["encoding"]).name: g["confidence"] for g in guesses if g["encoding"]}
    if not fit:
        raise DataError(
            "The file is not a table in a known format. "
            "Send delimited text, Excel, Parquet, Arrow, JSON or a NumPy .npy file."
        )
    # A few names are little evidence, so the commonest encoding yields only to a clear winner.
    fit[usual] = 2 * fit.get(usual, 0) + 0.004
    return max(fit, key=fit.__getitem__)


def _whole_lines(pieces: Iterator[bytes], quoted: bool) -> Iterator[bytes]:
    rest = bytearray()
    piece = next(pieces, b"")
    for following in pieces:
        _check_line(rest, piece)
        if end := _last_line_end(rest, piece, quoted):
            yield b"".join((rest, memoryview(piece)[:end]))
            rest.clear()
        rest += piece[end:]
        piece = following
    _check_line(rest, piece)
    yield bytes(rest) + piece


def _check_line(start: bytearray, piece: bytes) -> None:
    """Refuse a line that begins with `start`, and goes on in `piece` past the limit."""
    room = LONGEST_LINE - len(start)
    if len(piece) > room and not re.search(rb"[\r\n]", piece[: max(room + 1, 0)]):
        raise LimitError(f"A line is past the limit of {LONGEST_LINE:,} bytes.")


def _last_line_end(rest: bytearray, piece: bytes, quoted: bool) -> int:
    # The last byte is left out, since it may be the first half of a Windows line end.
    last = end = line_start(piece, len(piece) - 1)
    if end and quoted and (b'"' in piece or b'"' in rest):
        quotes = rest.count(b'"') + count_bytes(piece, '"') - piece.count(b'"', end)
        for _ in range(1000):
            if quotes % 2 == 0:
                return end
            earlier = line_start(piece, max(end - 1, 0))
            quotes -= piece.count(b'"', earlier, end)
            end = earlier
    # No cell has so many lines: an odd quote stands for inches or the like.
    return last


def line_start(text: bytes, position: int) -> int:
    """Where the line that holds `position` starts."""
    start = text.rfind(b"\n", 0, position) + 1
    stop = position - (text[position : position + 1] == b"\n")
    return max(start, text.rfind(b"\r", start, max(stop, 0)) + 1)


def count_bytes(block: bytes, mark: str) -> int:
    """Several times as fast as `bytes.count`, in pieces that fit the processor's cache."""
    codes = np.frombuffer(block, np.uint8)
    pieces = (codes[start : start + 2**18] for start in range(0, len(codes), 2**18))
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in pieces)
