"""OpenTelemetry exports as JSON. Each call to a model, in GenAI or OpenInference attributes, is a trace."""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping, mappings, present
from dotstore_plugins.readers.messages import Turn, is_messages, is_thought, problem_in, role_of
from dotstore_plugins.readers.responses import provider_of

_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
_MODEL_CALLS = ("chat", "text_completion", "generate_content", "completion")
_INDEXED = re.compile(r"(\d+)\.(?:message\.|message_content\.)?(.+)")
_FIELDS = {
    "model": ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model", "ai.model.id"),
    "temperature": ("gen_ai.request.temperature",),
    "episode": ("gen_ai.conversation.id", "session.id"),
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "llm.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
    ),
}


def recognises(record: Record) -> bool:
    """One resource's spans. An export is a list of these, which is taken apart like any other."""
    value = record.value
    return isinstance(value, dict) and (not value.keys().isdisjoint(_SCOPES) or _is_printed_span(value))


def _is_printed_span(value: dict[str, Any]) -> bool:
    """As an SDK's console exporter writes one."""
    return "attributes" in value and "span_id" in mapping(value.get("context"))


def read(record: Record) -> Iterator[Sample]:
    if not recognises(record):
        raise ReadError("this is not an OTLP export: it has no scopeSpans")
    service = _attributes(mapping(record.value.get("resource"))).get("service.name")
    calls = [
        (span, list(_samples(span, attributes, service, record)))
        for span in _spans(record.value)
        if _is_model_call(attributes := _attributes(span))
    ]
    # A framework and the client inside it may each record the same call.
    repeated = {
        (_hex(first(span, "parentSpanId", "parent_span_id")), sample.reply)
        for span, samples in calls
        for sample in samples
    }
    for _, samples in calls:
        for sample in samples:
            is_outer = sample.record_id is not None and (sample.record_id, sample.reply) in repeated
            if not is_outer:
                yield sample


