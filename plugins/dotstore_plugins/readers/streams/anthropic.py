"""Events of Anthropic's Messages API, raw or as its SDK's stream helper gives them."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, mapping, present
from dotstore_plugins.readers.responses import Body
from dotstore_plugins.readers.streams.events import (
    StreamFormat,
    concatenated,
    cut,
    event_type,
    grouped,
    merged,
)

_EVENTS = ("message_start", "message_delta", "message_stop", "content_block_")
#: The stream helper follows each delta with an event that repeats it.
_HELPER_EVENTS = ("text", "thinking", "signature", "input_json", "citation", "compaction")


def _is_event(event: Body, before: Any) -> bool:
    is_repeat = event_type(event) in _HELPER_EVENTS and dig(before, "type") == "content_block_delta"
    return event_type(event).startswith((*_EVENTS, "ping")) or is_repeat


def _bodies(events: list[Body]) -> Iterator[Body]:
    events = [event for event in events if event_type(event).startswith(_EVENTS)]
    for stream in cut(events, lambda event, _: event_type(event) == "message_start"):
        body = dict(mapping(stream[0].get("message")))
        usage = {**mapping(body.get("usage")), "output_tokens": None}
        for event in stream:
            if event_type(event) == "message_delta":
                body |= present(mapping(event.get("delta")))
                usage |= present(mapping(event.get("usage")))
        parts = [
            event for event in stream if event_type(event) in ("content_block_start", "content_block_delta")
        ]
        blocks = [_block(own) for own in grouped(parts, lambda event: event.get("index"))]
        for block in blocks:
            if block.get("type") == "fallback":  # The model that was asked declined, and another answered.
                body["model"] = dig(block, "to", "model") or body.get("model")
        yield {**body, "content": blocks, "usage": usage}


def _block(events: list[Body]) -> Body:
    block = merged(mapping(event.get("content_block")) for event in events)
    pieces = [mapping(event.get("content_block") or event.get("delta")) for event in events]
    for key, kind in (("text", "text"), ("thinking", "thinking"), ("signature", "thinking")):
        if any(key in piece for piece in pieces):
            block = {"type": kind, **block, key: concatenated(piece.get(key) for piece in pieces)}
    if arguments := concatenated(piece.get("partial_json") for piece in pieces):
        block["input"] = arguments
    return block


STREAM = StreamFormat("anthropic", _is_event, _bodies)
