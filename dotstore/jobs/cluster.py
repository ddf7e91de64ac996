"""The same ingest and backfill on a Dask cluster, whose workers read files and write to Postgres themselves."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from sqlalchemy import select

from dotstore.db import schema as s
from dotstore.db.dialects import Database, database_at
from dotstore.errors import DotstoreError, UsageError, import_extra
from dotstore.jobs import backfill
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.run import ingest_logs
from dotstore.jobs.ingest.scan import BATCH_BYTES
from dotstore.jobs.receipt import AnalysisReceipt, Progress, Receipt
from dotstore.pipeline.config import PluginConfig
from dotstore.reading.files import LogPath

T = TypeVar("T")

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str, database: Database, config: PluginConfig) -> Iterator[Any]:
    """A client whose workers all have the same dotstore and plugins as this process."""
    if database.files:
        raise UsageError(
            "a cluster cannot share a SQLite file: use a postgresql:// store, or --jobs on one machine"
        )
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DotstoreError(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
        except TimeoutError:
            raise DotstoreError(f"the scheduler at {address} has no workers") from None
        for worker, reply in client.run(_require_same, config, config.inventory(), on_error="return").items():
            if isinstance(reply, BaseException):
                raise DotstoreError(f"the worker {worker} differs from this machine: {reply}")
        try:
            yield client
        except distributed.KilledWorker:
            raise DotstoreError(
                "one task killed several workers in turn: what was committed is whole"
            ) from None
        except CancelledError:
            raise DotstoreError(f"lost the scheduler at {address}: run this again to go on") from None


def _require_same(config: PluginConfig, expected: dict[str, str]) -> None:
    found = config.inventory()
    for name in sorted(expected.keys() | found.keys()):
        if found.get(name) != expected.get(name):
            raise DotstoreError(
                f"{name} is {found.get(name, 'missing')} there and {expected.get(name, 'missing')} here"
            )


def _results(
    client: Any,
    config: PluginConfig,
    work: Callable[..., T],
    tasks: Sequence[tuple[Any, ...]],
    progress: Progress | None,
) -> Iterator[T]:
    from distributed import as_completed

    expected = config.inventory()
    futures = [client.submit(_Call(config, expected, work, task), pure=False) for task in tasks]
    for done, future in enumerate(as_completed(futures, loop=client.loop), 1):
        yield future.result()
        future.release()  # Else Dask would run the task again if the worker that holds its result died.
        if progress:
            progress(done, len(tasks))


class _Call:
    """Arguments that Dask leaves alone: it would look inside lists and dataclasses for tasks of its own."""

    def __init__(
        self,
        config: PluginConfig,
        expected: dict[str, str],
        work: Callable[..., Any],
        arguments: tuple[Any, ...],
    ) -> None:
        self._parts = config, expected, work, arguments

    def __call__(self) -> Any:
        config, expected, work, arguments = self._parts
        _require_same(config, expected)  # A worker may have joined since the first check.
        return work(*arguments)


def ingest(
    client: Any, database: Database, job: Job, logs: Sequence[LogPath], progress: Progress | None
) -> Receipt:
    receipt = Receipt()
    tasks = [(database.location, job, group) for group in _groups(logs)]
    for part in _results(client, job.config, _ingest_group, tasks, progress):
        receipt.add(part)
    if not (job.dry_run or job.replace):
        # What a killed worker had stored, its successor counted as duplicates. The run's own row knows better.
        with database.reading() as connection:
            row = connection.execute(select(s.ingests).where(s.ingests.c.id == job.ingest_id)).one()
        receipt.duplicates -= row.stored - receipt.stored
        receipt.stored, receipt.invalid = row.stored, row.invalid
    return receipt


def _groups(logs: Sequence[LogPath]) -> Iterator[list[LogPath]]:
    """Whole files, with small ones together so that a task fills a batch."""
    group: list[LogPath] = []
    size = 0
    for log in logs:
        if log.path is None:
            raise UsageError("a cluster cannot read standard input: give paths that its workers can see")
        group.append(log)
        size += os.path.getsize(log.path)
        if size >= BATCH_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _ingest_group(location: str, job: Job, logs: Sequence[LogPath]) -> Receipt:
    for log in logs:
        if log.path and not log.path.exists():
            raise DotstoreError(
                f"{log}: a worker cannot see this file: workers need the same paths as this machine"
            )
    with closing(database_at(location)) as database:
        return ingest_logs(database, job, logs)


def analyze(
    client: Any,
    database: Database,
    task: backfill.Backfill,
    ids: Sequence[int],
    max_failures: int | None,
    progress: Progress | None,
) -> AnalysisReceipt:
    """Slow and paid plugins run here afterwards, where their concurrency can be held to."""
    receipt = AnalysisReceipt()
    tasks = [(task, batch) for batch in backfill.due_batches(database, task, ids)]
    for part in _results(client, task.config, backfill.run_batch, tasks, progress):
        receipt.add(part)
        if backfill.gave_up(receipt, max_failures):
            return receipt
    receipt.add(
        backfill.analyze(database, task, ids, quick=False, max_failures=max_failures, progress=progress)
    )
    return receipt
