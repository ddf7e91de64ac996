"""Write one batch in one transaction: its traces and results, its rejects, and its files' progress."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from operator import call
from typing import Any

from dotstore.db import (
    annotations,
    deletion,
    episodes,
    groups,
    ingests,
    origins,
    records,
    rejects,
    sources,
    transcripts,
    write,
)
from dotstore.db.dialects import Connection, Database
from dotstore.db.dialects.base import Finish
from dotstore.db.origins import Origin
from dotstore.db.statements import transact
from dotstore.db.types import now
from dotstore.db.write import stored_ids
from dotstore.jobs.background import Background
from dotstore.jobs.ingest import replace
from dotstore.jobs.ingest.growth import Growth
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.prepare import Prepared
from dotstore.jobs.ingest.scan import Batch, Refusal, ScannedSample
from dotstore.jobs.ingest.visit import Visit, final_row, first_row, unseen
from dotstore.jobs.receipt import LISTED_REJECTS, Receipt
from dotstore.model.annotation import GRADES
from dotstore.model.clean import clean_text
from dotstore.model.identity import sha256_of
from dotstore.model.transcript import Transcript


def wanted(connection: Connection, job: Job, batch: Batch) -> list[int]:
    """The indexes of the samples to store: the first with each digest, unless it is stored or was deleted."""
    first = {sample.digest: index for index, sample in reversed(list(enumerate(batch.samples)))}
    unwanted = set() if job.replace else set(stored_ids(connection, first))
    if not job.restore:
        unwanted |= deletion.deleted_among(connection, first)
        if job.replace:
            unwanted |= replace.deleted_under_other_digests(connection, batch.samples)
    return sorted(index for digest, index in first.items() if digest not in unwanted)


def commit(
    database: Database, job: Job, batch: Batch, growth: Growth, prepared: Prepared, finish: Finish = call
) -> Receipt:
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
        due = growth.still_due(connection, batch)
        new = [i for i in wanted(connection, job, batch) if i in prepared.summaries and i not in due.revised]
        receipt = _receipt(batch, prepared, new, len(accepted), list(refusals.values()))
        if job.dry_run:
            return receipt
        by_path, new_sources = sources.enter(
            connection, {str(v.log): first_row(v, job) for v in batch.visits}
        )
        source_ids = {visit: by_path[str(visit.log)] for visit in batch.visits}
        inserted = _store(connection, job, prepared, {i: accepted[i] for i in new}, source_ids)
        revised = _grow(connection, job, prepared, due, accepted, source_ids)
        regraded = _regrade(
            connection, [sample for index, sample in accepted.items() if index not in inserted]
        )
        groups.touch(connection, job.config.plan.by_group, [*inserted.values(), *revised, *regraded])
        places = (
            Origin(source_ids[x.visit], x.digest, clean_text(x.record.place), x.slot, x.ordinal)
            for x in batch.samples
        )
        origins.record(connection, places, new_sources)
        _reject(connection, job, refusals, source_ids)
        receipt.warnings += _finish(connection, job, {v: source_ids[v] for v in batch.finished})
        stamps = [(v.earlier, v.snapshot.stamp) for v in batch.restamped if v.earlier and v.snapshot]
        sources.restamp(connection, stamps)
        rejects.remove_unreadable(connection, [row.id for row, _ in stamps])
        ingests.add(connection, job.ingest_id, receipt.counts())
        return receipt

    if job.dry_run:
        with database.reading() as connection:
            return work(connection)
    removes_traces = (
        job.replace or bool(growth.revised) or any(visit.may_supersede for visit in batch.finished)
    )
    return transact(database, work, exclusive=removes_traces, finish=finish)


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
    # One for each record, under a hash that is the same whenever that record is read.
    refusals = {
        sha256_of([str(r.visit.log), r.record.place, records.record_hash(r.record.text)])[:32]: r
        for r in refused
    }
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
        receipt._add_failures(summary.failures)
    return receipt


def _heads(
    job: Job, samples: Mapping[int, ScannedSample], source_ids: Mapping[Visit, int]
) -> dict[int, dict[str, Any]]:
    """The columns that say which trace each is, and where it came from."""
    hash_of = {
        text: records.record_hash(text) for text in {sample.record.text for sample in samples.values()}
    }
    return {
        index: {
            "digest": sample.digest,
            "ingest_id": job.ingest_id,
            "source_id": source_ids[sample.visit],
            "place": clean_text(sample.record.place),
            "record_hash": hash_of[sample.record.text],
        }
        for index, sample in samples.items()
    }


def _store(
    connection: Connection,
    job: Job,
    prepared: Prepared,
    samples: Mapping[int, ScannedSample],
    source_ids: Mapping[Visit, int],
) -> Mapping[int, int]:
    """Write the samples' traces and source records. Returns, by index, the ids of those that are new."""
    heads = _heads(job, samples, source_ids)
    known = stored_ids(connection, [sample.digest for sample in samples.values()]) if job.replace else {}
    new = {index: head for index, head in heads.items() if head["digest"] not in known}
    old = {index: head | {"id": known[head["digest"]]} for index, head in heads.items() if index not in new}
    rebuilt = replace.rebuild(connection, prepared, old) if old else ()
    texts = {heads[index]["record_hash"]: samples[index].record.text for index in (*new, *rebuilt)}
    with Background() as background:
        if texts := records.missing(connection, texts):
            background.start(records.compressed, texts)
        ids = write.insert_traces(connection, prepared.tables, new)
        records.insert(connection, background.wait())
    stored = {trace_id: samples[index] for index, trace_id in ids.items()}
    _keep_prompts(connection, stored | {old[index]["id"]: samples[index] for index in rebuilt})
    if job.restore:
        deletion.restore(connection, [head["digest"] for head in new.values()])
    return ids


