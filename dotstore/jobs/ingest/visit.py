"""One reading of one file: whether it is needed, where it starts, and what to remember afterwards."""

import hashlib
import os
import stat
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from dotstore.db import origins
from dotstore.db.dialects import Connection
from dotstore.db.origins import Origin
from dotstore.db.sources import SourceRow
from dotstore.db.types import now
from dotstore.jobs.ingest.job import Job
from dotstore.model.identity import sha256_of
from dotstore.reading.files import LogPath
from dotstore.reading.log import can_resume
from dotstore.reading.occurrences import Occurrences, Seen
from dotstore.reading.redaction import redact_record

Change = Literal["new", "unchanged", "appended", "rewritten"]

#: A file changed more recently than this could change again within the same tick of its timestamps.
_SETTLED_NANOSECONDS = 2 * 10**9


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
    #: The readers of its stored traces that have since been corrected, as name and version.
    older_readers: list[str] = field(default_factory=list)
    #: If it is new, the file with the same bytes that those readers read.
    original: SourceRow | None = None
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
    #: With `--replace`.
    replacing: bool = False
    #: Only a corrected reader is to blame for what this reading refuses: no flag, limit, crash or damage.
    trusts_refusals: bool = False
    #: What `sources` is to say, known once the file has been read to its end.
    outcome: dict[str, Any] = field(default_factory=dict)

    def tally(self, provisional: bool) -> Tally:
        return self.provisional if provisional else self.settled

    @property
    def may_supersede(self) -> bool:
        """Whether it has grown, and a part of it that gave traces before is read again."""
        if self.change != "appended" or not self.earlier:
            return False
        return bool(self.earlier.traces != (self.earlier.bookmark["settled"][1] if self.resume else 0))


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


def readers_hash(job: Job) -> str:
    return sha256_of(sorted((reader.name, reader.version) for reader in job.config.registry.readers))[:16]


def has_flags_of(source: SourceRow, job: Job) -> bool:
    """Keys aside, which `db redact` may have taken out of the stored ones."""
    return bool(source.flags == job.flags or redact_record(source.flags) == redact_record(job.flags))


def decide(visit: Visit, job: Job) -> Literal["read", "resume", "unchanged", "other flags", "copy"]:
    earlier = visit.earlier
    if visit.original and not (job.replace or job.restore):
        return "copy"
    if earlier is None or job.replace:
        return "read"
    if earlier.flags is not None and not has_flags_of(earlier, job):
        # A reading that never finished has no counts, but may have stored traces all the same.
        gave_traces = earlier.traces != 0 and visit.change != "rewritten" and visit.snapshot is not None
        return "other flags" if gave_traces else "read"
    if job.restore or visit.change in ("new", "rewritten"):
        return "read"
    bookmark = earlier.bookmark
    refused_something = earlier.rejected or earlier.state != "read"
    # A corrected reader would give the file's other records new digests, and so store them a second time.
    if (
        refused_something
        and not visit.older_readers
        and bookmark["leniency"] != [job.leniency, visit.log.named]
    ):
        return "read"
    if visit.change == "unchanged" and (job.patient or not bookmark["waiting"]):
        return "unchanged"
    path, resume = visit.log.path, bookmark["resume"]
    return "resume" if path and resume and can_resume(path, resume, job.reading) else "read"


def prepare_resume(connection: Connection, visit: Visit) -> None:
    """Pick up the counts of identical samples. If they are incomplete, the file is read from the top."""
    assert visit.earlier is not None
    bookmark = visit.earlier.bookmark
    settled = Tally(*bookmark["settled"])
    before = origins.of_source(connection, visit.earlier.id, stop=settled.samples)
    occurrences = Occurrences(origin.digest for origin in before)
    if len(occurrences) == settled.samples:
        visit.resume, visit.occurrences, visit.settled = bookmark["resume"], occurrences, settled


def unseen(connection: Connection, visit: Visit) -> list[Origin]:
    """The samples that an earlier reading of the file gave and this one did not, in the file's order."""
    source = visit.earlier or visit.original
    if source is None or visit.snapshot is None:
        return []
    start = source.bookmark["settled"][0] if visit.resume else None
    earlier = origins.of_source(connection, source.id, start=start)
    missed = [origin for origin in earlier if origin.digest not in visit.occurrences]
    return sorted(missed, key=lambda origin: origin.ordinal or 0)


def first_row(visit: Visit, job: Job) -> dict[str, Any]:
    """What `sources` says of a new file until it has been read to its end."""
    state = {"state": "unreadable", "traces": 0} if visit.unreadable else {"state": "reading", "traces": None}
    return {"ingest_id": job.ingest_id, "flags": job.flags, **state}


def final_row(visit: Visit, job: Job) -> dict[str, Any]:
    """What `sources` says once the last of the file's traces is stored."""
    snapshot, settled, outcome = visit.snapshot, visit.settled, dict(visit.outcome)
    resume = outcome.pop("resume", None)
    position = resume["offset"] if resume else snapshot and snapshot.size
    bookmark = snapshot and {
        "stamp": snapshot.stamp,
        "leniency": [job.leniency, visit.log.named],
        "readers": None if visit.older_readers and not job.replace else readers_hash(job),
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
        "flags": job.flags,
        "bookmark": bookmark,
        "ingest_id": job.ingest_id,
        "read_at": now(),
    }
