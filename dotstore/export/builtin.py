"""The formats for whole traces and their graphs, offered through the same hook as anyone's."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from dotstore.escape import row_lines
from dotstore.export.diagrams import graphviz, mermaid
from dotstore.export.graphml import graphml
from dotstore.hooks.exporter import Exporter
from dotstore.hooks.specs import hookimpl
from dotstore.model.native import to_native
from dotstore.model.trace import Trace

Drawer = Callable[[Iterable[Trace], bool], Iterator[str]]

#: Graphviz has two names, since to a reader `dot` is Diagram of Thought.
GRAPHS: dict[str, Drawer] = {"mermaid": mermaid, "dot": graphviz, "graphviz": graphviz, "graphml": graphml}
_SUFFIXES = {
    "jsonl": ("jsonl", "ndjson"),
    "mermaid": ("mermaid", "mmd"),
    "dot": ("dot", "gv"),
    "graphviz": (),
}


def drawn(format: str, traces: Any) -> Iterator[str]:
    return (f"{line}\n" for line in GRAPHS[format](traces, len(traces) > 1))


def _native(format: str, traces: Iterable[Trace]) -> Iterable[str]:
    return row_lines(map(to_native, traces), format)


@hookimpl
def dotstore_exporters() -> list[Exporter]:
    def exporter(name: str, run: Any, **more: Any) -> Exporter:
        return Exporter(name, partial(run, name), suffixes=_SUFFIXES.get(name, (name,)), **more)

    return [
        *(
            exporter(name, _native, description="Traces, which ingest reads back", as_logged=True)
            for name in ("jsonl", "json")
        ),
        *(exporter(name, drawn, description="Each trace's graph") for name in GRAPHS),
    ]
