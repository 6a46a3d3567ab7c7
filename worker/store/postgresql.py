"""PostgreSQL, directly or behind a pooler such as PgBouncer: no session keeps any state.

A frozen server still acknowledges packets, so no network timeout notices it, and a limit on
each statement would also end those that are only slow. So a thread asks the server a trivial
question again and again. While that goes unanswered, every other wait fails at once.
"""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from sqlalchemy import URL, Connection, event, exc

from worker.store.database import Database

logger = logging.getLogger(__name__)

_SECONDS_TO_AWAIT_SERVER = 30
_MIGRATION_LOCK = int.from_bytes(b"nocurl")
_SILENT_SECONDS = 4
_PULSE_SECONDS = 0.5
_OPTIONS: dict[str, Any] = {
    "connect_timeout": _SILENT_SECONDS,
    "tcp_user_timeout": 15_000,
    "keepalives_idle": 10,
    # A pooler gives each transaction to any session, which may not know a prepared statement.
    "prepare_threshold": None,
}


def _silence() -> ConnectionTimeout:
    return ConnectionTimeout(f"The database has not answered for {_SILENT_SECONDS} s.")


class _Connection(psycopg.Connection[Any]):
    """Gives up a wait for the server as soon as `should_give_up`, which it asks now and then."""

    should_give_up: Callable[[], bool] = staticmethod(lambda: False)

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().wait(self._watched(gen), *args, **kwargs)
        except ConnectionTimeout:
            self.close()
            raise

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        ready = None
        while True:
            try:
                awaited = steps.send(ready)
            except StopIteration as end:
                return end.value
            ready = yield awaited
            if not ready and self.should_give_up():
                raise _silence()


class PostgreSQL(Database):
    def __init__(self, url: URL, lease_seconds: float) -> None:
        super().__init__(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
        self._arguments = {**_OPTIONS, **self._engine.dialect.create_connect_args(url)[1]}
        self._is_silent = False
        self._closing = threading.Event()
        event.listen(self._engine, "do_connect", lambda *_: self._connect())
        # A frozen process must not keep its row locks for longer than its lease.
        self._begin = _begin(idle_seconds=lease_seconds)
        self._await_server()
        threading.Thread(target=self._take_pulse, daemon=True).start()
        try:
            self._migrate(_begin(0), f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        except BaseException:
            self.close()
            raise

    def _connect(self) -> _Connection:
        if self._is_silent:
            raise _silence()
        connection = _Connection.connect(**self._arguments)
        connection.should_give_up = lambda: self._is_silent
        return connection

    def _await_server(self) -> None:
        """A server that was started at the same time may not be listening yet."""
        deadline, is_reported = time.monotonic() + _SECONDS_TO_AWAIT_SERVER, False
        while True:
            try:
                return self.read().close()
            except exc.OperationalError as error:
                if time.monotonic() > deadline:
                    raise
                if not is_reported:
                    logger.warning("waiting for the database", extra={"error": str(error.orig)})
                is_reported = True
                time.sleep(1)

    def _take_pulse(self) -> None:
        while not self._closing.wait(_PULSE_SECONDS):
            try:
                with _Connection.connect(**self._arguments, autocommit=True) as connection:
                    while not self._closing.is_set():
                        self._ask(connection)
                        self._is_silent = False
                        self._closing.wait(_PULSE_SECONDS)
            except psycopg.Error as error:
                # After a prompt refusal, the others can find out for themselves.
                self._is_silent = isinstance(error, ConnectionTimeout)

    @staticmethod
    def _ask(connection: _Connection) -> None:
        deadline = time.monotonic() + _SILENT_SECONDS
        connection.should_give_up = lambda: time.monotonic() > deadline
        connection.execute("SELECT 1")

    def write(self, durable: bool = True) -> AbstractContextManager[Connection]:
        quick = "" if durable else "; SET LOCAL synchronous_commit = off"
        return self._transaction(self._begin + quick)

    def close(self) -> None:
        self._closing.set()
        super().close()


def _begin(idle_seconds: float) -> str:
    return f"BEGIN; SET LOCAL idle_in_transaction_session_timeout = {int(idle_seconds * 1000)}"
