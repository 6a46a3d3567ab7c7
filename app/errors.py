"""Turns every error into a problem document."""

import errno
import logging
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nocurl_core.errors import ParameterError
from worker.blobs import BlobOutageError
from worker.problems import Problem, ProblemError, disk_full, invalid, trace_of
from worker.store.database import OUTAGE, is_disk_full

logger = logging.getLogger(__name__)

_MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "2"},
}
_PROBLEM = {
    "description": "A problem document.",
    "content": {_MEDIA_TYPE: {"schema": {"$ref": f"#/components/schemas/{Problem.__name__}"}}},
}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {"4XX": _PROBLEM, "5XX": _PROBLEM}


def _as_problem(error: Exception) -> ProblemError:
    match error:
        case ProblemError():
            return error
        case ParameterError():
            return ProblemError("bad_parameters", str(error))
        case RequestValidationError() if all(item["loc"][0] != "path" for item in error.errors()):
            return invalid(error.errors())
        case RequestValidationError() | HTTPException(status_code=404):
            return ProblemError("not_found", "There is nothing at this address. See /docs.")
        case HTTPException(status_code=405):
            return ProblemError("method_not_allowed", "This address takes another method.")
        case HTTPException() | ClientDisconnect():
            return ProblemError("bad_request", "The request is malformed or was cut off.")
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return disk_full()
    if is_disk_full(error):
        return disk_full()
    if isinstance(error, (*OUTAGE, BlobOutageError)):
        logger.warning("storage is unavailable", extra={"error": str(error)})
        return ProblemError("unavailable", "The server cannot reach its storage. Try again.")
    logger.error("unexpected error", extra={"trace": trace_of(error)})
    return ProblemError("internal_error", "An unexpected error. The server's log has more.")


def problem_response(error: Exception) -> Response:
    problem = _as_problem(error).problem
    headers = getattr(error, "headers", None) or _HEADERS.get(problem.status)
    return Response(problem.model_dump_json(), problem.status, headers, _MEDIA_TYPE)


def replace_error_handlers(app: FastAPI) -> None:
    """FastAPI answers these two itself. All others reach the middleware in gate.py."""

    async def handle(_: Request, error: Exception) -> Response:
        return problem_response(error)

    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)
