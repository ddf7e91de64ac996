"""Insert whole traces and their source records, inside the caller's transaction."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import zstandard

from dotstore.db.dialects import Connection
from dotstore.db.tabulate import Tables, with_ids
from dotstore.jobs.background import Background


def insert_traces(
    connection: Connection, tables: Tables, heads: Mapping[int, dict[str, Any]]
) -> dict[int, int]:
    """Insert the traces whose indexes are in `heads`, which adds to their columns. Returns their ids.

    Raises `Conflict` if another writer has stored one of them.
    """
    if not heads:
        return {}
    unnumbered = [index for index, head in heads.items() if "id" not in head]
    ids = {index: head["id"] for index, head in heads.items() if "id" in head}
    ids.update(zip(unnumbered, connection.new_ids("traces", len(unnumbered)), strict=True))
    columns = with_ids(tables["traces"], ids)
    columns["id"] = columns.pop("trace_id")
    order = [index for index in tables["traces"]["trace_id"] if index in heads]
    for name in heads[order[0]].keys() - {"id"}:
        columns[name] = [heads[index][name] for index in order]
    connection.bulk_insert("traces", columns)
    for table in tables.keys() - {"traces"}:
        if (columns := with_ids(tables[table], ids))["trace_id"]:
            connection.bulk_insert(table, columns)
    return ids


def record_hash(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()[:32]


@contextmanager
def keeping_records(connection: Connection, texts: Mapping[str, bytes]) -> Iterator[None]:
    """Store source records, by hash. They are compressed in a thread while the block inserts their traces."""
    held = {key for (key,) in connection.run_in("select hash from _records where hash in", among=texts)}
    new = sorted(texts.keys() - held)
    compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress
    with Background() as background:
        if new:
            background.start(lambda: [compress(texts[key]) for key in new])
        yield
        if bodies := background.wait():
            connection.bulk_insert("_records", {"hash": new, "body": bodies})


def read_record(connection: Connection, trace_id: int) -> str | None:
    query = "select r.body from _records r join traces t on t.record_hash = r.hash where t.id = ?"
    body = connection.value(query, trace_id)
    return body and zstandard.decompress(body).decode(errors="replace")
