"""Chunks of Gemini's generateContent, in the API's camel case or the Python SDK's snake case."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, mappings, spelled
from dotstore_plugins.readers.responses import PROVIDERS, Body
from dotstore_plugins.readers.streams.events import StreamFormat, concatenated, grouped, merged, untangled


def _progress(chunk: Any) -> tuple[Any, bool, bool]:
    candidate = dig(chunk, "candidates", 0)
    parts = mappings(dig(candidate, "content", "parts"))
    adds = any(part.get("text") or spelled(part, "function_call") for part in parts)
    return dig(candidate, "index") or 0, adds, bool(spelled(candidate, "finish_reason"))


def _is_open(chunk: Any) -> bool:
    return isinstance(dig(chunk, "candidates", 0), dict) and not _progress(chunk)[2]


def _is_event(chunk: Body, before: Any) -> bool:
    if not PROVIDERS["gemini"].matches(chunk):
        return False
    own_id = spelled(chunk, "response_id")
    choice, adds, _ = _progress(chunk)
    goes_on = (
        own_id and own_id == spelled(before, "response_id") and (not adds or choice != _progress(before)[0])
    )
    return _is_open(chunk) or _is_open(before) or bool(goes_on)


def _bodies(events: list[Body]) -> Iterator[Body]:
    for stream in untangled(events, lambda chunk: spelled(chunk, "response_id"), _progress):
        pieces = (candidate for chunk in stream for candidate in mappings(chunk.get("candidates")))
        by_choice = grouped(pieces, lambda candidate: candidate.get("index") or 0)
        yield {
            **merged(stream),
            "candidates": [{**merged(own), "content": _content(own)} for own in by_choice],
        }


def _content(candidates: list[Body]) -> Body:
    parts = [part for candidate in candidates for part in mappings(dig(candidate, "content", "parts"))]
    texts = [
        {
            "thought": thought,
            "text": concatenated(p.get("text") for p in parts if bool(p.get("thought")) == thought),
        }
        for thought in (True, False)
    ]
    return {"parts": [*texts, *({**part, "text": None} for part in parts)]}


STREAM = StreamFormat("gemini", _is_event, _bodies, keys=())
