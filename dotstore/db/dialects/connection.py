"""SQLAlchemy's connection, with the few operations that each database does in its own way."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

#: Rows of one table, by column. Values are only None, int, float, str or bytes: see `types.plain`.
ByColumn = Mapping[str, Sequence[Any]]


class Connection(sa.Connection, ABC):
    @abstractmethod
    def begin_reading(self) -> None: ...

    @abstractmethod
    def begin_writing(self, exclusive: bool) -> None: ...

    @abstractmethod
    def names(self) -> set[str]:
        """The names of the database's tables and their like."""

    @abstractmethod
    def users_views(self, ours: Collection[str]) -> dict[str, str]:
        """The views that others have built on these tables and views, each after those that it reads.

        By quoted name, the statement that makes each.
        """

    @abstractmethod
    def read_grants(self, names: Collection[str]) -> list[str]:
        """The statements that would let the same roles read these tables and views again."""

    @abstractmethod
    def upsert(self, table: sa.Table) -> Any:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""

    @abstractmethod
    def bulk_insert(self, table: str, columns: ByColumn) -> None:
        """Insert through the driver, which is ten times quicker for the rows of steps."""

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

    @staticmethod
    @abstractmethod
    def week(time: str) -> str:
        """SQL for the Monday of a time's week in UTC, as YYYY-MM-DD text."""
