"""The output of `codex exec --json`, which names neither the prompt nor the model."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader
from dotstore_plugins.readers.json_access import dig, first, mapping, present
from dotstore_plugins.readers.turns import LoggedEpisode

_EVENTS = ("thread.started", "turn.started", "item.started", "item.completed")
#: Each kind of item that is a tool call, with the keys that are its arguments.
_ARGUMENTS = {
    "command_execution": ("command",),
    "file_change": ("changes",),
    "web_search": ("query",),
    "mcp_tool_call": (),
    "collab_tool_call": ("prompt",),
}


def _episodes(events: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    threads: dict[Any, list[dict[str, Any]]] = defaultdict(list)
    thread = None
    for event in events:
        thread = event.get("thread_id", thread)
        threads[thread].append(event)
    for thread, own in threads.items():
        yield LoggedEpisode(_messages(own), {"episode": thread}, record_id=thread)


def _messages(events: list[dict[str, Any]]) -> list[chat.Message]:
    """A model call ends where a tool's result comes back. Usage is of all the calls for one prompt."""
    messages: list[chat.Message] = []
    running: dict[Any, chat.Message] = {}
    latest: chat.Message = {}
    number = 0
    for event in events:
        item, is_done = mapping(event.get("item")), event.get("type") == "item.completed"
        kind = first(item, "type", "item_type")
        if event.get("type") in ("turn.completed", "turn.failed"):
            counts = mapping(event.get("usage"))
            names = ("input_tokens", "output_tokens", "reasoning_output_tokens")
            latest["usage"], latest, number = chat.usage(*map(counts.get, names)), {}, number + 1
        elif kind in ("reasoning", "agent_message", "assistant_message") and is_done:
            said: dict[str, Any] = {"summary" if kind == "reasoning" else "content": item.get("text")}
            messages.append(latest := chat.assistant(**said, response_id=number))
        elif kind in _ARGUMENTS:
            if item.get("id") not in running:
                messages.append(latest := chat.assistant(response_id=number))
                running[item.get("id")] = latest
            arguments = item.get("arguments") or present({key: item.get(key) for key in _ARGUMENTS[kind]})
            running[item.get("id")]["tool_calls"] = [
                chat.call(item.get("tool") or kind, arguments, item.get("id"))
            ]
            if is_done:
                del running[item.get("id")]
                messages.append(_result(item))
                number += 1
    return messages


def _result(item: dict[str, Any]) -> chat.Message:
    output = item.get("aggregated_output") or dig(item, "result", "content") or dig(item, "error", "message")
    is_error = item.get("status") in ("failed", "declined") or bool(chat.failed(item.get("exit_code")))
    started = dig(item, "receiver_thread_ids", 0) if item.get("tool") == "spawn_agent" else None
    return chat.result(output, item.get("id"), is_error, episode=started)


READERS = [
    event_reader(
        "codex-exec",
        "The output of codex exec --json",
        _episodes,
        keys=("type",),
        matches=lambda event: event.get("type") in _EVENTS,
        goes_on=lambda event: "type" in event,
    )
]
