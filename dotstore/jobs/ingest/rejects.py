"""The `rejects` table: one row for each refused record, until its file no longer holds that record."""

from collections.abc import Collection, Iterable, Mapping

from dotstore.db import write
from dotstore.db.dialects import Connection
from dotstore.db.times import now, time_text
from dotstore.jobs.ingest import origins
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.scan import UNREADABLE, Refusal
from dotstore.jobs.ingest.sources import Visit
from dotstore.model.clean import clean_text
from dotstore.model.identity import sha256_of


def by_record(refusals: Iterable[Refusal]) -> dict[str, Refusal]:
    """One for each record, under a hash that is the same whenever that record is read."""
    return {
        sha256_of([str(r.visit.log), r.record.place, write.record_hash(r.record.text)])[:32]: r
        for r in refusals
    }


def record(
    connection: Connection,
    job: Job,
    refusals: Mapping[str, Refusal],
    source_ids: Mapping[Visit, int],
) -> None:
    moment = time_text(now())
    connection.run_many(
        """insert into rejects (source_id, ingest_id, path, place, cause, created_at, provisional, hash, text)
           values (?, ?, ?, ?, ?, ?, ?, ?, ?)
           on conflict (source_id, hash) do update set cause = excluded.cause, provisional = excluded.provisional""",
        [
            (
                source_ids[visit],
                job.ingest_id,
                str(visit.log),
                clean_text(parsed.place),
                clean_text(cause),
                moment,
                parsed.provisional,
                reject_hash,
                clean_text(parsed.text.decode(errors="replace")),
            )
            for reject_hash, (visit, parsed, cause) in refusals.items()
        ],
    )
    blank_deleted(connection, {source_ids[r.visit] for r in refusals.values() if r.record.drafts})


def blank_deleted(connection: Connection, source_ids: Collection[int] | None = None) -> None:
    """A record that was refused in part, or by `--strict`, may hold the text of a trace that has been deleted."""
    if source_ids is None:
        source_ids = [source_id for (source_id,) in connection.run("select distinct source_id from rejects")]
    if not source_ids or not connection.value("select 1 from _deleted limit 1"):
        return
    places = {(origin.source_id, origin.place) for origin in origins.deleted_among(connection, source_ids)}
    rows = connection.run_in(
        "select id, source_id, place from rejects where source_id in", among={source for source, _ in places}
    )
    held = [reject_id for reject_id, source_id, place in rows if (source_id, place) in places]
    connection.run_in("update rejects set text = '' where id in", among=held)


def clear_mended(connection: Connection, finished: Iterable[Visit]) -> None:
    """Remove the rejects in the part of each file that has been read again and did not give them."""
    visits = {visit.earlier.id: visit for visit in finished if visit.earlier and visit.snapshot}
    query = "select id, source_id, hash, provisional from rejects where source_id in"
    mended = [
        reject_id
        for reject_id, source_id, reject_hash, provisional in connection.run_in(query, among=visits)
        if reject_hash not in visits[source_id].reject_hashes
        and (provisional or not visits[source_id].resume)
    ]
    connection.run_in("delete from rejects where id in", among=mended)


def clear_unreadable(connection: Connection, unchanged: Iterable[Visit]) -> None:
    """A file that could not be opened for a while is not read again if its bytes are the same."""
    ids = [visit.earlier.id for visit in unchanged if visit.earlier]
    connection.run_in("delete from rejects where cause like ? and source_id in", f"{UNREADABLE}%", among=ids)
