"""The `ingests` table: a row for each run, which counts what that has committed."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from sqlalchemy import Row, insert, select, update

from dotstore.db import schema as s
from dotstore.db.dialects import Connection, Database
from dotstore.db.query import Rows, fetch
from dotstore.db.types import now
from dotstore.release import RELEASE

_ingests = s.ingests.c


def begin(connection: Connection, paths: Sequence[str], flags: Mapping[str, Any]) -> int:
    row = {
        "started_at": now(),
        "dotstore_version": RELEASE,
        "paths": paths,
        "flags": flags,
        "state": "running",
    }
    counts = dict.fromkeys(("stored", "duplicates", "rejected", "invalid"), 0)
    ingest_id: int = connection.execute(insert(s.ingests).returning(_ingests.id), row | counts).scalar_one()
    return ingest_id


def alive(database: Database, ingest_id: int | None) -> AbstractContextManager[None]:
    """A lock that dies with the process, by which `recent` tells a running ingest from a killed one."""
    return nullcontext() if ingest_id is None else database.sole_runner(f"ingest-{ingest_id}", once=True)


def recent(database: Database, limit: int) -> Rows:
    """The newest rows. One that says `running` while no process holds its lock is `killed`."""
    newest = "select * from ingests order by id desc limit :limit"
    running = [row["id"] for row in fetch(database, newest, {"limit": limit}) if row["state"] == "running"]
    gone = {ingest_id for ingest_id in running if not database.is_running(f"ingest-{ingest_id}")}
    rows = fetch(database, newest, {"limit": limit})  # Again, as one may have finished meanwhile.
    for row in rows:
        if row["state"] == "running" and row["id"] in gone:
            row["state"] = "killed"
    return rows


def add(connection: Connection, ingest_id: int | None, counts: Mapping[str, int]) -> None:
    sums = {name: _ingests[name] + count for name, count in counts.items()}
    connection.execute(update(s.ingests).where(_ingests.id == ingest_id).values(sums))


def end(connection: Connection, ingest_id: int, values: Mapping[str, Any]) -> None:
    connection.execute(update(s.ingests).where(_ingests.id == ingest_id), {**values, "finished_at": now()})


def get(connection: Connection, ingest_id: int | None) -> Row[Any]:
    return connection.execute(select(s.ingests).where(_ingests.id == ingest_id)).one()
