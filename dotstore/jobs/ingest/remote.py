"""Ingest on a cluster: each worker reads whole files and writes their traces itself."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing

from dotstore.db import ingests
from dotstore.db.dialects import Database, database_for_task
from dotstore.errors import DotstoreError, UsageError
from dotstore.jobs.executors import Executor
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.run import ingest_logs
from dotstore.jobs.ingest.scan import BATCH_BYTES
from dotstore.jobs.receipt import Progress, Receipt
from dotstore.reading.files import LogPath


def ingest_remotely(
    database: Database, job: Job, logs: Sequence[LogPath], executor: Executor, progress: Progress | None
) -> Receipt:
    receipt = Receipt()
    tasks = [(None, share) for share in _shares(logs)]
    for done, (_, part) in enumerate(executor.map(_ingest_share, (database.location, job), tasks), 1):
        receipt.add(part)
        if progress:
            progress(done, len(tasks))
    if not (job.dry_run or job.replace):
        # What a killed worker had stored, its successor counted as duplicates. The run's own row knows better.
        with database.reading() as connection:
            row = ingests.get(connection, job.ingest_id)
        receipt.duplicates -= row.stored - receipt.stored
        receipt.stored, receipt.invalid = row.stored, row.invalid
    return receipt


def _shares(logs: Sequence[LogPath]) -> Iterator[list[LogPath]]:
    """Whole files, with small ones together so that a task fills a batch."""
    share: list[LogPath] = []
    size = 0
    for log in logs:
        if log.path is None:
            raise UsageError("a cluster cannot read standard input: give paths that its workers can see")
        share.append(log)
        size += os.path.getsize(log.path)
        if size >= BATCH_BYTES:
            yield share
            share, size = [], 0
    if share:
        yield share


def _ingest_share(context: tuple[str, Job], logs: Sequence[LogPath]) -> Receipt:
    location, job = context
    for log in logs:
        if log.path and not log.path.exists():
            raise DotstoreError(
                f"{log}: a worker cannot see this file: workers need the same paths as this machine"
            )
    with closing(database_for_task(location)) as database:
        return ingest_logs(database, job, logs, Executor())
