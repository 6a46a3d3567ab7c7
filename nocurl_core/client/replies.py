"""What a service sends back. Unknown fields are ignored, so a newer service can be used."""

from datetime import datetime
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel

from nocurl_core.client.errors import NotFound, ServiceError, Unauthorized, Unavailable
from nocurl_core.errors import DataError, LimitError, ParameterError
from nocurl_core.spec.notes import Note

PASSING_STATUSES = (429, 502, 503, 504)

_AS_IF_LOCAL = {
    "bad_data": DataError,
    "bad_parameters": ParameterError,
    "limit_exceeded": LimitError,
}
_BY_STATUS = {401: Unauthorized, 404: NotFound} | dict.fromkeys(PASSING_STATUSES, Unavailable)


class Problem(BaseModel):
    """An RFC 9457 problem document."""

    status: int
    detail: str
    code: str | None = None

    def to_exception(self) -> Exception:
        """The error to raise for it."""
        if self.code in _AS_IF_LOCAL:
            return _AS_IF_LOCAL[self.code](self.detail)
        kind = _BY_STATUS.get(self.status, ServiceError)
        return kind(self.detail, code=self.code, status=self.status)


class JobProgress(BaseModel):
    """How far a job has come, from 0 to 1."""

    phase: str
    fraction: float


class Job(BaseModel):
    """A job as it was when last asked for."""

    id: str
    state: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: JobProgress
    error: Problem | None
    dataset_id: str
    name: str | None
    params: dict[str, Any]
    created_at: datetime


class Dataset(BaseModel):
    """A stored table. `columns` says how each was read, and whether it will be used."""

    id: str
    name: str | None
    rows: int
    columns: list[dict[str, Any]]
    notes: list[Note]
    created_at: datetime


def path_of(kind: str, item: Job | Dataset | str) -> str:
    return f"/v1/{kind}/{quote(item if isinstance(item, str) else item.id, safe='')}"
