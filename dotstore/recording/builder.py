"""Put a graph together by hand, and refuse one that is not well formed."""

import graphlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dotstore.errors import DotstoreError, UsageError
from dotstore.hooks.registry import PluginSource
from dotstore.model.clean import clean_integer
from dotstore.model.graph import Edge, Node
from dotstore.model.results import Finding, Status
from dotstore.model.trace import Trace
from dotstore.pipeline import standalone
from dotstore.recording.credentials import safe_json
from dotstore.recording.fields import as_text, checked_fields

#: A node's id or its name.
Reference = int | str


class GraphError(DotstoreError, ValueError):
    """A graph is not well formed. `findings` holds every error that the validators found."""

    def __init__(self, message: str, findings: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


class CycleError(GraphError):
    """A graph has a cycle. `path` goes once around it, by name where a node has one, and else by id."""

    def __init__(
        self, message: str, findings: Sequence[Finding] = (), path: Sequence[Reference] = ()
    ) -> None:
        super().__init__(message, findings)
        self.path = list(path)


class Builder:
    """Collects a graph. `fields` are columns of `traces`, and `meta`. A node may be named before it is added."""

    def __init__(self, **fields: Any) -> None:
        self._fields = checked_fields(fields)
        self._nodes: list[Node] = []
        self._edges: list[tuple[Reference, Reference, str | None]] = []
        self._statuses: list[tuple[Reference, str, Reference | None]] = []
        self._entrypoints: list[Reference] = []
        self._ids: dict[str, int] = {}
        self._last_id = 0

    def node(
        self,
        text: Any = "",
        *,
        role: str = "thought",
        parents: Reference | Iterable[Reference] = (),
        kind: str | None = None,
        name: str | None = None,
        id: int | None = None,
        score: float | None = None,
        status: str | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> int:
        """Add a node, with an edge labelled `kind` from each parent. Returns its id."""
        if name in self._ids:
            id = self._ids[name]  # Which `structure` reports as a duplicate.
        id = self._last_id + 1 if id is None else clean_integer(id, "a node's id")
        self._nodes.append(
            Node(id, as_text(text), role, None, name, status, score, safe_json(meta or {}, "meta"))
        )
        self._last_id = max(self._last_id, id)
        if name is not None:
            self._ids[name] = id
        for parent in [parents] if isinstance(parents, int | str) else parents:
            self.edge(parent, id, kind)
        return id

    def edge(self, src: Reference, dst: Reference, kind: str | None = None) -> None:
        """Join an earlier thought to one derived from it."""
        self._edges.append((_checked(src), _checked(dst), kind))

    def status(self, node: Reference, mark: str, *, by: Reference | None = None) -> None:
        """Mark a node, for example as `validated` by a critic."""
        self._statuses.append((_checked(node), mark, None if by is None else _checked(by)))

    def entrypoint(self, *nodes: Reference) -> None:
        """Say where the graph starts. Otherwise it starts at its roots."""
        self._entrypoints += map(_checked, nodes)

    def build(
        self,
        *,
        validate: bool = True,
        options: Mapping[str, Any] | None = None,
        plugins: Iterable[PluginSource] = (),
    ) -> Trace:
        """The trace. Raises `GraphError` if `dotstore.validate`, given `options` and `plugins`, finds an error."""
        trace = self._trace()
        if validate:
            findings = standalone.validate(trace, options=options, plugins=plugins)
            if errors := [finding for finding in findings if finding.severity == "error"]:
                raise _refusal(trace, errors)
        return trace

    def _missing_names(self) -> dict[str, int]:
        """For each name that no node has, an id that none has either: the fault is stored as declared."""
        mentioned = [
            *(end for src, dst, _ in self._edges for end in (src, dst)),
            *(end for node, _, by in self._statuses for end in (node, by)),
            *self._entrypoints,
        ]
        last = max([self._last_id, *(end for end in mentioned if isinstance(end, int))])
        names = dict.fromkeys(end for end in mentioned if isinstance(end, str) and end not in self._ids)
        return {name: id for id, name in enumerate(names, last + 1)}

    def _trace(self) -> Trace:
        fields = dict(self._fields)
        if missing := self._missing_names():
            names = {str(id): name for name, id in missing.items()}
            fields["meta"] = {**fields.get("meta", {}), "missing_nodes": names}
        ids = self._ids | missing

        def id_of(node: Reference) -> int:
            return ids[node] if isinstance(node, str) else node

        return Trace(
            self._nodes,
            [Edge(id_of(src), id_of(dst), kind) for src, dst, kind in self._edges],
            [
                Status(id_of(node), mark, None if by is None else id_of(by))
                for node, mark, by in self._statuses
            ],
            list(dict.fromkeys(map(id_of, self._entrypoints))),
            kind="graph",
            format="builder",
            **fields,
        )


def _checked(node: Any) -> Reference:
    if isinstance(node, str):
        return node
    try:
        return clean_integer(node, "a node")
    except ValueError:
        raise UsageError(f"refer to a node by its id or its name, not by {node!r:.60}") from None


def _refusal(trace: Trace, errors: Sequence[Finding]) -> GraphError:
    more = f" (and {len(errors) - 1} more, in `findings`)" if len(errors) > 1 else ""
    if any(error.code == "cycle" for error in errors) and (path := _cycle(trace)):
        shown = path if len(path) <= 20 else [*path[:10], "…", *path[-3:]]
        return CycleError(f"There is a cycle: {' -> '.join(map(str, shown))}{more}", errors, path)
    return GraphError(errors[0].message + more, errors)


def _cycle(trace: Trace) -> list[Reference]:
    """A finding holds its path only as prose, so one is found again here."""
    names: dict[int, Reference] = {node.id: node.name or node.id for node in trace.nodes}
    sorter: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter()
    for edge in trace.flow_edges:
        if edge.src in names and edge.dst in names:
            sorter.add(edge.dst, edge.src)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        ring = error.args[1][:-1]
        first = ring.index(min(ring))
        return [names[id] for id in ring[first:] + ring[: first + 1]]
    return []
