"""Send requests, repeat those that fail in passing, and raise typed errors for the rest."""

import random
import time
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx
from pydantic import ValidationError

from nocurl_core.client.errors import ServiceError, Unavailable
from nocurl_core.client.replies import PASSING_STATUSES, Problem
from nocurl_core.errors import ParameterError
from nocurl_core.version import __version__

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0
# An address that has never answered is more likely mistyped than restarting.
_RETRY_BEFORE_CONTACT = 3.0
# The reply to an upload or a question comes only when the service has read the whole table.
_TIMEOUT = httpx.Timeout(60, connect=10)
_SLOW_TIMEOUT = httpx.Timeout(60, connect=10, read=3600)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Connection:
    """One service, under one key."""

    def __init__(self, url: str, api_key: str | None, retry_for: float) -> None:
        address = _parse_address(url)
        headers = {"User-Agent": f"nocurl/{__version__}"}
        if api_key := (api_key or "").strip():
            if not (api_key.isascii() and api_key.isprintable()):
                raise ParameterError("The API key may hold printable ASCII characters only.")
            headers["Authorization"] = f"Bearer {api_key}"
        # A proxy from the environment cannot reach this machine's own loopback.
        is_direct = address.scheme == "http" and address.host in _LOOPBACK
        self._http = httpx.Client(base_url=address, headers=headers, trust_env=not is_direct)
        self._shown_url = str(address.copy_with(username=None, password=None))
        self._retry_for = retry_for
        self._has_answered = False

    def send(
        self,
        method: str,
        path: str,
        *,
        is_repeatable: bool = True,
        is_slow: bool = False,
        retry_for: float | None = None,
        **request: Any,
    ) -> httpx.Response:
        """A request that is not repeatable is sent again only if it surely did nothing."""
        timeout = _SLOW_TIMEOUT if is_slow or "files" in request else _TIMEOUT
        retry_for = self._retry_for if retry_for is None else retry_for
        pause, failing_since = _FIRST_PAUSE, None
        while True:
            delay = pause * random.uniform(0.5, 1)
            try:
                reply = self._http.request(method, path, timeout=timeout, **request)
            except httpx.RequestError as cause:
                reason = str(cause).rstrip(".") or type(cause).__name__
                error: Exception = Unavailable(f"No answer from {self._shown_url}: {reason}.")
                is_unsent = isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout)
                may_retry = is_repeatable or is_unsent
                self._has_answered |= not is_unsent
            else:
                self._has_answered = True
                if reply.is_success:
                    return self._checked(reply)
                if (method, reply.status_code) == ("DELETE", 404) and failing_since is not None:
                    return reply  # The attempt whose answer was lost did the deleting.
                error = self._problem(reply).to_exception()
                may_retry = reply.status_code in (PASSING_STATUSES if is_repeatable else (429, 503))
                delay += _retry_after(reply)

            failing_since = failing_since or time.monotonic()
            budget = retry_for if self._has_answered else min(retry_for, _RETRY_BEFORE_CONTACT)
            if not may_retry or time.monotonic() + delay > failing_since + budget:
                raise error
            time.sleep(delay)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def close(self) -> None:
        """Release the connections."""
        self._http.close()

    def _checked(self, reply: httpx.Response) -> httpx.Response:
        media_type = reply.headers.get("Content-Type", "")
        if reply.content and not ("json" in media_type or "parquet" in media_type):
            raise ServiceError(f"{self._shown_url} did not answer as a nocurl service does.")
        return reply

    def _problem(self, reply: httpx.Response) -> Problem:
        try:
            return Problem.model_validate_json(reply.content)
        except ValidationError:
            detail = f"{self._shown_url} answered {reply.status_code} {reply.reason_phrase}."
            if location := reply.headers.get("Location"):
                detail += f" It points to {location}."
            return Problem(status=reply.status_code, detail=detail)


def _parse_address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address
    raise ParameterError(f"{url!r} is not a service's address, such as http://127.0.0.1:8000.")


def _retry_after(reply: httpx.Response) -> float:
    """The header is a number of seconds or a date."""
    value: str = reply.headers.get("Retry-After", "0")
    if value.isdecimal():
        return float(value)
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 0.0)
    return 0.0
