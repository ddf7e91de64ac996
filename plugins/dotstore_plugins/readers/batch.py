"""The output of a Batch API, joined to its input file by `custom_id`."""

import os
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.json_access import dig, first, mapping
from dotstore_plugins.readers.requests import request_fields, with_defaults
from dotstore_plugins.readers.responses import failure, provider_of

_MOST_FILES = 200


def _is_input(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "custom_id" in value
        and isinstance(first(value, "body", "params"), dict)
        and value.keys().isdisjoint(("response", "result"))
    )


def recognises(record: Record) -> bool:
    value = record.value
    if not isinstance(value, dict) or "custom_id" not in value:
        return False
    response = value.get("response")
    return (
        "body" in mapping(response)
        or provider_of(response) is not None
        or "type" in mapping(value.get("result"))
        or (not response and "error" in value)
    )


def read(record: Record) -> Iterator[Sample]:
    line = mapping(record.value)
    custom_id, status = line.get("custom_id"), dig(line, "response", "status_code")
    body = dig(line, "response", "body") or dig(line, "result", "message")
    if provider_of(line.get("response")):  # Early versions of vLLM write the body with nothing around it.
        body = line["response"]
    if line.get("error") or status not in (None, 200, "200") or not body:
        cause = (
            line.get("error")
            or dig(body, "error")
            or dig(line, "result", "error")
            or dig(line, "result", "type")
        )
        raise ReadError(f"{custom_id}: {failure(cause, status)}")
    if (provider := provider_of(body)) is None:
        raise ReadError(f"{custom_id}: the response is not a completion")
    fields = {**_request(record, str(custom_id)), "problem_id": custom_id}
    for sample in provider.samples(body):
        yield with_defaults(sample, fields, {"custom_id": custom_id})


def _request(record: Record, custom_id: str) -> dict[str, Any]:
    if "batch inputs" not in record.cache:
        record.cache["batch inputs"] = _inputs(record)
    for equally_likely in record.cache["batch inputs"]:
        found = [index[custom_id] for name in equally_likely if custom_id in (index := _index(record, name))]
        if any(other != found[0] for other in found):
            names = ", ".join(equally_likely[:4])
            record.warn(f"several batch inputs have its ids ({names}): keep only the right one beside it")
            return {}
        if found:
            return found[0]
    return {}


def _inputs(record: Record) -> list[list[str]]:
    """The files that could be the input, grouped by how much of the output's name they share."""
    if record.path is None or not record.path.parent.is_dir():
        return []
    own = record.path.name
    by_likeness: dict[int, list[str]] = {}
    for name in sorted(os.listdir(record.path.parent)):
        if name != own and ".json" in name.lower():
            likeness = _shared(name, own) + _shared(name[::-1], own[::-1])
            by_likeness.setdefault(likeness, []).append(name)
    return [by_likeness[length][:_MOST_FILES] for length in sorted(by_likeness, reverse=True)]


def _shared(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _index(record: Record, name: str) -> dict[str, dict[str, Any]]:
    key = f"batch input {name}"
    if key not in record.cache:
        lines = iter(record.beside(name))
        head: Any = next(lines, None)
        record.cache[key] = {
            str(line["custom_id"]): request_fields(first(line, "body", "params"))
            for line in (chain([head], lines) if _is_input(head) else ())
            if _is_input(line)
        }
    index: dict[str, dict[str, Any]] = record.cache[key]
    return index


READERS = [
    Reader(
        "openai-batch",
        "1",
        read,
        recognises=recognises,
        description="Batch output of OpenAI, compatible servers and Anthropic",
        priority=20,
        keys=("custom_id",),
        companion=lambda record: _is_input(record.value),
    )
]
