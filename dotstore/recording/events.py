"""A run as a list of events. A live run and a recovered one become a trace in the same way."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from dotstore.model.graph import Edge, Node
from dotstore.model.trace import Trace

Event = Mapping[str, Any]

TOKEN_FIELDS = ("input_tokens", "output_tokens", "reasoning_tokens")


class Replay:
    """The graph that the events so far describe."""

    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}
        self.fields: dict[str, Any] = {}
        self.applied = 0
        self.ended = False
        self.calls: dict[int, Event] = {}
        self._edges: list[Edge] = []
        self._meta: dict[str, Any] = {}
        self._owners: dict[int, int] = {}

    def apply(self, event: Event) -> None:
        match event:
            case {"fields": dict(fields)}:
                self._meta.update(fields.get("meta", {}))
                self.fields.update({name: value for name, value in fields.items() if name != "meta"})
                self.ended = "end" in event
            case {"call": int(number), "about": dict(about)}:
                self.calls[number] = about
            case {"thought": int(id), "node": dict(node), "parents": list(parents), "kind": kind}:
                self.nodes[id] = Node(id, **node)
                self._edges += [Edge(parent, id, kind) for parent in parents]
                self._owners.update(dict.fromkeys(event["calls"], id))
            case {"update": int(id), "node": dict(changes)}:
                meta = {**self.nodes[id].meta, **changes.get("meta", {})}
                self.nodes[id] = replace(self.nodes[id], **{**changes, "meta": meta})
                self._owners.update(dict.fromkeys(event["calls"], id))
            case _:
                raise ValueError("it is not an event")
        self.applied += 1

    def trace(self) -> Trace:
        calls_of: dict[int | None, list[Event]] = {}
        for number, call in self.calls.items():
            calls_of.setdefault(self._owners.get(number), []).append(call)
        nodes = [
            replace(node, meta={**node.meta, "calls": calls_of[id]}) if id in calls_of else node
            for id, node in self.nodes.items()
        ]
        meta = {**self._meta, "model_calls": len(self.calls)}
        if None in calls_of:
            meta["other_calls"] = calls_of[None]
        fields = self._from_calls() | self.fields
        if fields.get("created_at"):
            fields["created_at"] = datetime.fromisoformat(fields["created_at"])
        return Trace(nodes, self._edges, kind="graph", format="recorder", meta=meta, **fields)

    def _from_calls(self) -> dict[str, Any]:
        def reported(name: str) -> list[Any]:
            return [call[name] for call in self.calls.values() if name in call]

        fields = {name: sum(counts) for name in TOKEN_FIELDS if (counts := reported(name))}
        shared = {name: set(reported(name)) for name in ("model", "temperature")}
        return fields | {name: values.pop() for name, values in shared.items() if len(values) == 1}
