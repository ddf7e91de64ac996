"""Which samples each file holds: what a resumed reading counts from, and what `--replace` rebuilds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from dotstore.db.dialects import Connection
from dotstore.jobs.ingest.sources import Tally, Visit
from dotstore.model.clean import clean_text
from dotstore.reading.occurrences import Occurrences

if TYPE_CHECKING:
    from dotstore.jobs.ingest.scan import ScannedSample


class Origin(NamedTuple):
    """A row of `_origins`."""

    source_id: int
    digest: str
    place: str
    slot: int
    ordinal: int | None


_SELECT = f"select {', '.join(Origin._fields)} from _origins"
_ONE = "source_id = ? and digest = ?"
_PAGE = 10_000


def record(
    connection: Connection,
    samples: Sequence[ScannedSample],
    source_ids: Mapping[Visit, int],
    new_sources: Collection[int],
) -> None:
    """Note where each sample is now. A delete and a bulk insert are much quicker than an upsert."""
    rows = sorted({(source_ids[x.visit], x.digest): x for x in samples}.items())
    if not rows:
        return
    maybe_noted = defaultdict(list)
    for (source_id, digest), _ in rows:
        if source_id not in new_sources:
            maybe_noted[source_id].append(digest)
    for source_id, digests in maybe_noted.items():
        connection.run_in("delete from _origins where source_id = ? and digest in", source_id, among=digests)
    columns: dict[str, list[Any]] = {
        "source_id": [source_id for (source_id, _), _ in rows],
        "digest": [sample.digest for _, sample in rows],
        "place": [clean_text(sample.record.place) for _, sample in rows],
        "slot": [sample.slot for _, sample in rows],
        "ordinal": [sample.ordinal for _, sample in rows],
    }
    connection.bulk_insert("_origins", columns)


def prepare_resume(connection: Connection, visit: Visit) -> None:
    """Pick up the counts of identical samples. If they are incomplete, the file is read from the top."""
    assert visit.earlier is not None
    bookmark = visit.earlier.bookmark
    settled = Tally(*bookmark["settled"])
    before = _of_source(connection, visit.earlier.id, f"ordinal < {settled.samples:d}")
    occurrences = Occurrences(origin.digest for origin in before)
    if len(occurrences) == settled.samples:
        visit.resume, visit.occurrences, visit.settled = bookmark["resume"], occurrences, settled


def unseen(connection: Connection, visit: Visit) -> list[Origin]:
    """The samples that an earlier reading of the file gave and this one did not, in the file's order."""
    if visit.earlier is None or visit.snapshot is None:
        return []
    read_again = f"ordinal >= {visit.earlier.bookmark['settled'][0]:d}" if visit.resume else "true"
    earlier = _of_source(connection, visit.earlier.id, read_again)
    missed = [origin for origin in earlier if origin.digest not in visit.occurrences]
    return sorted(missed, key=lambda origin: origin.ordinal or 0)


def _of_source(connection: Connection, source_id: int, condition: str) -> Iterator[Origin]:
    """A page at a time, as one file may hold millions of samples."""
    query = f"{_SELECT} where source_id = ? and digest > ? and {condition} order by digest limit {_PAGE}"
    last = ""
    while page := list(map(Origin._make, connection.run(query, source_id, last))):
        yield from page
        last = page[-1].digest


def deleted_among(connection: Connection, source_ids: Iterable[int]) -> list[Origin]:
    rows = connection.run_in(f"{_SELECT} join _deleted using (digest) where source_id in", among=source_ids)
    return list(map(Origin._make, rows))


def forget(connection: Connection, origins: Iterable[Origin]) -> None:
    connection.run_many(f"delete from _origins where {_ONE}", _keys(origins))


def set_aside(connection: Connection, origins: Iterable[Origin]) -> None:
    """Stop counting them among the file's samples, but keep them for `--replace` to find."""
    connection.run_many(f"update _origins set ordinal = null where {_ONE}", _keys(origins))


def _keys(origins: Iterable[Origin]) -> list[tuple[int, str]]:
    return [(origin.source_id, origin.digest) for origin in origins]
