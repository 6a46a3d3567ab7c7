"""The server behind `nocurl serve`."""

import gc
import logging
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import uvicorn
from anyio import to_thread
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.access import is_loopback
from app.api import create_app
from app.service import Service
from worker.logs import configure_logging
from worker.settings import Settings, load_settings

logger = logging.getLogger(__name__)

_SECONDS_TO_FINISH_REQUESTS = 5
# The most that macOS grants, although it reports no limit.
_OPEN_FILES = 10_240
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class _Protocol(HttpToolsProtocol):
    """Uvicorn would wait for ever for a request's head, or for the rest of a refused body."""

    def __init__(self, *args: Any, idle_seconds: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._start_timer = partial(
            self.loop.call_later, idle_seconds, lambda: self.transport.close()
        )
        self._timer = self._start_timer()

    def data_received(self, data: bytes) -> None:
        self._timer.cancel()
        super().data_received(data)
        if not self.cycle or self.cycle.response_complete:
            self._timer = self._start_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)


class _Server(uvicorn.Server):
    def __init__(self, service: Service, on_ready: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                create_app(service),
                log_config=None,
                access_log=False,
                lifespan="off",
                http=partial(_Protocol, idle_seconds=service.settings.max_idle_seconds),  # type: ignore[arg-type]
                ws="none",
                server_header=False,
                # Longer than the idle time of the usual clients and load balancers.
                timeout_keep_alive=75,
                timeout_graceful_shutdown=_SECONDS_TO_FINISH_REQUESTS,
            )
        )
        self._service, self._on_ready = service, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.start()
        await super().startup(sockets)
        gc.freeze()
        threading.Thread(target=self._on_ready, daemon=True).start()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.watchers.close()
        await super().shutdown(sockets)
        await to_thread.run_sync(self._service.close)


def _listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    if not (is_loopback(host) or settings.api_keys or settings.allow_unauthenticated):
        raise ValueError(
            f"Listening on {host} would let anyone on the network in. Set NOCURL_API_KEYS, or "
            "NOCURL_ALLOW_UNAUTHENTICATED=true if something else guards the port."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ValueError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _allow_more_open_files() -> None:
    """Each connection is one, and the usual soft limit is only a thousand or so."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else hard
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def serve(
    host: str | None = None, port: int | None = None, on_ready: Callable[[str], None] | None = None
) -> None:
    """Serve until told to stop. A refusal to start is a `ValueError`.

    `on_ready` is called with the base URL, in a thread, once requests are answered.
    """
    settings = load_settings(host=host, port=port)
    with _listen(settings) as listener:
        address, port = listener.getsockname()[:2]
        address = _LOOPBACK_OF.get(address, address)
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"

        def announce() -> None:
            logger.info("listening", extra={"url": url})
            if on_ready:
                on_ready(url)

        configure_logging(settings)
        _allow_more_open_files()
        with suppress(KeyboardInterrupt):
            _Server(Service(settings), announce).run([listener])
