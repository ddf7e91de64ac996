"""Run a slow or paid plugin a few calls at a time, committing each result the moment it arrives."""

from collections.abc import Iterator, Sequence

from dotstore.db.dialects import Database
from dotstore.db.runs import load_analyses
from dotstore.db.statements import chunks
from dotstore.jobs import backfill
from dotstore.jobs.backfill import Backfill
from dotstore.jobs.executors.threads import Threads
from dotstore.jobs.monitor import Monitor
from dotstore.jobs.receipt import AnalysisReceipt
from dotstore.pipeline.analysis import Analysis
from dotstore.pipeline.plan import PlannedPlugin

#: The traces in one call to a paid plugin that takes batches.
_PAID_BATCH_TRACES = 16


def run(
    database: Database, task: Backfill, planned: PlannedPlugin, ids: Sequence[int], monitor: Monitor
) -> None:
    plugin = planned.plugin
    batches = backfill.due_batches(database, task, ids, [planned])
    # A plugin that is here only because it waits for a paid one is free itself.
    size = backfill.BATCH_TRACES if plugin.default else _PAID_BATCH_TRACES if plugin.batch else 1

    def calls() -> Iterator[list[Analysis]]:
        for batch in batches:
            with database.reading() as connection:
                loaded = {
                    analysis.trace.id: analysis for analysis in load_analyses(connection, batch, [planned])
                }
            yield from chunks((loaded[trace_id] for trace_id in batch if trace_id in loaded), size)

    def call(_: None, analyses: list[Analysis]) -> AnalysisReceipt:
        task.run(database, [planned], analyses)
        return backfill.save(database, task, analyses)

    monitor.run(Threads(plugin.concurrency), call, None, calls(), sum(map(len, batches)))
