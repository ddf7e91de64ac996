"""One reasoning attempt: a chain, a tree or a graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from datetime import datetime
from itertools import chain
from operator import add
from typing import TYPE_CHECKING, Any, Self

from dotstore.builtin_names import SIGNATURE
from dotstore.model import identity
from dotstore.model.annotation import Annotation
from dotstore.model.clean import clean_boolean, clean_integer, clean_number, clean_text, clean_time
from dotstore.model.columns import Columns
from dotstore.model.graph import (
    RELATIONS,
    Edge,
    Node,
    clean_edge,
    clean_meta,
    clean_nodes,
    clean_status,
    marks_in_force,
    reconcile_statuses,
)
from dotstore.model.results import Finding, Results, Signature, Status
from dotstore.model.tool_call import ToolCall
from dotstore.model.transcript import Transcript
from dotstore.wording import clipped

if TYPE_CHECKING:
    import networkx

#: The columns of `traces` that a log can supply, with their types.
FIELDS: Mapping[str, type] = {
    "name": str,
    "created_at": datetime,
    "model": str,
    "temperature": float,
    "run": str,
    "checkpoint": int,
    "dataset": str,
    "problem_id": str,
    "problem": str,
    "episode": str,
    "turn": int,
    "sample": int,
    "answer": str,
    "expected": str,
    "correct": bool,
    "reward": float,
    "finish_reason": str,
    "reasoning_from": str,
    "input_tokens": int,
    "output_tokens": int,
    "reasoning_tokens": int,
    "lower_is_better": bool,
}

_LONGEST_GAP = 100

_CLEANERS: dict[type, Callable[[Any, str], Any]] = {
    str: clean_text,
    int: clean_integer,
    float: clean_number,
    bool: clean_boolean,
    datetime: clean_time,
}
_SCALARS = {name: _CLEANERS[kind] for name, kind in {**FIELDS, "format": str, "reader_version": str}.items()}


@dataclass(frozen=True, repr=False, eq=False)
class Trace:
    """A trace as its log gave it. Making one cleans it for storage, or raises `ValueError`.

    `kind` defaults to `graph` when there are edges or roles other than `step`, and a graph's `entrypoints` to
    its roots. The fields from `id` on say what a store or the plugins know of it, and take no part in `==`.
    """

    nodes: Sequence[Node] = ()
    edges: Sequence[Edge] = ()
    statuses: Sequence[Status] = ()
    entrypoints: Sequence[int] = ()
    _: KW_ONLY
    kind: str = ""
    name: str | None = None
    format: str | None = None
    reader_version: str | None = None
    created_at: datetime | None = None
    model: str | None = None
    temperature: float | None = None
    run: str | None = None
    checkpoint: int | None = None
    dataset: str | None = None
    problem_id: str | None = None
    problem: str | None = None
    episode: str | None = None
    turn: int | None = None
    sample: int | None = field(default=None, compare=False)
    answer: str | None = None
    expected: str | None = None
    correct: bool | None = None
    reward: float | None = None
    finish_reason: str | None = None
    reasoning_from: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    lower_is_better: bool | None = None
    tool_calls: Sequence[ToolCall] = ()
    meta: Mapping[str, Any] = field(default_factory=dict)

    id: int | None = field(default=None, compare=False)
    digest: str | None = field(default=None, compare=False)
    #: The short answer that a grader found, and whose `correct` is in force: `annotation`, `log` or a plugin's.
    final_answer: str | None = field(default=None, compare=False)
    graded_by: str | None = field(default=None, compare=False)
    annotations: Sequence[Annotation] = field(default=(), compare=False)
    #: By plugin name. A plugin finds here only what it `requires` or `uses`.
    results: Mapping[str, Results] = field(default_factory=dict, compare=False)
    #: By node id: the chosen classifier's main label, or a person's correction of it.
    step_types: Mapping[int, str] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        values = self.__dict__
        for name, clean in _SCALARS.items():
            if values[name] is not None:
                values[name] = clean(values[name], name)
        values["edges"] = tuple(map(clean_edge, self.edges))
        values["entrypoints"] = tuple(clean_integer(node_id, "an entrypoint") for node_id in self.entrypoints)
        statuses = tuple(map(clean_status, self.statuses))
        mentioned = chain(
            self.entrypoints,
            (end for edge in self.edges for end in (edge.src, edge.dst)),
            (status.node_id for status in statuses),
        )
        values["nodes"], values["statuses"] = reconcile_statuses(clean_nodes(self.nodes, mentioned), statuses)
        values["tool_calls"] = tuple(self.tool_calls)
        if not all(isinstance(call, ToolCall) for call in self.tool_calls):
            raise ValueError("tool_calls must be ToolCalls")
        values["annotations"] = tuple(self.annotations)
        values["meta"] = clean_meta(self.meta, "meta")
        if not self.kind:
            is_graph = self.edges or self.entrypoints or any(node.role != "step" for node in self.nodes)
            values["kind"] = "graph" if is_graph else "chain"
        elif self.kind not in ("chain", "graph"):
            raise ValueError(f"kind must be chain or graph, not {self.kind!r:.60}")
        if self.kind == "graph" and not self.entrypoints:
            ids = {node.id for node in self.nodes}
            derived = {edge.dst for edge in self.flow_edges if edge.src in ids}
            values["entrypoints"] = tuple(node.id for node in self.nodes if node.id not in derived)

    def _with(self, **clean_values: Any) -> Self:
        """Like `dataclasses.replace`, but in constant time, for values that need no cleaning."""
        copy = object.__new__(type(self))
        object.__setattr__(copy, "__dict__", self.__dict__ | clean_values)
        return copy

    def _without_plugins_grade(self) -> Self:
        return (
            self
            if self.graded_by in (None, "log", "annotation")
            else self._with(correct=None, graded_by=None)
        )

    def __eq__(self, other: object) -> bool:
        """A plugin's grade is a result like any other, so a stored trace still equals the one that was added."""
        if not isinstance(other, Trace):
            return NotImplemented
        mine, theirs = self._without_plugins_grade(), other._without_plugins_grade()
        return all(getattr(mine, x.name) == getattr(theirs, x.name) for x in fields(self) if x.compare)

    def __repr__(self) -> str:
        shown = {name: getattr(self, name) for name in ("id", "model", "problem", "final_answer", "correct")}
        parts = [
            f"{name}={clipped(value, 30) if isinstance(value, str) else value!r}"
            for name, value in shown.items()
            if value is not None
        ]
        return f"<Trace {' '.join([self.kind, f'nodes={len(self.nodes)}', *parts])}>"

    @property
    def _logged(self) -> Transcript:
        """`_transcript` is no field, as it may be a function that asks the store."""
        given = self.__dict__.get("_transcript") or Transcript()
        transcript: Transcript = given() if callable(given) else given
        return transcript

    @property
    def reasoning(self) -> str:
        """The text that the steps were split from, exactly. Steps that came split are joined by blank lines."""
        if (text := self._logged.reasoning) is not None:
            return text
        texts, starts = self.texts, Columns.values(self.nodes, "char_start")
        if None in starts:
            return "\n\n".join(texts)
        # An export has each step's offset, but not the white space before it.
        ends = chain([0], map(add, starts, map(len, texts)))
        gaps = (min(start - end, _LONGEST_GAP) for start, end in zip(starts, ends, strict=False))
        return "".join(
            (" " if gap == 1 else "\n" * gap) + text for gap, text in zip(gaps, texts, strict=True)
        )

    @property
    def reply(self) -> str | None:
        """The completion as logged, with any think tags."""
        return self.answer if self._logged.reply is None else self._logged.reply

    @property
    def messages(self) -> list[Mapping[str, Any]]:
        """What the model was given for this turn, system prompt included. Without more in the log, its problem."""
        asked = [{"role": "user", "content": self.problem}] if self.problem else []
        return [dict(message) for message in self._logged.messages or asked]

    @property
    def node_ids(self) -> Sequence[int]:
        return Columns.values(self.nodes, "id")

    @property
    def texts(self) -> Sequence[str]:
        return Columns.values(self.nodes, "text")

    @property
    def problem_key(self) -> str | None:
        return identity.problem_key(self.problem, self.dataset, self.problem_id)

    @property
    def flow_edges(self) -> list[Edge]:
        """The log's edges that carry thought forward: all but `entails` and `eq`."""
        return [edge for edge in self.edges if edge.kind not in RELATIONS]

    @property
    def all_edges(self) -> list[Edge]:
        """The log's edges, then those that plugins inferred."""
        return [
            *self.edges,
            *(
                Edge(link.src, link.dst, link.kind, plugin)
                for plugin, results in self.results.items()
                for link in results.links
            ),
        ]

    @property
    def marks(self) -> dict[int, str]:
        """Each node's status in force: the log's, else that of the first plugin by name."""
        added = [status for plugin in sorted(self.results) for status in self.results[plugin].statuses]
        return marks_in_force(added) | marks_in_force(self.statuses) if added or self.statuses else {}

    @property
    def findings(self) -> list[Finding]:
        return [finding for results in self.results.values() for finding in results.findings]

    @property
    def valid(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)

    @property
    def signature(self) -> Signature | None:
        """What the `signature` analyzer recorded, if it ran."""
        return self.results[SIGNATURE].signature if SIGNATURE in self.results else None

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """Nodes with their text, role, status, score and step type; edges declared and inferred."""
        import networkx

        graph = networkx.MultiDiGraph()
        marks = self.marks
        for node in self.nodes:
            graph.add_node(
                node.id,
                name=node.name,
                role=node.role,
                text=node.text,
                status=marks.get(node.id),
                score=node.score,
                step_type=self.step_types.get(node.id),
            )
        for edge in self.all_edges:
            graph.add_edge(edge.src, edge.dst, kind=edge.kind, inferred_by=edge.inferred_by)
        return graph
