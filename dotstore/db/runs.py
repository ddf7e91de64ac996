"""Load stored traces as the pipeline left them, to tell what is due and to go on from there."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Subquery, exists, func, select

from dotstore.db import run_sets
from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.load import load_annotations, load_logged, load_results
from dotstore.db.statements import chunks, select_in
from dotstore.model.trace import Trace
from dotstore.pipeline.analysis import Analysis
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.plan import PlannedPlugin

_NOTHING = Trace()


def load_analyses(
    connection: Connection, ids: Sequence[int], stage: Sequence[PlannedPlugin] | None = None
) -> list[Analysis]:
    """Each with the text and results that the plugins in `stage` need. Without a stage, only their runs."""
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
    set_of = run_sets.of_traces(connection, ids)
    sets = run_sets.load(connection, set_of.values())
    for trace_id, set_id in set_of.items():
        analysis, found = analyses[trace_id], results.get(trace_id, {})
        for name, run in sets[set_id].items():
            kept = run.kept_state, run.kept_fingerprint
            analysis.recall(name, run.state, run.fingerprint, *kept, results=found.get(name, NO_RESULTS))
    return list(analyses.values())


def _states() -> Subquery:
    """Each set of runs, with all that tells whether it is due as one text."""
    runs = s.runs.c
    run: Any = runs.plugin
    for part in (
        runs.state,
        runs.fingerprint,
        func.coalesce(runs.kept_state, ""),
        func.coalesce(runs.kept_fingerprint, ""),
    ):
        run = run + " " + part
    return (
        select(runs.run_set, func.aggregate_strings(run, ",").label("state"))
        .group_by(runs.run_set)
        .subquery()
    )


def _recalled(state: str | None) -> Analysis:
    analysis = Analysis(_NOTHING)
    for item in state.split(",") if state else ():
        analysis.recall(*item.split(" "))
    return analysis


def distinct_analyses(connection: Connection) -> Iterator[tuple[Analysis, int]]:
    """Each distinct state of runs, with how many traces have it. Only annotated traces differ one by one."""
    states, pointers, notes = _states(), s.run_sets.c, s.annotations.c
    plain = select(pointers.run_set, func.count().label("traces")).where(
        ~exists().where(notes.trace_id == pointers.trace_id)
    )
    counts = plain.group_by(pointers.run_set).subquery()
    query = select(states.c.state, func.sum(counts.c.traces)).where(states.c.run_set == counts.c.run_set)
    annotated = connection.scalars(select(notes.trace_id).distinct()).all()
    rest = (connection.scalar(select(func.count()).select_from(s.traces)) or 0) - len(annotated)
    for state, count in connection.execute(query.group_by(states.c.state)).all():
        rest -= int(count)
        yield _recalled(state), int(count)
    yield _recalled(None), rest
    for chunk in chunks(annotated):
        yield from ((analysis, 1) for analysis in load_analyses(connection, chunk))


def maybe_due(connection: Connection, is_due: Callable[[Analysis], bool], classifier: str) -> set[int]:
    """The traces that are worth a closer look, from one look at each distinct state of runs.

    They are those in a due state, with no runs, with annotations, or with another classifier.
    """
    traces, pointers = s.traces.c, s.run_sets.c
    is_due_state = cache(lambda state: is_due(_recalled(state)))
    states = connection.execute(select(_states()).execution_options(yield_per=5000))
    sets = [set_id for set_id, state in states if is_due_state(state)]
    found = {
        trace_id for (trace_id,) in select_in(connection, select(pointers.trace_id), pointers.run_set, sets)
    }
    odd = (traces.classifier != classifier) | ~exists().where(pointers.trace_id == traces.id)
    untyped = traces.classifier.is_(None) & exists().where(
        s.plugin_runs.c.trace_id == traces.id, s.plugin_runs.c.plugin == classifier
    )
    found.update(connection.scalars(select(traces.id).where(odd | untyped)))
    return found.union(connection.scalars(select(s.annotations.c.trace_id).distinct()))
