"""Remove traces: for good, or to rebuild them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Table, delete, exists, select

from dotstore.db import schema as s
from dotstore.db import search
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import chunks, select_in, transact
from dotstore.db.times import now
from dotstore.jobs.ingest import rejects
from dotstore.jobs.receipt import DeletionReceipt


def delete_traces(database: Database, ids: Sequence[int]) -> DeletionReceipt:
    traces = s.traces.c

    def work(connection: Connection) -> DeletionReceipt:
        digests = [row.digest for row in select_in(connection, select(traces.digest), traces.id, ids)]
        if not digests:
            return DeletionReceipt(deleted=0)
        records = remove_rows(connection, ids, s.PER_TRACE)
        drop_unused_records(connection, records)
        search.compact(connection)
        moment = now()
        tombstones = [{"digest": digest, "deleted_at": moment} for digest in digests]
        connection.execute(database.insert(s.deleted).on_conflict_do_nothing(), tombstones)
        rejects.blank_deleted(connection)
        sharing = list(
            select_in(connection, select(traces.id, traces.record_hash), traces.record_hash, records)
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
    for table in tables:
        for chunk in chunks(ids):
            connection.execute(delete(table).where(table.c.trace_id.in_(chunk)))
    for chunk in chunks(ids):
        connection.execute(delete(s.traces).where(s.traces.c.id.in_(chunk)))
    return hashes


def drop_unused_records(connection: Connection, hashes: Iterable[str]) -> None:
    unused = ~exists().where(s.traces.c.record_hash == s.records.c.hash)
    for chunk in chunks(hashes):
        connection.execute(delete(s.records).where(s.records.c.hash.in_(chunk), unused))
