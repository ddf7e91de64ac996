"""Postgres through psycopg 3: many writers at once, each loading its rows with COPY."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Engine

from dotstore.db.dialects.base import Conflict, Cursor, Database
from dotstore.db.dialects.postgres_connection import PostgresConnection
from dotstore.errors import QueryError, StoreError, UsageError, import_extra
from dotstore.model.clean import dump_json

# Strings, quoted names and comments are matched only to be passed over.
_PARAMETER = re.compile(
    r"""\b[eE]'(?:[^'\\]|\\.)*'|'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$|::|:([A-Za-z_]\w*)""",
    re.S,
)
_FIRST_WORD = re.compile(r"(?:\s|\(|--[^\n]*+|(?>/\*.*?\*/))*+(\w*)", re.S)
_WRITES = re.compile(
    "insert|update|delete|merge|create|drop|alter|truncate|grant|revoke|copy|do|call|set|reset|begin|commit|vacuum"
)
_READ_ONLY = "sql is read-only: that statement could change something"


class Postgres(Database):
    name = "postgresql"

    def __init__(self, location: str) -> None:
        self._psycopg = import_extra("psycopg", "postgres")
        try:
            self._url = sa.make_url(location).set(drivername="postgresql+psycopg")
        except (sa.exc.ArgumentError, ValueError):
            raise UsageError(
                "the URL cannot be read: write postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
            ) from None
        if "@" in (self._url.host or ""):
            raise UsageError("the URL cannot be read: write an @ in the password as %40")
        self.location = location
        shown = self._url.set(drivername="postgresql").difference_update_query(["password", "sslpassword"])
        self.label = shown.render_as_string(hide_password=True)
        self.engine = self._create_engine()

    def _create_engine(self) -> Engine:
        engine = sa.create_engine(
            self._url,
            connect_args={"client_encoding": "utf8"}
            | ({} if "connect_timeout" in self._url.query else {"connect_timeout": 10}),
            json_serializer=dump_json,
            pool_pre_ping=True,
            max_overflow=-1,
        )

        @sa.event.listens_for(engine, "connect")
        def use_utc(connection: Any, _: Any) -> None:
            connection.execute("set time zone 'UTC'")
            connection.commit()

        return engine

    @contextmanager
    def _connected(self) -> Iterator[PostgresConnection]:
        with closing(PostgresConnection(self.engine)) as connection:
            connection.begin()  # Else a COPY that came first would be outside it, and never committed.
            yield connection

    def _explain(self, error: BaseException) -> StoreError | None:
        if not isinstance(error, self._psycopg.Error):
            return None
        errors = self._psycopg.errors
        kind = Conflict if isinstance(error, errors.UniqueViolation | errors.DeadlockDetected) else StoreError
        return kind(f"{self.label}: {_message(error)}")

    def exists(self) -> bool:
        return True

    def prepare(self) -> None:
        """Nothing: creating the database itself is for its administrator."""

    @contextmanager
    def query(self, sql: str, params: Mapping[str, Any], timeout: float | None) -> Iterator[Cursor]:
        word = _FIRST_WORD.match(sql)[1].lower()  # type: ignore[index]
        if _WRITES.fullmatch(word):
            raise QueryError(_READ_ONLY)
        statement, values = _numbered(sql, params)
        psycopg = self._psycopg
        deadline = time.monotonic() + (timeout or float("inf"))
        # The transaction is read-only and is never committed. Either cursor prepares the statement, which
        # allows only one, so it cannot be ended from inside; the server's own also takes nothing but a query.
        with self.reading() as connection:
            driver: Any = connection.connection.driver_connection
            milliseconds = max(1, round(timeout * 1000)) if timeout else 0
            connection.exec_driver_sql(f"set local statement_timeout = {milliseconds}")
            connection.exec_driver_sql("set local cursor_tuple_fraction = 1")
            describes = word in ("explain", "show")
            try:
                with (
                    psycopg.RawCursor(driver)
                    if describes
                    else psycopg.RawServerCursor(driver, "query") as cursor
                ):
                    cursor.execute(statement, values, **({"prepare": True} if describes else {}))
                    yield cursor
            except psycopg.Error as error:
                if isinstance(error, psycopg.errors.QueryCanceled) and time.monotonic() >= deadline:
                    raise QueryError(f"the query took longer than {timeout:g} s") from error
                if driver.closed:
                    raise
                refused = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
                writes = refused or "data-modifying" in str(error)
                raise QueryError(_READ_ONLY if writes else f"bad query: {_message(error)}") from error

    @contextmanager
    def sole_runner(self, task: str) -> Iterator[None]:
        with self.explained(), self._connected() as connection:
            # Held by the session, as a transaction left open for hours would stop vacuuming.
            connection.lock(sa.func.pg_advisory_lock, f"run.{task}")
            connection.commit()
            try:
                yield
            finally:
                connection.invalidate()

    def after_load(self) -> None:
        """Autovacuum takes a minute to notice new tables, and until then the planner has to guess."""
        with self.explained(), self._connected() as connection:
            connection.exec_driver_sql("set local default_statistics_target = 10")
            for table in connection.relations("relname in ('_traces', 'nodes', '_edges') and reltuples <= 0"):
                connection.exec_driver_sql(f"analyze (skip_locked) {table}")
            connection.commit()

    def after_delete(self) -> None:
        """Nothing: autovacuum frees the space."""


def _message(error: Any) -> str:
    return " ".join((error.diag.message_primary or str(error).partition("\n")[0]).split())


def _numbered(sql: str, params: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """The query with `$1`, `$2` and so on in place of `:name`, and their values."""
    values: list[Any] = []

    def substitute(match: re.Match[str]) -> str:
        name = match[2]
        if name is None:
            return match[0]
        if name not in params:
            raise QueryError(f"bad query: the parameter :{name} has no value")
        values.append(params[name])
        return f"${len(values)}"

    return _PARAMETER.sub(substitute, sql), values
