"""What a request adds to its response: the problem and the sampling settings."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from dotstore import ReadError, Record, Sample, split_messages
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping, present, small
from dotstore_plugins.readers.messages import chat_messages, is_messages, problem_in, role_of
from dotstore_plugins.readers.parts import text_of
from dotstore_plugins.readers.usage import shared_by_several

PROMPT_KEYS = ("messages", "contents", "input", "prompt")
_SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")
_SETTINGS_KEYS = ("generationConfig", "generation_config", "options", "inferenceConfig", "config")
_RESPONSE = re.compile(r"(?<![a-z])response(?![a-z])(?!.*response)", re.IGNORECASE)


def request_fields(request: Any) -> dict[str, Any]:
    if first(request, *PROMPT_KEYS) is None:
        return {}
    settings = mapping(first(request, *_SETTINGS_KEYS))
    return present(
        {
            "problem": problem_in(request),
            "model": first(request, "model", "modelId"),
            "temperature": first({**settings, **present(request)}, "temperature"),
            "meta.seed": request.get("seed"),
            "meta.reasoning_effort": request.get("reasoning_effort") or dig(request, "reasoning", "effort"),
        }
    )


def messages_of(prompt: Any) -> list[dict[str, Any]]:
    """What a model was given, system prompt included. `prompt` is text, messages, or a whole request."""
    prompt = given = decoded(prompt) if isinstance(prompt, str) and _is_encoded(prompt) else prompt
    system = ""
    if isinstance(prompt, dict) and role_of(prompt) is None:
        system = text_of(first({**mapping(prompt.get("config")), **present(prompt)}, *_SYSTEM_KEYS))
        given = first(prompt, *PROMPT_KEYS)
    if isinstance(given, str):
        given = split_messages(given) or [{"role": "user", "content": given}]
    messages = chat_messages(given if isinstance(given, list) else [given])
    if messages and messages[-1] == {"role": "assistant", "content": None}:  # A template's cue to begin.
        messages.pop()
    return [{"role": "system", "content": system}, *messages] if system and messages else messages


def _is_encoded(text: str) -> bool:
    """A question may itself be JSON, and is then no list of messages."""
    value = decoded(text)
    return is_messages(value) or first(value, *PROMPT_KEYS) is not None


def with_defaults(sample: Sample, fields: Mapping[str, Any], meta: Mapping[str, Any] | None = None) -> Sample:
    """The sample, with `fields` wherever it has no value of its own."""
    if not fields and not meta:
        return sample
    return replace(
        sample, fields={**fields, **present(sample.fields)}, meta={**small(meta or {}), **sample.meta}
    )


def answers_to(
    request: Any, samples: Iterable[Sample], fields: Mapping[str, Any], meta: Mapping[str, Any] | None = None
) -> Iterator[Sample]:
    """The samples of one call, with what its request and the `fields` logged around it say."""
    fields, messages = request_fields(request) | dict(fields), messages_of(request)
    found, fault = gathered(samples)
    for sample in found:
        filled = with_defaults(sample, shared_by_several(fields) if len(found) > 1 else fields, meta)
        yield replace(filled, messages=messages) if messages else filled
    if fault:
        raise fault


def gathered(samples: Iterable[Sample]) -> tuple[list[Sample], ReadError | None]:
    """The samples, and the failure that came after them if there was one."""
    found: list[Sample] = []
    try:
        found.extend(samples)
    except ReadError as fault:
        return found, fault
    return found, None


def request_beside(record: Record) -> dict[str, Any]:
    """What `x_request.json` holds, for the only response in `x_response.json`."""
    if record.path is None or record.previous is not None or not _RESPONSE.search(record.path.name):
        return {}
    name = _RESPONSE.sub(lambda word: "Request" if word[0].istitle() else "request", record.path.name)
    for candidate in dict.fromkeys((name, re.sub(r"(\.[a-z]+)+$", ".json", name))):
        if requests := record.beside(candidate):
            return mapping(first(requests[0], "body") or requests[0])
    return {}
