"""Events of the Responses API."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import first, mapping
from dotstore_plugins.readers.responses import Body
from dotstore_plugins.readers.streams.events import (
    StreamFormat,
    concatenated,
    cut,
    event_type,
    grouped,
    merged,
)


def _is_event(event: Body, before: Any) -> bool:
    follows_one = event_type(mapping(before)).startswith("response.")
    return event_type(event).startswith("response.") or (event_type(event) == "error" and follows_one)


def _bodies(events: list[Body]) -> Iterator[Body]:
    for stream in cut(events, _begins):
        body = merged(mapping(event.get("response")) for event in stream)
        yield body if body.get("output") else {**body, "output": _output(stream)}


def _begins(event: Body, before: Body) -> bool:
    """A script may keep only the last event of each call."""
    ended = event_type(before) in ("response.completed", "response.incomplete", "response.failed")
    return event_type(event) == "response.created" or (ended and event_type(event) != "response.done")


def _output(stream: list[Body]) -> list[Body]:
    """For a stream that never got to repeat its output whole."""
    events = [event for event in stream if "item" in event or event_type(event).endswith(".delta")]
    by_item = grouped(events, lambda event: event.get("output_index", event_type(event)))
    return [item for own in by_item for item in _items(own)]


def _items(events: list[Body]) -> list[Body]:
    if done := [event["item"] for event in events if event_type(event) == "response.output_item.done"]:
        return done
    item = merged(mapping(event.get("item")) for event in events)
    deltas = [event for event in events if "delta" in event]
    for own in grouped(
        deltas, lambda event: (event_type(event), first(event, "summary_index", "content_index"))
    ):
        kind, text = event_type(own[0]), concatenated(event["delta"] for event in own)
        if kind.endswith(("_text.delta", "refusal.delta", "transcript.delta")):
            key = "summary" if "summary" in kind else "content"
            item.setdefault("type", "reasoning" if "reasoning" in kind else "message")
            item[key] = [*item.get(key, []), text]
        elif "_call" in kind:
            item["arguments"] = text
    return [item]


STREAM = StreamFormat("openai-responses", _is_event, _bodies)
