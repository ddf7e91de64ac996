"""Postgres through psycopg 3: many writers at once, each loading its rows with COPY."""

import re
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Engine

from dotstore.db.dialects.base import Conflict, Cursor, Database
from dotstore.db.dialects.postgres_connection import PostgresConnection
from dotstore.db.sql_text import SqlToken, bracket_pairs, rewritten, tokens_of
from dotstore.errors import DotstoreWarning, QueryError, StoreError, UsageError, import_extra
from dotstore.model.clean import dump_json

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
        """Creating the database itself is for its administrator, but it has to be able to hold any text."""
        with self.reading() as connection:
            encoding = connection.scalar(sa.select(sa.func.current_setting("server_encoding")))
            is_new = not connection.names()
        if encoding in ("UTF8", "SQL_ASCII"):
            return
        fault = (
            f"{self.label} has the encoding {encoding}, which cannot hold all text: "
            "use a database made with `createdb --encoding UTF8 --template template0`"
        )
        if is_new:
            raise StoreError(fault)
        # A store that is already there must open, if only to be copied.
        warnings.warn(f"{fault}, and `dotstore copy` the store to it", DotstoreWarning, stacklevel=2)

    @contextmanager
    def query(self, sql: str, params: Mapping[str, Any], timeout: float | None) -> Iterator[Cursor]:
        tokens = tokens_of(sql)
        word = next((token.name for token in tokens if token.text != "("), "")
        if _WRITES.fullmatch(word):
            raise QueryError(_READ_ONLY)
        numbers, values = _numbered(tokens, params)
        statement = rewritten(sql, numbers | _respelled(tokens))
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
    def sole_runner(self, task: str, *, once: bool = False) -> Iterator[None]:
        with self.explained(), self._connected() as connection:
            # Held by the session, as a transaction left open for hours would stop vacuuming.
            connection.lock(sa.func.pg_advisory_lock, f"run.{task}")
            connection.commit()
            try:
                yield
            finally:
                connection.invalidate()

    def is_running(self, task: str) -> bool:
        with self.explained(), self._connected() as connection:
            return not connection.lock(sa.func.pg_try_advisory_xact_lock_shared, f"run.{task}")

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


def _numbered(tokens: Sequence[SqlToken], params: Mapping[str, Any]) -> tuple[dict[SqlToken, str], list[Any]]:
    """`$1`, `$2` and so on to put in place of each `:name`, and their values."""
    numbers, values = {}, []
    for index, token in enumerate(tokens):
        if token.kind != "parameter":
            continue
        if token.text[1:] in params:
            values.append(params[token.text[1:]])
            numbers[token] = f" ${len(values)}"
        elif tokens[index - 1].text != "[" or tokens[index - 2].name == "array":  # Else it is the slice [:n].
            raise QueryError(f"bad query: the parameter {token.text} has no value")
    return numbers, values


def _respelled(tokens: Sequence[SqlToken]) -> dict[SqlToken, str]:
    """`median(x)` and `x regexp y` as Postgres writes them, so that one query serves on both databases."""
    changes = {}
    for opening, end in bracket_pairs(tokens):
        # A query may also give the name to a table, as in `with median(x) as (…)`.
        is_table = [token.name for token in tokens[end + 1 : end + 3]] == ["as", "("]
        before = [token.text.lower() for token in tokens[max(opening - 2, 0) : opening]]
        if before[-1:] == ["median"] and before[0] not in ("as", ".") and not is_table:
            changes[tokens[opening - 1]] = "percentile_cont(0.5) within group "
            changes[tokens[opening]] = "(order by "
    for before_it, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_operator = (
            token.text.lower() == "regexp"
            and before_it.name not in ("as", "select", "by", "where", "and", "or", ",", ".", "(")
            and (after.kind != "symbol" or after.text == "(")
            and after.name != "from"
        )
        if is_operator:
            changes[token] = "!~" if before_it.name == "not" else "~"
            if before_it.name == "not":
                changes[before_it] = ""
    return changes
