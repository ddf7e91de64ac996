"""What every picture of a graph shows, whatever draws it."""

from dataclasses import dataclass

from dotstore.escape import printable
from dotstore.model.graph import Edge, Node
from dotstore.model.trace import Trace
from dotstore.wording import clipped

#: By status, a node's fill and outline.
STATUS_COLOURS = {
    "validated": ("#d9f0e3", "#00795a"),
    "selected": ("#dcebf7", "#0064a0"),
    "invalidated": ("#fbe0d5", "#b84400"),
    "pruned": ("#eeeeee", "#999999"),
    "missing": ("#ffffff", "#b84400"),
}


@dataclass(frozen=True, slots=True)
class Box:
    id: int
    #: Its id, role or step type, status and score.
    heading: str
    text: str
    status: str | None


def one_line(text: object, length: int) -> str:
    """Harmless text on one line, cut with an ellipsis if it is longer than `length`."""
    return clipped(printable(" ".join(str(text).split())), length)


def title_of(trace: Trace) -> str:
    parts = ("Trace" if trace.id is None else f"Trace {trace.id}", trace.model, trace.name)
    return " · ".join(one_line(part, 60) for part in parts if part)


def missing_ids(trace: Trace) -> list[int]:
    """The nodes that an edge names and the trace lacks."""
    ends = {end for edge in trace.all_edges for end in (edge.src, edge.dst)}
    return sorted(ends - {node.id for node in trace.nodes})


def boxes(trace: Trace, length: int) -> list[Box]:
    """A box for each node, and one for each node that is missing, so that a fault is seen."""
    marks = trace.marks

    def box(node: Node) -> Box:
        parts = (
            str(node.id),
            None if node.role == "step" else node.role,
            trace.step_types.get(node.id),
            marks.get(node.id),
            None if node.score is None else f"score {node.score:g}",
        )
        heading = " · ".join(one_line(part, 40) for part in parts if part)
        return Box(node.id, heading, one_line(node.text, length), marks.get(node.id))

    return [*map(box, trace.nodes), *(Box(n, f"{n} · missing", "", "missing") for n in missing_ids(trace))]


def edge_label(edge: Edge) -> str:
    """Nearly every inferred edge is `depends`, and to say so would only add clutter."""
    return (
        "" if edge.kind is None or (edge.inferred_by and edge.kind == "depends") else one_line(edge.kind, 40)
    )