def _keep_prompts(connection: Connection, samples: Mapping[int, ScannedSample]) -> None:
    """Keep those that reading the record again would not give. A run's would be repeated for each turn."""
    apart = {
        trace_id: Transcript(messages=x.draft.messages)
        for trace_id, x in samples.items()
        if "episode" not in x.draft.fields and not transcripts.is_in_record(x.draft.messages, x.record.text)
    }
    transcripts.keep(connection, apart)


def _grow(
    connection: Connection,
    job: Job,
    prepared: Prepared,
    growth: Growth,
    samples: Mapping[int, ScannedSample],
    source_ids: Mapping[Visit, int],
) -> list[int]:
    """Bring stored turns up to date with their logs. Returns the ids of those that were rebuilt."""
    revised = {index: row for index, row in growth.revised.items() if index in prepared.traces}
    if not (rows := revised | growth.moved):
        return []
    heads = _heads(job, {index: samples[index] for index in rows}, source_ids)
    texts = {heads[index]["record_hash"]: samples[index].record.text for index in rows}
    records.insert(connection, records.compressed(records.missing(connection, texts)))
    if revised:
        replace.rebuild(
            connection, prepared, {index: heads[index] | {"id": row.id} for index, row in revised.items()}
        )
    outgrown = [row for index, row in revised.items() if row.digest != samples[index].digest]
    origins.forget(connection, [Origin(row.source_id, row.digest, row.place, 0, None) for row in outgrown])
    episodes.move_to_records(connection, {row.id: heads[i]["record_hash"] for i, row in growth.moved.items()})
    records.drop_unused(connection, {*texts, *(row.record_hash for row in rows.values())})
    return [row.id for row in revised.values()]


def _reject(
    connection: Connection, job: Job, refusals: Mapping[str, Refusal], source_ids: Mapping[Visit, int]
) -> None:
    rows = [
        {
            "source_id": source_ids[visit],
            "ingest_id": job.ingest_id,
            "path": str(visit.log),
            "place": clean_text(parsed.place),
            "cause": clean_text(cause),
            "created_at": now(),
            "provisional": parsed.provisional,
            "hash": reject_hash,
            "text": clean_text(parsed.text.decode(errors="replace")),
        }
        for reject_hash, (visit, parsed, cause) in refusals.items()
    ]
    rejects.record(connection, rows)
    rejects.blank_deleted(connection, {source_ids[r.visit] for r in refusals.values() if r.record.drafts})


def _regrade(connection: Connection, known: Sequence[ScannedSample]) -> set[int]:
    graded = [x for x in known if x.draft.annotations or not x.draft.fields.keys().isdisjoint(GRADES)]
    ids = stored_ids(connection, {sample.digest for sample in graded})
    if arrivals := [(ids[x.digest], str(x.visit.log), x.draft) for x in graded if x.digest in ids]:
        return annotations.merge_from_logs(connection, arrivals)
    return set()


def _finish(connection: Connection, job: Job, finished: Mapping[Visit, int]) -> list[str]:
    """Settle what the files gave before and no longer do, and record that they are read. Returns warnings."""
    missed = {visit: rows for visit in finished if (rows := unseen(connection, visit))}
    warnings = replace.supersede(connection, missed)
    for visit, rows in missed.items():
        (origins.forget if visit.change == "rewritten" else origins.set_aside)(connection, rows)
    _clear_mended(connection, finished)
    sources.revise(connection, {source_id: final_row(visit, job) for visit, source_id in finished.items()})
    return warnings


def _clear_mended(connection: Connection, finished: Iterable[Visit]) -> None:
    """Remove the rejects in the part of each file that has been read again and did not give them."""
    visits = {visit.earlier.id: visit for visit in finished if visit.earlier and visit.snapshot}
    mended = [
        row.id
        for row in rejects.of_sources(connection, visits)
        if row.hash not in visits[row.source_id].reject_hashes
        and (row.provisional or not visits[row.source_id].resume)
    ]
    rejects.remove(connection, mended)
