"""Native JSON with `nodes`: a graph written by hand or by a script, or any exported trace."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from dotstore import FIELDS, Annotation, Reader, ReadError, Record, Sample, ToolCall
from dotstore_plugins.readers.graphs.declared import build_trace, take_graph, take_meta
from dotstore_plugins.readers.graphs.values import as_list, as_mapping, optional_text

_KINDS = ("chain", "graph")
_KEYS = frozenset({*FIELDS, "nodes", "edges", "entrypoints", "statuses", "meta", "id"})
_REPLIES = frozenset({"response", "completion", "reply", "reasoning", "model_output"})
_THOUGHTS = frozenset({"text", "content", "thought", "role"})


def recognises(record: Record) -> bool:
    value = record.value
    nodes = value.get("nodes") if isinstance(value, dict) else None
    if not isinstance(nodes, list | dict):
        return False
    if value.get("kind") in _KINDS:
        return True
    if held := [
        node for node in (nodes.values() if isinstance(nodes, dict) else nodes) if isinstance(node, dict)
    ]:
        # Beside a reply, nodes that say nothing are the graph that the question is about.
        return _REPLIES.isdisjoint(value) or any(not _THOUGHTS.isdisjoint(node) for node in held)
    # A bare list of numbers or names is more likely to be part of a puzzle about graphs.
    return _KEYS.issuperset(value)


def read(record: Record) -> Iterator[Sample]:
    given = dict(as_mapping(record.value, "a native record"))
    if "nodes" not in given:
        raise ReadError("a native graph needs nodes")
    exported = given.get("kind") in _KINDS or _is_digest(given.get("digest"))
    parts: dict[str, Any] = _take_exported(given) if exported else {"format": "native"}
    parts.setdefault("kind", "graph" if "edges" in given else "")
    fields = {name: given.pop(name) for name in FIELDS if name in given}
    if exported:
        parts |= _take_typed(fields)
    parts |= take_graph(given)
    record_id = optional_text(given.get("id"))
    parts["meta"] |= take_meta(given)
    yield Sample(graph=build_trace(parts), fields=fields, record_id=record_id)


def _is_digest(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch("[0-9a-f]{64}", value) is not None


def _take_exported(given: dict[Any, Any]) -> dict[str, Any]:
    parts: dict[str, Any] = {
        "format": optional_text(given.pop("format", "native")),
        "reader_version": optional_text(given.pop("reader_version", None)),
        "annotations": [_annotation(note) for note in as_list(given.pop("annotations", None), "annotations")],
    }
    if calls := as_list(given.pop("tool_calls", None), "tool_calls"):
        parts["tool_calls"] = list(map(_tool_call, calls))
    if given.get("kind") in _KINDS:
        parts["kind"] = given.pop("kind")
    if _is_digest(given.get("digest")):
        parts["digest"] = given.pop("digest")
    return parts


def _take_typed(fields: dict[str, Any]) -> dict[str, Any]:
    """The values that are as `export` writes them. They must come back exactly, so nothing may tidy them."""
    typed = {name: value for name, value in fields.items() if type(value) is FIELDS[name]}
    if type(fields.get("temperature")) is int:  # jq and JavaScript write 1.0 as 1.
        typed["temperature"] = fields["temperature"]
    with suppress(KeyError, TypeError, ValueError):
        if (when := datetime.fromisoformat(fields["created_at"])).tzinfo:
            typed["created_at"] = when
    for name in typed:
        del fields[name]
    return typed


def _tool_call(call: Any) -> ToolCall:
    try:
        return ToolCall(**as_mapping(call, "a tool call"))
    except (TypeError, ValueError) as error:
        raise ReadError(f"in tool_calls: {error}") from error


def _annotation(note: Any) -> Annotation:
    given = as_mapping(note, "an annotation")
    when = given.get("created_at")
    try:
        return Annotation(
            given.get("name", ""),
            given.get("value"),
            given.get("node_id"),
            given.get("author"),
            datetime.fromisoformat(when) if isinstance(when, str) else when,
        )
    except ValueError as error:
        raise ReadError(f"in annotations: {error}") from error


READER = Reader(
    "native-graph",
    "1",
    read,
    recognises=recognises,
    description="Native JSON with nodes and edges, and whatever `export` writes",
    priority=50,
    keys=("nodes",),
)
