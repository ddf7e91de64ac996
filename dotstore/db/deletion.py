"""Remove traces: for good, or to rebuild them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Table, delete, select

from dotstore.db import problems, records, rejects, run_sets, search
from dotstore.db import schema as s
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import execute_in, select_in, transact
from dotstore.db.types import now


@dataclass(frozen=True, kw_only=True)
class DeletionReceipt:
    """`deleted` counts traces."""

    deleted: int
    #: Source records that stay, deleted traces' text included, because other traces came from them too.
    shared_records: int = 0
    #: Those other traces.
    shared_with: tuple[int, ...] = ()


def delete_traces(database: Database, ids: Sequence[int]) -> DeletionReceipt:
    traces = s.traces.c

    def work(connection: Connection) -> DeletionReceipt:
        digests = [row.digest for row in select_in(connection, select(traces.digest), traces.id, ids)]
        if not digests:
            return DeletionReceipt(deleted=0)
        hashes = remove_rows(connection, ids, s.PER_TRACE)
        records.drop_unused(connection, hashes)
        search.compact(connection)
        moment = now()
        tombstones = [{"digest": digest, "deleted_at": moment} for digest in digests]
        connection.execute(connection.upsert(s.deleted).on_conflict_do_nothing(), tombstones)
        rejects.blank_deleted(connection)
        sharing = list(
            select_in(connection, select(traces.id, traces.record_hash), traces.record_hash, hashes)
        )
        return DeletionReceipt(
            deleted=len(digests),
            shared_records=len({row.record_hash for row in sharing}),
            shared_with=tuple(sorted(row.id for row in sharing)),
        )

    receipt = transact(database, work, exclusive=True)
    database.after_delete()
    return receipt


def remove_rows(connection: Connection, ids: Sequence[int], tables: Iterable[Table]) -> set[str]:
    """Remove traces, with their search entries and their rows in `tables`. Returns their records' hashes."""
    search.forget(connection, ids)
    hashes = {
        row[0] for row in select_in(connection, select(s.traces.c.record_hash), s.traces.c.id, ids) if row[0]
    }
    prompts = {
        row[0] for row in select_in(connection, select(s.traces.c.problem_hash), s.traces.c.id, ids) if row[0]
    }
    run_sets.remove(connection, ids)
    for table in tables:
        execute_in(connection, delete(table), table.c.trace_id, ids)
    execute_in(connection, delete(s.traces), s.traces.c.id, ids)
    problems.drop_unused(connection, prompts)
    return hashes


def deleted_among(connection: Connection, digests: Iterable[str]) -> set[str]:
    query = select(s.deleted.c.digest)
    # Few stores have deleted anything, and asking that is much quicker than asking for each digest.
    if not connection.scalar(query.limit(1)):
        return set()
    return {digest for (digest,) in select_in(connection, query, s.deleted.c.digest, digests)}


def restore(connection: Connection, digests: Iterable[str]) -> None:
    """Let these traces be stored again."""
    execute_in(connection, delete(s.deleted), s.deleted.c.digest, digests)
