"""Errors as RFC 9457 problem documents, for replies and for failed jobs."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel, Field

STATUS_OF = {
    "bad_request": 400,
    "unauthorized": 401,
    "foreign_host": 403,
    "foreign_origin": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "no_result": 409,
    "limit_exceeded": 413,
    "unsupported_media_type": 415,
    "bad_data": 422,
    "bad_parameters": 422,
    "idempotency_key_reused": 422,
    "memory_limit": 422,
    "time_limit": 422,
    "queue_full": 429,
    "crashed": 500,
    "internal_error": 500,
    "unavailable": 503,
    "disk_full": 507,
}


class Problem(BaseModel):
    """What went wrong."""

    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    code: str = Field(description="Stable, for programs.", examples=["bad_parameters"])
    detail: str = Field(
        description="The cause and the fix, for people.",
        examples=["Unknown parameter 'sede'. Did you mean 'seed'?"],
    )


class ProblemError(Exception):
    """An error whose message is safe to show to the caller."""

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        status = HTTPStatus(STATUS_OF[code])
        self.problem = Problem(title=status.phrase, status=status, code=code, detail=detail)


@dataclass(frozen=True)
class Fault:
    """Why a dependency cannot be used. A lasting one needs an operator; waiting will not help."""

    detail: str
    is_lasting: bool = False


class BlobOutageError(Exception):
    """The bucket cannot be reached, or refuses. `cause` is for the log."""

    def __init__(self, fault: Fault, cause: str = "") -> None:
        super().__init__(fault, cause)
        self.fault = fault

    def __str__(self) -> str:
        return f"{self.fault.detail} {self.args[1]}".strip()


def not_found(kind: str) -> ProblemError:
    return ProblemError("not_found", f"There is no such {kind}. It may have been deleted.")


def disk_full() -> ProblemError:
    return ProblemError(
        "disk_full", "The server's disk is full. Delete jobs or datasets, or tell its operator."
    )


def invalid(errors: Sequence[Mapping[str, Any]]) -> ProblemError:
    """The first few of pydantic's complaints about a request."""
    reasons = []
    for error in errors[:5]:
        place = ".".join(str(part) for part in error["loc"]) or "The body"
        reasons.append(f"{place}: {error['msg'].removeprefix('Value error, ')}.")
    return ProblemError("bad_parameters", " ".join(reasons))


def too_large(what: str, limit: int) -> ProblemError:
    return ProblemError(
        "limit_exceeded",
        f"{what} is past this server's limit of {limit:,} bytes. Send less, or have it raised.",
    )


def trace_of(error: BaseException) -> str:
    """The traceback without the message, which may quote a user's data."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
