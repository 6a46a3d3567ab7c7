"""Uploaded files, in a folder or in an S3 bucket."""

import os
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import S3Store

# The client allows 30 s for a request, body included, so a large file comes in ranges.
_RANGE_BYTES = 2**24


class BlobOutageError(Exception):
    """The bucket cannot be reached, or refuses. Trying again later may work."""


@dataclass(frozen=True)
class FolderBlobs:
    """Files are read in place. (obstore's local store copies them, and does not sync.)"""

    root: Path

    @property
    def scratch_root(self) -> Path:
        """On the same file system, so that storing is a rename."""
        return self.root / "scratch"

    def put(self, name: str, source: Path) -> None:
        """Store a file durably. It may be moved."""
        # Moved first, so that one commit of the file system's journal can serve both syncs.
        with source.replace(self.root / name).open("r+b") as file:
            os.fsync(file.fileno())
        if os.name == "posix":
            folder = os.open(self.root, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def fetch(self, name: str) -> Path:
        """A local path to read. A copy, if one is needed, goes in the temporary folder."""
        return (self.root / name).resolve(strict=True)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)


@cache
def _bucket(url: str) -> S3Store:
    return S3Store.from_url(
        url, retry_config={"max_retries": 5, "retry_timeout": timedelta(seconds=60)}
    )


@dataclass(frozen=True)
class BucketBlobs:
    """The endpoint and credentials come from the usual AWS_* variables."""

    url: str
    scratch_root: Path

    def put(self, name: str, source: Path) -> None:
        try:
            _bucket(self.url).put(name, source)
        except (BaseError, OSError) as error:
            raise BlobOutageError(str(error)) from None

    def fetch(self, name: str) -> Path:
        copy, bucket = Path(tempfile.gettempdir(), name), _bucket(self.url)
        try:
            with copy.open("wb") as file:
                for start in range(0, bucket.head(name)["size"], _RANGE_BYTES):
                    file.write(bucket.get_range(name, start=start, length=_RANGE_BYTES))
        except BaseError as error:
            raise BlobOutageError(str(error)) from None
        return copy

    def delete(self, name: str) -> None:
        try:
            _bucket(self.url).delete(name)
        except BaseError as error:
            raise BlobOutageError(str(error)) from None


Blobs = FolderBlobs | BucketBlobs


def open_blobs(blob_url: str | None, data_dir: Path) -> Blobs:
    if blob_url is None:
        return FolderBlobs(data_dir.resolve() / "uploads")
    url = urlsplit(blob_url)
    if url.scheme == "file" and not url.netloc:
        return FolderBlobs(Path(url2pathname(url.path)).resolve())
    if url.scheme == "s3" and url.netloc:
        return BucketBlobs(blob_url, data_dir.resolve() / "scratch")
    raise ValueError("NOCURL_BLOB_URL must be file:///FOLDER or s3://BUCKET/PREFIX.")
