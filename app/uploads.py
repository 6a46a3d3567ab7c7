"""Streams a request's body into a scratch folder, in bounded memory and off the event loop.

Starlette's own form parser would write the file twice, the first time outside the data folder.
"""

import asyncio
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from anyio import to_thread
from fastapi import Request
from pydantic import TypeAdapter, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.schemas import MOST_PARAMS_BYTES
from worker.blobs import BlobOutageError
from worker.problems import ProblemError, too_large
from worker.records import StoredDataset
from worker.store import Store
from worker.store.database import OUTAGE

MULTIPART = "multipart/form-data"
_BATCH_BYTES = 4 * 2**20
_MOST_NAME_LENGTH = 255
_JSON_OBJECT = TypeAdapter(dict[str, Any])


def media_type_of(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def parse_object(params: bytes | bytearray) -> dict[str, Any]:
    try:
        return _JSON_OBJECT.validate_json(params.strip() or b"{}")
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise ProblemError(
            "bad_parameters", f'params must be a JSON object, such as {{"seed": 1}}. {reason}.'
        ) from None


class Upload:
    """A body on disk. `params` is the text of the form field of that name, if there was one."""

    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, limit
        self._folder = store.scratch.new_folder()
        self.path = self._folder.path / "upload"
        self.name: str | None = None
        self.params = bytearray()
        self.size = 0
        self.checksum = 0
        self._may_have_blob = False

    async def receive(self, request: Request) -> None:
        is_form = media_type_of(request) == MULTIPART
        limit = self._limit + (MOST_PARAMS_BYTES if is_form else 0)
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large("The body", self._limit)
        with self.path.open("wb") as self._file:
            form = _Form(self, request.headers["content-type"]) if is_form else None
            consume = form.write if form else self.write
            batch: list[bytes] = []
            received = written = 0
            async for chunk in request.stream():
                batch.append(chunk)
                received += len(chunk)
                if received > limit:
                    raise too_large("The body", self._limit)
                # The stream ends with an empty chunk.
                if received - written > _BATCH_BYTES or not chunk:
                    await to_thread.run_sync(_feed, consume, batch)
                    batch, written = [], received
        if form:
            form.check_complete()

    def write(self, data: bytes | memoryview) -> None:
        self.size += len(data)
        if self.size > self._limit:
            raise too_large("The file", self._limit)
        self._file.write(data)
        self.checksum = zlib.crc32(data, self.checksum)

    def parse_params(self) -> dict[str, Any]:
        return parse_object(self.params)

    def as_dataset(self, options: dict[str, Any]) -> StoredDataset:
        name = "".join(filter(str.isprintable, self.name or ""))[:_MOST_NAME_LENGTH]
        return StoredDataset(
            id=self._folder.id,
            name=name or None,
            bytes=self.path.stat().st_size,
            options=options,
            created_at=datetime.now(UTC),
        )

    def keep(self) -> None:
        """Make the file durable. It stays only if its dataset is recorded before `close`."""
        self._may_have_blob = True
        self._store.blobs.put(self._folder.id, self.path)

    def close(self) -> None:
        try:
            if self._may_have_blob:
                self._store.datasets.discard_if_unrecorded(self._folder.id)
        except (*OUTAGE, OSError, BlobOutageError):
            self._folder.abandon()
        else:
            self._folder.remove()

    def close_in_doubt(self) -> None:
        """Its record's commit may yet go through, so upkeep decides a little later."""
        if self._may_have_blob:
            self._folder.abandon()
        else:
            self._folder.remove()


def _feed(consume: Callable[[bytes], None], batch: list[bytes]) -> None:
    for chunk in batch:
        consume(chunk)


class _Form:
    """Routes a form's `file` and `params` to an upload."""

    def __init__(self, upload: Upload, content_type: str) -> None:
        self._upload = upload
        self._fields: list[str] = []
        self._header = [b"", b""]
        self._disposition = b""
        self._is_complete = False
        boundary = parse_options_header(content_type)[1].get(b"boundary")
        try:
            self._parser = MultipartParser(
                boundary or b"",
                {
                    "on_header_field": lambda *piece: self._on_header(0, *piece),
                    "on_header_value": lambda *piece: self._on_header(1, *piece),
                    "on_header_end": self._on_header_end,
                    "on_headers_finished": self._on_part,
                    "on_part_data": self._on_data,
                    "on_end": lambda: setattr(self, "_is_complete", True),
                },
            )
        except FormParserError:
            raise _malformed() from None

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError:
            raise _malformed() from None

    def _on_header(self, side: int, data: bytes, start: int, end: int) -> None:
        self._header[side] += data[start:end]

    def _on_header_end(self) -> None:
        if self._header[0].lower() == b"content-disposition":
            self._disposition = self._header[1]
        self._header = [b"", b""]

    def _on_part(self) -> None:
        options, self._disposition = parse_options_header(self._disposition)[1], b""
        field = options.get(b"name", b"").decode(errors="replace")
        if field not in ("file", "params") or field in self._fields:
            raise ProblemError(
                "bad_parameters",
                f"Unexpected form field {field!r}. Send one `file`, and any parameters as JSON "
                "in one `params`.",
            )
        self._fields.append(field)
        if field == "file":
            self._upload.name = options.get(b"filename", b"").decode(errors="replace")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._fields[-1] == "file":
            self._upload.write(memoryview(data)[start:end])
        else:
            self._upload.params += data[start:end]
            if len(self._upload.params) > MOST_PARAMS_BYTES:
                raise too_large("params", MOST_PARAMS_BYTES)

    def check_complete(self) -> None:
        if not self._is_complete:
            raise _malformed()
        if "file" not in self._fields:
            raise ProblemError("bad_parameters", "The form has no field named `file`.")


def _malformed() -> ProblemError:
    return ProblemError("bad_request", "The multipart body is malformed or was cut off.")


@asynccontextmanager
async def received(request: Request, store: Store, limit: int) -> AsyncIterator[Upload]:
    """The request's body, which is gone after the block unless it was kept."""
    upload = Upload(store, limit)
    close = upload.close
    try:
        await upload.receive(request)
        yield upload
    except (*OUTAGE, asyncio.CancelledError):
        close = upload.close_in_doubt
        raise
    finally:
        await to_thread.run_sync(close)
