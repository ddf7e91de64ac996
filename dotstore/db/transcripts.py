"""What a store keeps of each trace's words: its source record, and whatever that would not give again."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import zstandard
from sqlalchemy import bindparam, delete, func, select, update

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.statements import execute_in, select_in
from dotstore.model.clean import clean_json, dump_json
from dotstore.model.transcript import Transcript

_traces = s.traces.c


class Provenance(NamedTuple):
    record_hash: str | None
    #: The flags that it was read with, and its index among its record's samples.
    flags: Mapping[str, Any] | None
    slot: int | None
    #: Those of its words that were stored apart.
    kept: Transcript


def keep(connection: Connection, transcripts: Mapping[int, Transcript]) -> None:
    """By trace id."""
    if transcripts:
        texts = (
            dump_json(clean_json([x.reasoning, x.reply, list(x.messages)])) for x in transcripts.values()
        )
        bodies = [zstandard.compress(text.encode(), 1) for text in texts]
        execute_in(connection, delete(s.transcripts), s.transcripts.c.trace_id, transcripts)
        connection.bulk_insert(s.transcripts.name, {"trace_id": list(transcripts), "body": bodies})


def is_in_record(messages: Sequence[Mapping[str, Any]], record: bytes) -> bool:
    """A system prompt may instead come from a request in another file, or from the head of a document."""
    opening = messages[0].get("content") if messages else None
    if not isinstance(opening, str):
        return True
    spellings = (opening[:200], dump_json(opening[:200])[1:-1], json.dumps(opening[:200])[1:-1])
    return any(spelling.encode(errors="replace") in record for spelling in spellings)


def provenance(connection: Connection, ids: Iterable[int]) -> dict[int, Provenance]:
    origin = (s.origins.c.source_id == _traces.source_id) & (s.origins.c.digest == _traces.digest)
    query = (
        select(_traces.id, _traces.record_hash, s.ingests.c.flags, s.origins.c.slot, s.transcripts.c.body)
        .outerjoin_from(s.traces, s.ingests, s.ingests.c.id == _traces.ingest_id)
        .outerjoin(s.origins, origin)
        .outerjoin(s.transcripts, s.transcripts.c.trace_id == _traces.id)
    )
    return {
        trace_id: Provenance(
            record, flags, slot, Transcript(*json.loads(zstandard.decompress(body)) if body else ())
        )
        for trace_id, record, flags, slot, body in select_in(connection, query, _traces.id, ids)
    }


def compressed_records(connection: Connection, hashes: Iterable[str]) -> dict[str, bytes]:
    return dict(map(tuple, select_in(connection, select(s.records), s.records.c.hash, hashes)))


def unmeasured(connection: Connection) -> list[tuple[int, int]]:
    """The traces of format 0001, which had no `characters` or `sample`, each with its count of nodes."""
    query = select(_traces.id, _traces.node_count).where(_traces.characters.is_(None)).order_by(_traces.id)
    return list(map(tuple, connection.execute(query)))


def measure(connection: Connection, rows: Mapping[int, tuple[int, int | None]]) -> None:
    """Fill in `characters` and `sample`, by trace id."""
    if rows:
        statement = update(s.traces).where(_traces.id == bindparam("trace"), _traces.characters.is_(None))
        sample = func.coalesce(_traces.sample, bindparam("number", type_=_traces.sample.type))
        connection.execute(
            statement.values(characters=bindparam("length"), sample=sample),
            [
                {"trace": trace_id, "length": length, "number": number}
                for trace_id, (length, number) in sorted(rows.items())
            ],
        )
