"""Uploaded files, in a folder or in an S3 bucket."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from worker.bucket import BucketBlobs
from worker.problems import Fault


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

    def fault(self) -> Fault | None:
        """Its scratch folder shows whether it can be written."""
        return None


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
