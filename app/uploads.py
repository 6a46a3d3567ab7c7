"""Streams a request's body into a scratch folder, in bounded memory and off the event loop.

Starlette's own form parser would write the file twice, the first time outside the data folder.
"""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from anyio import to_thread
from fastapi import Request
from isal import isal_zlib
from pydantic import TypeAdapter, ValidationError

from app.form import Form
from app.schemas import MOST_PARAMS_BYTES
from worker.problems import BlobOutageError, ProblemError, too_large
from worker.records import StoredDataset, clean_name
from worker.store import Store
from worker.store.database import OUTAGE

MULTIPART = "multipart/form-data"
_BATCH_BYTES = 2**20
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
    """A body on disk, and a form's other fields. It holds no file open while it waits for more."""

    def __init__(self, store: Store, limit: int) -> None:
        self._store, self._limit = store, limit
        self._folder = store.scratch.new_upload_folder()
        self.path = self._folder / "upload"
        self.path.touch()
        self.file_name: str | None = None
        self.fields = {"params": bytearray(), "name": bytearray()}
        self.size = 0
        self.checksum = 0
        self._may_have_blob = False

    @property
    def params(self) -> bytearray:
        return self.fields["params"]

    @property
    def name(self) -> str | None:
        return self.fields["name"].decode(errors="replace") or None

    async def receive(self, request: Request) -> None:
        is_form = media_type_of(request) == MULTIPART
        limit = self._limit + (MOST_PARAMS_BYTES if is_form else 0)
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large("The body", self._limit)
        form = Form(request.headers["content-type"], self._write, self.fields) if is_form else None
        consume = form.write if form else self._write
        batch: list[bytes] = []
        received = written = 0
        async for chunk in request.stream():
            batch.append(chunk)
            received += len(chunk)
            if received > limit:
                raise too_large("The body", self._limit)
            # The stream ends with an empty chunk.
            if received - written > _BATCH_BYTES or not chunk:
                await to_thread.run_sync(self._feed, consume, batch)
                batch, written = [], received
        if form:
            form.check_complete()
            self.file_name = form.file_name

    def _feed(self, consume: Callable[[bytes], None], batch: list[bytes]) -> None:
        with self.path.open("ab") as self._file:
            for chunk in batch:
                consume(chunk)

    def _write(self, data: bytes | memoryview) -> None:
        self.size += len(data)
        if self.size > self._limit:
            raise too_large("The file", self._limit)
        self._file.write(data)
        self.checksum = isal_zlib.crc32(data, self.checksum)

    def parse_params(self) -> dict[str, Any]:
        return parse_object(self.params)

    def as_dataset(self, options: dict[str, Any]) -> StoredDataset:
        return StoredDataset(
            id=self._folder.name,
            name=clean_name(self.file_name),
            bytes=self.path.stat().st_size,
            options=options,
            created_at=datetime.now(UTC),
        )

    def keep(self) -> None:
        """Make the file durable. It stays only if its dataset is recorded before `close`."""
        self._may_have_blob = True
        self._store.blobs.put(self._folder.name, self.path)

    def close(self) -> None:
        try:
            if self._may_have_blob:
                self._store.datasets.discard_if_unrecorded(self._folder.name)
        except (*OUTAGE, OSError, BlobOutageError):
            self._store.scratch.abandon(self._folder)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)

    def close_in_doubt(self) -> None:
        """Its record's commit may yet go through, so upkeep decides a little later."""
        if self._may_have_blob:
            self._store.scratch.abandon(self._folder)
        else:
            self.close()


@asynccontextmanager
async def received(request: Request, store: Store, limit: int) -> AsyncIterator[Upload]:
    """The request's body, which is gone after the block unless it was kept."""
    upload = Upload(store, limit)
    close = upload.close
    try:
        await upload.receive(request)
        yield upload
    except (*OUTAGE, BlobOutageError, asyncio.CancelledError):
        close = upload.close_in_doubt
        raise
    finally:
        await to_thread.run_sync(close)
