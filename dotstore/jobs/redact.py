"""Take credentials out of a store that an earlier release, or a program, put them in."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from sqlalchemy import Column

from dotstore.db import redaction
from dotstore.db import schema as s
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import transact
from dotstore.errors import ReadError
from dotstore.reading.containers.item import as_json
from dotstore.reading.options import Limits
from dotstore.reading.redaction import redact, redact_record, screen
from dotstore.reading.redaction_patterns import may_hold_secret, redact_text


def redact_store(database: Database) -> dict[str, int]:
    """All in one transaction. Returns how many values changed in each table."""

    def work(connection: Connection) -> dict[str, int]:
        counts = Counter({"source records": redaction.rewrite_records(connection, _source_record)})
        for column, change in _columns():
            name = s.plugin_runs.name if column.table is s.runs else column.table.name.lstrip("_")
            counts[name] += redaction.rewrite_column(connection, column, change)
        return dict(+counts)

    counts = transact(database, work, exclusive=True)
    database.after_delete()
    return counts


def _columns() -> Iterator[tuple[Column[Any], Callable[[Any], Any]]]:
    for column in (s.traces.c.meta, s.nodes.c.meta, s.ingests.c.flags, s.sources.c.flags):
        yield column, redact_record
    for column in (s.tool_calls.c.arguments, s.tool_calls.c.result):
        yield column, partial(redact, strict=False)
    yield s.rejects.c.text, _rejected_text
    for column in (s.rejects.c.cause, s.sources.c.note):
        yield column, redact_text
    for runs in (s.runs, s.HISTORY[s.plugin_runs]):
        yield runs.c.error, redact_text
        yield runs.c.traceback, redact_text


def _source_record(text: str) -> str:
    """A record that is no JSON is a text file, and all of it is the model's words."""
    return _as_json_record(text) or text


def _rejected_text(text: str) -> str:
    return _as_json_record(text) or redact_text(text)


def _as_json_record(text: str) -> str | None:
    if not may_hold_secret(text):
        return text
    try:
        record = json.loads(text, strict=False)
        return as_json(record) if screen(record, Limits(nodes=len(text), depth=len(text))) else text
    except (ValueError, RecursionError, ReadError):
        return None
