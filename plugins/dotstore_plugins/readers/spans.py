"""The spans in OpenTelemetry's JSON, however it was exported."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from dotstore_plugins.readers.json_access import dig, first, mapping, mappings

SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
#: The events that each hold one message of a prompt.
EVENT_ROLES = {f"gen_ai.{role}.message": role for role in ("system", "user", "assistant", "tool")}
_EXPORTS = ("resourceSpans", "resource_spans", "resourceLogs", "resource_logs", "batches")


def holds_spans(value: Any) -> bool:
    """One resource's spans. An export is a list of these, which is taken apart like any other."""
    if not isinstance(value, dict):
        return False
    return not value.keys().isdisjoint(SCOPES) or _is_printed(value) or _is_printed(dig(value, "spans", 0))


def _is_printed(value: Any) -> bool:
    """A span or a log record, as an SDK's console exporter writes one."""
    if not isinstance(value, dict) or "attributes" not in value:
        return False
    return "span_id" in mapping(value.get("context")) or {"span_id", "body", "severity_text"} <= value.keys()


def spans_in(value: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if _is_printed(value):
        is_span = "context" in value
        yield from [value | value["context"]] if is_span else _logged_calls([value])
    for inner in mappings(first(value, *_EXPORTS, "spans")):
        yield from spans_in(inner)
    for scope in mappings(first(value, *SCOPES)):
        yield from mappings(scope.get("spans"))
        yield from _logged_calls(mappings(first(scope, "logRecords", "log_records")))


def _logged_calls(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Events that were exported as logs, gathered into a span for each call."""
    spans: list[dict[str, Any]] = []
    latest: dict[str, dict[str, Any]] = {}
    for entry in entries:
        attributes = attributes_of(entry)
        name = first(entry, "eventName", "event_name") or attributes.get("event.name")
        entry = {**entry, "start_time": first(entry, "timeUnixNano", "time_unix_nano", "timestamp")}
        if name not in EVENT_ROLES and name != "gen_ai.choice":
            spans.append(entry)
            continue
        key = str(first(entry, "spanId", "span_id"))
        if key not in latest or name != dig(latest[key], "events", -1, "name") == "gen_ai.choice":
            latest[key] = {**entry, "attributes": {"gen_ai.operation.name": "chat"}, "events": []}
            spans.append(latest[key])
        latest[key]["events"].append({"name": name, "attributes": _body(entry)})
    return spans


def _body(entry: dict[str, Any]) -> dict[str, Any]:
    """A console exporter prints the body as it is, and not as a typed value."""
    return mapping(entry.get("body") if _is_printed(entry) else _plain(entry.get("body")))


def failure_of(span: Mapping[str, Any], attributes: Mapping[str, Any]) -> str | None:
    """Why the span's work failed, if it did."""
    status = mapping(span.get("status"))
    is_error = str(first(status, "code", "status_code")).upper() in ("2", "STATUS_CODE_ERROR", "ERROR")
    if not (is_error or attributes.get("error.type")):
        return None
    told = first(status, "message", "description") or first(attributes, "exception.message", "error.type")
    return str(told or "no cause is given")


def attributes_of(holder: Mapping[str, Any]) -> dict[str, Any]:
    held = holder.get("attributes")
    if isinstance(held, dict):
        return held
    return {str(pair.get("key")): _plain(pair.get("value")) for pair in mappings(held)}


def _plain(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kind, held = next(iter(value.items()), ("", None))
    if kind in ("arrayValue", "array_value"):
        return [_plain(item) for item in dig(held, "values") or ()]
    if kind in ("kvlistValue", "kvlist_value"):
        return attributes_of({"attributes": dig(held, "values")})
    return held


def hex_id(identifier: Any) -> str | None:
    """OTLP asks for hex, but protobuf's own JSON writer gives base64."""
    if isinstance(identifier, str) and re.fullmatch(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==", identifier):
        return base64.b64decode(identifier).hex()
    return None if identifier is None else str(identifier)
