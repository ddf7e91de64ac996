"""Write one batch in one transaction: its traces and results, its rejects, and its files' progress.

What only `--replace` or a regraded log needs is imported when it is, which a small ingest notices.
"""

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from operator import call
from typing import Any

from dotstore.db import write
from dotstore.db.dialects import Connection, Database
from dotstore.db.dialects.base import Finish
from dotstore.db.statements import transact
from dotstore.jobs.ingest import origins, rejects, sources
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.prepare import Prepared
from dotstore.jobs.ingest.scan import Batch, Refusal, ScannedSample
from dotstore.jobs.ingest.sources import Visit
from dotstore.jobs.receipt import LISTED_REJECTS, Receipt
from dotstore.model.annotation import GRADES
from dotstore.model.clean import clean_text


def stored_ids(connection: Connection, digests: Iterable[str]) -> dict[str, int]:
    return dict(connection.run_in("select digest, id from traces where digest in", among=digests))


def wanted(connection: Connection, job: Job, batch: Batch) -> list[int]:
    """The indexes of the samples to store: the first with each digest, unless it is stored or was deleted."""
    first = {sample.digest: index for index, sample in reversed(list(enumerate(batch.samples)))}
    unwanted = set() if job.replace else set(stored_ids(connection, first))
    # Few stores have deleted anything, and asking that is much quicker than asking for each digest.
    if not job.restore and connection.value("select 1 from _deleted limit 1"):
        deleted = connection.run_in("select digest from _deleted where digest in", among=first)
        unwanted.update(digest for (digest,) in deleted)
        if job.replace:
            from dotstore.jobs.ingest import replace

            unwanted.update(replace.deleted_under_other_digests(connection, batch.samples))
    return sorted(index for digest, index in first.items() if digest not in unwanted)


def commit(database: Database, job: Job, batch: Batch, prepared: Prepared, finish: Finish = call) -> Receipt:
    """`finish` is as for `Database.writing`."""
    if not (batch.samples or batch.refused or batch.finished or batch.restamped):
        return batch.receipt
    if prepared.refused:
        # One that an earlier batch has stored meanwhile is a duplicate, as it is when nothing reads ahead.
        with database.reading() as connection:
            refused = prepared.refused.keys() & wanted(connection, job, batch)
        prepared.refused = {index: prepared.refused[index] for index in refused}
    accepted, refusals = _sort_out(batch, prepared)

    def work(connection: Connection) -> Receipt:
        # Asked again here, as other writers and earlier batches may have stored some since they were read.
        new = [index for index in wanted(connection, job, batch) if index in prepared.summaries]
        receipt = _receipt(batch, prepared, new, len(accepted), list(refusals.values()))
        if job.dry_run:
            return receipt
        source_ids, new_sources = sources.enter(connection, batch.visits, job)
        inserted = _store(connection, job, prepared, {i: accepted[i] for i in new}, source_ids)
        _regrade(connection, [sample for index, sample in accepted.items() if index not in inserted])
        origins.record(connection, batch.samples, source_ids, new_sources)
        rejects.record(connection, job, refusals, source_ids)
        receipt.warnings += _finish(connection, job, {v: source_ids[v] for v in batch.finished})
        sources.restamp(connection, batch.restamped)
        rejects.clear_unreadable(connection, batch.restamped)
        counts = receipt.counts()
        sums = ", ".join(f"{name} = {name} + ?" for name in counts)
        connection.run(f"update ingests set {sums} where id = ?", *counts.values(), job.ingest_id)
        return receipt

    if job.dry_run:
        with database.reading() as connection:
            return work(connection)
    return transact(database, work, exclusive=job.replace, finish=finish)


