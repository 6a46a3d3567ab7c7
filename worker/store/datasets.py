"""The records of uploaded tables. An owner sees only its own."""

from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, Delete, Update, delete, exists, insert, select, update

from worker.blobs import Blobs
from worker.problems import BlobOutageError, not_found
from worker.records import StoredDataset
from worker.store.database import OUTAGE, Database
from worker.store.paging import read_page
from worker.store.schema import NOW, datasets, jobs

_INSERT = insert(datasets).values(used_at=NOW, deleted=False)
_ITS_JOBS = exists().where(jobs.c.dataset_id == datasets.c.id)


def add_dataset(connection: Connection, owner: str, dataset: StoredDataset, listed: bool) -> None:
    values = dataset.model_dump() | {"created_at": dataset.created_at.timestamp()}
    connection.execute(_INSERT, {**values, "info": dataset.info, "owner": owner, "listed": listed})


def lock_dataset(connection: Connection, dataset_id: str) -> bool:
    """Keep others from deleting or using it until the commit. False if it is deleted."""
    live = update(datasets).where(datasets.c.id == dataset_id, ~datasets.c.deleted)
    return connection.execute(live.values(used_at=NOW)).rowcount == 1


def drop_if_unused(connection: Connection, dataset_id: str) -> None:
    """Delete a locked dataset that came with a job, if no job is left on it."""
    unused = update(datasets).where(datasets.c.id == dataset_id, ~datasets.c.listed, ~_ITS_JOBS)
    connection.execute(unused.values(deleted=True))


class Datasets:
    def __init__(self, database: Database, blobs: Blobs) -> None:
        self._database = database
        self._blobs = blobs

    def add(self, owner: str, dataset: StoredDataset) -> None:
        with self._database.write() as connection:
            add_dataset(connection, owner, dataset, listed=True)

    def get(self, owner: str, dataset_id: str) -> StoredDataset:
        query = select(datasets).filter_by(id=dataset_id, owner=owner, deleted=False)
        with self._database.read() as connection:
            row = connection.execute(query).mappings().first()
        if row is None:
            raise not_found("dataset")
        return StoredDataset(**row)

    def page(
        self, owner: str, before: str | None, count: int
    ) -> tuple[list[StoredDataset], str | None]:
        """Some datasets, and the `before` of the next page."""
        query = select(datasets).filter_by(owner=owner, listed=True, deleted=False)
        with self._database.read() as connection:
            rows, following = read_page(connection, query, datasets.c.info, before, count)
        return [StoredDataset(**row) for row in rows], following

    def save_info(self, dataset_id: str, info: dict[str, Any]) -> None:
        with self._database.write() as connection:
            connection.execute(update(datasets).filter_by(id=dataset_id).values(info=info))

    def delete(self, owner: str, dataset_id: str) -> None:
        """Hide the dataset. `purge` removes it."""
        live = update(datasets).filter_by(id=dataset_id, owner=owner, deleted=False)
        if not self._remove(live.values(deleted=True)):
            raise not_found("dataset")

    def _remove(self, statement: Update | Delete) -> int:
        return self._database.remove(lambda connection: connection.execute(statement).rowcount)

    def expire(self, seconds: float) -> None:
        """Delete those that no job has used for this long."""
        idle = update(datasets).filter_by(listed=True, deleted=False)
        self._remove(
            idle.where(datasets.c.used_at < NOW - seconds, ~_ITS_JOBS).values(deleted=True)
        )

    def purge(self, dataset_id: str | None = None) -> None:
        """Remove the data of deleted datasets, or of this one, that no unfinished job needs."""
        needed = _ITS_JOBS.where(jobs.c.finished_at.is_(None))
        query = select(datasets.c.id).filter_by(deleted=True).where(~needed).limit(100)
        with self._database.read() as connection:
            ids = connection.scalars(query.filter_by(id=dataset_id) if dataset_id else query).all()
        for name in ids:
            self._blobs.delete(name)
        if ids:
            self._remove(delete(datasets).where(datasets.c.id.in_(ids)))

    def try_to_purge(self, dataset_id: str) -> None:
        """What cannot be removed now is left to the next `purge`."""
        with suppress(OSError, BlobOutageError, *OUTAGE):
            self.purge(dataset_id)

    def discard_if_unrecorded(self, dataset_id: str) -> None:
        """Remove the blob of an upload that was cut off before its record was made."""
        with self._database.read() as connection:
            is_recorded = connection.scalar(select(datasets.c.id).filter_by(id=dataset_id))
        if not is_recorded:
            self._blobs.delete(dataset_id)
