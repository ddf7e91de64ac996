"""What a request adds to its response: the problem and the sampling settings."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dotstore import Record, Sample
from dotstore_plugins.readers.json_access import dig, first, mapping, present, small
from dotstore_plugins.readers.messages import problem_in

PROMPT_KEYS = ("messages", "contents", "input", "prompt")
_RESPONSE = re.compile(r"(?<![a-z])response(?![a-z])(?!.*response)", re.IGNORECASE)


def request_fields(request: Any) -> dict[str, Any]:
    if first(request, *PROMPT_KEYS) is None:
        return {}
    settings = mapping(first(request, "generationConfig", "generation_config", "options", "inferenceConfig"))
    return present(
        {
            "problem": problem_in(request),
            "model": first(request, "model", "modelId"),
            "temperature": first({**settings, **request}, "temperature"),
            "meta.seed": request.get("seed"),
            "meta.reasoning_effort": request.get("reasoning_effort") or dig(request, "reasoning", "effort"),
        }
    )


def with_defaults(sample: Sample, fields: Mapping[str, Any], meta: Mapping[str, Any] | None = None) -> Sample:
    """The sample, with `fields` wherever it has no value of its own."""
    if not fields and not meta:
        return sample
    return replace(
        sample, fields={**fields, **present(sample.fields)}, meta={**small(meta or {}), **sample.meta}
    )


def request_beside(record: Record) -> dict[str, Any]:
    """The fields of `x_request.json`, for the only response in `x_response.json`."""
    if record.path is None or record.previous is not None or not _RESPONSE.search(record.path.name):
        return {}
    name = _RESPONSE.sub(lambda word: "Request" if word[0].istitle() else "request", record.path.name)
    for candidate in dict.fromkeys((name, re.sub(r"(\.[a-z]+)+$", ".json", name))):
        if requests := record.beside(candidate):
            return request_fields(mapping(first(requests[0], "body") or requests[0]))
    return {}
