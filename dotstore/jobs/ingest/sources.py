"""What the store knows of each file: whether to read it, from where, and what to remember afterwards."""

import hashlib
import json
import os
import stat
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dotstore.db.dialects import Connection
from dotstore.db.times import now, time_text
from dotstore.jobs.ingest.job import Job
from dotstore.model.clean import dump_json
from dotstore.reading.files import LogPath
from dotstore.reading.occurrences import Occurrences, Seen

Change = Literal["new", "unchanged", "appended", "rewritten"]

#: A file changed more recently than this could change again within the same tick of its timestamps.
_SETTLED_NANOSECONDS = 2 * 10**9


class SourceRow(NamedTuple):
    """A row of `sources`. Until a reading of the file has finished, it has no counts, hash or bookmark."""

    id: int
    path: str
    state: str
    note: str | None
    format: str | None
    traces: int | None
    rejected: int | None
    size: int | None
    sha256: str | None
    #: As the driver gives it, and only to be given back.
    read_at: Any
    #: The JSON columns, which `known_sources` takes to be the last two.
    flags: Any
    bookmark: Any


@dataclass(frozen=True)
class Snapshot:
    size: int
    sha256: str
    #: The file's times and inode, or None if they cannot yet be trusted to show a change.
    stamp: str | None


@dataclass
class Tally:
    samples: int = 0
    traces: int = 0
    rejected: int = 0


@dataclass(eq=False)
class Visit:
    """One reading of one file."""

    log: LogPath
    #: None for a pipe, which can be read only once.
    snapshot: Snapshot | None
    change: Change
    #: Its row in `sources`, if it had one.
    earlier: SourceRow | None
    began_at: datetime = field(default_factory=now)
    #: Where the reader goes on from, or None to start at the top.
    resume: Mapping[str, Any] | None = None
    occurrences: Occurrences = field(default_factory=Occurrences)
    #: Counted up to the place from which the next reading would resume, and after it.
    settled: Tally = field(default_factory=Tally)
    provisional: Tally = field(default_factory=Tally)
    reject_hashes: Seen = field(default_factory=Seen)
    #: It failed before it gave a sample.
    unreadable: bool = False
    #: What `sources` is to say, known once the file has been read to its end.
    outcome: dict[str, Any] = field(default_factory=dict)

    def tally(self, provisional: bool) -> Tally:
        return self.provisional if provisional else self.settled


def known_sources(connection: Connection, logs: Iterable[LogPath]) -> dict[str, SourceRow]:
    plain = ", ".join(SourceRow._fields[:-2])
    query = f"select {plain}, cast(flags as text), cast(bookmark as text) from sources where path in"
    found = (
        SourceRow._make([*values, flags and json.loads(flags), bookmark and json.loads(bookmark)])
        for *values, flags, bookmark in connection.run_in(query, among=map(str, logs))
    )
    return {source.path: source for source in found}


def look_at(log: LogPath, earlier: SourceRow | None) -> Visit:
    """Compare a file with what was last read from its path, by its stamp if possible and else by its bytes."""
    status = log.path and os.stat(log.path)
    if log.path is None or not status or not stat.S_ISREG(status.st_mode):
        return Visit(log, None, "new", earlier)
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
    if earlier and earlier.sha256 and earlier.bookmark["stamp"] == stamp:
        return Visit(log, Snapshot(status.st_size, earlier.sha256, stamp), "unchanged", earlier)
    trusted = time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS
    prefix, whole = _hashes(log.path, min((earlier and earlier.size) or 0, status.st_size), status.st_size)
    change: Change
    if not (earlier and earlier.sha256):
        change = "new"
    elif whole == earlier.sha256:
        change = "unchanged"
    elif prefix == earlier.sha256:
        change = "appended"
    else:
        change = "rewritten"
    return Visit(log, Snapshot(status.st_size, whole, stamp if trusted else None), change, earlier)


