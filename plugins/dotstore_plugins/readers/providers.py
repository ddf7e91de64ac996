"""A provider's response, saved as it came or with a few keys added."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.columns import Row, inherited_fields, outer_fields
from dotstore_plugins.readers.json_access import dig, first, mapping
from dotstore_plugins.readers.messages import is_messages, role_of
from dotstore_plugins.readers.requests import (
    PROMPT_KEYS,
    answers_to,
    messages_of,
    request_beside,
    request_fields,
)
from dotstore_plugins.readers.responses import NO_ATTEMPT, PROVIDERS, Provider, failure, is_error, provider_of

#: A response's own keys, which would otherwise be taken for columns that a script had added.
_OWN_KEY = re.compile(
    "id|created|created_at|choices|usage|content|output|text|reasoning|message|response|user"
)
_REQUEST = re.compile(r"(?<![a-z])request(?![a-z])", re.IGNORECASE)


def _recognises(provider: Provider, record: Record) -> bool:
    return isinstance(record.value, dict) and provider.matches(record.value)


def _read(provider: Provider, record: Record) -> Iterator[Sample]:
    if not _recognises(provider, record):
        raise ReadError(f"this is not a response of {provider.name}")
    added = {key: value for key, value in record.value.items() if not _OWN_KEY.fullmatch(key)}
    request = request_beside(record)
    fields = (
        inherited_fields(record) | request_fields(request) | outer_fields(added, record, "correct", "reward")
    )
    messages = messages_of(request or added.get("request") or added)  # A script may keep its prompt there.
    is_attempt = False
    for sample in answers_to({}, provider.samples(record.value), fields):
        is_attempt = True
        yield replace(sample, messages=messages) if messages else sample
    if not is_attempt:
        record.warn(NO_ATTEMPT)


def _is_exchange(record: Record) -> bool:
    pair = record.value
    is_short = isinstance(pair, list) and len(pair) in (2, 3)
    return is_short and first(pair[0], *PROMPT_KEYS) is not None and _is_outcome(pair[0], pair[1])


def _is_outcome(request: Any, outcome: Any) -> bool:
    return provider_of(request) is None and (
        isinstance(outcome, list) or is_error(outcome) or provider_of(outcome) is not None
    )


def _read_exchange(record: Record) -> Iterator[Sample]:
    if not _is_exchange(record):
        raise ReadError("this is not a list of a request and its response")
    request, outcome, *rest = record.value
    if (provider := provider_of(outcome)) is None:
        raise failure(dig(outcome, -1) if isinstance(outcome, list) else outcome)
    added = mapping(dig(rest, 0))
    fields = outer_fields(added, record, "correct", "reward")
    yield from answers_to(request, provider.samples(outcome), fields, added)


def is_request(record: Record) -> bool:
    if record.previous is not None or record.path is None or not _REQUEST.search(record.path.name):
        return False
    body = mapping(first(record.value, "body") or record.value)
    prompt = first(body, *PROMPT_KEYS)
    if prompt is None or "choices" in body:
        return False
    row = Row(body, record)
    if any(row.take(field) for field in ("reply", "steps")) or isinstance(body.get("reasoning"), str):
        return False
    return not is_messages(prompt) or role_of(prompt[-1]) != "assistant" or "max_tokens" in body


def _refuse(record: Record) -> Iterator[Sample]:
    raise failure(record.value)


READERS = [
    Reader(
        provider.name,
        provider.version,
        partial(_read, provider),
        recognises=partial(_recognises, provider),
        description=provider.description,
        priority=20,
        keys=provider.keys,
        companion=is_request if provider.name == "openai-chat" else None,
    )
    for provider in PROVIDERS.values()
]
READERS += (
    Reader(
        "exchange",
        "2",
        _read_exchange,
        recognises=_is_exchange,
        keys=(),
        description="Lines of [request, response], with optional metadata",
    ),
    Reader(
        "api-error",
        "2",
        _refuse,
        recognises=lambda record: is_error(record.value),
        keys=("error", "Error", "message"),
        description="Rejects a saved error with its message",
    ),
)
