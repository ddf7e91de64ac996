"""The output of a Batch API, joined to its input file by `custom_id`."""

from collections.abc import Iterator
from typing import Any

from dotstore import Reader, ReadError, Record, Sample
from dotstore_plugins.readers.batch_inputs import id_of, is_input, request_for
from dotstore_plugins.readers.json_access import dig, mapping
from dotstore_plugins.readers.requests import answers_to, gathered
from dotstore_plugins.readers.responses import failure, provider_of


def recognises(record: Record) -> bool:
    value = record.value
    if not isinstance(value, dict) or ("custom_id" not in value and id_of(value) is None):
        return False
    response = value.get("response")
    return (
        "body" in mapping(response)
        or provider_of(response) is not None
        or "type" in mapping(value.get("result"))
        or (not response and ("error" in value or ("request" in value and bool(value.get("status")))))
    )


def read(record: Record) -> Iterator[Sample]:
    line = mapping(record.value)
    samples, fault = gathered(_samples(line, record))
    yield from samples
    if fault:
        raise ReadError(f"{id_of(line)}: {fault}")


def _samples(line: dict[str, Any], record: Record) -> Iterator[Sample]:
    custom_id, status = line.get("custom_id"), dig(line, "response", "status_code")
    body = dig(line, "response", "body") or dig(line, "result", "message")
    if provider_of(line.get("response")):  # Vertex AI, and early versions of vLLM, put nothing around it.
        body = line["response"]
    if line.get("error") or status not in (None, 200, "200") or not body:
        result = mapping(line.get("result"))
        causes = (
            line.get("error"),
            dig(body, "error"),
            result.get("error"),
            result.get("type"),
            line.get("status"),
            body,
        )
        raise failure(next(filter(None, causes), None), status)
    if (provider := provider_of(body)) is None:
        raise failure(body) if dig(body, "error") else ReadError("the response is not a completion")
    request = mapping(line.get("request")) or request_for(record, str(id_of(line)))
    yield from answers_to(
        request, provider.samples(body), {"problem_id": custom_id}, {"custom_id": id_of(line)}
    )


READERS = [
    Reader(
        "openai-batch",
        "2",
        read,
        recognises=recognises,
        description="Batch output of OpenAI, compatible servers, Anthropic and Gemini",
        priority=20,
        keys=("custom_id", "key"),
        companion=lambda record: is_input(record.value),
    )
]
