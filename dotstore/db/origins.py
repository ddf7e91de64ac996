"""Which samples each file holds: what a resumed reading counts from, and what `--replace` rebuilds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Delete, Update, bindparam, delete, select, true, update

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.statements import execute_in, select_in
from dotstore.db.tabulate import by_column


class Origin(NamedTuple):
    """A row of `_origins`."""

    source_id: int
    digest: str
    place: str
    slot: int
    ordinal: int | None


_origins = s.origins.c
_PAGE = 10_000


def record(connection: Connection, origins: Iterable[Origin], new_sources: Collection[int]) -> None:
    """Note where each sample is now. A delete and a bulk insert are much quicker than an upsert."""
    rows = sorted({origin[:2]: origin for origin in origins}.values())
    maybe_noted = defaultdict(list)
    for row in rows:
        if row.source_id not in new_sources:
            maybe_noted[row.source_id].append(row.digest)
    for source_id, digests in maybe_noted.items():
        execute_in(
            connection, delete(s.origins).where(_origins.source_id == source_id), _origins.digest, digests
        )
    if rows:
        connection.bulk_insert(s.origins.name, by_column(Origin._fields, rows))


def of_source(
    connection: Connection, source_id: int, *, start: int | None = None, stop: int | None = None
) -> Iterator[Origin]:
    """Those with an ordinal in a range, or else all. A page at a time, as a file may hold millions."""
    query = select(s.origins).where(
        _origins.source_id == source_id,
        true() if start is None else _origins.ordinal >= start,
        true() if stop is None else _origins.ordinal < stop,
    )
    pages, last = query.order_by(_origins.digest).limit(_PAGE), ""
    while page := list(map(Origin._make, connection.execute(pages.where(_origins.digest > last)))):
        yield from page
        last = page[-1].digest


def trace_ids(connection: Connection, paths: Iterable[str]) -> list[int]:
    """The traces that these files hold, ascending."""
    query = select(s.traces.c.id).where(
        _origins.source_id == s.sources.c.id, _origins.digest == s.traces.c.digest
    )
    return sorted({trace_id for (trace_id,) in select_in(connection, query, s.sources.c.path, paths)})


def deleted_among(connection: Connection, source_ids: Iterable[int]) -> list[Origin]:
    query = select(s.origins).join(s.deleted, s.deleted.c.digest == _origins.digest)
    return list(map(Origin._make, select_in(connection, query, _origins.source_id, source_ids)))


def forget(connection: Connection, origins: Iterable[Origin]) -> None:
    _for_each(connection, delete(s.origins), origins)


def set_aside(connection: Connection, origins: Iterable[Origin]) -> None:
    """Stop counting them among the file's samples, but keep them for `--replace` to find."""
    _for_each(connection, update(s.origins).values(ordinal=None), origins)


def _for_each(connection: Connection, statement: Update | Delete, origins: Iterable[Origin]) -> None:
    keys: list[dict[str, Any]] = [{"source": origin.source_id, "sample": origin.digest} for origin in origins]
    if keys:
        one = _origins.source_id == bindparam("source"), _origins.digest == bindparam("sample")
        connection.execute(statement.where(*one), keys)