def _sort_out(batch: Batch, prepared: Prepared) -> tuple[dict[int, ScannedSample], dict[str, Refusal]]:
    """The accepted samples by index and the refused records by hash, each counted towards its file."""
    causes = {batch.samples[index].digest: cause for index, cause in prepared.refused.items()}
    accepted, refused = {}, list(batch.refused)
    for index, sample in enumerate(batch.samples):
        if sample.digest in causes:
            refused.append(Refusal(sample.visit, sample.record, causes[sample.digest]))
        else:
            accepted[index] = sample
            sample.visit.tally(sample.record.provisional).traces += 1
    refusals = rejects.by_record(refused)
    for reject_hash, (visit, record, _) in refusals.items():
        visit.tally(record.provisional).rejected += visit.reject_hashes.add(reject_hash)
    return accepted, refusals


def _receipt(
    batch: Batch, prepared: Prepared, new: list[int], accepted: int, refusals: list[Refusal]
) -> Receipt:
    receipt = copy.deepcopy(batch.receipt)
    receipt.stored = len(new)
    receipt.duplicates += accepted - len(new)
    receipt.rejected += len(refusals)
    receipt.rejects += [
        f"{visit.log}: {record.place}: {cause}" for visit, record, cause in refusals[:LISTED_REJECTS]
    ]
    for index in new:
        summary = prepared.summaries[index]
        receipt.invalid += not summary.valid
        receipt.nodes += summary.nodes
        receipt.failed += len(summary.errors)
        receipt.errors.update(summary.errors)
    return receipt


def _store(
    connection: Connection,
    job: Job,
    prepared: Prepared,
    samples: Mapping[int, ScannedSample],
    source_ids: Mapping[Visit, int],
) -> Collection[int]:
    """Write the samples' traces and source records. Returns the indexes of those that were not there before."""
    hash_of = {text: write.record_hash(text) for text in {sample.record.text for sample in samples.values()}}
    heads: dict[int, dict[str, Any]] = {
        index: {
            "digest": sample.digest,
            "ingest_id": job.ingest_id,
            "source_id": source_ids[sample.visit],
            "place": clean_text(sample.record.place),
            "record_hash": hash_of[sample.record.text],
        }
        for index, sample in samples.items()
    }
    known = stored_ids(connection, [sample.digest for sample in samples.values()]) if job.replace else {}
    new = {index: head for index, head in heads.items() if head["digest"] not in known}
    old = {index: head | {"id": known[head["digest"]]} for index, head in heads.items() if index not in new}
    rebuilt: Collection[int] = ()
    if old:
        from dotstore.jobs.ingest import replace

        rebuilt = replace.rebuild(connection, prepared, old)
    records = {heads[index]["record_hash"]: samples[index].record.text for index in (*new, *rebuilt)}
    with write.keeping_records(connection, records):
        write.insert_traces(connection, prepared.tables, new)
    if job.restore:
        connection.run_in(
            "delete from _deleted where digest in", among=(head["digest"] for head in new.values())
        )
    return new


def _regrade(connection: Connection, known: Sequence[ScannedSample]) -> None:
    graded = [x for x in known if x.draft.annotations or not x.draft.fields.keys().isdisjoint(GRADES)]
    ids = stored_ids(connection, {sample.digest for sample in graded})
    if arrivals := [(ids[x.digest], str(x.visit.log), x.draft) for x in graded if x.digest in ids]:
        from dotstore.db import annotations

        annotations.merge_from_logs(connection, arrivals)


def _finish(connection: Connection, job: Job, finished: Mapping[Visit, int]) -> list[str]:
    """Settle what the files gave before and no longer do, and record that they are read. Returns warnings."""
    unseen = {visit: rows for visit in finished if (rows := origins.unseen(connection, visit))}
    warnings = []
    if job.replace and unseen:
        from dotstore.jobs.ingest import replace

        warnings = replace.supersede(connection, unseen)
    for visit, rows in unseen.items():
        (origins.forget if visit.change == "rewritten" else origins.set_aside)(connection, rows)
    rejects.clear_mended(connection, finished)
    sources.finish(connection, finished, job)
    return warnings
