"""A connection to SQLite."""

import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert

from dotstore.db.dialects.connection import ByColumn, Connection

LOCK_WAIT_SECONDS = 600
_ROWS_PER_STATEMENT = 100

_catalog = sa.table("sqlite_master", *map(sa.column, ("name", "type", "sql")))
_sequences = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))


class SqliteConnection(Connection):
    def begin_reading(self) -> None:
        self.exec_driver_sql("begin")

    def begin_writing(self, exclusive: bool) -> None:
        self.when_free("begin immediate")

    def when_free(self, statement: str, patience: float = LOCK_WAIT_SECONDS) -> None:
        """Wait for a lock in short turns: SQLite's own wait ignores Ctrl-C, and a switch to WAL does not wait."""
        deadline = time.monotonic() + patience
        self.exec_driver_sql("pragma busy_timeout = 50").close()
        while True:
            try:
                self.exec_driver_sql(statement).close()
                break
            except sa.exc.OperationalError as error:
                is_busy = getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)
        self.exec_driver_sql("pragma busy_timeout = 30000").close()

    def names(self) -> set[str]:
        return set(self.scalars(sa.select(_catalog.c.name)))

    def users_views(self, ours: Collection[str]) -> dict[str, str]:
        """All of them, as SQLite does not record what a view reads. It lets them be made in any order."""
        query = sa.select(_catalog.c.name, _catalog.c.sql).where(_catalog.c.type == "view")
        quoted = self.dialect.identifier_preparer.quote_identifier
        return {quoted(name): sql for name, sql in self.execute(query) if name not in ours}

    def read_grants(self, names: Collection[str]) -> list[str]:
        return []

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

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

        driver: Any = self.connection.driver_connection
        whole = count - count % _ROWS_PER_STATEMENT
        for starts in filter(None, (range(0, whole, _ROWS_PER_STATEMENT), range(whole, count))):
            # The caller rolls back on an error, so no statement needs a journal to undo itself.
            statement = f"insert or fail into {table} ({names}) values {', '.join([row] * starts.step)}"
            driver.executemany(statement, values(starts))

    def new_ids(self, table: str, count: int) -> Sequence[int]:
        first = self.last_id(table) + 1
        return range(first, first + count)

    def last_id(self, table: str) -> int:
        return self.scalar(sa.select(_sequences.c.seq).where(_sequences.c.name == table)) or 0

    def set_last_id(self, table: str, last: int) -> None:
        self.execute(sa.delete(_sequences).where(_sequences.c.name == table))
        self.execute(sa.insert(_sequences).values(name=table, seq=last))

    def damage(self) -> list[str]:
        return [line for line in self.exec_driver_sql("pragma integrity_check").scalars() if line != "ok"]

    @staticmethod
    def week(time: str) -> str:
        return f"date({time}, '-6 days', 'weekday 1')"


def _is_constant(values: Sequence[Any]) -> bool:
    return bool(values[0] == values[-1] and values.count(values[0]) == len(values))