def _hashes(path: Path, *ends: int) -> list[str]:
    """The SHA-256 of the file's first bytes, up to each end."""
    digest, hashes = hashlib.sha256(), []
    with path.open("rb") as file:
        for end in ends:
            while block := file.read(min(2**20, end - file.tell())):
                digest.update(block)
            hashes.append(digest.hexdigest())
    return hashes


def decide(visit: Visit, job: Job) -> Literal["read", "resume", "unchanged", "other flags"]:
    earlier = visit.earlier
    if earlier is None or job.replace:
        return "read"
    if earlier.flags is not None and earlier.flags != job.flags:
        # A reading that never finished has no counts, but may have stored traces all the same.
        gave_traces = earlier.traces != 0 and visit.change != "rewritten" and visit.snapshot is not None
        return "other flags" if gave_traces else "read"
    if job.restore or visit.change in ("new", "rewritten"):
        return "read"
    bookmark = earlier.bookmark
    refused_something = earlier.rejected or earlier.state != "read"
    if refused_something and bookmark["leniency"] != [job.leniency, visit.log.named]:
        return "read"
    if visit.change == "unchanged" and (job.patient or not bookmark["waiting"]):
        return "unchanged"
    return "resume" if bookmark["resume"] else "read"


def enter(connection: Connection, visits: Iterable[Visit], job: Job) -> tuple[dict[Visit, int], set[int]]:
    """Give each file a row in `sources`. Returns their ids, and those of the rows that were missing."""
    paths = {visit: str(visit.log) for visit in visits}

    def ids_of(wanted: Iterable[str]) -> dict[str, int]:
        return dict(connection.run_in("select path, id from sources where path in", among=wanted))

    known = ids_of(paths.values())
    missing = {path: visit for visit, path in paths.items() if path not in known}
    flags = dump_json(job.flags)
    connection.run_many(
        "insert into sources (path, ingest_id, flags, state, traces) values (?, ?, ?, ?, ?) on conflict do nothing",
        [
            (
                path,
                job.ingest_id,
                flags,
                *(("unreadable", 0) if missing[path].unreadable else ("reading", None)),
            )
            for path in sorted(missing)
        ],
    )
    new = ids_of(missing)
    return {visit: known.get(path) or new[path] for visit, path in paths.items()}, set(new.values())


def finish(connection: Connection, finished: Mapping[Visit, int], job: Job) -> None:
    """Record that these files have been read, in the transaction that stores the last trace of each."""
    connection.update(
        "sources", [_summary(visit, job) | {"id": source_id} for visit, source_id in finished.items()]
    )


def _summary(visit: Visit, job: Job) -> dict[str, Any]:
    snapshot, settled, outcome = visit.snapshot, visit.settled, dict(visit.outcome)
    resume = outcome.pop("resume", None)
    position = resume["offset"] if resume else snapshot and snapshot.size
    bookmark = snapshot and {
        "stamp": snapshot.stamp,
        "leniency": [job.leniency, visit.log.named],
        "resume": resume,
        "settled": [settled.samples, settled.traces, settled.rejected],
        "waiting": job.patient and position != snapshot.size,
    }
    return outcome | {
        "traces": settled.traces + visit.provisional.traces,
        "rejected": settled.rejected + visit.provisional.rejected,
        "size": snapshot and snapshot.size,
        "sha256": snapshot and snapshot.sha256,
        "position": position,
        "flags": dump_json(job.flags),
        "bookmark": bookmark and dump_json(bookmark),
        "ingest_id": job.ingest_id,
        "read_at": time_text(now()),
    }


def restamp(connection: Connection, visits: Iterable[Visit]) -> None:
    """Note the new stamps of files whose bytes are the same, so that they need not be hashed again."""
    connection.run_many(
        "update sources set bookmark = ? where id = ? and read_at = ?",  # Unless it has been read since.
        [
            (dump_json(row.bookmark | {"stamp": visit.snapshot.stamp}), row.id, row.read_at)
            for visit in visits
            if (row := visit.earlier) and visit.snapshot
        ],
    )
