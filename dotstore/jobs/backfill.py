"""`analyze`: run on stored traces whatever is missing, stale or failed."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

from sqlalchemy import select

from dotstore.db import history
from dotstore.db import schema as s
from dotstore.db.dialects import Connection, Database, database_at
from dotstore.db.load import load_annotations, load_logged, load_results
from dotstore.db.statements import chunks, select_in, transact
from dotstore.jobs import workers
from dotstore.jobs.receipt import AnalysisReceipt, Progress
from dotstore.model.trace import Trace
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.config import PluginConfig
from dotstore.pipeline.plan import PlannedPlugin
from dotstore.pipeline.run import Analysis, Outcome, run_plugins

BATCH_NODES = 12_000
BATCH_TRACES = 1000
_BYTES_PER_NODE = 80
#: The traces in one call to a paid plugin that takes batches.
_PAID_BATCH_TRACES = 16

_NOTHING = Trace()


@dataclass(frozen=True)
class Backfill:
    """What a worker needs to bring traces up to date over its own connection."""

    location: str
    config: PluginConfig
    force: frozenset[str] = frozenset()
    passed_over: frozenset[str] = frozenset()

    def stages(self) -> tuple[list[PlannedPlugin], list[PlannedPlugin]]:
        quick, slow = (
            [planned for planned in stage if planned.name not in self.passed_over]
            for stage in self.config.plan.stages()
        )
        return quick, slow


def analyze(
    database: Database,
    task: Backfill,
    ids: Sequence[int],
    *,
    quick: bool = True,
    jobs: int | None = 1,
    max_failures: int | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> AnalysisReceipt:
    receipt = AnalysisReceipt()

    def enough() -> bool:
        return gave_up(receipt, max_failures) or bool(stop and stop.is_set())

    if quick:
        batches = due_batches(database, task, ids)
        jobs = workers.choose_jobs(jobs, (len(batches) - 1) * BATCH_NODES * _BYTES_PER_NODE)
        done, total = 0, sum(map(len, batches))
        with closing(
            workers.in_order(run_batch, task, ((len(b), b) for b in batches), jobs, database)
        ) as results:
            for count, part in results:
                receipt.add(part)
                done += count
                if progress:
                    progress(done, total)
                if done < total and enough():
                    return receipt
    for planned in task.stages()[1]:
        # A second job waits here and then finds nothing due, rather than paying for the same results.
        with database.sole_runner(planned.name):
            _run_paced(database, task, planned, ids, receipt, enough, progress)
    return receipt


def gave_up(receipt: AnalysisReceipt, max_failures: int | None) -> bool:
    """Asked before more work is begun. If there have been too many failures, the receipt gets a warning."""
    if max_failures is None or receipt.failed < max(max_failures, 1):
        return False
    warning = f"stopped early, as --max-failures is {max_failures}: run `analyze` again to go on"
    if warning not in receipt.warnings:
        receipt.warnings.append(warning)
    return True


def load_analyses(
    connection: Connection, ids: Sequence[int], stage: Sequence[PlannedPlugin] | None = None
) -> list[Analysis]:
    """Stored traces as the pipeline left them, with what `stage` need. Without stage, only their runs."""
    traces = load_logged(connection, ids) if stage else {}
    notes = {} if stage else load_annotations(connection, ids)
    heads = select(s.traces.c.id, s.traces.c.ingested_at).order_by(s.traces.c.id)
    analyses = {
        trace_id: Analysis(
            traces.get(trace_id) or _NOTHING._with(id=trace_id, annotations=notes.get(trace_id, ())),
            stored_at=time,
        )
        for trace_id, time in select_in(connection, heads, s.traces.c.id, ids)
    }
    inputs = {name for planned in stage or () for name in planned.inputs}
    results = load_results(connection, ids, inputs) if inputs else {}
    runs = s.plugin_runs.c
    query = select(
        runs.trace_id, runs.plugin, runs.state, runs.fingerprint, runs.kept_state, runs.kept_fingerprint
    )
    for trace_id, plugin, *run in select_in(connection, query, runs.trace_id, ids):
        analyses[trace_id].recall(plugin, *run, results=results.get(trace_id, {}).get(plugin, NO_RESULTS))
    return list(analyses.values())


def rehearse(
    analysis: Analysis, stage: Sequence[PlannedPlugin], force: frozenset[str] = frozenset()
) -> list[str]:
    """The names of the stage that would run if each succeeded. The case is changed as if they had."""
    due = []
    for planned in stage:
        if analysis.should_run(planned, force):
            analysis.record(planned, Outcome("ok"))
            due.append(planned.name)
    return due


def count_due(database: Database, task: Backfill, ids: Sequence[int]) -> AnalysisReceipt:
    due: Counter[str] = Counter()
    quick, slow = task.stages()
    for chunk in chunks(ids):
        with database.reading() as connection:
            for analysis in load_analyses(connection, chunk):
                due.update(rehearse(analysis, [*quick, *slow], task.force))
    return AnalysisReceipt(ran=due.total(), plugins=due)


def due_batches(
    database: Database, task: Backfill, ids: Sequence[int], stage: Sequence[PlannedPlugin] | None = None
) -> list[list[int]]:
    """The traces with something to do, in batches of about equal text.

    Those that failed before come last, or they would use up `max_failures` on every run before the rest had a turn.
    """
    quick = stage is None
    stage = task.stages()[0] if stage is None else stage
    classifier = task.config.plan.classifier
    untried: list[tuple[int, int]] = []
    failed: list[tuple[int, int]] = []
    query = select(s.traces.c.id, s.traces.c.node_count, s.traces.c.classifier)
    for chunk in chunks(ids):
        with database.reading() as connection:
            heads = {row.id: row for row in select_in(connection, query, s.traces.c.id, chunk)}
            analyses = load_analyses(connection, chunk)
        for analysis in analyses:
            head = heads[analysis.trace.id]
            switched = quick and head.classifier != classifier and classifier in analysis.held
            queue = failed if any(planned.name in analysis.failed for planned in stage) else untried
            if rehearse(analysis, stage, task.force) or switched:
                queue.append((head.id, head.node_count))
    return _batched([*untried, *failed])


def _batched(node_counts: Iterable[tuple[int, int]]) -> list[list[int]]:
    batches: list[list[int]] = []
    nodes = BATCH_NODES
    for trace_id, count in node_counts:
        if nodes >= BATCH_NODES or len(batches[-1]) >= BATCH_TRACES:
            batches.append([])
            nodes = 0
        batches[-1].append(trace_id)
        nodes += count
    return batches


def run_batch(task: Backfill, ids: Sequence[int]) -> AnalysisReceipt:
    stage = task.stages()[0]
    with closing(database_at(task.location)) as database:
        with database.reading() as connection:
            due = {
                name
                for analysis in load_analyses(connection, ids)
                for name in rehearse(analysis, stage, task.force)
            }
            # A failure can make due what a success would not, so every later planned stays in.
            first = next((index for index, planned in enumerate(stage) if planned.name in due), len(stage))
            analyses = load_analyses(connection, ids, stage[first:])
        run_plugins(stage[first:], analyses, task.config.plan.classifier, task.force)
        return _save(database, task, analyses)


def _save(database: Database, task: Backfill, analyses: Sequence[Analysis]) -> AnalysisReceipt:
    receipt = AnalysisReceipt()
    for planned, _, outcome in (run for analysis in analyses for run in analysis.runs):
        receipt.plugins[planned.name] += 1
        receipt.ran += outcome.state == "ok"
        receipt.skipped += outcome.state == "skipped"
        if outcome.state == "failed":
            receipt.failed += 1
            receipt.errors[planned.name] = outcome.error or ""
    classifier = task.config.plan.classifier
    transact(database, lambda connection: history.save_runs(connection, analyses, classifier, task.force))
    return receipt


def _run_paced(
    database: Database,
    task: Backfill,
    planned: PlannedPlugin,
    ids: Sequence[int],
    receipt: AnalysisReceipt,
    enough: Callable[[], bool],
    progress: Progress | None,
) -> None:
    """Run a slow or paid plugin a few calls at a time, committing each result the moment it arrives."""
    batches = due_batches(database, task, ids, [planned])
    total = sum(map(len, batches))
    # A plugin that is here only because it waits for a paid one is free itself.
    size = BATCH_TRACES if planned.plugin.default else _PAID_BATCH_TRACES if planned.plugin.batch else 1

    def groups() -> Iterator[list[Analysis]]:
        for batch in batches:
            with database.reading() as connection:
                analyses = {
                    analysis.trace.id: analysis for analysis in load_analyses(connection, batch, [planned])
                }
            yield from chunks((analyses[trace_id] for trace_id in batch if trace_id in analyses), size)

    def run(analyses: list[Analysis]) -> AnalysisReceipt:
        run_plugins([planned], analyses, task.config.plan.classifier, task.force)
        return _save(database, task, analyses)

    running: set[Future[AnalysisReceipt]] = set()

    def gather(most_left: int) -> None:
        while len(running) > most_left:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running.remove(future)
                receipt.add(future.result())
            if progress:
                progress(receipt.plugins[planned.name], total)

    # On Ctrl-C, leaving this block waits for the calls in flight, which are paid for and commit themselves.
    with ThreadPoolExecutor(planned.plugin.concurrency) as pool:
        for analyses in groups():
            gather(planned.plugin.concurrency - 1)
            if enough():
                break
            running.add(pool.submit(run, analyses))
        gather(0)
