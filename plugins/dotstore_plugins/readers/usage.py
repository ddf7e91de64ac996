"""Token counts, made comparable: input includes what was cached, and output includes reasoning."""

from typing import Any

from dotstore_plugins.readers.json_access import dig, first, total


def tokens(usage: Any) -> dict[str, int | None]:
    if not isinstance(usage, dict):
        return {}
    given = total(first(usage, "prompt_tokens", "input_tokens", "inputTokens"))
    made = total(first(usage, "completion_tokens", "output_tokens", "outputTokens"))
    details = first(usage, "completion_tokens_details", "output_tokens_details", "output_token_details")
    thought = total(first(details, "reasoning_tokens", "thinking_tokens", "reasoning"))
    if thought is None:
        thought = total(dig(usage, "reasoning_tokens"))
    claimed = total(usage.get("total_tokens"))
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
