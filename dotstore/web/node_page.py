"""Which nodes of a trace one page shows, and what it says of each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dotstore.builtin_names import DAG, VALUE
from dotstore.errors import NotFoundError
from dotstore.model.annotation import annotated_step_types
from dotstore.model.graph import RELATIONS, Node
from dotstore.model.results import Finding, Label
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web import arguments
from dotstore.web.served import select

PAGE_STEPS = 1_000
#: A graph with more pruned nodes than this opens with them folded.
_FEW_PRUNED = 8
_PATHS = ((VALUE, "best_path", "best path"), (DAG, "critical_path", "critical path"))


@dataclass(frozen=True, slots=True)
class NodeView:
    node: Node
    step_type: str | None
    #: The classifier's main label, or None where a person has corrected it.
    label: Label | None
    mark: str | None
    on_path: bool
    needs: Sequence[int]
    users: Sequence[int]
    findings: Sequence[Finding]
    #: What else plugins and people say of the node, as (who, name, value).
    notes: Sequence[tuple[str, str, Any]]


class NodePage:
    """A trace as the arguments `step`, `page`, `pruned` and `unfold` ask for it."""

    def __init__(self, trace: Trace, classifier: str | None, args: Mapping[str, str]) -> None:
        self.trace, self._classifier = trace, classifier
        self.nodes = {node.id: node for node in trace.nodes}
        self._marks = trace.marks
        self.edges = [e for e in trace.all_edges if e.src in self.nodes and e.dst in self.nodes]
        self._parents: dict[int, list[int]] = defaultdict(list)
        self._children: dict[int, list[int]] = defaultdict(list)
        for src, dst in dict.fromkeys((e.src, e.dst) for e in self.edges if e.kind not in RELATIONS):
            self._parents[dst].append(src)
            self._children[src].append(dst)
        self.path_name, self.path = _main_path(trace)

        self.chosen = arguments.integer("step", args["step"]) if args.get("step") else None
        if self.chosen is not None and self.chosen not in self.nodes:
            raise NotFoundError(f"trace {trace.id} has no step {self.chosen}")
        self.unfolded = {arguments.integer("unfold", n) for n in args.get("unfold", "").split(",") if n}
        self.pruned = {
            node for node in self.nodes if self._marks.get(node) == "pruned" and self._parents[node]
        }
        usual = "fold" if len(self.pruned) > _FEW_PRUNED else "show"
        self.folding = arguments.choice("pruned", args.get("pruned") or usual, ("fold", "show")) == "fold"
        self.hidden = self._hidden() if self.folding else set()

        self.shown = [node for node in self.nodes if node not in self.hidden]
        self.pages = max(1, -(-len(self.shown) // PAGE_STEPS))
        self.page = arguments.count(args, "page", 1, self.pages)
        if self.chosen is not None:
            self.page = self.shown.index(self.chosen) // PAGE_STEPS + 1
        self.first = (self.page - 1) * PAGE_STEPS

    def _hidden(self) -> set[int]:
        """Pruned nodes and what only they lead to, short of anything that was chosen, here or by the search."""
        wanted = {node for node, mark in self._marks.items() if mark in ("selected", "validated")}
        wanted.update(self.path, () if self.chosen is None else (self.chosen,))
        needed = _reach(wanted, self._parents)
        opened = {child for node in self.unfolded for child in self._children[node]}
        closed = self.pruned - needed - opened
        behind = _reach(closed, self._children)
        return behind - _reach((self.nodes.keys() - behind) | needed, self._children, closed)

    def folded_under(self, node_id: int) -> int:
        return sum(child in self.hidden for child in self._children[node_id])

    @cached_property
    def steps(self) -> list[NodeView]:
        return self._steps(self.shown[self.first : self.first + PAGE_STEPS])

    @cached_property
    def folded_steps(self) -> list[NodeView]:
        return self._steps([node for node in self.nodes if node in self.hidden][:PAGE_STEPS])

    def _steps(self, ids: Sequence[int]) -> list[NodeView]:
        trace, on_path = self.trace, set(self.path)
        labels = main_labels(trace, self._classifier)
        findings = defaultdict(list)
        for finding in trace.findings:
            findings[finding.node_id].append(finding)
        notes = _notes(trace, self._classifier)
        return [
            NodeView(
                self.nodes[n],
                trace.step_types.get(n),
                labels.get(n),
                self._marks.get(n),
                n in on_path,
                self._parents[n],
                self._children[n],
                findings[n],
                notes[n],
            )
            for n in ids
        ]


def _reach(
    starts: Iterable[int], following: Mapping[int, list[int]], barred: Collection[int] = ()
) -> set[int]:
    seen = set(starts)
    stack = list(seen)
    while stack:
        fresh = [node for node in following.get(stack.pop(), ()) if node not in seen and node not in barred]
        seen.update(fresh)
        stack += fresh
    return seen


def _main_path(trace: Trace) -> tuple[str | None, list[int]]:
    for plugin, artifact, name in _PATHS:
        if plugin in trace.results and (path := trace.results[plugin].artifact(artifact)):
            return name, path
    return None, []


def classifier_of(store: Store, trace: Trace) -> str | None:
    rows = select(store, "select classifier from traces where id = :id", {"id": trace.id})
    return rows[0]["classifier"] if rows else None


def main_labels(trace: Trace, classifier: str | None) -> dict[int, Label]:
    """The label behind each step type. A corrected step has none: the confidence was in another type."""
    labels = trace.results[classifier].labels if classifier and classifier in trace.results else ()
    corrected = annotated_step_types(trace.annotations)
    return {label.node_id: label for label in reversed(labels) if label.node_id not in corrected}


def _notes(trace: Trace, classifier: str | None) -> dict[int | None, list[tuple[str, str, Any]]]:
    notes: dict[int | None, list[tuple[str, str, Any]]] = defaultdict(list)
    for plugin, results in trace.results.items():
        for metric in results.metrics:
            notes[metric.node_id].append((plugin, metric.name, metric.value))
        for artifact in results.artifacts:
            notes[artifact.node_id].append((plugin, artifact.name, artifact.value))
        for status in results.statuses:
            notes[status.node_id].append((plugin, plugin, status.mark))
        for label in results.labels:
            if plugin != classifier:
                notes[label.node_id].append((plugin, plugin, label.label))
    for note in trace.annotations:
        notes[note.node_id].append((note.author or "annotation", f"annotated {note.name}", note.value))
    return notes
