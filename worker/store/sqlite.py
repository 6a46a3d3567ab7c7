"""SQLite, for any number of processes on one machine.

Even a deletion must first be written to the log. So a file beside the database holds some room
in reserve, and is given up for the moment when a deletion finds the disk full.
"""

import math
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from sqlalchemy import URL, Connection, event, exc

from worker.store.database import Database, Value
from worker.store.turns import TURN_SECONDS, Turns

# `secure_delete` in full, as Debian sets it, would log every page of a deleted result.
_ON_CONNECT = "PRAGMA foreign_keys=ON; PRAGMA secure_delete=FAST"
_DURABLE = ("PRAGMA synchronous=FULL", "BEGIN IMMEDIATE")
_QUICK = ("PRAGMA synchronous=NORMAL", "BEGIN IMMEDIATE")
_INCREMENTAL_VACUUM = 2
# Twice the size at which SQLite empties its log into the database.
_RESERVE_BYTES = 2**23
# Few enough for the log of one step to fit in the reserve of a tiny disk.
_PAGES_A_STEP = 64


class SQLite(Database):
    def __init__(self, url: URL) -> None:
        super().__init__(url, connect_args={"timeout": TURN_SECONDS})
        event.listen(self._engine, "connect", lambda new, _: new.executescript(_ON_CONNECT))
        self._turns = Turns(Path(f"{url.database}.lock"))
        self._reserve = Path(f"{url.database}.reserve")
        with self._turns.take(math.inf):
            # Starting takes room too. The first upkeep takes back what is left.
            self._reserve.unlink(missing_ok=True)
            self._prepare_file()
            self._migrate(*_DURABLE)
        # A small disk keeps most of its room for work.
        self._reserve_bytes = min(
            _RESERVE_BYTES, shutil.disk_usage(self._reserve.parent).total // 8
        )

    def _prepare_file(self) -> None:
        with self.read() as connection:
            connection.exec_driver_sql(f"PRAGMA auto_vacuum={_INCREMENTAL_VACUUM}")
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            if connection.exec_driver_sql("PRAGMA auto_vacuum").scalar() != _INCREMENTAL_VACUUM:
                # A file made without it must be rewritten, for which there may be no room today.
                self._try(f"PRAGMA auto_vacuum={_INCREMENTAL_VACUUM}; VACUUM")
                self._empty_log()

    @contextmanager
    def write(self, durable: bool = True) -> Iterator[Connection]:
        with (
            self._turns.take(),
            self._transaction(*(_DURABLE if durable else _QUICK)) as connection,
        ):
            yield connection

    def remove(self, change: Callable[[Connection], Value]) -> Value:
        def commit() -> Value:
            with self._transaction(*_DURABLE) as connection:
                return change(connection)

        with self._turns.take():
            value = self._with_reserve_if_full(commit)
        with suppress(exc.SQLAlchemyError, sqlite3.Error):  # The next removal goes on with it.
            self._shrink()
        return value

    def _with_reserve_if_full(self, action: Callable[[], Value]) -> Value:
        # A quota, or no room for the log's index, is reported as an I/O error.
        with suppress(exc.OperationalError, sqlite3.OperationalError):
            return action()
        self._reserve.unlink(missing_ok=True)
        try:
            self._empty_log()
            return action()
        finally:
            self._empty_log()
            self._fill_reserve()

    def _shrink(self) -> None:
        """Give the database's free pages back to the disk, and with them what they held."""
        with self.read() as connection:
            free_pages = connection.exec_driver_sql("PRAGMA freelist_count").scalar_one()
        step = f"PRAGMA synchronous=NORMAL; PRAGMA incremental_vacuum({_PAGES_A_STEP})"
        for _ in range(0, free_pages, _PAGES_A_STEP):
            with self._turns.take():
                self._with_reserve_if_full(lambda: self._run(step))
        if free_pages >= _PAGES_A_STEP:
            with self._turns.take():
                self._empty_log()

    def _empty_log(self) -> None:
        self._try("PRAGMA wal_checkpoint(TRUNCATE)")

    def _try(self, script: str) -> None:
        with suppress(exc.OperationalError, sqlite3.OperationalError):
            self._run(script)

    def _run(self, script: str) -> None:
        """As a script: a plain statement would end a vacuum after its first page."""
        with self.read() as connection:
            cast(sqlite3.Connection, connection.connection.driver_connection).executescript(script)

    def keep_reserve(self) -> None:
        if self._missing_reserve():
            with self._turns.take():
                self._fill_reserve()

    def _missing_reserve(self) -> int:
        with suppress(FileNotFoundError):
            return max(0, self._reserve_bytes - self._reserve.stat().st_size)
        return self._reserve_bytes

    def _fill_reserve(self) -> None:
        """Take as much of it as there is room for. Random bytes cannot be compressed away."""
        with suppress(OSError), self._reserve.open("ab", buffering=0) as file:
            while missing := self._missing_reserve():
                file.write(os.urandom(min(missing, 2**16)))
