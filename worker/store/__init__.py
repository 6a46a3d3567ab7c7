"""Everything that outlives a process: records in a database, uploads in a folder or bucket."""

from worker.blobs import open_blobs
from worker.settings import Settings
from worker.store.database import Database
from worker.store.datasets import Datasets
from worker.store.jobs import Jobs
from worker.store.scratch import Scratch
from worker.store.tasks import Tasks
from worker.store.workers import Workers


class Store:
    """Opens the storage and brings its schema up to date, or raises a `ValueError`."""

    def __init__(self, settings: Settings) -> None:
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.blobs = open_blobs(settings.blob_url, settings.data_dir)
            self.scratch = Scratch(self.blobs.scratch_root)
        except OSError as error:
            raise ValueError(f"Cannot use the data folder: {error}. Set NOCURL_DATA_DIR.") from None
        self.database = Database(settings)
        self.datasets = Datasets(self.database, self.blobs)
        self.jobs = Jobs(self.database, settings.max_queued_jobs)
        self.tasks = Tasks(self.database, settings.lease_seconds)
        self.workers = Workers(self.database, settings.lease_seconds)
