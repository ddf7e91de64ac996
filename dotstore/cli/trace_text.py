"""One trace as lines for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import click

import dotstore
from dotstore.cli.table import cut, one_line
from dotstore.escape import cell_text
from dotstore.wording import plural

_COLOURS = {
    **{"COMPUTE": "blue", "CONCLUDE": "green", "REFER": "cyan", "META": "magenta"},
    **{"validated": "green", "selected": "green", "invalidated": "red", "error": "red", "warning": "yellow"},
}
_LONG_FIELDS = ("problem", "answer", "expected")
#: Deeper branches are not indented further, so that output stays linear in the nodes.
_DEEPEST_INDENT = 60


class TraceText:
    """Long text is cut to `width`, unless that is None."""

    def __init__(self, trace: dotstore.Trace, width: int | None) -> None:
        self._trace, self._width = trace, width
        self._marks = trace.marks
        self._into: dict[int, list[dotstore.Edge]] = defaultdict(list)
        for edge in trace.all_edges:
            self._into[edge.dst].append(edge)

    def _fit(self, text: str, used: int) -> str:
        text = one_line(text)
        return text if self._width is None else cut(text, max(self._width - used, 20))

    def lines(self) -> Iterator[str]:
        trace = self._trace
        size = f"{plural(len(trace.nodes), 'node')}, {plural(len(trace.all_edges), 'edge')}"
        title = f"Trace {trace.id} ({(trace.digest or '')[:12]}): {trace.kind}, {size}"
        yield click.style(f"{title}, {'valid' if trace.valid else 'INVALID'}", bold=True)
        given = {
            name: value
            for name in ("format", *dotstore.FIELDS)
            if (value := getattr(trace, name)) is not None
        }
        yield "  ".join(
            f"{name}={one_line(cell_text(v))}" for name, v in given.items() if name not in _LONG_FIELDS
        )
        yield from (f"{name.title()}: {self._fit(given[name], 10)}" for name in _LONG_FIELDS if name in given)
        yield ""
        yield from self._chain() if trace.kind == "chain" else self._tree()
        yield from _sections(trace)

    def _chain(self) -> Iterator[str]:
        digits = max((len(str(node.id)) for node in self._trace.nodes), default=0)
        return (self._node(" " * (digits - len(str(node.id))), node, None) for node in self._trace.nodes)

    def _tree(self) -> Iterator[str]:
        nodes = {node.id: node for node in self._trace.nodes}
        return (self._node(lead, nodes[node_id], parent) for lead, node_id, parent in _branches(self._trace))

    def _node(self, lead: str, node: dotstore.Node, parent: int | None) -> str:
        step_type, mark = self._trace.step_types.get(node.id), self._marks.get(node.id)
        kinds = [edge.kind for edge in self._into[node.id] if edge.src == parent and edge.kind]
        others = [
            f"{e.src}" if e.kind in (None, "depends") else f"{e.src} {e.kind}"
            for e in self._into[node.id]
            if e.src != parent
        ]
        tags = [
            (str(node.id), None),
            (node.name, None),
            (node.role if node.role != "step" else None, None),
            (kinds and f"({', '.join(kinds)})", None),
            (step_type, dotstore.STEP_TYPES.get(step_type or "")),
            (mark and f"[{mark}]", mark),
            (node.score is not None and f"score {node.score:g}", None),
        ]
        shown = [(one_line(text), _COLOURS.get(colour or "")) for text, colour in tags if text]
        tail = one_line(f"  ← {', '.join(others)}") if others else ""
        used = len(lead) + sum(len(text) + 1 for text, _ in shown) + 1 + len(tail)
        head = " ".join(click.style(text, fg=colour, bold=True) for text, colour in shown)
        return f"{lead}{head}  {self._fit(node.text, used)}{click.style(tail, dim=True)}"


def _branches(trace: dotstore.Trace) -> Iterator[tuple[str, int, int | None]]:
    """Each node's lead of tree lines, its id, and its last parent, under which it is drawn once."""
    order = {node.id: index for index, node in enumerate(trace.nodes)}
    parents: dict[int, int] = {}
    for edge in trace.flow_edges:
        if edge.src in order and edge.dst in order and edge.src != edge.dst:
            parents[edge.dst] = max(parents.get(edge.dst, edge.src), edge.src, key=order.__getitem__)
    children = defaultdict(list)
    for node_id in sorted(parents, key=order.__getitem__):
        children[parents[node_id]].append(node_id)
    shown = set()
    for root in sorted(order, key=parents.__contains__):  # What is left after the roots lies on a cycle.
        stack: list[tuple[int, str, str, int | None]] = [(root, "", "", None)]
        while stack:
            node_id, lead, indent, parent = stack.pop()
            if node_id in shown:
                continue
            shown.add(node_id)
            yield lead, node_id, parent
            below = children[node_id]
            # An only child continues its parent's column, unless that would look like a sibling.
            continues = (len(below) == 1 and not lead.endswith("─ ")) or len(indent) > _DEEPEST_INDENT
            for child in reversed(below):
                if continues:
                    fork, rail = "↳ ", ""
                else:
                    fork, rail = ("└─ ", "   ") if child == below[-1] else ("├─ ", "│  ")
                stack.append((child, indent + fork, indent + rail, node_id))


def _sections(trace: dotstore.Trace) -> Iterator[str]:
    by_plugin = trace.results.items()
    values = {plugin: "  ".join(_values(results)) for plugin, results in by_plugin}
    sections = {
        "Findings": [
            _finding(plugin, finding) for plugin, results in by_plugin for finding in results.findings
        ],
        "Results": [one_line(f"{plugin}: {text}") for plugin, text in values.items() if text],
        "Annotations": list(map(_annotation, trace.annotations)),
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", click.style(title, bold=True), *(f"  {line}" for line in lines))


def _finding(plugin: str, finding: dotstore.Finding) -> str:
    text = one_line(f"{finding.code}{_at(finding.node_id)}: {finding.message} ({plugin})")
    return f"{click.style(finding.severity, fg=_COLOURS.get(finding.severity))} {text}"


def _values(results: dotstore.Results) -> Iterator[str]:
    """Those of the whole trace."""
    yield from (f"{m.name}={m.value:.4g}" for m in results.metrics if m.node_id is None)
    if signature := results.signature:
        yield from (f"depth={signature.depth}", f"branching={signature.branching}")
        if signature.entities:
            yield f"entities={', '.join(name for name, _ in signature.entities)}"
    yield from (f"{a.name}={cut(cell_text(a.value), 60)}" for a in results.artifacts if a.node_id is None)


def _annotation(note: dotstore.Annotation) -> str:
    author = f" ({note.author})" if note.author else ""
    return one_line(f"{note.name}={note.value}{_at(note.node_id)}{author}")


def _at(node_id: int | None) -> str:
    return "" if node_id is None else f" at node {node_id}"
