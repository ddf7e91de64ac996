"""Streamed replies. Each stream's events are put together into the body that would have been sent whole."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.json_access import dig, mappings
from dotstore_plugins.readers.requests import answers_to, gathered, request_beside
from dotstore_plugins.readers.responses import NO_ATTEMPT, PROVIDERS, failure
from dotstore_plugins.readers.streams import (
    anthropic,
    bedrock,
    gemini,
    interactions,
    ollama,
    openai_chat,
    openai_responses,
)
from dotstore_plugins.readers.streams.events import StreamFormat


def _recognises(stream: StreamFormat, record: Record) -> bool:
    event = record.value
    return isinstance(event, dict) and (
        stream.is_event(event, record.previous) or _repeats(stream, event, record.previous)
    )


def _repeats(stream: StreamFormat, event: dict[str, Any], before: Any) -> bool:
    """Whether this is the whole response, which a script saved after the events that an SDK built it from."""
    ids = [dig(before, key, "id") for key in ("message", "response", "chunk")]
    # The chat helper's last event has no id.
    is_same = event.get("id") is not None and (
        event["id"] in ids or str(dig(before, "type")).endswith(".done")
    )
    return is_same and stream.is_event(before, None) and PROVIDERS[stream.provider].matches(event)


def _read(stream: StreamFormat, record: Record) -> Iterator[Sample]:
    """A call that failed part-way keeps what it gave, and does not stop the file's other calls."""
    events = mappings(record.value)
    if not events:
        raise ReadError(f"this is not a stream of {stream.provider}")
    faults = [failure(error) for event in events if (error := stream.error_in(event))]
    events = [
        event
        for event, before in zip(events, [None, *events], strict=False)
        if not _repeats(stream, event, before) and not stream.error_in(event)
    ]
    request = request_beside(record)
    for body in stream.bodies(events):
        samples, fault = gathered(answers_to(request, PROVIDERS[stream.provider].samples(body), {}))
        faults += [fault] if fault else [failure(s.meta["error"]) for s in samples if "error" in s.meta][:1]
        if not (samples or faults):
            record.warn(NO_ATTEMPT)
        for number, sample in enumerate(samples):
            is_open = sample.fields.get("finish_reason") in (None, "queued", "in_progress")
            if not (is_open and faults and not (sample.reply or sample.reasoning or sample.tool_calls)):
                yield replace(sample, fields={**sample.fields, "sample": number}, unfinished=is_open)
        request = {}
    if faults:
        raise ReadError("; ".join(list(dict.fromkeys(map(str, faults)))[:5]))


READERS = [
    Reader(
        f"{stream.provider}-stream",
        stream.version,
        partial(_read, stream),
        recognises=partial(_recognises, stream),
        description=f"{PROVIDERS[stream.provider].description}, streamed",
        priority=25,
        keys=(*stream.keys, *PROVIDERS[stream.provider].keys),
        whole_file=True,
    )
    for module in (openai_chat, openai_responses, anthropic, gemini, interactions, ollama, bedrock)
    for stream in [module.STREAM]
]
