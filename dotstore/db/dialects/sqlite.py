"""SQLite: one file in WAL mode, with one writer at a time and any number of readers."""

from __future__ import annotations

import json
import os
import sqlite3
import time
import weakref
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dotstore.db.dialects.base import Conflict, Cursor, Database
from dotstore.db.dialects.sqlite_connection import SqliteConnection, when_free
from dotstore.db.times import time_text
from dotstore.errors import QueryError, StoreError

if TYPE_CHECKING:
    from sqlalchemy import Table

    from dotstore.db.dialects.fulltext import FullText

EMPTY_STORE = Path(__file__).with_name("sqlite_empty_store.sql")
_MOST_IDLE = 5

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_DESCRIBING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"}
_REPORTING_PRAGMAS = {"data_version", "page_count", "page_size", "freelist_count", "journal_mode"}


def _time(text: bytes) -> datetime:
    return datetime.fromisoformat(text.decode()).replace(tzinfo=UTC)


# These give a user's query the same Python types as on Postgres. They apply only to connections that ask.
sqlite3.converters.setdefault("BOOLEAN", lambda text: text != b"0")
sqlite3.converters.setdefault("DATETIME", _time)
sqlite3.converters.setdefault("JSON", json.loads)


class Sqlite(Database):
    name = "sqlite"

    def __init__(self, location: str) -> None:
        self._idle: list[SqliteConnection] = []
        _in_use[id(self)] = self
        if location.startswith("sqlite") and "://" in location:
            location = location.partition("://")[2].removeprefix("/") or ":memory:"
        self.label = location
        if location == ":memory:":
            import tempfile

            # Threads and worker processes each need a connection of their own, so this too is a file.
            self._folder = tempfile.TemporaryDirectory(prefix="dotstore-", ignore_cleanup_errors=True)
            location = os.path.join(self._folder.name, "memory.db")
        self.path = Path(os.path.abspath(os.path.expanduser(location)))
        self.location = str(self.path)
        self.files = [Path(f"{self.path}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]

    def _connect(self, mode: str = "rw", detect_types: int = 0) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode={mode}"
        if not os.access(self.path.parent, os.W_OK) and not self.files[1].exists():
            # WAL needs to make files beside the store, which a read-only folder forbids.
            uri += "&immutable=1"
        return sqlite3.connect(
            uri,
            uri=True,
            timeout=30,
            isolation_level=None,
            check_same_thread=False,
            detect_types=detect_types,
        )

    @contextmanager
    def _borrowed(self) -> Iterator[SqliteConnection]:
        idle = self._idle
        try:
            connection = idle.pop()  # The one that was used last has the warmest cache.
        except IndexError:
            # Through a proxy, so that an idle connection does not keep a dropped database alive.
            connection = SqliteConnection(weakref.proxy(self), self._connect())
        try:
            yield connection
            connection.end()
        except BaseException:
            connection.close()  # The error may hold a cursor, which would keep it on an old snapshot.
            raise
        if idle is self._idle and len(idle) < _MOST_IDLE:
            idle.append(connection)
        else:
            connection.close()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        with suppress(IndexError):
            while True:
                idle.pop().close()

    def __del__(self) -> None:
        self.close()

    def _explain(self, error: BaseException) -> StoreError | None:
        if not isinstance(error, sqlite3.Error):
            return None
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            return StoreError(f"{self.label} is not a dotstore: it is no SQLite database")
        if code in ("SQLITE_CONSTRAINT_UNIQUE", "SQLITE_CONSTRAINT_PRIMARYKEY"):
            return Conflict(f"{self.label}: {error}")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return StoreError(f"{self.label}: {error}: check the disk's free space, then run this again")
        return StoreError(f"{self.label}: {error}")

    def exists(self) -> bool:
        if self.path.is_dir():
            raise StoreError(f"{self.label} is a folder, not a store")
        return self.path.exists()

    def prepare(self) -> None:
        if not self.path.parent.is_dir():
            raise StoreError(f"cannot create {self.label}: there is no folder {self.path.parent}")
        with self.explained(), closing(self._connect("rwc")) as connection:
            when_free(connection, "pragma page_size = 8192")
            when_free(connection, "pragma journal_mode = wal")

    @contextmanager
    def query(self, sql: str, params: Mapping[str, Any], timeout: float | None) -> Iterator[Cursor]:
        with self.explained(), closing(self._connect(detect_types=sqlite3.PARSE_DECLTYPES)) as connection:
            connection.execute("pragma query_only = on")
            connection.set_authorizer(authorizer := _Authorizer())
            deadline = time.monotonic() + (timeout or float("inf"))
            # Running Python here also lets Ctrl-C end a long query.
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 20_000)
            try:
                yield connection.execute(sql, {name: _bindable(value) for name, value in params.items()})
            except (sqlite3.Error, OverflowError) as error:
                code = getattr(error, "sqlite_errorname", "")
                if code == "SQLITE_INTERRUPT" and time.monotonic() > deadline:
                    raise QueryError(f"the query took longer than {timeout:g} s") from error
                # The driver turns Ctrl-C into an interruption or a refusal, by which of our functions was running.
                refused = code == "SQLITE_AUTH" or str(error).startswith("not authorized to use function")
                if code == "SQLITE_INTERRUPT" or (refused and not authorizer.denied):
                    raise KeyboardInterrupt from None
                if authorizer.denied or code == "SQLITE_READONLY":
                    raise QueryError("sql is read-only: that statement could change something") from error
                raise QueryError(f"bad query: {error}") from error

    def insert(self, table: Table) -> Any:
        from sqlalchemy.dialects.sqlite import insert

        return insert(table)

    @contextmanager
    def sole_runner(self, task: str) -> Iterator[None]:
        # An empty database serves as a lock that works on every platform and dies with its process.
        path = self.path.with_name(f".{self.path.name}.{task}.lock")
        with self.explained(), closing(sqlite3.connect(path, isolation_level=None)) as lock:
            when_free(lock, "pragma journal_mode = off", float("inf"))
            when_free(lock, "begin immediate", float("inf"))
            yield

    def after_load(self) -> None:
        """Nothing: without statistics, SQLite already prefers the keys."""

    def after_delete(self) -> None:
        """Empty the write-ahead log, which still holds the deleted text, unless a reader is using it."""
        with self.explained(), closing(self._connect()) as connection:
            connection.execute("pragma busy_timeout = 500")
            connection.execute("pragma wal_checkpoint(truncate)")

    def full_text(self) -> FullText:
        from dotstore.db.dialects.fulltext import Fts5

        return Fts5()

    def empty_store(self) -> list[str]:
        return EMPTY_STORE.read_text().removesuffix(";\n").split(";\n")

    def backup(self, target: Path) -> bool:
        with self.explained(), closing(self._connect()) as source, closing(sqlite3.connect(target)) as copy:
            source.backup(copy)
        return True

    @staticmethod
    def week(time: str) -> str:
        return f"date({time}, '-6 days', 'weekday 1')"


_in_use = weakref.WeakValueDictionary[int, Sqlite]()


def _close_before_fork() -> None:
    """A child would inherit SQLite's note of the locks held, but not the locks, and then its writes can be lost."""
    for reference in _in_use.valuerefs():
        if database := reference():
            database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_before_fork)


class _Authorizer:
    """A read-only connection still allows ATTACH and VACUUM INTO, which create files."""

    denied = False

    def __call__(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        if _only_reads(action, first, second):
            return sqlite3.SQLITE_OK
        self.denied = True
        return sqlite3.SQLITE_DENY


def _only_reads(action: int, first: str | None, second: str | None) -> bool:
    if action == sqlite3.SQLITE_PRAGMA:
        return first in _DESCRIBING_PRAGMAS or (first in _REPORTING_PRAGMAS and second is None)
    if action == sqlite3.SQLITE_UPDATE:
        return first == "sqlite_master"  # Opening json_each and its like asks this, and writes nothing.
    return action in _READS


def _bindable(value: Any) -> Any:
    if isinstance(value, datetime):
        return time_text(value if value.tzinfo else value.replace(tzinfo=UTC))
    return value
