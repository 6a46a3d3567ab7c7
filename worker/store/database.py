"""Connections and transactions on SQLite or PostgreSQL, and the migration at start-up."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select

from worker.settings import Settings

logger = logging.getLogger(__name__)

# Raised while the database is down, full or overloaded. Trying again later may work.
OUTAGE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)

_BEGIN = {
    ("sqlite", True): ["PRAGMA synchronous=FULL", "BEGIN IMMEDIATE"],
    ("sqlite", False): ["PRAGMA synchronous=NORMAL", "BEGIN IMMEDIATE"],
    ("postgresql", True): ["BEGIN"],
    ("postgresql", False): ["BEGIN; SET LOCAL synchronous_commit = off"],
}
_SECONDS_TO_AWAIT_SERVER = 30
_MIGRATION_LOCK = int.from_bytes(b"nocurl")
_POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: Exception) -> bool:
    cause = getattr(error, "orig", None)
    return (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )


def _engine(url: URL, on_connect: list[str], **options: Any) -> Engine:
    # Transactions are begun by hand in `Database.write`, so a read costs one round trip.
    engine = create_engine(
        url, isolation_level="AUTOCOMMIT", hide_parameters=True, pool_size=10, **options
    )

    @event.listens_for(engine, "connect")
    def prepare(connection: Any, _: Any) -> None:
        for statement in on_connect:
            connection.execute(statement)

    return engine


class Database:
    """A database whose schema is up to date."""

    def __init__(self, settings: Settings) -> None:
        try:
            self._connect(settings)
            self._await_server()
            self._migrate()
        except ModuleNotFoundError:
            raise ValueError('PostgreSQL needs a driver: pip install "nocurl[postgres]".') from None
        except exc.ArgumentError:
            raise ValueError(
                "NOCURL_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
            ) from None
        except exc.DBAPIError as error:
            raise ValueError(f"Cannot open the database: {error.orig}") from None

    def _connect(self, settings: Settings) -> None:
        url = make_url(
            settings.database_url
            or URL.create("sqlite", database=str(settings.data_dir / "nocurl.db"))
        )
        self._file_lock: FileLock | None = None
        if url.get_backend_name() in ("postgresql", "postgres"):
            # A frozen process must not keep its row locks for longer than its lease.
            patience = int(settings.lease_seconds * 1000)
            self._engine = _engine(
                url.set(drivername="postgresql+psycopg"),
                [f"SET idle_in_transaction_session_timeout = {patience}"],
                pool_pre_ping=True,
                connect_args={"connect_timeout": 5, "tcp_user_timeout": 15_000},
            )
        elif url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
            self._engine = _engine(
                url,
                ["PRAGMA journal_mode=WAL", "PRAGMA foreign_keys=ON"],
                connect_args={"timeout": 30},
            )
            self._thread_lock = threading.Lock()
            self._file_lock = FileLock(f"{url.database}.lock", poll_interval=0.002)
        else:
            raise exc.ArgumentError

    def _await_server(self) -> None:
        """A server that was started at the same time may not be listening yet."""
        for attempt in range(0 if self._file_lock else _SECONDS_TO_AWAIT_SERVER):
            try:
                return self.read().close()
            except exc.OperationalError as error:
                if not attempt:
                    logger.warning("waiting for the database", extra={"error": str(error.orig)})
                time.sleep(1)
        return None

    def read(self) -> Connection:
        """A connection outside any transaction."""
        return self._engine.connect()

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Connection]:
        """A transaction. If durable, it is on disk when the block ends."""
        with self._turn(), self._engine.connect() as connection:
            for statement in _BEGIN[connection.dialect.name, durable]:
                connection.exec_driver_sql(statement)
            yield connection
            # After an error, closing the connection rolls back.
            connection.exec_driver_sql("COMMIT")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Queue SQLite's writers.

        Its own lock is polled slowly, and before 3.51.3 it does not keep one connection's
        checkpoint from racing with another's commit.
        """
        if self._file_lock is None:
            yield
        else:
            with self._thread_lock, self._file_lock:
                yield

    def _migrate(self) -> None:
        config = Config()
        folder = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        known = {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}
        with self.write() as connection:
            if self._file_lock is None:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            current = MigrationContext.configure(connection).get_current_revision()
            if current is not None and current not in known:
                raise ValueError(
                    f"The database has schema {current}, from a newer nocurl. Upgrade nocurl."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def close(self) -> None:
        self._engine.dispose()