def _spans(resource: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if _is_printed_span(resource):
        yield resource | resource["context"]
    for scope in mappings(first(resource, *_SCOPES)):
        yield from mappings(scope.get("spans"))
        yield from _logged_calls(mappings(first(scope, "logRecords", "log_records")))


def _logged_calls(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Events that were exported as logs, gathered into a span for each call."""
    spans: list[dict[str, Any]] = []
    latest: dict[str, dict[str, Any]] = {}
    for entry in entries:
        attributes = _attributes(entry)
        name = first(entry, "eventName", "event_name") or attributes.get("event.name")
        entry = {**entry, "start_time": first(entry, "timeUnixNano", "time_unix_nano")}
        if name not in ("gen_ai.user.message", "gen_ai.choice"):
            spans.append(entry)
            continue
        key = str(first(entry, "spanId", "span_id"))
        if key not in latest or name != dig(latest[key], "events", -1, "name") == "gen_ai.choice":
            latest[key] = {**entry, "attributes": {"gen_ai.operation.name": "chat"}, "events": []}
            spans.append(latest[key])
        latest[key]["events"].append({"name": name, "attributes": mapping(_plain(entry.get("body")))})
    return spans


def _is_model_call(attributes: Mapping[str, Any]) -> bool:
    """The spans of agents and chains repeat what their calls said."""
    if kind := attributes.get("openinference.span.kind"):
        return str(kind).upper() == "LLM"
    if operation := attributes.get("ai.operationId"):
        return str(operation).endswith((".doGenerate", ".doStream"))
    if operation := first(attributes, "gen_ai.operation.name", "llm.request.type"):
        return operation in _MODEL_CALLS
    return any(key.startswith(("gen_ai.completion", "gen_ai.output.messages")) for key in attributes)


def _samples(
    span: dict[str, Any], attributes: dict[str, Any], service: Any, record: Record
) -> Iterator[Sample]:
    events = [(event.get("name"), _attributes(event)) for event in mappings(span.get("events"))]
    attributes = {key: value for _, held in events for key, value in held.items()} | attributes
    trace_id, span_id = _hex(first(span, "traceId", "trace_id")), _hex(first(span, "spanId", "span_id"))
    body = decoded(attributes.get("output.value"))
    provider = provider_of(body)
    raw = list(provider.samples(body)) if provider and not body.get("error") else []
    fields = {
        "created_at": first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time"),
        "episode": trace_id,
        "problem": _problem(attributes, events),
        "temperature": dig(decoded(attributes.get("llm.invocation_parameters")), "temperature"),
        "finish_reason": dig(attributes.get("gen_ai.response.finish_reasons"), 0)
        or attributes.get("llm.finish_reason"),
        **present({name: first(attributes, *keys) for name, keys in _FIELDS.items()}),
    }
    meta = {"trace_id": trace_id, "span_id": span_id, "span": span.get("name"), "service": service}
    meta["error"] = dig(span, "status", "message") or None
    if raw:  # The provider's own body has reasoning that the attributes often leave out.
        for sample in raw:
            known = {**sample.fields, **present(fields)}
            yield Sample(
                reply=sample.reply,
                reasoning=sample.reasoning,
                fields=known,
                meta=present(meta),
                record_id=span_id,
            )
        return
    outputs = _outputs(attributes, events)
    if not outputs:
        record.warn(
            "has model calls with no text: turn on the capture of message content in the instrumentation"
        )
    turn = Turn()
    for number, message in enumerate(outputs or [{}], 1):
        turn.add_message(message)
        if not is_thought(message) or number == len(outputs):
            finish = {"finish_reason": message.get("finish_reason") or fields["finish_reason"]}
            yield turn.sample(fields | finish, meta, span_id)
            turn = Turn()


def _problem(attributes: Mapping[str, Any], events: list[tuple[Any, dict[str, Any]]]) -> Any:
    asked = [{"role": "user", **held} for name, held in events if name == "gen_ai.user.message"]
    return problem_in(
        _indexed(attributes, "llm.input_messages.")
        or _indexed(attributes, "gen_ai.prompt.")
        or [{**message, "content": decoded(message.get("content"))} for message in asked]
        or first(attributes, "gen_ai.input.messages", "gen_ai.prompt", "ai.prompt.messages", "input.value")
    )


def _outputs(attributes: Mapping[str, Any], events: list[tuple[Any, dict[str, Any]]]) -> list[dict[str, Any]]:
    if messages := _indexed(attributes, "llm.output_messages.") or _indexed(attributes, "gen_ai.completion."):
        return messages
    said = {
        "content": attributes.get("ai.response.text"),
        "reasoning": attributes.get("ai.response.reasoning"),
    }
    if any(said.values()):
        return [said]
    choices = [{**held, "content": held.get("message")} for name, held in events if name == "gen_ai.choice"]
    given = first(attributes, "gen_ai.output.messages", "gen_ai.completion", "output.value")
    for held in [{"content": given}] if given is not None and not choices else choices:
        value = decoded(first(held, "content"))
        if is_messages(value) or role_of(value):
            messages += mappings(value if isinstance(value, list) else [value])
        else:
            messages.append({**held, "content": value if dig(value, 0, "text") else held["content"]})
    return messages


def _indexed(attributes: Mapping[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that was flattened into keys such as `prefix.0.role`."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and (match := _INDEXED.fullmatch(key, len(prefix))):
            items.setdefault(int(match[1]), {})[match[2]] = value
    for item in items.values():
        parts = decoded(item.get("content"))
        if contents := _indexed(item, "contents.") or (dig(parts, 0, "type") and parts):
            item["content"] = contents
        if names := [
            name for key, name in item.items() if key.startswith("tool_calls.") and key.endswith(".name")
        ]:
            item["tool_calls"] = [{"name": name} for name in names]
    return [items[index] for index in sorted(items)]


def _attributes(holder: Mapping[str, Any]) -> dict[str, Any]:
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
        return _attributes({"attributes": dig(held, "values")})
    return held


def _hex(identifier: Any) -> str | None:
    """OTLP asks for hex, but protobuf's own JSON writer gives base64."""
    if isinstance(identifier, str) and re.fullmatch(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==", identifier):
        return base64.b64decode(identifier).hex()
    return None if identifier is None else str(identifier)


READERS = [
    Reader(
        "otlp",
        "1",
        read,
        recognises=recognises,
        description="OTLP JSON with GenAI or OpenInference spans",
        priority=30,
        keys=(*_SCOPES, "attributes"),
    )
]
