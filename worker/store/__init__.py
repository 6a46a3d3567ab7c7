"""Everything that outlives a process: records in a database, uploads in a folder or bucket."""

from sqlalchemy import URL, exc, make_url

from worker.blobs import open_blobs
from worker.settings import Settings
from worker.store.database import Database
from worker.store.datasets import Datasets
from worker.store.jobs import Jobs
from worker.store.scratch import Scratch
from worker.store.sqlite import SQLite
from worker.store.tasks import Tasks
from worker.store.workers import Workers

_BAD_URL = (
    "NOCURL_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME, with "
    "the password percent-encoded or left to PGPASSWORD."
)


class Store:
    """Opens the storage and brings its schema up to date, or raises a `ValueError`."""

    def __init__(self, settings: Settings) -> None:
        self.blobs = open_blobs(settings.blob_url, settings.data_dir)
        if (fault := self.blobs.fault()) and fault.is_lasting:
            raise ValueError(fault.detail)
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            # First, since on a full disk it frees the room for the folders.
            self.database = _open_database(settings)
            self.scratch = Scratch(self.blobs.scratch_root)
        except OSError as error:
            raise ValueError(f"Cannot use the data folder: {error}. Set NOCURL_DATA_DIR.") from None
        self.datasets = Datasets(self.database, self.blobs)
        self.jobs = Jobs(self.database, settings.max_queued_jobs)
        self.tasks = Tasks(self.database, settings.lease_seconds)
        self.workers = Workers(self.database, settings.lease_seconds)

    def close(self) -> None:
        self.scratch.close()
        self.database.close()


def _open_database(settings: Settings) -> Database:
    url = _database_url(settings)
    try:
        if url.get_backend_name() == "sqlite":
            return SQLite(url)
        from worker.store.postgresql import PostgreSQL

        return PostgreSQL(url, settings.lease_seconds)
    except ModuleNotFoundError:
        raise ValueError('PostgreSQL needs a driver: pip install "nocurl[postgres]".') from None
    except exc.DBAPIError as error:
        raise ValueError(f"Cannot open the database: {error.orig}") from None


def _database_url(settings: Settings) -> URL:
    default = URL.create("sqlite", database=str(settings.data_dir / "nocurl.db"))
    try:
        url = make_url(settings.database_url or default)
    except (exc.ArgumentError, ValueError):
        raise ValueError(_BAD_URL) from None
    is_file = url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:")
    # An @ in the host is the rest of a password, which an error would then quote.
    is_server = url.get_backend_name() in ("postgresql", "postgres") and "@" not in (url.host or "")
    if not (is_file or is_server):
        raise ValueError(_BAD_URL)
    return url
