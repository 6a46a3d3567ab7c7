"""The queue, as workers see it.

A claim puts a fresh token on a task, and every later change requires that token. So a worker
whose job was cancelled, or given to another, changes nothing. Each change locks the job first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, insert, select, update

from nocurl_core.errors import ParameterError
from nocurl_core.numerics.clock import Progress
from nocurl_core.spec.params import Params, parse_params
from nocurl_core.spec.versions import RESULT_VERSION
from worker.problems import Problem, ProblemError
from worker.records import Question, State, new_id
from worker.store.database import Database
from worker.store.jobs import ADD_TASK, end_job
from worker.store.schema import NOW, jobs, results, tasks

MOST_ATTEMPTS = 3
# When the task that joins the parts is due, until the last part is done.
_NEVER = 1e18

_IS_FREE = tasks.c.token.is_(None) & (tasks.c.due <= NOW)
_IS_HELD = (tasks.c.id == bindparam("task")) & (tasks.c.token == bindparam("held_by"))
_OF_JOB = tasks.c.job_id == bindparam("job")
_JOB = update(jobs).where(jobs.c.id == bindparam("job"))

_TASKS = select(tasks, *jobs.c["dataset_id", "params", "question"]).join(jobs)
_LEASES = select(*tasks.c["id", "token", "job_id", "kind"]).where(tasks.c.token.is_not(None))
_FREE = _TASKS.where(_IS_FREE).limit(1).with_for_update(skip_locked=True)
_OLDEST = _FREE.order_by(tasks.c.job_id, tasks.c.id)
_SMALLEST = _FREE.where(tasks.c.cost.is_not(None)).order_by(tasks.c.cost, tasks.c.id.desc())
_TAKE = update(tasks).where(tasks.c.id == bindparam("task")).values(due=NOW + bindparam("delay"))
_CHANGE = update(tasks).where(_IS_HELD).values(due=NOW + bindparam("delay"))
_START = _JOB.where(jobs.c.state == State.QUEUED).values(
    state=State.RUNNING, phase="starting", started_at=func.coalesce(jobs.c.started_at, NOW)
)
_REPORT = _JOB.values(fraction=select(func.avg(tasks.c.fraction)).where(_OF_JOB).scalar_subquery())
_LOCK = select(jobs.c.id).where(jobs.c.id == bindparam("job")).with_for_update()
_HOLD = select(tasks.c.crashes).where(_IS_HELD)
_ADD_RESULT = insert(results).values(version=RESULT_VERSION)


@dataclass(frozen=True)
class Lease:
    """A worker's hold on a whole job, a part of its bootstrap, or the joining of the parts."""

    task_id: str
    token: str
    job_id: str
    kind: Literal["whole", "part", "join"]

    @property
    def keys(self) -> dict[str, str]:
        return {"task": self.task_id, "held_by": self.token}


@dataclass(frozen=True)
class Claim(Lease):
    """One attempt at a task, with all that it needs. Only a part has `resamples`."""

    dataset_id: str
    params: Params
    resamples: range
    is_long: bool
    question: Question | None


def _crashes_if_held(connection: Connection, lease: Lease) -> int | None:
    """Lock the job, and return the task's count of crashes, or None if the lease is lost."""
    if connection.dialect.name != "sqlite":
        connection.execute(_LOCK, {"job": lease.job_id})
    crashes: int | None = connection.scalar(_HOLD, lease.keys)
    return crashes


def _put_back(connection: Connection, lease: Lease, delay: float, **changes: Any) -> None:
    free = {"worker_id": None, "token": None, "fraction": 0, "delay": delay}
    connection.execute(_CHANGE, {**lease.keys, **free, **changes})
    if lease.kind == "whole":
        queued = {"state": State.QUEUED, "phase": State.QUEUED, "fraction": 0}
        connection.execute(_JOB, {"job": lease.job_id, **queued})


