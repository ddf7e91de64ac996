"""The response bodies of model providers: how to tell each, and the samples in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dotstore import ReadError, Sample
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, small, spelled, total
from dotstore_plugins.readers.messages import Turn
from dotstore_plugins.readers.parts import text_of
from dotstore_plugins.readers.usage import tokens

Body = dict[str, Any]

NO_ATTEMPT = "has responses that the model had not begun, such as queued ones: they are not attempts"
_ERROR_KEYS = frozenset(
    {"error", "Error", "message", "type", "event_type", "object", "code", "param", "status", "status_code"}
    | {"request_id", "user_id", "event_id", "sequence_number", "ResponseMetadata"}
)


def failure(error: Any, status: Any = None) -> ReadError:
    return ReadError(f"the request failed{f' with status {status}' if status else ''}: {_cause(error):.300}")


def _cause(error: Any) -> str:
    error = first(error, "error", "Error") or error
    detail = first(error, "message", "errorMessage", "Message", "detail", "code", "type")
    return str(detail or error or "no cause is given")


def is_error(body: Any) -> bool:
    """Whether a body is an error that a provider sent in place of a response."""
    if not isinstance(body, dict):
        return False
    if "error" in (body.get("type"), body.get("object"), body.get("event_type")):
        return bool(first(body, "message", "error")) and body.keys() <= _ERROR_KEYS
    return bool(first(body, "error", "Error")) and body.keys() <= _ERROR_KEYS


def _is_chat(body: Body) -> bool:
    choice = dig(body, "choices", 0)
    if not isinstance(choice, dict) or "delta" in choice:
        return body.get("object") == "chat.completion" and not choice
    is_failed = "error" in choice and "finish_reason" in choice
    return (
        isinstance(choice.get("message"), dict)
        or ("text" in choice and "finish_reason" in choice)
        or is_failed
    )


def _chat(body: Body) -> Iterator[Sample]:
    choices = mappings(body.get("choices"))
    if not choices:
        raise failure(body.get("error") or "the response has no choices")
    counts = tokens(body.get("usage") or dig(body, "x_groq", "usage"))
    meta = {key: body.get(key) for key in ("id", "provider", "system_fingerprint")}
    fields = {"model": body.get("model"), "created_at": body.get("created") or None, **counts}
    reasoned = bool(counts.get("reasoning_tokens"))
    if len(choices) > 1:  # The usage is of all the choices together.
        fields |= {"output_tokens": None, "reasoning_tokens": None}
        meta["usage"] = body.get("usage")
    faults = []
    for index, choice in enumerate(choices):
        turn = Turn(hidden=reasoned).add_message(mapping(choice.get("message")) or choice)
        finish = choice.get("finish_reason") or (isinstance(stop := choice.get("stop_reason"), str) and stop)
        error = choice.get("error") or body.get("error")
        if (error or finish == "error") and turn.is_empty:
            faults.append(error)
            continue
        own = {"choice": choice.get("index", index)} if len(choices) > 1 else {}
        own["error"] = _cause(error) if error else None
        yield turn.sample(fields | {"finish_reason": finish or None}, small(meta | own), body.get("id"))
    if faults:
        raise failure(faults[0])


def _is_response(body: Body) -> bool:
    return body.get("object") == "response"


def _is_attempt(turn: Turn, status: Any, error: Any) -> bool:
    """Whether the model has begun to answer. A request that ended before it did is a failure."""
    if turn.is_empty and (error or status in ("failed", "cancelled")):
        raise failure(error or f"its status is {status}")
    return not (turn.is_empty and status in ("queued", "in_progress"))


def _response(body: Body) -> Iterator[Sample]:
    turn = Turn()
    turn.add_content(body.get("output"))
    if not _is_attempt(turn, body.get("status"), body.get("error")):
        return
    fields = {
        "model": body.get("model"),
        "created_at": body.get("created_at"),
        "temperature": body.get("temperature"),
        "finish_reason": dig(body, "incomplete_details", "reason") or body.get("status"),
        **tokens(body.get("usage")),
    }
    if fields.get("reasoning_tokens") == 0 and turn.reply:  # An empty reasoning item is sent regardless.
        turn.hidden = False
    meta = {key: body.get(key) for key in ("id", "previous_response_id", "metadata")}
    meta["reasoning_effort"] = dig(body, "reasoning", "effort")
    meta["error"] = _cause(body["error"]) if body.get("error") else None
    yield turn.sample(fields, small(meta), body.get("id"))


def _is_interaction(body: Body) -> bool:
    """The Python SDK leaves `object` out."""
    kinds = [step.get("type") for step in mappings(body.get("steps"))]
    has_counts = "total_input_tokens" in mapping(body.get("usage"))
    is_typed = "status" in body and ("model_output" in kinds or has_counts)
    return body.get("object") == "interaction" or is_typed


def _interaction(body: Body) -> Iterator[Sample]:
    usage = mapping(body.get("usage"))
    thought = total(usage.get("total_thought_tokens"))
    steps = mappings(first(body, "steps", "outputs"))
    asked = max((index for index, step in enumerate(steps, 1) if step.get("type") == "user_input"), default=0)
    turn = Turn(hidden=bool(thought))
    turn.add_content(steps[asked:])
    error = dig(body, "errors", 0) or body.get("error") or dig(steps, -1, "error")
    if not _is_attempt(turn, body.get("status"), error):
        return
    given = steps[asked - 1].get("content") if asked else body.get("input")
    fields = {
        "model": first(body, "model", "agent"),
        "created_at": body.get("created"),
        "problem": text_of(given) or None,
        "temperature": dig(body, "generation_config", "temperature"),
        "finish_reason": body.get("status"),
        "input_tokens": total(usage.get("total_input_tokens"), usage.get("total_tool_use_tokens")),
        "output_tokens": total(usage.get("total_output_tokens"), thought),
        "reasoning_tokens": thought,
    }
    yield turn.sample(
        fields, {"id": body.get("id"), "error": _cause(error) if error else None}, body.get("id")
    )


def _is_anthropic(body: Body) -> bool:
    return isinstance(body.get("content"), list) and (
        "stop_reason" in body or (body.get("type") == "message" and "model" in body)
    )


def _anthropic(body: Body) -> Iterator[Sample]:
    fields = {
        "model": body.get("model"),
        "finish_reason": body.get("stop_reason"),
        **tokens(body.get("usage")),
    }
    yield Turn().add_message(body).sample(fields, {"id": body.get("id")}, body.get("id"))


def _is_gemini(body: Body) -> bool:
    # LangChain's messages have a `usage_metadata` too, with other keys.
    counts = spelled(body, "usage_metadata")
    if "usageMetadata" in body or spelled(body, "prompt_feedback") or spelled(counts, "prompt_token_count"):
        return True
    candidate = dig(body, "candidates", 0)
    return isinstance(dig(candidate, "content", "parts"), list) or (
        spelled(candidate, "finish_reason") is not None and "text" not in candidate
    )


def _gemini(body: Body) -> Iterator[Sample]:
    usage = spelled(body, "usage_metadata")
    thought = total(spelled(usage, "thoughts_token_count"))
    blocked = spelled(spelled(body, "prompt_feedback"), "block_reason")
    candidates = mappings(body.get("candidates")) or [{"finish_reason": blocked}]
    fields = {
        "model": spelled(body, "model_version"),
        "created_at": spelled(body, "create_time"),
        "input_tokens": total(
            spelled(usage, "prompt_token_count"), spelled(usage, "tool_use_prompt_token_count")
        ),
    }
    if len(candidates) == 1:
        made = spelled(usage, "candidates_token_count")
        fields |= {"output_tokens": total(made, thought), "reasoning_tokens": thought}
    response_id = spelled(body, "response_id")
    for candidate in candidates:
        turn = Turn(hidden=bool(thought))
        turn.add_content(dig(candidate, "content", "parts"))
        finish = {"finish_reason": spelled(candidate, "finish_reason")}
        meta = {"id": response_id, "finish_message": spelled(candidate, "finish_message")}
        yield turn.sample(fields | finish, small(meta), response_id)


def _is_ollama(body: Body) -> bool:
    return "done" in body and "created_at" in body and ("message" in body or "response" in body)


def _ollama(body: Body) -> Iterator[Sample]:
    if body.get("done_reason") in ("load", "unload"):  # A request with no prompt only manages the model.
        return
    message = mapping(body.get("message")) or {
        "content": body.get("response"),
        "thinking": body.get("thinking"),
    }
    fields = {
        "model": body.get("model"),
        "created_at": body.get("created_at"),
        "problem": body.get("prompt"),
        "finish_reason": body.get("done_reason"),
        "input_tokens": body.get("prompt_eval_count"),
        "output_tokens": body.get("eval_count"),
    }
    yield Turn().add_message(message).sample(fields, {"total_duration": body.get("total_duration")})


def _is_bedrock(body: Body) -> bool:
    return "stopReason" in body and isinstance(dig(body, "output", "message"), dict)


def _bedrock(body: Body) -> Iterator[Sample]:
    fields = {"finish_reason": body["stopReason"], **tokens(body.get("usage"))}
    request_id = dig(body, "ResponseMetadata", "RequestId")
    yield Turn().add_message(body["output"]["message"]).sample(fields, {}, request_id)


@dataclass(frozen=True)
class Provider:
    name: str
    description: str
    #: A body has one of these keys.
    keys: tuple[str, ...]
    matches: Callable[[Body], bool]
    #: Gives none for a body that is no attempt, and raises `ReadError` for a request that failed.
    samples: Callable[[Body], Iterator[Sample]]
    version: str = "2"


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai-chat", "OpenAI chat completions and compatible servers", ("choices",), _is_chat, _chat
        ),
        Provider("openai-responses", "OpenAI Responses", ("object",), _is_response, _response),
        Provider(
            "gemini-interactions",
            "Gemini Interactions",
            ("object", "status"),
            _is_interaction,
            _interaction,
            "1",
        ),
        Provider("anthropic", "Anthropic messages", ("content",), _is_anthropic, _anthropic),
        Provider(
            "gemini",
            "Gemini responses",
            ("candidates", "usageMetadata", "usage_metadata", "promptFeedback", "prompt_feedback"),
            _is_gemini,
            _gemini,
        ),
        Provider("ollama", "Ollama chat and generate responses", ("done",), _is_ollama, _ollama),
        Provider("bedrock", "Amazon Bedrock Converse responses", ("stopReason",), _is_bedrock, _bedrock),
    )
}


def provider_of(body: Any) -> Provider | None:
    if isinstance(body, dict):
        return next((provider for provider in PROVIDERS.values() if provider.matches(body)), None)
    return None
