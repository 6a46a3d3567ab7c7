"""The middleware that every request passes: access, safety headers, errors, metrics and logs."""

import logging
import re
import time
from http import HTTPMethod

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.access import Access
from app.caller import Caller, current_caller
from app.errors import problem_response
from app.service import Service

logger = logging.getLogger(__name__)

# An orchestrator calls these by whatever address it has for the process.
_PROBES = {"/healthz", "/readyz"}
_OPEN_PATHS = {"/", "/docs", "/openapi.json"}
_OPEN_FOLDERS = ("/static/", "/docs/")
# Replies hold users' text, so none may run or load anything unless its route says otherwise.
_DEFAULT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# A path on this site only: nothing that a browser could take for another host.
_PREFIX = re.compile(r"(/[\w~-][\w.~-]*)+", re.ASCII)


def _restore_prefix(scope: Scope, headers: Headers) -> None:
    """Put back what a proxy took off the path. It shows only in this caller's own reply."""
    if _PREFIX.fullmatch(prefix := headers.get("x-forwarded-prefix", "").rstrip("/")):
        scope.update(root_path=prefix, path=prefix + scope["path"])


class Gate:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._access = Access(service.settings)
        self._idle_seconds = service.settings.max_idle_seconds
        self._requests = service.metrics.requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.monotonic(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            headers = Headers(scope=scope)
            self._admit(scope, headers)
            _restore_prefix(scope, headers)
            current_caller.set(caller := Caller(headers, receive, self._idle_seconds))
            await self._app(scope, caller.receive, send_with_headers)
        except Exception as error:
            response = problem_response(error)
            if not status:
                await response(scope, receive, send_with_headers)
        return self._record(scope, status, time.monotonic() - start)

    def _admit(self, scope: Scope, headers: Headers) -> None:
        if (path := scope["path"]) in _PROBES:
            return
        self._access.check_site(headers)
        if path not in _OPEN_PATHS and not path.startswith(_OPEN_FOLDERS):
            scope.setdefault("state", {})["owner"] = self._access.owner(headers)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, not the address, whose query holds column names.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._requests.labels(method, route, status).observe(seconds)
        fields = {"method": method, "route": route, "status": status, "seconds": round(seconds, 4)}
        ids = {key: value for key, value in scope.get("path_params", {}).items() if "_id" in key}
        level = logging.INFO if status >= 400 and route != "/readyz" else logging.DEBUG
        logger.log(level, "request", extra=fields | ids)
