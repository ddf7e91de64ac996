"""The events of OpenHands' SDK, which say what they are in `kind`."""

from typing import Any

from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings


def is_sdk_event(event: dict[str, Any]) -> bool:
    return isinstance(event.get("kind"), str) and "id" in event and "timestamp" in event


def sdk_messages(events: list[dict[str, Any]]) -> list[chat.Message]:
    messages: list[chat.Message] = []
    model = None
    usages: dict[Any, dict[str, Any]] = {}
    for event in events:
        kind = event.get("kind")
        stats = dig(event, "value", "stats") or event.get("value")
        for metrics in mappings(list(mapping(dig(stats, "usage_to_metrics")).values()))[:1]:
            model = metrics.get("model_name") or model
            usages |= {usage.get("response_id"): usage for usage in mappings(metrics.get("token_usages"))}
        facts = {"model": model, "timestamp": event.get("timestamp")}
        facts["response_id"] = first(event, "llm_response_id", "id")
        if kind == "SystemPromptEvent":
            messages.append(chat.system(event.get("system_prompt")))
        elif kind == "MessageEvent":
            message = mapping(event.get("llm_message"))
            if message.get("role") == "assistant":
                messages.append(_said(message.get("content"), message, facts))
            else:
                messages.append(chat.user(message.get("content"), injected=event.get("source") != "user"))
        elif kind == "ActionEvent":
            asked = mapping(dig(event, "tool_call", "function") or event.get("tool_call"))
            arguments = asked.get("arguments") or event.get("action")
            facts["calls"] = [chat.call(event.get("tool_name"), arguments, event.get("tool_call_id"))]
            messages.append(_said(event.get("thought"), event, facts))
        elif kind == "ObservationEvent":
            messages.append(_observation(event))
        elif kind in ("AgentErrorEvent", "UserRejectObservation"):
            messages.append(
                chat.result(first(event, "error", "rejection_reason"), event.get("tool_call_id"), True)
            )
    for message in messages:
        if usage := usages.get(message.get("response_id", "")):
            message["usage"] = usage
    return messages


def _said(content: Any, holder: dict[str, Any], facts: dict[str, Any]) -> chat.Message:
    summary = dig(holder, "responses_reasoning_item", "summary")
    return chat.assistant(
        content,
        summary="\n\n".join(map(str, summary)) if isinstance(summary, list) else None,
        reasoning_content=holder.get("reasoning_content"),
        thinking_blocks=holder.get("thinking_blocks") or None,
        **facts,
    )


def _observation(event: dict[str, Any]) -> chat.Message:
    seen = mapping(event.get("observation"))
    is_error = first(seen, "is_error", "error")
    return chat.result(
        first(seen, "content", "output", "message"),
        event.get("tool_call_id"),
        chat.failed(seen.get("exit_code")) if is_error is None else bool(is_error),
    )
