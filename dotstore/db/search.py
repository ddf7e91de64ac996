"""Ranked full-text search over steps. The index is a cache, brought up to date by each search and never by ingest."""

import warnings
from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Column, MetaData, Table, delete, exists, select, text

from dotstore.db import query, search_calls
from dotstore.db import schema as s
from dotstore.db.conditions import condition
from dotstore.db.dialects import Connection, Database
from dotstore.db.dialects.fulltext import Entry, full_text
from dotstore.db.query import Rows
from dotstore.db.search_words import snippet, wanted_by, words_of
from dotstore.db.statements import chunks, execute_in, select_in
from dotstore.errors import DotstoreWarning, StoreError, UsageError
from dotstore.model.step_types import STEP_TYPES

_NODES_PER_TRANSACTION = 50_000
_MOST_WORDS = 500
_COLUMNS = ("trace_id", "node_id", "model", "step_type", "status", "score", "snippet")

_indexed = Table(
    "_search_traces", MetaData(), Column("trace_id", BigInteger, primary_key=True, autoincrement=False)
)


def search(
    database: Database,
    words: str,
    *,
    step_type: str | None,
    status: str | None,
    where: str | None,
    limit: int,
    offset: int,
    calls: bool = False,
) -> Rows:
    if limit < 0 or offset < 0:
        raise UsageError("limit and offset must not be negative")
    if calls and (step_type or status):
        raise UsageError("a tool call has no step type or status: leave those out to search calls")
    if len(words_of(words)) > _MOST_WORDS:
        raise UsageError(
            f"a search takes at most {_MOST_WORDS} words: `similar` finds traces like a whole text"
        )
    if not (wanted := wanted_by(words)):
        warnings.warn(
            "only letters and digits are searched, and the query has none", DotstoreWarning, stacklevel=3
        )
        return Rows(search_calls.COLUMNS if calls else _COLUMNS)
    if calls:
        return search_calls.search_calls(database, wanted, where, limit, offset)
    _catch_up_or_warn(database)
    index = full_text(database.name)
    # As subqueries, the filters look up each hit. As a join, Postgres might read all of `nodes` instead.
    its_node = "n.trace_id = s.trace_id and n.node_id = s.node_id"
    conditions = [index.condition]
    if step_type:
        conditions.append(f"(select step_type from nodes n where {its_node}) in (:step_type, :usual_type)")
    if status:
        conditions.append(f"(select status from nodes n where {its_node}) = :status")
    if where:
        conditions.append(f"s.trace_id in (select id from traces where {condition(database, where)})")
    # The database's own rank, squeezed below 1, orders the steps that have the words as typed and then the rest.
    score = f"case when {index.exact} then 2 else 1 end - 1 / (1 + {index.score})"
    sql = f"""
        select s.trace_id, s.node_id, t.model, n.step_type, n.status, s.score, n.text as snippet
        from (select s.trace_id, s.node_id, {score} as score from {index.source} where {" and ".join(conditions)}
              order by 3 desc, 1, 2 limit :limit offset :offset) s
        join nodes n on {its_node} join traces t on t.id = s.trace_id order by s.score desc, 1, 2"""
    params = {
        "match": index.match(wanted),
        "exact": index.match([group[:1] for group in wanted]),
        "step_type": step_type,
        "usual_type": step_type.upper() if step_type and step_type.upper() in STEP_TYPES else step_type,
        "status": status,
        "limit": limit,
        "offset": offset,
    }
    rows = query.fetch(database, sql, params)
    for row in rows:
        row["snippet"] = snippet(row["snippet"], wanted)
    return rows


def _catch_up_or_warn(database: Database) -> None:
    """Someone who may only read can still use the index as another left it."""
    try:
        catch_up(database)
    except StoreError as error:
        with database.reading() as connection:
            if not _exists(connection):
                raise StoreError(
                    f"the first search builds an index, so it must be able to write: {error}"
                ) from error
        message = f"the newest traces were not searched, as the index could not be extended: {error}"
        warnings.warn(message, DotstoreWarning, stacklevel=4)


def _exists(connection: Connection) -> bool:
    return _indexed.name in connection.names()


def _unindexed(connection: Connection, limit: int) -> Sequence[Any]:
    traces = s.traces.c
    missing = select(traces.id, traces.node_count).where(~exists().where(_indexed.c.trace_id == traces.id))
    return connection.execute(missing.order_by(traces.id).limit(limit)).all()


def catch_up(database: Database) -> None:
    """Index the traces that are not yet indexed, in short transactions that let ingest go on."""
    with database.reading() as connection:
        if _exists(connection) and not _unindexed(connection, 1):
            return
    index = full_text(database.name)
    added = 0
    while True:
        with database.writing(exclusive=True) as connection:
            if not _exists(connection):
                for statement in index.ddl:
                    connection.execute(text(statement))
                _indexed.create(connection)
            ids, nodes = [], 0
            for trace_id, count in _unindexed(connection, 10_000):
                if nodes < _NODES_PER_TRANSACTION:
                    ids.append(trace_id)
                    nodes += count
            if not ids:
                if added >= 5000:
                    index.after_load(connection)
                return
            added += nodes
            if entries := _entries(connection, ids):
                index.add(connection, entries)
            connection.bulk_insert(_indexed.name, {"trace_id": ids})


def _entries(connection: Connection, ids: Sequence[int]) -> list[Entry]:
    nodes = select(s.nodes.c.trace_id, s.nodes.c.node_id, s.nodes.c.text)
    return [
        (row[0], row[1], words_of(row[2])) for row in select_in(connection, nodes, s.nodes.c.trace_id, ids)
    ]


def forget(connection: Connection, ids: Sequence[int]) -> None:
    """Take traces out of the index, while their nodes are still there."""
    if not ids or not _exists(connection):
        return
    for chunk in chunks(ids, 500):
        if entries := _entries(connection, chunk):
            full_text(connection.dialect.name).remove(connection, entries)
        execute_in(connection, delete(_indexed), _indexed.c.trace_id, chunk)


def compact(connection: Connection) -> None:
    if _exists(connection):
        full_text(connection.dialect.name).compact(connection)
