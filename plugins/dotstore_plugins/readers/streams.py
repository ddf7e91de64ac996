"""Streamed replies. Each stream's events are put together into the body that would have been sent whole."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, present
from dotstore_plugins.readers.messages import Turn
from dotstore_plugins.readers.requests import request_beside, with_defaults
from dotstore_plugins.readers.responses import PROVIDERS, Body, failure

_ANTHROPIC_EVENTS = ("message_start", "message_delta", "message_stop", "content_block_", "ping")


def _concatenated(values: list[Any]) -> str:
    return "".join(value for value in values if isinstance(value, str))


def _cut(events: list[Body], begins: Callable[[Body, Body], bool]) -> Iterator[list[Body]]:
    """The streams of a file that has several in a row."""
    start = 0
    for index in range(1, len(events) + 1):
        if index == len(events) or begins(events[index], events[index - 1]):
            yield events[start:index]
            start = index


def _merged(events: list[Body]) -> Body:
    """The last value of each key."""
    return {key: value for event in events for key, value in event.items() if value not in (None, "")}


def _is_chat_chunk(record: Record) -> bool:
    event = record.value
    if not isinstance(event, dict) or "choices" not in event:
        return False
    if event.get("object") == "chat.completion.chunk" or "delta" in mapping(dig(event, "choices", 0)):
        return True
    # Azure opens with a chunk of filter results, and text completions have no delta.
    is_opening = event["choices"] == [] and (event.get("object") == "" or "prompt_filter_results" in event)
    return is_opening or any(
        dig(chunk, "choices", 0, "finish_reason") is None and dig(chunk, "object") == "text_completion"
        for chunk in (event, record.previous)
        if dig(chunk, "id") == event.get("id")
    )


def _chat_bodies(events: list[Body]) -> Iterator[Body]:
    """Streams may be interleaved, and some servers give each chunk an id of its own."""
    ids = [str(event.get("id")) for event in events if event.get("id")]
    by_id = len(set(ids)) < len(ids)
    streams: list[list[Body]] = []
    current: dict[str, list[Body]] = {}
    finished: set[tuple[str, str]] = set()
    key = ids[0] if by_id else ""
    for event in events:
        key = str(event.get("id") or key) if by_id else key
        choice = mapping(dig(event, "choices", 0))
        slot = (key, str(choice.get("index")))
        if key not in current or (
            slot in finished and any(mapping(choice.get("delta")).values()) and not event.get("usage")
        ):
            streams.append([])
            current[key] = streams[-1]
            finished.discard(slot)
        current[key].append(event)
        if choice.get("finish_reason"):
            finished.add(slot)
    return map(_chat_body, streams)


def _chat_body(events: list[Body]) -> Body:
    by_index: dict[str, list[Body]] = defaultdict(list)
    for event in events:
        for choice in mappings(event.get("choices")):
            by_index[str(choice.get("index") or 0)].append(choice)
    choices = [
        {**_merged(chunks), "message": _chat_message(chunks)} for _, chunks in sorted(by_index.items())
    ]
    created = next((event["created"] for event in events if event.get("created")), None)
    return {**_merged(events), "created": created, "choices": choices}


def _chat_message(chunks: list[Body]) -> Body:
    thinking: list[str] = []
    summary: list[str] = []
    reply: list[str] = []
    details: list[Body] = []
    calls: list[Body] = []
    for chunk in chunks:
        delta = mapping(chunk.get("delta")) or {"content": chunk.get("text")}
        # Blank pieces matter here, so the plain keys are read directly.
        turn = Turn()
        turn.add_content(delta.get("content") or delta.get("refusal"))
        plain = delta.get("reasoning_content") or delta.get("reasoning") or delta.get("thinking")
        parts = mappings(delta.get("reasoning_details"))
        is_summary = any(
            p.get("type") == "reasoning.summary" or "gemini" in str(p.get("format")) for p in parts
        )
        text = (
            plain if isinstance(plain, str) else _concatenated([first(p, "text", "summary") for p in parts])
        )
        (summary if is_summary else thinking).append(text or "".join(turn.thinking))
        reply += turn.reply
        details += [part for part in parts if part.get("type") == "reasoning.encrypted"]
        calls += [call for call in mappings(delta.get("tool_calls")) if dig(call, "function", "name")]
    details.append({"type": "reasoning.summary", "summary": "".join(summary)})
    return {
        "content": "".join(reply),
        "reasoning": "".join(thinking),
        "reasoning_details": details,
        "tool_calls": calls,
    }


def _event_type(record: Record) -> str:
    kind = record.value.get("type") if isinstance(record.value, dict) else None
    return kind if isinstance(kind, str) else ""


def _anthropic_bodies(events: list[Body]) -> Iterator[Body]:
    events = [event for event in events if event.get("type") != "ping"]
    for stream in _cut(events, lambda event, _: event.get("type") == "message_start"):
        body = dict(mapping(stream[0].get("message")))
        usage = {**mapping(body.get("usage")), "output_tokens": None}
        blocks: dict[str, Body] = defaultdict(dict)
        pieces: dict[tuple[str, str], list[Any]] = defaultdict(list)
        for event in stream:
            index, delta = str(event.get("index")), mapping(first(event, "content_block", "delta"))
            if event.get("type") == "message_delta":
                body |= present(delta)
                usage |= present(mapping(event.get("usage")))
            elif event.get("type") == "content_block_start":
                blocks[index] |= delta
            for key in delta.keys() & {"thinking", "text", "signature"}:
                pieces[index, key].append(delta[key])
        for (index, key), texts in pieces.items():
            blocks[index].setdefault("type", "text" if key == "text" else "thinking")
            blocks[index][key] = _concatenated(texts)
        yield {**body, "content": list(blocks.values()), "usage": usage}


def _responses_bodies(events: list[Body]) -> Iterator[Body]:
    for stream in _cut(events, lambda event, _: event.get("type") == "response.created"):
        body = _merged([mapping(event.get("response")) for event in stream])
        yield body if body.get("output") else {**body, "output": _responses_output(stream)}


def _responses_output(stream: list[Body]) -> list[Body]:
    """From the deltas, for a stream that never got to repeat them whole."""
    pieces: dict[tuple[str, ...], list[Any]] = defaultdict(list)
    for event in stream:
        if str(event.get("type")).endswith("_text.delta"):
            part = (event["type"], event.get("output_index"), first(event, "summary_index", "content_index"))
            pieces[tuple(map(str, part))].append(event.get("delta"))
    output = []
    for (kind, *_), texts in pieces.items():
        key = "summary" if "summary" in kind else "content"
        output.append({"type": "reasoning" if "reasoning" in kind else "message", key: _concatenated(texts)})
    return output or [event["item"] for event in stream if event.get("type") == "response.output_item.done"]


def _gemini_is_open(event: Any) -> bool:
    return isinstance(candidate := dig(event, "candidates", 0), dict) and not first(
        candidate, "finishReason", "finish_reason"
    )


def _is_gemini_chunk(record: Record) -> bool:
    event = record.value
    if not isinstance(event, dict) or not ("candidates" in event or "usageMetadata" in event):
        return False
    same_id = event.get("responseId") and event["responseId"] == dig(record.previous, "responseId")
    return PROVIDERS["gemini"].matches(event) and (
        _gemini_is_open(event)
        or _gemini_is_open(record.previous)
        or bool(same_id and "candidates" not in event)
    )


def _gemini_begins(event: Body, before: Body) -> bool:
    if event.get("responseId") and before.get("responseId") and event["responseId"] != before["responseId"]:
        return True
    return "candidates" in event and "candidates" in before and not _gemini_is_open(before)


def _gemini_bodies(events: list[Body]) -> Iterator[Body]:
    for stream in _cut(events, _gemini_begins):
        by_index: dict[str, list[Body]] = defaultdict(list)
        for event in stream:
            for candidate in mappings(event.get("candidates")):
                by_index[str(candidate.get("index") or 0)].append(candidate)
        candidates = [{**_merged(chunks), "content": _gemini_content(chunks)} for chunks in by_index.values()]
        yield {**_merged(stream), "candidates": candidates}


def _gemini_content(chunks: list[Body]) -> Body:
    parts = [part for chunk in chunks for part in mappings(dig(chunk, "content", "parts"))]
    texts = [
        {
            "thought": thought,
            "text": _concatenated([p.get("text") for p in parts if bool(p.get("thought")) == thought]),
        }
        for thought in (True, False)
    ]
    return {"parts": [*texts, *({**part, "text": None} for part in parts)]}


def _is_ollama_chunk(record: Record) -> bool:
    event = record.value
    return (
        isinstance(event, dict)
        and PROVIDERS["ollama"].matches(event)
        and (event["done"] is False or dig(record.previous, "done") is False)
    )


def _ollama_bodies(events: list[Body]) -> Iterator[Body]:
    for stream in _cut(events, lambda _, before: bool(before.get("done"))):
        parts = [mapping(event.get("message")) or event for event in stream]
        message = {
            "content": _concatenated([first(part, "content", "response") for part in parts]),
            "thinking": _concatenated([part.get("thinking") for part in parts]),
            "tool_calls": [call for part in parts for call in mappings(part.get("tool_calls"))],
        }
        body = {**_merged(stream), "message": message}
        yield {"done_reason": "stop" if body.get("done") else None, **body}


def _read(name: str, bodies: Callable[[list[Body]], Iterator[Body]], record: Record) -> Iterator[Sample]:
    events = mappings(record.value)
    errors = [event for event in events if event.get("error") and "choices" not in event]
    events = [event for event in events if not event.get("error") or "choices" in event]
    if not events:
        raise ReadError(f"this is not a stream of {name}")
    request = request_beside(record)
    for body in bodies(events):
        for sample in PROVIDERS[name].samples(body):
            unfinished = sample.fields.get("finish_reason") in (None, "in_progress")
            yield replace(with_defaults(sample, request), unfinished=unfinished)
        request = {}
    if errors:
        raise failure(errors[0])


_STREAMS: dict[str, tuple[Callable[[Record], bool], Callable[[list[Body]], Iterator[Body]]]] = {
    "openai-chat": (_is_chat_chunk, _chat_bodies),
    "openai-responses": (lambda record: _event_type(record).startswith("response."), _responses_bodies),
    "anthropic": (lambda record: _event_type(record).startswith(_ANTHROPIC_EVENTS), _anthropic_bodies),
    "gemini": (_is_gemini_chunk, _gemini_bodies),
    "ollama": (_is_ollama_chunk, _ollama_bodies),
}

READERS = [
    Reader(
        f"{name}-stream",
        "1",
        partial(_read, name, bodies),
        recognises=recognises,
        description=f"{PROVIDERS[name].description}, streamed",
        priority=25,
        keys=("type", *PROVIDERS[name].keys),
        whole_file=True,
    )
    for name, (recognises, bodies) in _STREAMS.items()
]
