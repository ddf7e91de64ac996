"""Chunks of chat completions and text completions."""

from collections.abc import Iterator
from typing import Any

from dotstore_plugins.readers.json_access import dig, first, mapping, mappings
from dotstore_plugins.readers.responses import Body
from dotstore_plugins.readers.streams.events import (
    StreamFormat,
    concatenated,
    event_type,
    grouped,
    merged,
    untangled,
)

#: The SDK's stream helper follows each chunk with events that repeat it.
_HELPER_EVENTS = tuple(
    f"{what}.{stage}"
    for what in (
        "content",
        "refusal",
        "tool_calls.function.arguments",
        "logprobs.content",
        "logprobs.refusal",
    )
    for stage in ("delta", "done")
)


def _chunk(event: Body) -> Body:
    """OpenAI's stream helper and Mistral's SDK wrap each chunk."""
    return event if "choices" in event else mapping(first(event, "chunk", "data"))


def _is_event(event: Body, before: Any) -> bool:
    if event_type(event) in _HELPER_EVENTS:
        return True
    chunk = _chunk(event)
    if "choices" not in chunk:
        return False
    if chunk.get("object") == "chat.completion.chunk" or "delta" in mapping(dig(chunk, "choices", 0)):
        return True
    # Azure opens with a chunk of filter results, and text completions have no delta.
    is_opening = chunk["choices"] == [] and (chunk.get("object") == "" or "prompt_filter_results" in chunk)
    same_call = [other for other in (chunk, before) if dig(other, "id") == chunk.get("id")]
    is_usage = chunk["choices"] == [] and len(same_call) == 2 and chunk.get("object") == "text_completion"
    return (
        is_opening
        or is_usage
        or any(
            dig(other, "choices", 0, "finish_reason") is None and dig(other, "object") == "text_completion"
            for other in same_call
        )
    )


def _bodies(events: list[Body]) -> Iterator[Body]:
    chunks = [chunk for chunk in map(_chunk, events) if "choices" in chunk]
    ids = [str(chunk["id"]) for chunk in chunks if chunk.get("id")]
    by_id = len(set(ids)) < len(ids)  # Some servers give each chunk an id of its own.
    return map(_body, untangled(chunks, lambda chunk: by_id and chunk.get("id"), _progress))


def _progress(chunk: Body) -> tuple[Any, bool, bool]:
    choice = mapping(dig(chunk, "choices", 0))
    adds = any(mapping(choice.get("delta")).values()) and not chunk.get("usage")
    return choice.get("index") or 0, adds, bool(choice.get("finish_reason"))


def _body(chunks: list[Body]) -> Body:
    pieces = (choice for chunk in chunks for choice in mappings(chunk.get("choices")))
    by_choice = grouped(pieces, lambda choice: choice.get("index") or 0)
    choices = [{**merged(own), "message": _message(own)} for own in by_choice]
    choices.sort(key=lambda choice: str(choice.get("index") or 0).zfill(6))
    created = next((chunk["created"] for chunk in chunks if chunk.get("created")), None)
    return {**merged(chunks), "created": created, "choices": choices}


def _message(choices: list[Body]) -> Body:
    """Pieces are joined as they came, since one may be only the space between two words."""
    thinking: list[Any] = []
    summary: list[Any] = []
    reply: list[Any] = []
    others: list[Body] = []
    deltas = [mapping(choice.get("delta")) or {"content": choice.get("text")} for choice in choices]
    for delta in deltas:
        content = delta.get("content") or delta.get("refusal") or dig(delta, "audio", "transcript")
        typed: list[Any] = []
        for part in content if isinstance(content, list) else [content]:
            if not isinstance(part, dict) or part.get("type") in (None, "text"):
                reply.append(_text(part))
            elif part.get("type") in ("thinking", "reasoning"):
                typed.append(_text(first(part, "thinking", "reasoning", "text", "summary")))
            else:
                others.append(part)
        details = mappings(delta.get("reasoning_details") or delta.get("thinking_blocks"))
        is_summary = any(
            p.get("type") == "reasoning.summary" or "gemini" in str(p.get("format")) for p in details
        )
        plain = [delta.get(key) for key in ("reasoning_content", "reasoning", "thinking", "reasoning_text")]
        spellings = (
            *plain,
            concatenated(first(p, "text", "summary", "thinking") for p in details),
            concatenated(typed),
        )
        (summary if is_summary else thinking).append(next(filter(None, map(_text, spellings)), ""))
        others += [
            part for part in details if part.get("type") in ("reasoning.encrypted", "redacted_thinking")
        ]
    return {
        "content": [concatenated(reply), *others],
        "reasoning": concatenated(thinking),
        "reasoning_details": [{"type": "reasoning.summary", "summary": concatenated(summary)}],
        "tool_calls": _calls(deltas),
    }


def _text(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return concatenated(part.get("text") if isinstance(part, dict) else part for part in parts)


def _calls(deltas: list[Body]) -> list[Body]:
    """A call's first piece has its id and name. Some servers give every call the index 0."""
    calls: list[list[Body]] = []
    by_index: dict[str, list[Body]] = {}
    for delta in deltas:
        legacy = [{"function": delta["function_call"]}] if delta.get("function_call") else []
        for piece in mappings(delta.get("tool_calls")) or legacy:
            index = str(piece.get("index"))
            own = by_index.get(index)
            is_named = dig(piece, "function", "name")
            if own is None or (is_named and piece.get("id") not in (None, "", own[0].get("id"))):
                calls.append(own := [])
                by_index[index] = own
            own.append(piece)
    return [_call(pieces) for pieces in calls]


def _call(pieces: list[Body]) -> Body:
    functions = [mapping(first(piece, "function", "custom")) for piece in pieces]
    arguments = [first(function, "arguments", "input") for function in functions]
    whole = concatenated(arguments) or next(filter(None, arguments), None)
    return {"id": merged(pieces[::-1]).get("id"), "name": merged(functions).get("name"), "arguments": whole}


STREAM = StreamFormat("openai-chat", _is_event, _bodies, keys=("type", "data"))
