"""Token counts, made comparable: input includes what was cached, and output includes reasoning."""

from collections.abc import Collection, Mapping
from typing import Any

from dotstore_plugins.readers.json_access import first, spelled, total

#: What a log says once of a call that gave several samples is true of none of them alone.
_OF_THE_CALL = ("answer", "correct", "reward", "finish_reason", "output_tokens", "reasoning_tokens")


def shared_by_several(fields: Mapping[str, Any], own: Collection[str] = ()) -> dict[str, Any]:
    """The fields with the call's totals and outcome moved to `meta`. Those in `own` are each sample's."""
    return {
        f"meta.{name}" if name in _OF_THE_CALL and name not in own else name: value
        for name, value in fields.items()
    }


def tokens(usage: Any) -> dict[str, int | None]:
    if not isinstance(usage, dict):
        return {}
    usage = usage["tokens"] if isinstance(usage.get("tokens"), dict) else usage  # Cohere
    given = total(first(usage, "prompt_tokens", "input_tokens", "inputTokens", "promptTokens"))
    made = total(first(usage, "completion_tokens", "output_tokens", "outputTokens", "completionTokens"))
    details = first(usage, "completion_tokens_details", "output_tokens_details", "output_token_details")
    thought = total(first(details, "reasoning_tokens", "thinking_tokens", "reasoning"))
    if thought is None:
        thought = total(spelled(usage, "reasoning_tokens"))
    claimed = total(spelled(usage, "total_tokens"))
    if thought and claimed == total(given, made, thought):  # Some servers count reasoning apart.
        made = total(made, thought)
    cached = total(*(usage.get(key) for key in _CACHED))
    if cached and "prompt_tokens" not in usage and claimed != total(given, made):
        given = total(given, cached)
    return {"input_tokens": given, "output_tokens": made, "reasoning_tokens": thought}


_CACHED = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "input_tokens_cache_read",
    "input_tokens_cache_write",
    "cacheReadInputTokens",
    "cacheWriteInputTokens",
)
