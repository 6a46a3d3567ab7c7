"""The other end of a request, which may fall silent or leave."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

from anyio import CancelScope
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from worker.problems import ProblemError


class Caller:
    def __init__(self, headers: Headers, receive: Receive, idle_seconds: float) -> None:
        self._receive, self._idle_seconds = receive, idle_seconds
        self._is_sending = (
            "transfer-encoding" in headers or headers.get("content-length", "0") != "0"
        )

    async def receive(self) -> Message:
        """The server's `receive`, with a limit on each wait for more of the body."""
        if not self._is_sending:
            return await self._receive()
        try:
            async with asyncio.timeout(self._idle_seconds):
                message = await self._receive()
        except TimeoutError:
            raise ProblemError(
                "request_timeout",
                f"No more of the body came for {self._idle_seconds:g} s. Send the request again.",
            ) from None
        self._is_sending = message.get("more_body", False)
        return message

    async def cancel_on_leaving(self, scope: CancelScope) -> None:
        # Listening would swallow a body that the route has yet to read.
        if not self._is_sending:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            scope.cancel()


current_caller: ContextVar[Caller] = ContextVar("caller")


@asynccontextmanager
async def while_caller_stays() -> AsyncIterator[None]:
    """Stop the block, and raise `ClientDisconnect`, if the caller of this request leaves."""
    with CancelScope() as scope:
        listener = asyncio.create_task(current_caller.get().cancel_on_leaving(scope))
        try:
            yield
        finally:
            listener.cancel()
    if scope.cancelled_caught:
        raise ClientDisconnect
