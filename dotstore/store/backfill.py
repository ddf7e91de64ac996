"""`analyze`: run on stored traces whatever is missing, stale or failed."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass

from sqlalchemy import select

from dotstore.model.trace import Trace
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.plan import Step
from dotstore.pipeline.recipe import Recipe
from dotstore.pipeline.run import Case, Outcome, run_steps
from dotstore.store import history, workers
from dotstore.store import schema as s
from dotstore.store.dialects import Connection, Database, database_at
from dotstore.store.load import load_annotations, load_logged, load_results
from dotstore.store.receipt import AnalysisReceipt, Progress
from dotstore.store.statements import chunks, select_in, transact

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
    recipe: Recipe
    force: frozenset[str] = frozenset()
    passed_over: frozenset[str] = frozenset()

    def stages(self) -> tuple[list[Step], list[Step]]:
        quick, slow = (
            [step for step in stage if step.name not in self.passed_over]
            for stage in self.recipe.plan.stages()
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
    for step in task.stages()[1]:
        # A second job waits here and then finds nothing due, rather than paying for the same results.
        with database.sole_runner(step.name):
            _run_paced(database, task, step, ids, receipt, enough, progress)
    return receipt


def gave_up(receipt: AnalysisReceipt, max_failures: int | None) -> bool:
    """Asked before more work is begun. If there have been too many failures, the receipt gets a warning."""
    if max_failures is None or receipt.failed < max(max_failures, 1):
        return False
    warning = f"stopped early, as --max-failures is {max_failures}: run `analyze` again to go on"
    if warning not in receipt.warnings:
        receipt.warnings.append(warning)
    return True


def load_cases(connection: Connection, ids: Sequence[int], steps: Sequence[Step] | None = None) -> list[Case]:
    """Stored traces as the pipeline left them, with what `steps` need. Without steps, only their runs."""
    traces = load_logged(connection, ids) if steps else {}
    notes = {} if steps else load_annotations(connection, ids)
    heads = select(s.traces.c.id, s.traces.c.ingested_at).order_by(s.traces.c.id)
    cases = {
        trace_id: Case(
            traces.get(trace_id) or _NOTHING._with(id=trace_id, annotations=notes.get(trace_id, ())),
            stored_at=time,
        )
        for trace_id, time in select_in(connection, heads, s.traces.c.id, ids)
    }
    inputs = {name for step in steps or () for name in step.inputs}
    results = load_results(connection, ids, inputs) if inputs else {}
    runs = s.plugin_runs.c
    query = select(
        runs.trace_id, runs.plugin, runs.state, runs.fingerprint, runs.kept_state, runs.kept_fingerprint
    )
    for trace_id, plugin, *run in select_in(connection, query, runs.trace_id, ids):
        cases[trace_id].recall(plugin, *run, results=results.get(trace_id, {}).get(plugin, NO_RESULTS))
    return list(cases.values())


def rehearse(case: Case, steps: Sequence[Step], force: frozenset[str] = frozenset()) -> list[str]:
    """The names of the steps that would run if each succeeded. The case is changed as if they had."""
    due = []
    for step in steps:
        if case.should_run(step, force):
            case.record(step, Outcome("ok"))
            due.append(step.name)
    return due


def count_due(database: Database, task: Backfill, ids: Sequence[int]) -> AnalysisReceipt:
    due: Counter[str] = Counter()
    quick, slow = task.stages()
    for chunk in chunks(ids):
        with database.reading() as connection:
            for case in load_cases(connection, chunk):
                due.update(rehearse(case, [*quick, *slow], task.force))
    return AnalysisReceipt(ran=due.total(), plugins=due)


def due_batches(
    database: Database, task: Backfill, ids: Sequence[int], steps: Sequence[Step] | None = None
) -> list[list[int]]:
    """The traces with something to do, in batches of about equal text.

    Those that failed before come last, or they would use up `max_failures` on every run before the rest had a turn.
    """
    quick = steps is None
    steps = task.stages()[0] if steps is None else steps
    classifier = task.recipe.plan.classifier
    untried: list[tuple[int, int]] = []
    failed: list[tuple[int, int]] = []
    query = select(s.traces.c.id, s.traces.c.node_count, s.traces.c.classifier)
    for chunk in chunks(ids):
        with database.reading() as connection:
            heads = {row.id: row for row in select_in(connection, query, s.traces.c.id, chunk)}
            cases = load_cases(connection, chunk)
        for case in cases:
            head = heads[case.trace.id]
            switched = quick and head.classifier != classifier and classifier in case.held
            queue = failed if any(step.name in case.failed for step in steps) else untried
            if rehearse(case, steps, task.force) or switched:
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
    steps = task.stages()[0]
    with closing(database_at(task.location)) as database:
        with database.reading() as connection:
            due = {name for case in load_cases(connection, ids) for name in rehearse(case, steps, task.force)}
            # A failure can make due what a success would not, so every later step stays in.
            first = next((index for index, step in enumerate(steps) if step.name in due), len(steps))
            cases = load_cases(connection, ids, steps[first:])
        run_steps(steps[first:], cases, task.recipe.plan.classifier, task.force)
        return _save(database, task, cases)


def _save(database: Database, task: Backfill, cases: Sequence[Case]) -> AnalysisReceipt:
    receipt = AnalysisReceipt()
    for step, _, outcome in (run for case in cases for run in case.runs):
        receipt.plugins[step.name] += 1
        receipt.ran += outcome.state == "ok"
        receipt.skipped += outcome.state == "skipped"
        if outcome.state == "failed":
            receipt.failed += 1
            receipt.errors[step.name] = outcome.error or ""
    classifier = task.recipe.plan.classifier
    transact(database, lambda connection: history.save_runs(connection, cases, classifier, task.force))
    return receipt


def _run_paced(
    database: Database,
    task: Backfill,
    step: Step,
    ids: Sequence[int],
    receipt: AnalysisReceipt,
    enough: Callable[[], bool],
    progress: Progress | None,
) -> None:
    """Run a slow or paid plugin a few calls at a time, committing each result the moment it arrives."""
    batches = due_batches(database, task, ids, [step])
    total = sum(map(len, batches))
    # A plugin that is here only because it waits for a paid one is free itself.
    size = BATCH_TRACES if step.plugin.default else _PAID_BATCH_TRACES if step.plugin.batch else 1

    def groups() -> Iterator[list[Case]]:
        for batch in batches:
            with database.reading() as connection:
                cases = {case.trace.id: case for case in load_cases(connection, batch, [step])}
            yield from chunks((cases[trace_id] for trace_id in batch if trace_id in cases), size)

    def run(cases: list[Case]) -> AnalysisReceipt:
        run_steps([step], cases, task.recipe.plan.classifier, task.force)
        return _save(database, task, cases)

    running: set[Future[AnalysisReceipt]] = set()

    def gather(most_left: int) -> None:
        while len(running) > most_left:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running.remove(future)
                receipt.add(future.result())
            if progress:
                progress(receipt.plugins[step.name], total)

    # On Ctrl-C, leaving this block waits for the calls in flight, which are paid for and commit themselves.
    with ThreadPoolExecutor(step.plugin.concurrency) as pool:
        for cases in groups():
            gather(step.plugin.concurrency - 1)
            if enough():
                break
            running.add(pool.submit(run, cases))
        gather(0)
