"""`analyze`: bring stored traces up to date, first with the quick plugins and then with the slow ones."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from dotstore.db import query, settings
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import transact
from dotstore.hooks.plugin import CLASSIFIER
from dotstore.jobs import backfill, paced
from dotstore.jobs.backfill import Backfill
from dotstore.jobs.executors import Executor, Workers
from dotstore.jobs.monitor import Monitor
from dotstore.jobs.receipt import AnalysisReceipt
from dotstore.pipeline.config import PluginConfig


@dataclass(frozen=True, kw_only=True)
class AnalysisRequest:
    """Which traces, under which settings, and where. `PluginConfig` says which plugins."""

    where: str | None
    sample: int | None
    classifier: str | None
    options: Mapping[str, Any] | None
    force: bool
    dry_run: bool
    workers: Workers


def analyze(
    database: Database, config: PluginConfig, request: AnalysisRequest, monitor: Monitor
) -> AnalysisReceipt:
    def settle(connection: Connection, save: bool = True) -> PluginConfig:
        return settings.settle(
            connection, config, request.classifier, request.options, may_change=True, save=save
        )

    ids = query.choose(database, request.where, None, request.sample, None)
    with database.reading() as connection:
        settled = settle(connection, save=False)
    task = Backfill(database.location, settled, _forced(settled) if request.force else frozenset())
    monitor.receipt.warnings += settings.warnings_about(settled)
    if request.dry_run:
        monitor.receipt.add(backfill.count_due(database, task, ids))
        return monitor.receipt
    batches = backfill.due_batches(database, task, ids)
    with request.workers.executor(database, settled, backfill.size_of(batches[1:])) as executor:
        transact(database, settle)
        run_quick(task, batches, executor, monitor)
    run_slow(database, task, ids, monitor)
    return monitor.receipt


def _forced(config: PluginConfig) -> frozenset[str]:
    """With `only`, just those named: what they require runs if it is due, as ever."""
    named: Collection[str] = [config.only] if isinstance(config.only, str) else config.only
    return frozenset(
        config.plan.classifier if name == CLASSIFIER else name for name in named or config.plan.active
    )


def run_quick(task: Backfill, batches: Sequence[list[int]], executor: Executor, monitor: Monitor) -> None:
    done, total = 0, sum(map(len, batches))
    with closing(executor.map(backfill.run_batch, task, ((len(ids), ids) for ids in batches))) as results:
        for count, receipt in results:
            done += count
            monitor.add(receipt, done, total)
            if done < total and monitor.should_stop():
                return


def run_slow(database: Database, task: Backfill, ids: Sequence[int], monitor: Monitor) -> None:
    """These run in this process whatever the executor, so that their concurrency can be held to."""
    for planned in () if monitor.has_stopped else task.stages()[1]:
        # A second job waits here and then finds nothing due, rather than paying for the same results.
        with database.sole_runner(planned.name):
            paced.run(database, task, planned, ids, monitor)
