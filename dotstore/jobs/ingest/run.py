"""An ingest from start to end, with its row in `ingests`."""

import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from operator import call
from typing import Any

from dotstore.db import settings
from dotstore.db.dialects import Connection, Database
from dotstore.db.dialects.base import Finish
from dotstore.db.statements import transact
from dotstore.db.times import now, time_text
from dotstore.errors import StoreError
from dotstore.jobs import workers
from dotstore.jobs.background import Background
from dotstore.jobs.ingest.commit import commit, wanted
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.prepare import PREVIEWED, Prepared, prepare
from dotstore.jobs.ingest.scan import Batch, Batcher
from dotstore.jobs.receipt import Progress, Receipt
from dotstore.model.clean import dump_json
from dotstore.reading.draft import Draft
from dotstore.reading.files import LogPath
from dotstore.release import RELEASE


@contextmanager
def recorded(
    database: Database,
    job: Job,
    paths: Sequence[str],
    classifier: str | None,
    options: Mapping[str, Any] | None,
) -> Iterator[tuple[Job, Receipt]]:
    """Settle the job's settings and open its row, which at the end says how it went."""

    def begin(connection: Connection) -> Job:
        config = settings.settle(
            connection, job.config, classifier, options, may_change=False, save=not job.dry_run
        )
        if job.dry_run:
            return replace(job, config=config)
        switches = {name: True for name in ("replace", "restore", "strict") if getattr(job, name)}
        ingest_id = connection.value(
            """insert into ingests
                   (started_at, dotstore_version, paths, flags, state, stored, duplicates, rejected, invalid)
               values (?, ?, ?, ?, 'running', 0, 0, 0, 0) returning id""",
            time_text(now()),
            RELEASE,
            dump_json(paths),
            dump_json(job.flags | switches),
        )
        return replace(job, config=config, ingest_id=ingest_id)

    if job.dry_run:
        with database.reading() as connection:
            started = begin(connection)
    else:
        started = transact(database, begin)
    receipt = Receipt(ingest_id=started.ingest_id, warnings=settings.warnings_about(started.config))
    try:
        yield started, receipt
    except BaseException as error:
        with suppress(StoreError):
            _close(database, started, {"state": "failed" if isinstance(error, Exception) else "interrupted"})
        raise
    _close(database, started, {"state": "finished", **receipt.counts()})
    if receipt.stored and not job.dry_run:
        database.after_load()


def _close(database: Database, job: Job, values: dict[str, Any]) -> None:
    if job.ingest_id is not None:
        with database.writing() as connection:
            connection.update("ingests", [values | {"id": job.ingest_id, "finished_at": time_text(now())}])


def ingest_logs(
    database: Database,
    job: Job,
    logs: Sequence[LogPath],
    *,
    jobs: int | None = 1,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    count_known: bool = True,
) -> Receipt:
    """Read, analyse and store. Workers analyse; this process writes in reading order, so ids do not depend on them."""
    receipt = Receipt()
    total, unread = _sizes(database, job, logs)

    def tasks() -> Iterator[tuple[Batch, dict[int, Draft]]]:
        for batch in Batcher(database, job, count_known=count_known).batches(logs):
            with database.reading() as connection:
                indexes = wanted(connection, job, batch)
            yield batch, {index: batch.samples[index].draft for index in indexes}

    def write(batch: Batch, prepared: Prepared, finish: Finish = call) -> None:
        receipt.add(commit(database, job, batch, prepared, finish))
        if job.dry_run:
            receipt.preview = [*receipt.preview, *prepared.traces.values()][:PREVIEWED]

    def await_commit(batch: Batch | None) -> None:
        """This keeps the batches in order, and progress to what can be read."""
        background.wait()
        if batch and progress:
            progress(min(batch.position, total), total)

    # This loads the plugins before any fork. With none to run, sending work to a worker costs as much as doing it.
    jobs = workers.choose_jobs(jobs, unread if job.config.plan.active else 0)
    with (
        closing(workers.in_order(prepare, job, tasks(), jobs, database)) as results,
        Background() as background,
    ):
        last = None
        for batch, prepared in results:
            await_commit(last)
            # This process goes on to the next batch while the disk syncs this one, or a server writes it.
            if database.files:
                write(batch, prepared, finish=background.start)
            elif jobs == 1:
                background.start(write, batch, prepared)
            else:
                write(batch, prepared)
            last = batch
            if stop and stop.is_set():
                break
        await_commit(last)
    return receipt


def _sizes(database: Database, job: Job, logs: Sequence[LogPath]) -> tuple[int, int]:
    """The bytes of all the files, and roughly how many of them are new."""
    with database.reading() as connection:
        known = dict(connection.run_in("select path, size from sources where path in", among=map(str, logs)))
    total = unread = 0
    for log in logs:
        with suppress(OSError):
            size = os.path.getsize(log.path) if log.path else 0
            total += size
            unread += size if job.replace else abs(size - (known.get(str(log)) or 0))
    return total, unread


def run_deferred(
    database: Database,
    job: Job,
    logs: Sequence[LogPath],
    receipt: Receipt,
    max_failures: int | None,
    stop: threading.Event | None = None,
) -> None:
    """Run slow and paid plugins on the files' traces, now that those are safe, and whatever `--replace` made stale."""
    if job.dry_run or not (job.replace or job.config.plan.stages()[1]):
        return
    from dotstore.jobs import backfill

    query = """select t.id from sources s join _origins o on o.source_id = s.id
               join traces t on t.digest = o.digest where s.path in"""
    with database.reading() as connection:
        rows = connection.run_in(query, among=map(str, logs))
    ids = sorted({trace_id for (trace_id,) in rows})
    # What failed a moment ago is not tried again.
    task = backfill.Backfill(database.location, job.config, passed_over=frozenset(receipt.errors))
    analysis = backfill.analyze(database, task, ids, quick=job.replace, max_failures=max_failures, stop=stop)
    receipt.add(Receipt(failed=analysis.failed, errors=analysis.errors, warnings=analysis.warnings))
