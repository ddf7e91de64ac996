"""A trace as native JSON, which the `native` reader turns back into an equal trace."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from dotstore.model.clean import clean_json
from dotstore.model.trace import FIELDS, Trace


def to_native(trace: Trace) -> dict[str, Any]:
    """The trace with its digest and annotations, and without plugin results."""
    columns = ("digest", "kind", "format", "reader_version", *FIELDS, "meta")
    record = _present(trace._without_plugins_grade(), columns)
    record["nodes"] = [_whole(node) for node in trace.nodes]
    if trace.entrypoints:
        record["entrypoints"] = trace.entrypoints
    for name in ("edges", "statuses", "tool_calls", "annotations"):
        if items := getattr(trace, name):
            record[name] = [_whole(item) for item in items]
    native: dict[str, Any] = clean_json(record)
    return native


def _whole(item: Any) -> dict[str, Any]:
    return _present(item, (field.name for field in fields(item)))


def _present(item: Any, names: Iterable[str]) -> dict[str, Any]:
    return {
        name: value
        for name in names
        if (value := getattr(item, name)) is not None and (value != {} or name == "arguments")
    }
