"""Events of Gemini's Interactions API."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, mapping
from dotstore_plugins.readers.responses import Body
from dotstore_plugins.readers.streams.events import (
    StreamFormat,
    concatenated,
    cut,
    event_type,
    grouped,
    merged,
)


def _kind(event: Body) -> str:
    return event_type(event, "event_type")


def _is_event(event: Body, before: Any) -> bool:
    is_step = _kind(event) in ("step.start", "step.delta", "step.stop") and "index" in event
    return is_step or (_kind(event).startswith("interaction.") and "interaction" in event)


def _bodies(events: list[Body]) -> Iterator[Body]:
    for stream in cut(events, lambda event, _: _kind(event) == "interaction.created"):
        body = {"status": "in_progress", **merged(mapping(event.get("interaction")) for event in stream)}
        by_step = grouped((event for event in stream if "index" in event), lambda event: event["index"])
        yield body if body.get("steps") else {**body, "steps": [_step(own) for own in by_step]}


def _step(events: list[Body]) -> Body:
    step = merged(mapping(event.get("step")) for event in events)
    deltas = [mapping(event.get("delta")) for event in events]
    pieces = {
        "content": [dig(step, "content", 0, "text"), *(delta.get("text") for delta in deltas)],
        "summary": [dig(step, "summary", 0, "text"), *(dig(delta, "content", "text") for delta in deltas)],
        "arguments": [delta.get("arguments") for delta in deltas],
    }
    texts = {key: text for key, own in pieces.items() if (text := concatenated(own))}
    return step | merged({"result": delta.get("result")} for delta in deltas) | texts


STREAM = StreamFormat("gemini-interactions", _is_event, _bodies, keys=("event_type",), version="1")
