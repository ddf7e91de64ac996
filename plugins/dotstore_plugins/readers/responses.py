"""The response bodies of model providers: how to tell each, and the samples in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from dotstore import ReadError, Sample
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, small, total
from dotstore_plugins.readers.messages import Turn
from dotstore_plugins.readers.usage import tokens

Body = dict[str, Any]


def failure(error: Any, status: Any = None) -> ReadError:
    detail = first(first(error, "error") or error, "message", "code", "type") or error or "no cause is given"
    return ReadError(f"the request failed{f' with status {status}' if status else ''}: {detail!s:.300}")


def _is_chat(body: Body) -> bool:
    choice = dig(body, "choices", 0)
    if not isinstance(choice, dict) or "delta" in choice:
        return body.get("object") == "chat.completion" and not choice
    return isinstance(choice.get("message"), dict) or ("text" in choice and "finish_reason" in choice)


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
    for index, choice in enumerate(choices):
        turn = Turn(hidden=reasoned).add_message(mapping(choice.get("message")) or choice)
        own = {"choice": choice.get("index", index)} if len(choices) > 1 else {}
        own["error"] = dig(choice, "error", "message")
        finish = {"finish_reason": choice.get("finish_reason")}
        yield turn.sample(fields | finish, small(meta | own), body.get("id"))


def _is_response(body: Body) -> bool:
    return body.get("object") == "response"


def _response(body: Body) -> Iterator[Sample]:
    if body.get("error") and not body.get("output"):
        raise failure(body["error"])
    turn = Turn()
    turn.add_content(body.get("output"))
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
    yield turn.sample(fields, small(meta), body.get("id"))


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
    if "usageMetadata" in body or "promptFeedback" in body:
        return True
    candidate = dig(body, "candidates", 0)
    return isinstance(candidate, dict) and (
        isinstance(dig(candidate, "content", "parts"), list) or "finishReason" in candidate
    )


def _gemini(body: Body) -> Iterator[Sample]:
    """The Python SDK writes the same keys in snake case."""
    usage = first(body, "usageMetadata", "usage_metadata")
    thought = total(first(usage, "thoughtsTokenCount", "thoughts_token_count"))
    candidates = mappings(body.get("candidates")) or [
        {"finishReason": dig(body, "promptFeedback", "blockReason")}
    ]
    fields = {
        "model": first(body, "modelVersion", "model_version"),
        "created_at": first(body, "createTime", "create_time"),
        "input_tokens": first(usage, "promptTokenCount", "prompt_token_count"),
    }
    if len(candidates) == 1:
        made = first(usage, "candidatesTokenCount", "candidates_token_count")
        fields |= {"output_tokens": total(made, thought), "reasoning_tokens": thought}
    response_id = first(body, "responseId", "response_id")
    for candidate in candidates:
        turn = Turn(hidden=bool(thought))
        turn.add_content(dig(candidate, "content", "parts"))
        finish = {"finish_reason": first(candidate, "finishReason", "finish_reason")}
        yield turn.sample(fields | finish, {"id": response_id}, response_id)


def _is_ollama(body: Body) -> bool:
    return "done" in body and "created_at" in body and ("message" in body or "response" in body)


def _ollama(body: Body) -> Iterator[Sample]:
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
    samples: Callable[[Body], Iterator[Sample]]


PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "openai-chat", "OpenAI chat completions and compatible servers", ("choices",), _is_chat, _chat
        ),
        Provider("openai-responses", "OpenAI Responses", ("object",), _is_response, _response),
        Provider("anthropic", "Anthropic messages", ("content",), _is_anthropic, _anthropic),
        Provider(
            "gemini",
            "Gemini responses",
            ("candidates", "usageMetadata", "promptFeedback"),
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
