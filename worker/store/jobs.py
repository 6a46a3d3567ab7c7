"""The records of jobs, as their owners see and change them. tasks.py has the workers' side."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    bindparam,
    delete,
    exc,
    func,
    insert,
    select,
    update,
)

from nocurl_core.spec.params import Params
from worker.problems import Problem, ProblemError, not_found
from worker.records import (
    Job,
    JobProgress,
    JobStatus,
    Question,
    State,
    StoredDataset,
    clean_name,
    new_id,
)
from worker.store.database import Database
from worker.store.datasets import add_dataset, drop_if_unused, lock_dataset
from worker.store.paging import read_page
from worker.store.schema import NOW, jobs, results, tasks

Record = TypeVar("Record", bound=JobStatus)

# Under what either database takes in one statement.
_IDS_A_QUERY = 10_000
# A rough pace, in bytes read and searched once, and the most that a small job could take at it.
_BYTES_A_SECOND = 1e8
_SMALL_SECONDS = 10

# Statements on every job's path are built once: building one takes longer than running it.
_IS_OWNED = (jobs.c.id == bindparam("id")) & (jobs.c.owner == bindparam("owner"))
_GET = select(jobs).where(_IS_OWNED)
_STATUSES = select(
    *jobs.c["id", "state", "phase", "fraction", "error", "crashes", "started_at", "finished_at"]
).where(jobs.c.id.in_(bindparam("ids", expanding=True)))
_BY_KEY = select(jobs).filter_by(owner=bindparam("owner"), idempotency_key=bindparam("key"))
_GET_RESULT = select(results.c.body, results.c.version).join(jobs).where(_IS_OWNED)
_COUNT_QUEUED = select(func.count()).where(jobs.c.state == State.QUEUED)
_ADD = (
    insert(jobs)
    .values(state=State.QUEUED, phase=State.QUEUED, fraction=0, crashes=0, created_at=NOW)
    .returning(jobs)
)
_END = update(jobs).where(jobs.c.id == bindparam("job")).values(finished_at=NOW)
_DROP_TASKS = delete(tasks).where(tasks.c.job_id == bindparam("job"))
ADD_TASK = insert(tasks).values(crashes=0, fraction=0, due=NOW)


@dataclass(frozen=True)
class Submission:
    """A request for a job. A repeat has the same key, and must have the same fingerprint."""

    owner: str
    dataset: StoredDataset
    is_new_dataset: bool
    params: Params
    idempotency_key: str | None = None
    fingerprint: str | None = None
    name: str | None = None
    question: Question | None = None


def _record(kind: type[Record], row: RowMapping) -> Record:
    return kind(**row, progress=JobProgress(phase=row["phase"], fraction=row["fraction"]))


def _cost(submission: Submission) -> float | None:
    params = submission.params
    fits = (
        max(1, params.effort)
        * (1 + params.bootstrap)
        * (2 if params.lags == "auto" else 1 + params.lags)
    )
    seconds = min(submission.dataset.bytes * fits / _BYTES_A_SECOND, params.time_limit or math.inf)
    return seconds if seconds <= _SMALL_SECONDS else None


def end_job(connection: Connection, job_id: str, state: State, error: Problem | None) -> None:
    """End a locked job. Its tasks go, so whoever still runs one has lost it."""
    values = {"job": job_id, "state": state, "phase": state, "error": error and error.model_dump()}
    connection.execute(_END, {**values, "fraction": 1} if state is State.SUCCEEDED else values)
    connection.execute(_DROP_TASKS, {"job": job_id})


class Jobs:
    def __init__(self, database: Database, max_queued: int) -> None:
        self._database = database
        self._max_queued = max_queued

    def submit(self, submission: Submission) -> Job:
        """Record a new job, unless a repeat of the request has just done so."""
        try:
            return self._add(submission)
        except exc.IntegrityError:
            key = submission.idempotency_key
            if earlier := self.repeat_of(submission.owner, key, submission.fingerprint):
                return earlier
            raise

    def repeat_of(self, owner: str, key: str | None, fingerprint: str | None) -> Job | None:
        """The job that has this idempotency key, if any."""
        earlier = self._by_key(owner, key)
        if earlier and earlier["fingerprint"] != fingerprint:
            raise ProblemError(
                "idempotency_key_reused",
                "This Idempotency-Key was used with other data or parameters. Send a new one.",
            )
        return _record(Job, earlier) if earlier else None

    def _add(self, submission: Submission) -> Job:
        dataset = submission.dataset
        job = {
            "id": new_id(),
            "owner": submission.owner,
            "dataset_id": dataset.id,
            "name": clean_name(submission.name) or dataset.name,
            "params": submission.params.to_dict(),
            "idempotency_key": submission.idempotency_key,
            "fingerprint": submission.fingerprint,
            "question": submission.question and submission.question.model_dump(mode="json"),
        }
        task = {"id": job["id"], "job_id": job["id"], "kind": "whole", "cost": _cost(submission)}
        with self._database.write() as connection:
            self._refuse_if_full(connection)
            if submission.is_new_dataset:
                add_dataset(connection, submission.owner, dataset, listed=False)
            elif not lock_dataset(connection, dataset.id):
                raise not_found("dataset")
            row = connection.execute(_ADD, job).mappings().one()
            connection.execute(ADD_TASK, task)
        return _record(Job, row)

    def check_room(self, owner: str, idempotency_key: str | None) -> None:
        """Raise now if `submit` would find the queue full."""
        if self._by_key(owner, idempotency_key) is None:
            with self._database.read() as connection:
                self._refuse_if_full(connection)

    def _refuse_if_full(self, connection: Connection) -> None:
        if connection.execute(_COUNT_QUEUED).scalar_one() >= self._max_queued:
            raise ProblemError(
                "queue_full", f"The queue is full at {self._max_queued} jobs. Try again shortly."
            )

    def _by_key(self, owner: str, key: str | None) -> RowMapping | None:
        if key is None:
            return None
        with self._database.read() as connection:
            return connection.execute(_BY_KEY, {"owner": owner, "key": key}).mappings().first()

    def get(self, owner: str, job_id: str) -> Job:
        with self._database.read() as connection:
            row = connection.execute(_GET, {"id": job_id, "owner": owner}).mappings().first()
        if row is None:
            raise not_found("job")
        return _record(Job, row)

    def statuses(self, job_ids: Collection[str]) -> dict[str, JobStatus]:
        """Of those that exist, whoever owns them."""
        ids = list(job_ids)
        found: dict[str, JobStatus] = {}
        with self._database.read() as connection:
            for start in range(0, len(ids), _IDS_A_QUERY):
                rows = connection.execute(_STATUSES, {"ids": ids[start : start + _IDS_A_QUERY]})
                found |= {row["id"]: _record(JobStatus, row) for row in rows.mappings()}
        return found

    def page(
        self, owner: str, before: str | None, count: int, state: State | None, name: str | None
    ) -> tuple[list[Job], str | None]:
        """Some jobs, and the `before` of the next page."""
        query = select(jobs).filter_by(owner=owner).where(jobs.c.question.is_(None))
        if state:
            query = query.filter_by(state=state)
        if name is not None:
            query = query.filter_by(name=clean_name(name))
        with self._database.read() as connection:
            rows, following = read_page(connection, query, jobs.c.params, before, count)
        return [_record(Job, row) for row in rows], following

    def result(self, owner: str, job_id: str) -> bytes:
        """The result's JSON, as it was stored."""
        return self.result_and_version(owner, job_id)[0]

    def result_and_version(self, owner: str, job_id: str) -> tuple[bytes, int]:
        with self._database.read() as connection:
            row = connection.execute(_GET_RESULT, {"id": job_id, "owner": owner}).first()
        if row is not None:
            return row.body, row.version
        job = self.get(owner, job_id)
        if job.error:
            detail = f"The job failed: {job.error.detail}"
        elif job.state is State.CANCELLED:
            detail = "The job was cancelled, so it has no result."
        else:
            detail = "The job has no result yet. Get the job with `Prefer: wait=60` until it ends."
        raise ProblemError("no_result", detail)

    def cancel(self, owner: str, job_id: str) -> Job:
        """A job that has already ended stays as it is."""
        lock = select(jobs.c.state).filter_by(id=job_id, owner=owner).with_for_update()

        def end(connection: Connection) -> None:
            if connection.scalar(lock) in (State.QUEUED, State.RUNNING):
                end_job(connection, job_id, State.CANCELLED, None)

        self._database.remove(end)
        return self.get(owner, job_id)

    def delete(self, job_id: str, dataset_id: str) -> None:
        def drop(connection: Connection) -> None:
            lock_dataset(connection, dataset_id)
            connection.execute(delete(jobs).filter_by(id=job_id))
            drop_if_unused(connection, dataset_id)

        self._database.remove(drop)

    def expire(self, seconds: float) -> None:
        """Delete some of those that ended this long ago."""
        self._delete_some(jobs.c.finished_at < NOW - seconds)

    def expire_questions(self, seconds: float) -> None:
        """Delete some of the questions that were asked this long ago."""
        self._delete_some(jobs.c.question.is_not(None) & (jobs.c.created_at < NOW - seconds))

    def _delete_some(self, condition: ColumnElement[bool]) -> None:
        old = select(jobs.c.id, jobs.c.dataset_id).where(condition)
        with self._database.read() as connection:
            rows = connection.execute(old.limit(100)).all()
        for job_id, dataset_id in rows:
            self.delete(job_id, dataset_id)

    def count_by_state(self) -> dict[State, int]:
        query = select(jobs.c.state, func.count()).group_by(jobs.c.state)
        with self._database.read() as connection:
            counts = dict(connection.execute(query).all())
        return {state: counts.get(state, 0) for state in State}

    def longest_wait(self) -> float:
        """The age in seconds of the oldest queued job."""
        query = select(NOW - func.min(jobs.c.created_at)).where(jobs.c.state == State.QUEUED)
        with self._database.read() as connection:
            return connection.scalar(query) or 0.0