class Tasks:
    """Methods that take a lease return False, and do nothing, if it is no longer held."""

    def __init__(self, database: Database, lease_seconds: float) -> None:
        self._database = database
        self._lease_seconds = lease_seconds

    def claim(self, worker_id: str, only_small: bool) -> Claim | None:
        """Take the oldest free task, or the smallest of those that may be small."""
        token = new_id()
        # If a power cut undoes a claim or a renewal, the task is just run again.
        with self._database.write(durable=False) as connection:
            row = connection.execute(_SMALLEST if only_small else _OLDEST).first()
            if row is None:
                return None
            holder = {"worker_id": worker_id, "token": token, "delay": self._lease_seconds}
            connection.execute(_TAKE, {"task": row.id, **holder})
            connection.execute(_START, {"job": row.job_id})
        lease = Lease(row.id, token, row.job_id, row.kind)
        try:
            params = parse_params(row.params)
        except ParameterError as error:  # Another version accepted them.
            self.fail(lease, ProblemError("bad_parameters", str(error)).problem)
            return self.claim(worker_id, only_small)
        resamples = range(row.first_resample or 0, row.stop_resample or 0)
        return Claim(
            **vars(lease),
            dataset_id=row.dataset_id,
            params=params,
            resamples=resamples,
            is_long=row.cost is None,
            question=row.question and Question(**row.question),
        )

    def renew(self, lease: Lease, progress: Progress) -> bool:
        with self._database.write(durable=False) as connection:
            if _crashes_if_held(connection, lease) is None:
                return False
            renewal = {**lease.keys, "delay": self._lease_seconds, "fraction": progress.fraction}
            connection.execute(_CHANGE, renewal)
            if lease.kind == "whole":
                connection.execute(_REPORT, {"job": lease.job_id, "phase": progress.phase})
            else:
                connection.execute(_REPORT, {"job": lease.job_id})
        return True

    def succeed(self, lease: Lease, output: bytes) -> bool:
        with self._database.write() as connection:
            if _crashes_if_held(connection, lease) is None:
                return False
            if lease.kind == "part":
                self._finish_part(connection, lease, output)
            else:
                connection.execute(_ADD_RESULT, {"job_id": lease.job_id, "body": output})
                end_job(connection, lease.job_id, State.SUCCEEDED, None)
        return True

    @staticmethod
    def _finish_part(connection: Connection, lease: Lease, output: bytes) -> None:
        done = {"worker_id": None, "token": None, "due": None, "fraction": 1, "output": output}
        connection.execute(update(tasks).filter_by(id=lease.task_id).values(done))
        unfinished = select(func.count()).where(_OF_JOB, tasks.c.due.is_not(None))
        if connection.scalar(unfinished, {"job": lease.job_id}) == 1:
            join = update(tasks).filter_by(job_id=lease.job_id, kind="join")
            connection.execute(join.values(due=NOW))

    def fail(self, lease: Lease, problem: Problem) -> bool:
        with self._database.write() as connection:
            if _crashes_if_held(connection, lease) is None:
                return False
            end_job(connection, lease.job_id, State.FAILED, problem)
        return True

    def crash(self, lease: Lease, cause: str) -> bool:
        """Count an attempt whose process was lost, and queue the next or fail the job."""
        with self._database.write() as connection:
            earlier = _crashes_if_held(connection, lease)
            if earlier is None:
                return False
            connection.execute(_JOB.values(crashes=jobs.c.crashes + 1), {"job": lease.job_id})
            if earlier + 1 < MOST_ATTEMPTS:
                _put_back(connection, lease, delay=earlier, crashes=earlier + 1)
            else:
                detail = (
                    f"The job lost its process {MOST_ATTEMPTS} times; the last time, {cause}. "
                    "It may need more memory than the worker has: try fewer columns."
                )
                end_job(
                    connection, lease.job_id, State.FAILED, ProblemError("crashed", detail).problem
                )
        return True

    def release(self, lease: Lease, delay: float = 0, is_long: bool = False) -> bool:
        """Queue the task again, without counting the attempt."""
        with self._database.write() as connection:
            if _crashes_if_held(connection, lease) is None:
                return False
            _put_back(connection, lease, delay, **({"cost": None} if is_long else {}))
        return True

    def split(self, lease: Lease, parts: Sequence[range], phase: str) -> bool:
        """Replace a whole job's task by one for each range of resamples, and one to join them."""
        of_job = {"job_id": lease.job_id, "kind": "part"}
        rows = [
            {**of_job, "id": new_id(), "first_resample": part.start, "stop_resample": part.stop}
            for part in parts
        ]
        with self._database.write() as connection:
            if _crashes_if_held(connection, lease) is None:
                return False
            connection.execute(delete(tasks).filter_by(id=lease.task_id))
            connection.execute(ADD_TASK, rows)
            join = {**of_job, "id": new_id(), "kind": "join"}
            connection.execute(ADD_TASK.values(due=_NEVER), join)
            connection.execute(_REPORT, {"job": lease.job_id, "phase": phase})
        return True

    def parts(self, job_id: str) -> list[bytes]:
        query = select(tasks.c.output).filter_by(job_id=job_id, kind="part")
        with self._database.read() as connection:
            return list(connection.scalars(query.order_by(tasks.c.first_resample)))

    def overdue(self) -> list[Lease]:
        return self._leases(tasks.c.due < NOW)

    def held_by(self, worker_id: str) -> list[Lease]:
        return self._leases(tasks.c.worker_id == worker_id)

    def _leases(self, condition: ColumnElement[bool]) -> list[Lease]:
        with self._database.read() as connection:
            return [Lease(*row) for row in connection.execute(_LEASES.where(condition))]

    def count_free(self) -> int:
        with self._database.read() as connection:
            return connection.execute(select(func.count()).where(_IS_FREE)).scalar_one()
