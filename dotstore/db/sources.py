"""The `sources` table: what the store knows of each file."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select, update

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.statements import select_in

_sources = s.sources.c


class SourceRow(NamedTuple):
    """Until a reading of the file has finished, it has no counts, hash or bookmark."""

    id: int
    path: str
    state: str
    note: str | None
    format: str | None
    traces: int | None
    rejected: int | None
    size: int | None
    sha256: str | None
    read_at: datetime | None
    flags: Any
    bookmark: Any


def known(connection: Connection, paths: Iterable[str]) -> dict[str, SourceRow]:
    query = select(*(_sources[name] for name in SourceRow._fields))
    return {row.path: SourceRow._make(row) for row in select_in(connection, query, _sources.path, paths)}


def enter(connection: Connection, rows: Mapping[str, Mapping[str, Any]]) -> tuple[dict[str, int], set[int]]:
    """Insert each path's row unless it has one. Returns the ids by path, and those that were missing."""

    def ids_of(paths: Iterable[str]) -> dict[str, int]:
        return dict(
            map(tuple, select_in(connection, select(_sources.path, _sources.id), _sources.path, paths))
        )

    old = ids_of(rows)
    if missing := sorted(rows.keys() - old.keys()):
        insert = connection.upsert(s.sources).on_conflict_do_nothing()
        connection.execute(insert, [{**rows[path], "path": path} for path in missing])
    new = ids_of(missing)
    return old | new, set(new.values())


def revise(connection: Connection, rows: Mapping[int, Mapping[str, Any]]) -> None:
    """Write over rows by id. Each gives the same columns."""
    if rows:
        statement = update(s.sources).where(_sources.id == bindparam("source"))
        connection.execute(statement, [{**row, "source": source_id} for source_id, row in rows.items()])


def restamp(connection: Connection, stamps: Sequence[tuple[SourceRow, str | None]]) -> None:
    """Note the new stamps of files whose bytes are the same, unless they have been read since."""
    if stamps:
        connection.execute(
            update(s.sources).where(
                _sources.id == bindparam("source"), _sources.read_at == bindparam("seen")
            ),
            [
                {"source": row.id, "seen": row.read_at, "bookmark": row.bookmark | {"stamp": stamp}}
                for row, stamp in stamps
            ],
        )


def paths_by_hash(connection: Connection) -> dict[str, str]:
    """Of the files that gave traces."""
    return dict(
        map(tuple, connection.execute(select(_sources.sha256, _sources.path).where(_sources.traces > 0)))
    )


def reader_versions(connection: Connection, source_id: int) -> list[tuple[str, str | None]]:
    """The formats of the file's traces, each with the version of the reader."""
    query = select(s.traces.c.format, s.traces.c.reader_version).where(
        s.origins.c.source_id == source_id, s.origins.c.digest == s.traces.c.digest
    )
    return list(map(tuple, connection.execute(query.distinct())))
