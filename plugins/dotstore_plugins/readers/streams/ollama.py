"""Lines of Ollama's chat and generate streams."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, first, mapping, mappings
from dotstore_plugins.readers.responses import PROVIDERS, Body
from dotstore_plugins.readers.streams.events import StreamFormat, concatenated, cut, merged


def _is_event(event: Body, before: Any) -> bool:
    return PROVIDERS["ollama"].matches(event) and (event["done"] is False or dig(before, "done") is False)


def _begins(event: Body, before: Body) -> bool:
    """The lines have no id, so only another model shows that a stream was cut off."""
    return bool(before.get("done")) or event.get("model") != before.get("model")


def _bodies(events: list[Body]) -> Iterator[Body]:
    for stream in cut([event for event in events if "done" in event], _begins):
        parts = [mapping(event.get("message")) or event for event in stream]
        message = {
            "content": concatenated(first(part, "content", "response") for part in parts),
            "thinking": concatenated(part.get("thinking") for part in parts),
            "tool_calls": [call for part in parts for call in mappings(part.get("tool_calls"))],
        }
        body = {**merged(stream), "message": message}
        yield {"done_reason": "stop" if body.get("done") else None, **body}


STREAM = StreamFormat("ollama", _is_event, _bodies, keys=())
