"""Traces as Mermaid and Graphviz source. Several traces become one diagram, with a frame around each."""

import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from itertools import pairwise

from dotstore.errors import DotstoreWarning
from dotstore.export.drawing import STATUS_COLOURS, boxes, edge_label, title_of
from dotstore.model.trace import Trace

_LABEL_LENGTH = 300
_MERMAID_LIMITS = {"maxTextSize": 50_000, "maxEdges": 500}

# A quoted label is still read for HTML, Markdown, KaTeX, icons, comments and links, and a line that has
# `direction TB` anywhere is taken for that statement. So only what is known to be harmless stays as it is.
_MERMAID_SYNTAX = re.compile(r"[^\w ,.'?!=+/()·…-]|_|\.(?=[^\W\d])|(?<=direction) |^[-+]|(?<=\d)[.)](?= )")


def mermaid(traces: Iterable[Trace], several: bool) -> Iterator[str]:
    used = {"maxTextSize": 0, "maxEdges": 0}
    yield "flowchart TD"
    for trace in traces:
        prefix = f"t{trace.id}" if several else ""
        lines = [f"  {line}" for line in _mermaid_body(trace, prefix)]
        if several:
            title = _mermaid_text(title_of(trace))
            lines = [f'  subgraph {prefix}["{title}"]', *(f"  {line}" for line in lines), "  end"]
        used["maxTextSize"] += sum(len(line) + 1 for line in lines)
        used["maxEdges"] += len(trace.all_edges) + len(_spacers(trace))
        yield from lines
    for status, (fill, outline) in STATUS_COLOURS.items():
        yield f"  classDef {status} fill:{fill},stroke:{outline},color:#000"
    if passed := [f"{name} of {limit:,}" for name, limit in _MERMAID_LIMITS.items() if used[name] > limit]:
        message = f"this passes Mermaid's default {' and '.join(passed)}: raise that, or export to Graphviz"
        warnings.warn(message, DotstoreWarning, stacklevel=2)


def _mermaid_body(trace: Trace, prefix: str) -> Iterator[str]:
    for box in boxes(trace, _LABEL_LENGTH):
        label = "<br>".join(_mermaid_text(part) for part in (box.heading, box.text) if part)
        style = f":::{box.status}" if box.status in STATUS_COLOURS else ""
        yield f'{_name(prefix, box.id)}["{label}"]{style}'
    for edge in trace.all_edges:
        label = f'|"{_mermaid_text(kind)}"|' if (kind := edge_label(edge)) else ""
        arrow = "-.->" if edge.inferred_by else "-->"
        yield f"{_name(prefix, edge.src)} {arrow}{label} {_name(prefix, edge.dst)}"
    for above, below in _spacers(trace):
        yield f"{_name(prefix, above)} ~~~ {_name(prefix, below)}"


def _mermaid_text(text: str) -> str:
    return _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)


def graphviz(traces: Iterable[Trace], several: bool) -> Iterator[str]:
    yield "digraph {"
    yield '  graph [fontname="Helvetica", labelloc=t]'
    yield '  node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica", fontsize=11]'
    yield '  edge [fontname="Helvetica", fontsize=10]'
    for trace in traces:
        if several:
            yield f"  subgraph cluster_{trace.id} {{"
            yield from (f"    {line}" for line in _graphviz_body(trace, f"t{trace.id}"))
            yield "  }"
        else:
            yield from (f"  {line}" for line in _graphviz_body(trace, ""))
    yield "}"


def _graphviz_body(trace: Trace, prefix: str) -> Iterator[str]:
    yield f'label="{_graphviz_text(title_of(trace))}"'
    for box in boxes(trace, _LABEL_LENGTH):
        lines = [box.heading, *textwrap.wrap(box.text, 44, break_on_hyphens=False)]
        label = "".join(_graphviz_text(line) + "\\l" for line in lines)
        colours = STATUS_COLOURS.get(box.status or "")
        style = f', fillcolor="{colours[0]}", color="{colours[1]}"' if colours else ""
        yield f'{_name(prefix, box.id)} [label="{label}"{style}]'
    for edge in trace.all_edges:
        styles = [f'label="{_graphviz_text(kind)}"'] if (kind := edge_label(edge)) else []
        styles += ["style=dashed"] if edge.inferred_by else []
        style = f" [{', '.join(styles)}]" if styles else ""
        yield f"{_name(prefix, edge.src)} -> {_name(prefix, edge.dst)}{style}"
    for above, below in _spacers(trace):
        yield f"{_name(prefix, above)} -> {_name(prefix, below)} [style=invis]"


def _graphviz_text(text: str) -> str:
    """Graphviz expands backslash escapes and HTML entities even in a quoted string."""
    return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _name(prefix: str, node_id: int) -> str:
    return f"{prefix}n{node_id}".replace("-", "_")


def _spacers(trace: Trace) -> list[tuple[int, int]]:
    """Invisible edges that keep in order the steps of a chain that has no others."""
    return (
        list(pairwise(node.id for node in trace.nodes))
        if trace.kind == "chain" and not trace.all_edges
        else []
    )
