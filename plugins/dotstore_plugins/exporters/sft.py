"""Supervised fine-tuning: each trace as a conversation that ends with the model's turn."""

from collections.abc import Iterator
from typing import Any

from dotstore import ExportedTraces
from dotstore_plugins.exporters.completions import examples
from dotstore_plugins.exporters.filters import Cap, Deduplicator


def rows(
    traces: ExportedTraces, *, dedupe: bool, per_problem: int | None, **wording: Any
) -> Iterator[dict[str, Any]]:
    distinct, cap = Deduplicator(traces, dedupe), Cap(traces, per_problem)
    for example in examples(traces, **wording):
        trace = example.trace
        if distinct.admits(trace, example.text) and cap.admits(trace):
            if example.is_trimmed:
                traces.note("trimmed")
            yield {"messages": [*trace.messages, example.message], "digest": trace.digest}
