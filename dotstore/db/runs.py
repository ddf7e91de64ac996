"""Load stored traces as the pipeline left them, to tell what is due and to go on from there."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import exists, func, select

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.load import load_annotations, load_logged, load_results
from dotstore.db.statements import chunks, select_in
from dotstore.model.trace import Trace
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.plan import PlannedPlugin
from dotstore.pipeline.run import Analysis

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
    runs = s.plugin_runs.c
    query = select(
        runs.trace_id, runs.plugin, runs.state, runs.fingerprint, runs.kept_state, runs.kept_fingerprint
    )
    for trace_id, plugin, *run in select_in(connection, query, runs.trace_id, ids):
        analyses[trace_id].recall(plugin, *run, results=results.get(trace_id, {}).get(plugin, NO_RESULTS))
    return list(analyses.values())


def distinct_analyses(connection: Connection) -> Iterator[tuple[Analysis, int]]:
    """Each distinct set of runs, with how many traces have it. Only annotated traces differ one by one."""
    runs, traces = s.plugin_runs.c, s.traces.c
    parts = [
        runs.state,
        runs.fingerprint,
        func.coalesce(runs.kept_state, ""),
        func.coalesce(runs.kept_fingerprint, ""),
    ]
    run: Any = runs.plugin
    for part in parts:
        run = run + " " + part
    summary = select(func.aggregate_strings(run, ",")).where(runs.trace_id == traces.id).scalar_subquery()
    plain = (
        select(summary.label("runs"))
        .where(~exists().where(s.annotations.c.trace_id == traces.id))
        .select_from(s.traces)
        .subquery()
    )
    for text, count in connection.execute(select(plain.c.runs, func.count()).group_by(plain.c.runs)).all():
        analysis = Analysis(Trace())
        for item in text.split(",") if text else ():
            analysis.recall(*item.split(" "))
        yield analysis, count
    for chunk in chunks(connection.execute(select(s.annotations.c.trace_id).distinct()).scalars().all()):
        yield from ((analysis, 1) for analysis in load_analyses(connection, chunk))
