"""A transaction on Postgres, on a connection from SQLAlchemy's pool."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from dotstore.db.dialects.base import Database
from dotstore.db.dialects.connection import ByColumn, Connection

#: Advisory locks are per database, and a database may hold several stores, one to a schema.
LOCK_KEY = "hashtext('dotstore.' || coalesce(current_schema(), '')), hashtext(?)"


class PostgresConnection(Connection):
    for_update = "for update"

    def __init__(self, database: Database, alchemy: sa.Connection) -> None:
        super().__init__(database)
        self._alchemy = alchemy

    def run(self, sql: str, *values: Any) -> Sequence[Any]:
        result = self._alchemy.exec_driver_sql(_for_psycopg(sql), values)
        return result.all() if result.returns_rows else ()

    def run_many(self, sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
        if rows:
            self._alchemy.exec_driver_sql(_for_psycopg(sql), list(rows))

    @property
    def alchemy(self) -> sa.Connection:
        return self._alchemy

    def begin_reading(self) -> None:
        self.run("set transaction isolation level repeatable read, read only")

    def begin_writing(self, exclusive: bool) -> None:
        function = "pg_advisory_xact_lock" if exclusive else "pg_advisory_xact_lock_shared"
        self.run(f"select {function}({LOCK_KEY})", "write")

    def commit(self) -> None:
        self._alchemy.commit()

    def names(self) -> set[str]:
        # What belongs to an extension does not make this another application's database.
        sql = """select relname from pg_class c join pg_namespace n on n.oid = relnamespace
                 where nspname = current_schema() and relkind in ('r', 'p', 'v', 'm', 'f')
                 and not exists (select from pg_depend where objid = c.oid and deptype = 'e')"""
        return {name for (name,) in self.run(sql)}

    def bulk_insert(self, table: str, columns: ByColumn) -> None:
        driver: Any = self._alchemy.connection.driver_connection
        names = ", ".join(f'"{name}"' for name in columns)
        with driver.cursor() as cursor, cursor.copy(f"copy {table} ({names}) from stdin") as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        sql = "select nextval((select pg_get_serial_sequence(?, 'id'))) from generate_series(1, ?)"
        return sorted(number for (number,) in self.run(sql, table, count))

    def last_id(self, table: str) -> int:
        return (
            self.value("select pg_sequence_last_value(pg_get_serial_sequence(?, 'id')::regclass)", table) or 0
        )

    def set_last_id(self, table: str, last: int) -> None:
        self.run("select setval(pg_get_serial_sequence(?, 'id'), ?, false)", table, last + 1)

    def damage(self) -> list[str]:
        sql = """select relname from pg_index join pg_class c on c.oid = indexrelid
                 join pg_namespace n on n.oid = relnamespace where not indisvalid and nspname = current_schema()"""
        return [f"the index {name} is invalid" for (name,) in self.run(sql)]


def _for_psycopg(sql: str) -> str:
    return sql.replace("%", "%%").replace("?", "%s")
