"""Small pieces that reads and writes share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import call
from typing import TYPE_CHECKING, Any, TypeVar

from dotstore.db.dialects import Connection, Database
from dotstore.db.dialects.base import Conflict, Finish
from dotstore.db.dialects.connection import MOST_VALUES

if TYPE_CHECKING:
    from sqlalchemy import ColumnElement, Select

T = TypeVar("T")

_ATTEMPTS = 10


def chunks(items: Iterable[T], size: int = MOST_VALUES) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def select_in(
    connection: Connection, query: Select[*tuple[Any, ...]], column: ColumnElement[Any], values: Iterable[Any]
) -> Iterator[Any]:
    """The rows of `query` whose `column` is one of any number of values."""
    from sqlalchemy import bindparam

    for chunk in chunks(values):
        # Given a bare list, SQLAlchemy would inspect every value.
        yield from connection.execute(query.where(column.in_(bindparam(None, chunk, expanding=True)))).all()


def transact(
    database: Database, work: Callable[[Connection], T], *, exclusive: bool = False, finish: Finish = call
) -> T:
    """Do `work` in one transaction, and again if another writer inserted one of its keys first.

    The last attempt excludes other writers, so it cannot lose that race.
    """
    for _ in range(_ATTEMPTS - 1):
        try:
            with database.writing(exclusive=exclusive, finish=finish) as connection:
                return work(connection)
        except Conflict:
            continue
    with database.writing(exclusive=True, finish=finish) as connection:
        return work(connection)
