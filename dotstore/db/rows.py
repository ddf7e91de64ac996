"""Traces and results as columns of plain values. This runs in workers, with no connection.

Here `trace_id` is a trace's index in its batch; the writer puts in the real id.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, repeat
from operator import attrgetter, eq
from typing import Any

from dotstore.db import run_sets
from dotstore.db.abbreviations import FROM_THE_LOG, USUAL, shortened
from dotstore.db.result_tables import RESULT_TABLES, ResultTable
from dotstore.db.tabulate import Tables, Tabulator, transposed
from dotstore.db.types import now, plain, time_text
from dotstore.model.clean import dump_json
from dotstore.model.columns import Columns
from dotstore.model.results import Status
from dotstore.model.tool_call import ToolCall
from dotstore.model.trace import FIELDS, Trace
from dotstore.pipeline.analysis import Analysis
from dotstore.pipeline.collect import NO_RESULTS

_PLAIN_FIELDS = [name for name, kind in FIELDS.items() if kind in (str, int, float) and name != "reward"]
_plain_fields = attrgetter(*_PLAIN_FIELDS)
_held = attrgetter(*(where.kind.field for where in RESULT_TABLES))
[_STATUSES] = (where for where in RESULT_TABLES if where.kind.type is Status)


def _flag(value: bool | float | None) -> int | None:
    return None if value is None else int(value)


class RowBuilder:
    def __init__(self) -> None:
        self._many: dict[str, Tabulator] = defaultdict(Tabulator)
        #: Tables with only a few rows for each trace are cheaper to gather row by row.
        self._single: dict[str, list[dict[str, Any]]] = defaultdict(list)
        #: Each as (trace, plugin, position, result).
        self._results: dict[ResultTable, list[tuple[int, str | None, int, Any]]] = defaultdict(list)
        self._analyses: list[tuple[int, Analysis]] = []
        self._now = time_text(now())

    def tables(self) -> Tables:
        tables = {name: table.columns() for name, table in self._many.items()}
        for name in tables.keys() & USUAL.keys():
            for column in tables[name].keys() & USUAL[name].keys():
                tables[name][column] = shortened(name, column, tables[name][column])
        tables |= {where.table.name: _result_columns(where, rows) for where, rows in self._results.items()}
        tables |= run_sets.as_tables(list(run_sets.shared(self._analyses)))
        return tables | {name: transposed(rows) for name, rows in self._single.items()}

    def add_trace(self, index: int, analysis: Analysis, classifier: str) -> None:
        trace = analysis.analysed(classifier)
        self._add_head(index, analysis.trace, trace, classifier if classifier in analysis.held else None)
        owner: dict[str, Any] = {"trace_id": index}
        if ids := trace.node_ids:
            marks, types = trace.marks, trace.step_types
            metas = Columns._unless_none(trace.nodes, "meta") or ()
            self._many["nodes"].add(
                trace.nodes,
                "name role char_start score text",
                owner,
                node_id=ids,
                position=range(len(ids)),
                status=map(marks.get, ids) if marks else None,
                step_type=map(types.get, ids) if types else None,
                meta=[dump_json(meta) if meta else None for meta in metas] if any(metas) else None,
            )
        if edges := trace.edges:
            self._many["_edges"].add(
                edges,
                "src dst kind",
                owner | {"plugin": FROM_THE_LOG},
                reader=[edge.inferred_by for edge in edges],
                position=range(len(edges)),
            )
        if trace.statuses:
            self._add_results(_STATUSES, index, None, trace.statuses)
        for position, call in enumerate(trace.tool_calls):
            self._single["tool_calls"].append(_call_row(index, position, call))
        if notes := trace.annotations:
            times = [time_text(note.created_at) or self._now for note in notes]
            self._many["annotations"].add(notes, "node_id name value author", owner, created_at=times)
        self.add_results(index, analysis)
        self._analyses.append((index, analysis))

    def _add_head(self, index: int, logged: Trace, trace: Trace, classifier: str | None) -> None:
        has_entrypoints = trace.kind == "graph" or trace.entrypoints
        head = {
            "trace_id": index,
            "kind": trace.kind,
            "format": trace.format,
            "reader_version": trace.reader_version,
            "created_at": time_text(trace.created_at),
            "ingested_at": self._now,
            "problem_key": trace.problem_key,
            "correct": _flag(trace.correct),
            "reward": trace.reward,
            "final_answer": trace.final_answer,
            "graded_by": trace.graded_by,
            "characters": len(trace.reasoning),
            "logged_correct": _flag(logged.correct),
            "logged_reward": logged.reward,
            "lower_is_better": _flag(trace.lower_is_better),
            "valid": int(trace.valid),
            "node_count": len(trace.nodes),
            "edge_count": len(trace.edges) + sum(len(results.links) for results in trace.results.values()),
            "classifier": classifier,
            "entrypoints": dump_json(trace.entrypoints) if has_entrypoints else None,
            "meta": dump_json(trace.meta) if trace.meta else "{}",
        }
        head.update(zip(_PLAIN_FIELDS, _plain_fields(trace), strict=True))
        self._single["traces"].append(head)

    def add_results(self, index: int, analysis: Analysis) -> None:
        """Those of its new runs."""
        for planned, _, outcome in analysis.runs:
            if outcome.results is not NO_RESULTS:
                held = _held(outcome.results)
                for where, items in compress(zip(RESULT_TABLES, held, strict=True), held):
                    self._add_results(where, index, planned.name, (items,) if where.kind.is_single else items)

    def _add_results(self, where: ResultTable, index: int, plugin: str | None, items: Sequence[Any]) -> None:
        if where.within and where.counter:
            numbers = {where.counter: _counted(Columns.values(items, where.within), where.first)}
            owner = {"trace_id": index, "plugin": plugin}
            self._many[where.table.name].add(items, " ".join(where.columns), owner, **numbers)
        else:
            self._results[where] += zip(repeat(index), repeat(plugin), range(len(items)), items)


def _call_row(index: int, position: int, call: ToolCall) -> dict[str, Any]:
    return {
        "trace_id": index,
        "position": position,
        "call_id": call.call_id,
        "name": call.name,
        "is_error": _flag(call.is_error),
        "episode": call.episode,
        "arguments": None if call.arguments is None else dump_json(call.arguments),
        "result": call.result,
    }


def _result_columns(where: ResultTable, rows: Sequence[tuple[Any, ...]]) -> dict[str, list[Any]]:
    owners, plugins, positions, items = map(list, zip(*rows, strict=True))
    columns = {"trace_id": owners, "plugin": plugins} | ({where.counter: positions} if where.counter else {})
    for attribute, name in zip(where.kind.attributes, where.columns, strict=True):
        columns[name] = list(plain(where.table.c[name].type, Columns.values(items, attribute.name)))
    return columns


def _counted(node_ids: Sequence[int], first: int) -> list[int]:
    """Each row's place among those of its node, which `collect` has put side by side."""
    places = [first] * len(node_ids)
    for row in compress(range(1, len(places)), map(eq, node_ids, node_ids[1:])):
        places[row] = places[row - 1] + 1
    return places
