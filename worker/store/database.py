"""Connections and transactions, and the migration at start-up, on any database."""

import errno
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, exc

from worker.problems import Fault

Value = TypeVar("Value")

# Raised while the database is down, full or overloaded. Trying again later may work.
OUTAGE = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)
DATABASE_FAULT = Fault("The database does not answer.")

_POSTGRESQL_DISK_FULL = "53100"


def is_disk_full(error: Exception) -> bool:
    cause = getattr(error, "orig", None)
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )


class Database(ABC):
    """A database whose schema is up to date."""

    def __init__(self, url: URL, **options: Any) -> None:
        # Transactions are begun by hand, so a read costs one round trip.
        self._engine = create_engine(
            url, isolation_level="AUTOCOMMIT", hide_parameters=True, pool_size=10, **options
        )

    def read(self) -> Connection:
        """A connection outside any transaction."""
        return self._engine.connect()

    @abstractmethod
    def write(self, durable: bool = True) -> AbstractContextManager[Connection]:
        """A transaction. If durable, it is on disk when the block ends."""

    def remove(self, change: Callable[[Connection], Value]) -> Value:
        """Run a transaction that frees space, and so should work on a full disk."""
        with self.write() as connection:
            return change(connection)

    def keep_reserve(self) -> None:  # noqa: B027
        """Set aside the room that `remove` needs, unless a server looks after its own disk."""

    @contextmanager
    def _transaction(self, *begin: str) -> Iterator[Connection]:
        with self._engine.connect() as connection:
            for statement in begin:
                connection.exec_driver_sql(statement)
            yield connection
            # After an error, closing the connection rolls back.
            connection.exec_driver_sql("COMMIT")

    def _migrate(self, *begin: str) -> None:
        """`begin` must keep other processes out."""
        config = Config()
        folder = str(Path(__file__).with_name("migrations"))
        config.set_main_option("script_location", folder.replace("%", "%%"))
        known = {step.revision for step in ScriptDirectory.from_config(config).walk_revisions()}
        with self._transaction(*begin) as connection:
            current = MigrationContext.configure(connection).get_current_revision()
            if current is not None and current not in known:
                raise ValueError(
                    f"The database has schema {current}, from a newer nocurl. Upgrade nocurl."
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")

    def close(self) -> None:
        self._engine.dispose()
