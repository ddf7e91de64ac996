"""A transaction on SQLite. It is the driver's own, and SQLAlchemy joins it only when asked for."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dotstore.db.dialects.base import Database
from dotstore.db.dialects.connection import ByColumn, Connection

if TYPE_CHECKING:
    import sqlalchemy as sa

LOCK_WAIT_SECONDS = 600
_ROWS_PER_STATEMENT = 100
_PRAGMAS = {
    "synchronous": "full",
    "cache_size": -32_000,
    "journal_size_limit": 64 * 2**20,
    # About once a batch, so that the log stays short and closing has little left to copy.
    "wal_autocheckpoint": 250,
    "secure_delete": "on",
}


class SqliteConnection(Connection):
    for_update = ""  # A writer has the whole store to itself.

    def __init__(self, database: Database, driver: sqlite3.Connection) -> None:
        super().__init__(database)
        self._driver = driver
        self._alchemy: sa.Connection | None = None
        try:
            for name, value in _PRAGMAS.items():
                driver.execute(f"pragma {name} = {value}")
        except BaseException:
            driver.close()
            raise

    def run(self, sql: str, *values: Any) -> Sequence[Any]:
        return self._driver.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
        self._driver.executemany(sql, rows)

    @property
    def alchemy(self) -> sa.Connection:
        if self._alchemy is None:
            self._alchemy = self._engine.connect()
        return self._alchemy

    @cached_property
    def _engine(self) -> sa.Engine:
        from sqlalchemy import StaticPool, create_engine

        lent = _Lent(self._driver)
        return create_engine("sqlite://", creator=lambda: lent, poolclass=StaticPool)

    def begin_reading(self) -> None:
        self._driver.execute("begin")

    def begin_writing(self, exclusive: bool) -> None:
        when_free(self._driver, "begin immediate")

    def commit(self) -> None:
        self._driver.commit()

    def end(self) -> None:
        """Roll back what was not committed, and be ready for another transaction."""
        self._driver.rollback()
        alchemy, self._alchemy = self._alchemy, None
        if alchemy is not None:
            alchemy.close()

    def close(self) -> None:
        # Closing alone would leave the lock to any cursor that is still open.
        with closing(self._driver), suppress(sqlite3.Error):
            self.end()

    def names(self) -> set[str]:
        return {name for (name,) in self.run("select name from sqlite_master")}

    def bulk_insert(self, table: str, columns: ByColumn) -> None:
        """Binding is most of the cost, so bind a constant column once, and many rows to each statement."""
        (count,) = set(map(len, columns.values()))
        constant = {name: values[0] for name, values in columns.items() if count > 1 and _is_constant(values)}
        varying = [name for name in columns if name not in constant]
        shared = {name: value for name, value in constant.items() if value is not None}
        names = ", ".join(f'"{name}"' for name in (*shared, *varying))
        row = f"({', '.join([f'?{number + 1}' for number in range(len(shared))] + ['?'] * len(varying))})"

        def values(starts: range) -> Iterator[list[Any]]:
            """One list, filled anew for each statement."""
            filled = [*shared.values(), *[None] * (starts.step * len(varying))]
            for start in starts:
                for place, name in enumerate(varying, len(shared)):
                    filled[place :: len(varying)] = columns[name][start : start + starts.step]
                yield filled

        whole = count - count % _ROWS_PER_STATEMENT
        for starts in filter(None, (range(0, whole, _ROWS_PER_STATEMENT), range(whole, count))):
            # The caller rolls back on an error, so no statement needs a journal to undo itself.
            statement = f"insert or fail into {table} ({names}) values {', '.join([row] * starts.step)}"
            self._driver.executemany(statement, values(starts))

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        first = self.last_id(table) + 1
        return range(first, first + count)

    def last_id(self, table: str) -> int:
        return self.value("select seq from sqlite_sequence where name = ?", table) or 0

    def set_last_id(self, table: str, last: int) -> None:
        self.run("delete from sqlite_sequence where name = ?", table)
        self.run("insert into sqlite_sequence values (?, ?)", table, last)

    def damage(self) -> list[str]:
        return [line for (line,) in self.run("pragma integrity_check") if line != "ok"]


class _Lent:
    """The driver's connection as SQLAlchemy gets it, which rolls back on first use and must not end ours."""

    def __init__(self, driver: sqlite3.Connection) -> None:
        self._driver = driver

    def __getattr__(self, name: str) -> Any:
        return getattr(self._driver, name)

    def _leave_to_the_owner(self) -> None:
        pass

    commit = rollback = close = _leave_to_the_owner


def _is_constant(values: Sequence[Any]) -> bool:
    return bool(values[0] == values[-1] and values.count(values[0]) == len(values))


def when_free(connection: sqlite3.Connection, statement: str, patience: float = LOCK_WAIT_SECONDS) -> None:
    """Wait for a lock in short turns: SQLite's own wait ignores Ctrl-C, and a switch to WAL does not wait."""
    deadline = time.monotonic() + patience
    connection.execute("pragma busy_timeout = 50")
    try:
        while True:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)
    finally:
        connection.execute("pragma busy_timeout = 30000")
