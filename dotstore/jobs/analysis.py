"""`analyze`: bring stored traces up to date, first with the quick plugins and then with the rest."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from dotstore.db import groups as group_notes
from dotstore.db import query, settings, transcripts
from dotstore.db.dialects import Connection, Database
from dotstore.db.statements import transact
from dotstore.hooks.plugin import CLASSIFIER
from dotstore.jobs import backfill, groups, paced, status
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
        monitor.receipt.add(status.count_due(database, task, ids))
        return monitor.receipt
    batches = backfill.due_batches(database, task, ids)
    with request.workers.executor(database, settled, backfill.size_of(batches[1:])) as executor:
        transact(database, settle)
        monitor.run(executor, backfill.measure_batch, task, _unmeasured(database, ids))
        monitor.run(executor, backfill.run_batch, task, batches)
        run_late(database, task, ids, executor, monitor)
    return monitor.receipt


def _unmeasured(database: Database, ids: Sequence[int]) -> list[list[int]]:
    chosen = set(ids)
    with database.reading() as connection:
        found = transcripts.unmeasured(connection)
    return backfill.batched((row for row in found if row[0] in chosen), backfill.BATCH_TRACES)


def _forced(config: PluginConfig) -> frozenset[str]:
    """With `only`, just those named: what they require runs if it is due, as ever."""
    named: Collection[str] = [config.only] if isinstance(config.only, str) else config.only
    return frozenset(
        config.plan.classifier if name == CLASSIFIER else name for name in named or config.plan.active
    )


def run_late(
    database: Database,
    task: Backfill,
    ids: Sequence[int],
    executor: Executor,
    monitor: Monitor,
    *,
    touched: bool = False,
) -> None:
    """Run the plugins that are slow, paid or by group. With `touched`, also on the groups that ingests have noted."""
    reached: dict[str, set[int]] = {}
    for planned in task.stages()[1]:
        if monitor.has_stopped:
            return
        # A group's run changes the results of all its members, and so what reads them, unless that costs money.
        inputs = planned.inputs if planned.plugin.default else ()
        chosen = reached[planned.name] = set(ids).union(*(reached.get(name, ()) for name in inputs))
        # A second job waits here and then finds nothing due, rather than paying for the same results.
        is_free = planned.group_by and planned.plugin.default
        with nullcontext() if is_free else database.sole_runner(planned.name):
            if not planned.group_by:
                paced.run(database, task, planned, sorted(chosen), monitor)
                continue
            with database.reading() as connection:
                notes = group_notes.touched(connection, planned) if touched else {}
            chosen.update(
                groups.run(database, task, planned, sorted({*chosen, *notes.values()}), executor, monitor)
            )
            if notes and not monitor.has_stopped:
                transact(database, partial(group_notes.forget_touched, note_ids=notes))
