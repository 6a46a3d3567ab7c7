"""Uploaded files in an S3 bucket. The endpoint and keys come from the usual AWS_* variables.

No time limit suits both a slow link and a frozen server. So a transfer may take as long as it
needs while the server still answers a small request, which is sent every few seconds.
"""

import asyncio
import os
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from worker.problems import BlobOutageError, Fault

_PROBE_EVERY_SECONDS = 2
_PROBE_SECONDS = 4
_PROBE_NAME = "probe"
# S3's smallest part, and the most parts that it takes.
_PART_BYTES, _MOST_PARTS = 5 * 2**20, 10_000
_PARTS_AT_ONCE = 4
_RANGE_BYTES = 2**24

_SILENT = Fault("The S3 bucket does not answer.")
_NO_BUCKET = Fault("The S3 bucket does not exist. Check NOCURL_BLOB_URL.", is_lasting=True)
_REFUSED = Fault(
    "The S3 bucket refuses this server. Check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
    "AWS_REGION, AWS_ENDPOINT_URL, AWS_ALLOW_HTTP and the bucket's policy.",
    is_lasting=True,
)
# obstore has no type for these, and gives the server's code or its own words in the message.
_REFUSALS = ("AuthorizationHeaderMalformed", "redirect without LOCATION", "builder error")


def _fault_of(error: Exception) -> Fault:
    if "NoSuchBucket" in str(error):
        return _NO_BUCKET
    is_refusal = isinstance(error, PermissionDeniedError | UnauthenticatedError | PermissionError)
    return _REFUSED if is_refusal or any(words in str(error) for words in _REFUSALS) else _SILENT


class _Bucket:
    """One process's connection."""

    def __init__(self, url: str) -> None:
        # Given as a client option, it would hide all those in the environment.
        os.environ.setdefault("AWS_TIMEOUT", "15m")
        self.store = S3Store.from_url(
            url,
            # Not every S3 server has it.
            disable_bulk_delete=True,
            retry_config={"max_retries": 5, "retry_timeout": timedelta(minutes=30)},
        )
        self._fault: Fault | None = None
        self._probed_at = -float("inf")

    async def probe(self) -> Fault | None:
        """A fresh finding is shared, so that many callers do not each wait for a frozen server."""
        if not self._is_finding_fresh():
            self._fault = await self._find_fault()
            self._probed_at = time.monotonic()
        return self._fault

    def _is_finding_fresh(self) -> bool:
        return time.monotonic() - self._probed_at < _PROBE_EVERY_SECONDS / 2

    async def _find_fault(self) -> Fault | None:
        try:
            async with asyncio.timeout(_PROBE_SECONDS):
                try:
                    await self.store.get_async(_PROBE_NAME)
                except (PermissionDeniedError, PermissionError):
                    # Keys that may not list the bucket are told this of any missing object.
                    await self.store.put_async(_PROBE_NAME, b"")
        except (BaseError, OSError) as error:
            fault = _fault_of(error)
            return None if isinstance(error, FileNotFoundError) and fault is _SILENT else fault
        return None

    async def watch(self, transfer: Callable[[S3Store], Awaitable[Any]]) -> None:
        """A missing object is a `FileNotFoundError`, and any other failure a `BlobOutageError`."""
        if self._fault and self._is_finding_fresh():
            raise BlobOutageError(self._fault)
        task = asyncio.ensure_future(transfer(self.store))
        while not (await asyncio.wait([task], timeout=_PROBE_EVERY_SECONDS))[0]:
            if (fault := await self.probe()) and not task.done():
                raise BlobOutageError(fault)
        try:
            task.result()
        except (BaseError, FileNotFoundError, PermissionError) as error:
            fault = _fault_of(error)
            if isinstance(error, FileNotFoundError) and fault is _SILENT:
                raise
            raise BlobOutageError(fault, str(error)) from None


_bucket = cache(_Bucket)


@dataclass(frozen=True)
class BucketBlobs:
    url: str
    scratch_root: Path

    def put(self, name: str, source: Path) -> None:
        part = max(_PART_BYTES, source.stat().st_size // _MOST_PARTS + 1)
        self._run(
            lambda s3: s3.put_async(name, source, chunk_size=part, max_concurrency=_PARTS_AT_ONCE)
        )

    def fetch(self, name: str) -> Path:
        copy = Path(tempfile.gettempdir(), name)
        self._run(partial(_download, name, copy))
        return copy

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._run(lambda s3: s3.delete_async(name))

    def fault(self) -> Fault | None:
        return asyncio.run(_bucket(self.url).probe())

    def _run(self, transfer: Callable[[S3Store], Awaitable[Any]]) -> None:
        asyncio.run(_bucket(self.url).watch(transfer))


async def _download(name: str, copy: Path, store: S3Store) -> None:
    """In ranges, each of which can be tried again."""
    with copy.open("wb") as file:
        for start in range(0, (await store.head_async(name))["size"], _RANGE_BYTES):
            file.write(await store.get_range_async(name, start=start, length=_RANGE_BYTES))
