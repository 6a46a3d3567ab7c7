"""Jobs and datasets as the store returns them and the API shows them."""

import secrets
import time
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from nocurl_core.spec.read_options import ReadOptions
from worker.problems import Problem

ID_PATTERN = "^[0-9a-f]{32}$"
_MOST_NAME_LENGTH = 255
_EXAMPLE_ID = "065e1f6b3c2a409d41c7be20f6a3558e"


def new_id() -> str:
    """An id that cannot be guessed, and sorts by the time it was made."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def clean_name(name: str | None) -> str | None:
    """The name of a job or dataset as it is stored, and looked for."""
    return "".join(filter(str.isprintable, name or ""))[:_MOST_NAME_LENGTH] or None


class State(StrEnum):
    """queued ⇄ running → succeeded or failed; either of the first two → cancelled."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def has_ended(self) -> bool:
        return self not in (State.QUEUED, State.RUNNING)


class JobProgress(BaseModel):
    """How far a job has come. It starts again if the job does."""

    phase: str = Field(examples=["descend"])
    fraction: float = Field(description="Of the whole job, from 0 to 1.", examples=[0.4])


class JobStatus(BaseModel):
    """What changes about a job."""

    id: str = Field(examples=[_EXAMPLE_ID])
    state: State
    progress: JobProgress
    error: Problem | None = Field(description="Why the job failed.", examples=[None])
    crashes: int = Field(description="How often its process was lost.", examples=[0])
    started_at: datetime | None
    finished_at: datetime | None


class Job(JobStatus):
    """One run of the learner on one table."""

    dataset_id: str = Field(description="Its table, which further jobs can use.")
    name: str | None = Field(description="As given, or its table's.", examples=["plant.csv"])
    params: dict[str, Any] = Field(
        description="Every parameter, defaults included.", examples=[{"method": "refined"}]
    )
    created_at: datetime

    @property
    def status(self) -> JobStatus:
        return JobStatus(**{name: getattr(self, name) for name in JobStatus.model_fields})


QuestionKind = Literal["effect", "explain", "plot", "what_if", "what_if_summary"]


class Question(BaseModel):
    """What is asked of some rows and of the result of an owner's job. `options` read them."""

    owner: str
    job_id: str
    kind: QuestionKind
    arguments: dict[str, Any]
    options: ReadOptions


class StoredDataset(BaseModel):
    """An uploaded table."""

    id: str = Field(examples=[_EXAMPLE_ID])
    name: str | None = Field(description="The upload's file name.", examples=["plant.csv"])
    bytes: int = Field(examples=[81_920])
    options: dict[str, Any] = Field(
        description="Reader options, which are the defaults of its jobs.", examples=[{}]
    )
    created_at: datetime
    info: dict[str, Any] | None = Field(None, exclude=True)
