"""Codex's rollout files, whose items are those of the Responses API."""

import re
from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping
from dotstore_plugins.readers.messages import said_by
from dotstore_plugins.readers.parts import text_of
from dotstore_plugins.readers.turns import LoggedEpisode

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_INJECTED = re.compile(
    r"\s*(?:<(?:environment_context|user_instructions|turn_aborted|user_shell_command|subagent_notification|skill)>"
    r"|# AGENTS\.md instructions)"
)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)


def _matches(event: dict[str, Any]) -> bool:
    """The earliest versions wrote a bare header, and then bare items."""
    if event.get("type") in _LINES:
        return isinstance(event.get("payload"), dict)
    return {"id", "timestamp", "instructions"} <= event.keys() <= {"id", "timestamp", "instructions", "git"}


def _episodes(events: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    starts = [index for index, event in enumerate(events) if event.get("type") == "session_meta"]
    # A forked session's own header is followed at once by that of the session it copies.
    starts = [0, *(index for index in starts if index and index - 1 not in starts)]
    for start, end in zip(starts, [*starts[1:], len(events)], strict=True):
        head = events[start]
        session = mapping(head.get("payload")) if head.get("type") == "session_meta" else head
        instructions = dig(session, "base_instructions", "text")
        messages = [chat.system(instructions)] if instructions else []
        meta = {"parent_episode": dig(session, "source", "subagent", "thread_spawn", "parent_thread_id")}
        yield LoggedEpisode([*messages, *_messages(events[start:end])], {"episode": session.get("id")}, meta)


def _messages(events: list[dict[str, Any]]) -> list[chat.Message]:
    messages: list[chat.Message] = []
    model = running_total = early_usage = None
    #: The first message of the latest model call, and whether more of that call may follow.
    opening: chat.Message = {"usage": {}}
    is_open = False
    for event in events:
        item = mapping(event.get("payload")) if "payload" in event else event
        kind = str(item.get("type"))
        if event.get("type") == "turn_context":
            model = item.get("model") or model
        elif kind == "token_count" and dig(item, "info", "total_token_usage") not in (None, running_total):
            running_total = item["info"]["total_token_usage"]
            counts = mapping(item["info"].get("last_token_usage"))
            usage = chat.usage(*map(counts.get, ("input_tokens", "output_tokens", "reasoning_output_tokens")))
            if opening["usage"] is None:
                opening["usage"] = usage
            else:  # Some versions count a call before they write its items.
                early_usage = usage
        elif "payload" in event and event.get("type") != "response_item":
            continue
        elif kind.endswith("_output"):
            messages.append(_result(item))
            is_open = False
        elif kind == "message" and item.get("role") != "assistant":
            is_injected = bool(_INJECTED.match(said_by(item)))
            messages.append({**item, "injected": is_injected})
            is_open = False
        elif kind in ("message", "reasoning") or kind.endswith("_call"):
            message = chat.assistant([item], response_id=opening.get("response_id"))
            if not is_open:
                facts = {"model": model, "timestamp": event.get("timestamp"), "usage": early_usage}
                opening = message = message | facts | {"response_id": len(messages)}
                early_usage, is_open = None, True
            messages.append(message)
    return messages


def _result(item: dict[str, Any]) -> chat.Message:
    output = item.get("output")
    wrapped = mapping(decoded(output))
    if (code := dig(wrapped, "metadata", "exit_code")) is not None:
        return chat.result(wrapped.get("output"), item.get("call_id"), chat.failed(code))
    if "success" in mapping(output):
        return chat.result(wrapped.get("content"), item.get("call_id"), wrapped["success"] is False)
    # The code is in a header above the command's own output, which may mention any other.
    found = _EXIT_CODE.search(text_of(output)[:400].partition("\nOutput:")[0])
    is_error = chat.failed(int(found[1])) if found else None
    return chat.result(output, item.get("call_id"), is_error, episode=first(wrapped, "agent_id"))


READERS = [
    event_reader(
        "codex",
        "Codex rollout files",
        _episodes,
        keys=("payload", "instructions"),
        matches=_matches,
        goes_on=lambda event: "type" in event or "record_type" in event,
    )
]
