"""A trace with what is known of it, as `show --format json` and the explorer give it."""

from typing import Any

from dotstore.builtin_names import OUTLINE
from dotstore.model.native import to_native
from dotstore.model.results import Results
from dotstore.model.trace import Trace


def trace_report(trace: Trace) -> dict[str, Any]:
    """Its native JSON, with its id, the statuses and step types in force, inferred edges, findings and outline."""
    marks, outline = trace.marks, trace.results.get(OUTLINE, Results())
    return {
        "id": trace.id,
        **to_native(trace),
        **({} if trace.correct is None else {"correct": trace.correct}),
        "valid": trace.valid,
        "final_answer": trace.final_answer,
        "graded_by": trace.graded_by,
        "segments": list(map(fields_of, outline.segments)),
        "candidates": list(map(fields_of, outline.candidates)),
        "nodes": [
            fields_of(node) | {"status": marks.get(node.id), "step_type": trace.step_types.get(node.id)}
            for node in trace.nodes
        ],
        "edges": list(map(fields_of, trace.all_edges)),
        "findings": [
            {"plugin": plugin, **fields_of(finding)}
            for plugin, results in trace.results.items()
            for finding in results.findings
        ],
    }


def fields_of(item: Any) -> dict[str, Any]:
    """Like `asdict`, without the deep copy that would take most of a long trace's time."""
    return {name: getattr(item, name) for name in item.__dataclass_fields__}
