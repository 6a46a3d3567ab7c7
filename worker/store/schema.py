"""The tables. A change here needs a migration in migrations/versions/.

Times are seconds since 1970 by the database's clock, so the hosts' clocks need not agree.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.expression import FunctionElement


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(_Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


NOW = _Now()
_JSON = JSON(none_as_null=True)

metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("name", Text),
    Column("bytes", BigInteger, nullable=False),
    Column("options", _JSON, nullable=False),
    Column("info", _JSON),
    # A table that came with a job is not listed, and goes when its last job does.
    Column("listed", Boolean, nullable=False),
    # A deleted dataset stays, hidden, until no job needs it and its blob is gone.
    Column("deleted", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("used_at", Double, nullable=False),
    Index("datasets_by_owner", "owner", "listed", "deleted", "id"),
    Index("datasets_by_use", "deleted", "used_at"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("name", Text),
    Column("params", _JSON, nullable=False),
    Column("idempotency_key", Text),
    Column("fingerprint", Text),
    Column("state", Text, nullable=False),
    Column("phase", Text, nullable=False),
    Column("fraction", Double, nullable=False),
    Column("error", _JSON),
    Column("crashes", Integer, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    # Set if it answers a question about another job's result. Such a job is not listed.
    Column("question", _JSON),
    Index("jobs_by_owner", "owner", "id"),
    Index("jobs_by_name", "owner", "name", "id"),
    Index("jobs_by_state", "state", "owner", "id"),
    Index("jobs_by_dataset", "dataset_id"),
    Index("jobs_by_key", "owner", "idempotency_key", unique=True),
    Index("jobs_by_end", "finished_at"),
)

# The work that is left. A job has one task, or one for each part of its bootstrap and then one
# that joins the parts. Its tasks go when it ends.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("first_resample", Integer),
    Column("stop_resample", Integer),
    # A guess at the seconds of a task that may be small; null once it is known to be long.
    Column("cost", Double),
    Column("crashes", Integer, nullable=False),
    # Who holds the task, and the mark of this one attempt.
    Column("worker_id", Text),
    Column("token", Text),
    # When the lease runs out, or when a free task may be claimed; null for a finished part.
    Column("due", Double),
    Column("fraction", Double, nullable=False),
    Column("output", LargeBinary),
    Index("tasks_by_job", "job_id", "id"),
)

results = Table(
    "results",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("version", Integer, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("machine", Text, nullable=False),
    Column("slots", Integer, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("memory_group", Text),
)
