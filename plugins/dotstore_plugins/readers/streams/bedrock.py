"""Events of Amazon Bedrock's ConverseStream. Each is an object with one key, which says what it is."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, first, mapping
from dotstore_plugins.readers.responses import Body
from dotstore_plugins.readers.streams.events import StreamFormat, concatenated, cut, grouped, merged

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop")


def _is_event(event: Body, before: Any) -> bool:
    return first(event, *_EVENTS) is not None or (
        list(event) == ["metadata"] and "messageStop" in mapping(before)
    )


def _error_in(event: Body) -> Any:
    return next((held or key for key, held in event.items() if key.endswith("Exception")), None)


def _bodies(events: list[Body]) -> Iterator[Body]:
    for stream in cut(events, lambda event, _: "messageStart" in event):
        parts = [
            part
            for event in stream
            if (part := mapping(first(event, "contentBlockStart", "contentBlockDelta")))
        ]
        content = [_block(own) for own in grouped(parts, lambda part: part.get("contentBlockIndex"))]
        last = merged(stream)
        yield {
            "output": {"message": {"content": content}},
            "stopReason": dig(last, "messageStop", "stopReason"),
            "usage": dig(last, "metadata", "usage"),
        }


def _block(parts: list[Body]) -> Body:
    start = merged(mapping(part.get("start")) for part in parts)
    deltas = [mapping(part.get("delta")) for part in parts]
    if "toolUse" in start:
        arguments = concatenated(dig(delta, "toolUse", "input") for delta in deltas)
        return {"toolUse": {**start["toolUse"], "input": arguments or None}}
    if "toolResult" in start:
        content = [piece for delta in deltas for piece in delta.get("toolResult") or ()]
        return {"toolResult": {**start["toolResult"], "content": content}}
    if any("reasoningContent" in delta for delta in deltas):
        thought = concatenated(dig(delta, "reasoningContent", "text") for delta in deltas)
        return {"reasoningContent": {"reasoningText": {"text": thought}}}
    return {"text": concatenated(delta.get("text") for delta in deltas)}


STREAM = StreamFormat("bedrock", _is_event, _bodies, (*_EVENTS, "metadata"), _error_in, version="1")
