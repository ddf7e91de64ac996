"""What the store can do inside one transaction."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import sqlalchemy as sa

    from dotstore.db.dialects.base import Database

#: Rows of one table, by column. Values are only None, int, float, str or bytes.
ByColumn = Mapping[str, Sequence[Any]]

#: Few enough for any database's limit on bound values.
MOST_VALUES = 5000


class Connection(ABC):
    """`run` takes SQL text with `?` for each value, and `execute` a statement built with SQLAlchemy.

    Importing SQLAlchemy would be a quarter of a plain ingest's time, so what every ingest needs is written as
    text, in the SQL that both databases share. Give it JSON as `dump_json` and times as `time_text` writes them.
    """

    #: Ends a SELECT whose rows no other writer may change before this one commits.
    for_update: ClassVar[str]

    def __init__(self, database: Database) -> None:
        self.database = database

    @abstractmethod
    def run(self, sql: str, *values: Any) -> Sequence[Any]:
        """The statement's rows, if it gives any. Write no `?` but for a value, not even inside quotes."""

    @abstractmethod
    def run_many(self, sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
        """Run it once for each row of values."""

    def run_in(self, sql: str, *values: Any, among: Iterable[Any]) -> list[Any]:
        """Run a statement that ends with `in`, for any number of values to follow that."""
        listed, rows = list(among), list[Any]()
        for start in range(0, len(listed), MOST_VALUES):
            chunk = listed[start : start + MOST_VALUES]
            rows += self.run(f"{sql} ({', '.join('?' * len(chunk))})", *values, *chunk)
        return rows

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def update(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Write rows that have the same columns over those with the same `id`."""
        if rows:
            names = [name for name in rows[0] if name != "id"]
            sql = f"update {table} set {', '.join(f'{name} = ?' for name in names)} where id = ?"
            self.run_many(sql, list(map(itemgetter(*names, "id"), rows)))

    @property
    @abstractmethod
    def alchemy(self) -> sa.Connection:
        """The same transaction, for SQLAlchemy and Alembic."""

    def execute(self, statement: sa.Executable, parameters: Any = None) -> sa.CursorResult[*tuple[Any, ...]]:
        return self.alchemy.execute(statement, parameters)

    @abstractmethod
    def begin_reading(self) -> None: ...

    @abstractmethod
    def begin_writing(self, exclusive: bool) -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def names(self) -> set[str]:
        """The names of the database's tables and their like."""

    @abstractmethod
    def bulk_insert(self, table: str, columns: ByColumn) -> None: ...

    @abstractmethod
    def new_ids(self, table: str, count: int) -> Sequence[int]:
        """Ascending ids that the table has never used, to be inserted in this transaction."""

    @abstractmethod
    def last_id(self, table: str) -> int: ...

    @abstractmethod
    def set_last_id(self, table: str, last: int) -> None: ...

    @abstractmethod
    def damage(self) -> list[str]:
        """What the database's own integrity check finds."""
