"""Traces and results as columns of plain values. This runs in workers, and imports no database code.

Here `trace_id` is a trace's index in its batch; the writer puts in the real id.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import attrgetter, eq
from typing import Any

from dotstore.db.abbreviations import FROM_THE_LOG, USUAL, shortened
from dotstore.db.tabulate import Tables, Tabulator, transposed
from dotstore.db.times import now, time_text
from dotstore.model.annotation import annotated_grades
from dotstore.model.clean import clean_json, dump_json
from dotstore.model.columns import Columns
from dotstore.model.results import Results, Status
from dotstore.model.trace import FIELDS, Trace
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.run import Analysis

_PLAIN_FIELDS = [name for name, kind in FIELDS.items() if kind in (str, int, float) and name != "reward"]
_plain_fields = attrgetter(*_PLAIN_FIELDS)


def _flag(value: bool | float | None) -> int | None:
    return None if value is None else int(value)


class RowBuilder:
    def __init__(self) -> None:
        self._many: dict[str, Tabulator] = defaultdict(Tabulator)
        #: Tables with a few rows for every trace, which are cheaper to gather row by row.
        self._single: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._options: dict[str, str] = {}
        self._now = time_text(now())

    def tables(self) -> Tables:
        tables = {name: table.columns() for name, table in self._many.items()}
        for name in tables.keys() & USUAL.keys():
            for column in tables[name].keys() & USUAL[name].keys():
                tables[name][column] = shortened(name, column, tables[name][column])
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
            self._add_statuses(index, None, trace.statuses)
        if notes := trace.annotations:
            times = [time_text(note.created_at) or self._now for note in notes]
            self._many["annotations"].add(notes, "node_id name value author", owner, created_at=times)
        self.add_runs(index, analysis)

    def _add_head(self, index: int, logged: Trace, trace: Trace, classifier: str | None) -> None:
        grades = {"correct": logged.correct, "reward": logged.reward} | annotated_grades(logged.annotations)
        has_entrypoints = trace.kind == "graph" or trace.entrypoints
        head = {
            "trace_id": index,
            "kind": trace.kind,
            "format": trace.format,
            "reader_version": trace.reader_version,
            "created_at": time_text(trace.created_at),
            "ingested_at": self._now,
            "problem_key": trace.problem_key,
            "correct": _flag(grades["correct"]),
            "reward": grades["reward"],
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

    def add_runs(self, index: int, analysis: Analysis) -> None:
        for planned, fingerprint, outcome in analysis.runs:
            if planned.name not in self._options:
                self._options[planned.name] = dump_json({} if planned.fault else clean_json(planned.options))
            run = {
                "trace_id": index,
                "plugin": planned.name,
                "version": planned.plugin.version,
                "options": self._options[planned.name],
                "fingerprint": fingerprint,
                "state": outcome.state,
                "error": outcome.error,
                "seconds": round(outcome.seconds * 1e6) / 1e6,  # Much quicker than rounding to digits.
                "ran_at": self._now,
            }
            self._single["plugin_runs"].append(run)
            if outcome.state == "ok" and outcome.results is not NO_RESULTS:
                self._add_results(index, planned.name, outcome.results)

    def _add_results(self, index: int, plugin: str, results: Results) -> None:
        owner = {"trace_id": index, "plugin": plugin}
        if labels := results.labels:
            nodes = Columns.values(labels, "node_id")
            self._many["_labels"].add(
                labels, "label confidence source", owner, node_id=nodes, rank=_counted(nodes, 1)
            )
        if links := results.links:
            ends = Columns.values(links, "dst")
            self._many["_edges"].add(links, "src kind", owner, dst=ends, position=_counted(ends, 0))
        if metrics := results.metrics:
            self._single["metrics"] += [
                owner | {"name": m.name, "value": m.value, "node_id": m.node_id, "position": position}
                for position, m in enumerate(metrics)
            ]
        if findings := results.findings:
            self._many["findings"].add(
                findings, "severity code node_id message", owner, position=range(len(findings))
            )
        if artifacts := results.artifacts:
            values = [dump_json(artifact.value) for artifact in artifacts]
            self._many["artifacts"].add(
                artifacts, "name node_id", owner, value=values, position=range(len(values))
            )
        if results.statuses:
            self._add_statuses(index, plugin, results.statuses)
        if signature := results.signature:
            parts = {
                "steps": " ".join(signature.steps),
                "entities": dump_json(signature.entities) if signature.entities else "[]",
                "depth": signature.depth,
                "branching": signature.branching,
            }
            self._single["signatures"].append(owner | parts)

    def _add_statuses(self, index: int, plugin: str | None, statuses: Sequence[Status]) -> None:
        owner = {"trace_id": index, "plugin": plugin}
        self._many["statuses"].add(
            statuses, "node_id mark by_node set_by", owner, position=range(len(statuses))
        )


def _counted(node_ids: Sequence[int], first: int) -> list[int]:
    """Each row's place among those of its node, which `collect` has put side by side."""
    places = [first] * len(node_ids)
    for row in compress(range(1, len(places)), map(eq, node_ids, node_ids[1:])):
        places[row] = places[row - 1] + 1
    return places
