"""The `rejects` table: one row for each refused record, until its file no longer holds that record."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, delete, select, update

from dotstore.db import origins
from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.statements import execute_in, select_in

#: The cause of a reject begins with this when the file could not be opened or read.
UNREADABLE = "cannot be read: "

_rejects = s.rejects.c


def record(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
    if rows:
        insert = connection.upsert(s.rejects)
        renewed = {name: insert.excluded[name] for name in ("cause", "provisional")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["source_id", "hash"], set_=renewed), rows
        )


def of_sources(connection: Connection, source_ids: Iterable[int]) -> Iterator[Row[Any]]:
    query = select(_rejects.id, _rejects.source_id, _rejects.place, _rejects.hash, _rejects.provisional)
    return select_in(connection, query, _rejects.source_id, source_ids)


def remove(connection: Connection, ids: Iterable[int]) -> None:
    execute_in(connection, delete(s.rejects), _rejects.id, ids)


def remove_unreadable(connection: Connection, source_ids: Iterable[int]) -> None:
    """For files that could not be opened for a while, and are not read again as their bytes are the same."""
    unreadable = delete(s.rejects).where(_rejects.cause.startswith(UNREADABLE))
    execute_in(connection, unreadable, _rejects.source_id, source_ids)


def blank_deleted(connection: Connection, source_ids: Collection[int] | None = None) -> None:
    """A record that was refused in part, or by `--strict`, may hold the text of a trace that has been deleted."""
    if source_ids is None:
        source_ids = connection.scalars(select(_rejects.source_id).distinct()).all()
    if not source_ids or not connection.scalar(select(s.deleted).limit(1)):
        return
    places = {(origin.source_id, origin.place) for origin in origins.deleted_among(connection, source_ids)}
    rows = of_sources(connection, {source_id for source_id, _ in places})
    held = [row.id for row in rows if (row.source_id, row.place) in places]
    execute_in(connection, update(s.rejects).values(text=""), _rejects.id, held)
