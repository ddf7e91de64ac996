"""pydantic-ai's message history: requests and responses, whose parts have a `part_kind`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader, run_reader
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping, mappings
from dotstore_plugins.readers.turns import LoggedEpisode, short_hash

_HOLDERS = ("messages", "all_messages", "history")


def _matches(message: dict[str, Any]) -> bool:
    return message.get("kind") in ("request", "response") and "part_kind" in mapping(dig(message, "parts", 0))


def _episodes(history: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    for conversation, group in groupby(history, lambda message: message.get("conversation_id")):
        own = list(group)
        messages = [said for message in own for said in _messages(message)]
        yield LoggedEpisode(messages, {"episode": conversation or short_hash(own[0])})


def _messages(message: dict[str, Any]) -> Iterator[chat.Message]:
    parts = mappings(message.get("parts"))
    if message.get("kind") == "response":
        counts = mapping(message.get("usage"))
        yield chat.assistant(
            [_said(part) for part in parts if part.get("part_kind") in ("text", "thinking")],
            calls=[
                chat.call(part.get("tool_name"), part.get("args"), part.get("tool_call_id"))
                for part in parts
                if str(part.get("part_kind")).endswith("tool-call")
            ],
            response_id=id(message),
            model=message.get("model_name"),
            timestamp=message.get("timestamp"),
            finish_reason=message.get("finish_reason"),
            usage=chat.usage(
                first(counts, "input_tokens", "request_tokens"),
                first(counts, "output_tokens", "response_tokens"),
                counts.get("output_reasoning_tokens") or dig(counts, "details", "reasoning_tokens") or None,
            ),
        )
    for part in parts:
        kind, content = str(part.get("part_kind")), part.get("content")
        if kind == "system-prompt":
            yield chat.system(content)
        elif kind == "user-prompt" or (kind == "retry-prompt" and not part.get("tool_name")):
            yield chat.user(content, injected=kind == "retry-prompt")
        elif kind == "retry-prompt" or kind.endswith("tool-return"):
            is_error = kind == "retry-prompt" or part.get("outcome", "success") != "success"
            yield chat.result(content, part.get("tool_call_id"), is_error, name=part.get("tool_name"))


def _said(part: dict[str, Any]) -> dict[str, Any]:
    return {"type": part["part_kind"], "text": part.get("content"), "signature": part.get("signature")}


def _held(run: dict[str, Any]) -> list[dict[str, Any]]:
    return mappings(decoded(first(run, *_HOLDERS)))


READERS = [
    event_reader(
        "pydantic-ai",
        "pydantic-ai's message history",
        _episodes,
        keys=("parts",),
        matches=_matches,
        goes_on=lambda message: "parts" in message,
    ),
    run_reader(
        "pydantic-ai-run",
        "pydantic-ai's message history under a key",
        lambda record: _episodes(_held(record.value), record),
        keys=_HOLDERS,
        matches=lambda run: _matches(mapping(dig(first(run, *_HOLDERS), 0))),
    ),
]
