"""Turns every error into a problem document."""

import errno
import logging
from http import HTTPMethod, HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from nocurl_core.errors import ParameterError
from worker.problems import BlobOutageError, Problem, ProblemError, disk_full, invalid, trace_of
from worker.store.database import DATABASE_FAULT, OUTAGE, is_disk_full

logger = logging.getLogger(__name__)

_MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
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
    if is_disk_full(error):
        return disk_full()
    if isinstance(error, (*OUTAGE, BlobOutageError)):
        logger.warning("storage is unavailable", extra={"error": str(error)})
        cause = error.fault if isinstance(error, BlobOutageError) else DATABASE_FAULT
        return ProblemError("unavailable", f"{cause.detail} Try again.")
    if isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE):
        logger.warning("too many open files")
        return ProblemError("unavailable", "The server has too many connections. Try again.")
    logger.error("unexpected error", extra={"trace": trace_of(error)})
    return ProblemError("internal_error", "An unexpected error. The server's log has more.")


def problem_response(error: Exception) -> Response:
    problem = _as_problem(error).problem
    headers = getattr(error, "headers", None) or _HEADERS.get(problem.status)
    return Response(problem.model_dump_json(), problem.status, headers, _MEDIA_TYPE)


def _allowed_methods(request: Request) -> list[str]:
    def takes(method: str) -> bool:
        scope = {**request.scope, "method": method}
        return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)

    allowed = [method.value for method in HTTPMethod if takes(method.value)]
    # A folder of files matches every method, and then refuses those that do not read.
    return ["GET", "HEAD"] if request.method in allowed or not allowed else allowed


def replace_error_handlers(app: FastAPI) -> None:
    """FastAPI answers these two itself. All others reach the middleware in gate.py."""

    async def handle(request: Request, error: Exception) -> Response:
        response = problem_response(error)
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            # Starlette names only the methods of the first route at this address.
            response.headers["Allow"] = ", ".join(_allowed_methods(request))
        return response

    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)
