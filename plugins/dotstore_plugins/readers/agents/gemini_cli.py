"""Gemini CLI's sessions: one object, or in later versions a header and then a line for each message."""

from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, total
from dotstore_plugins.readers.turns import LoggedEpisode

_FAILED = {"success": False, "error": True, "cancelled": True}


def _episodes(events: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    sessions: dict[Any, dict[Any, dict[str, Any]]] = {}
    by_id: dict[Any, dict[str, Any]] = {}
    for event in events:
        if "sessionId" in event:
            by_id = sessions.setdefault(event["sessionId"], {})
        listed = event.get("messages") or dig(event, "$set", "messages")
        # A message is written again as it grows. One that was rewound was a model call all the same.
        for message in mappings(listed) if listed else [event] if "type" in event else ():
            key = message.get("id", len(by_id))
            by_id[key] = by_id.get(key, {}) | message
    for session, by_id in sessions.items():
        yield LoggedEpisode(
            [said for message in by_id.values() for said in _messages(message)], {"episode": session}
        )


def _messages(message: dict[str, Any]) -> Iterator[chat.Message]:
    if message.get("type") == "user":
        yield chat.user(message.get("content"))
    elif message.get("type") == "gemini":
        calls, counts = mappings(message.get("toolCalls")), mapping(message.get("tokens"))
        yield chat.assistant(
            message.get("content"),
            summary="\n\n".join(map(_thought, mappings(message.get("thoughts")))),
            calls=[chat.call(call.get("name"), call.get("args"), call.get("id")) for call in calls],
            response_id=message.get("id"),
            model=message.get("model"),
            timestamp=message.get("timestamp"),
            usage=chat.usage(
                total(counts.get("input"), counts.get("tool")),
                total(counts.get("output"), counts.get("thoughts")),
                counts.get("thoughts"),
            ),
        )
        yield from (_result(call) for call in calls if call.get("result") or call.get("status") in _FAILED)


def _thought(thought: dict[str, Any]) -> str:
    subject, description = thought.get("subject"), thought.get("description") or ""
    return f"**{subject}**\n\n{description}" if subject else str(description)


def _result(call: dict[str, Any]) -> chat.Message:
    response = dig(call, "result", 0, "functionResponse", "response")
    output = first(response, "output", "error")
    content = (response or call.get("result") or call.get("resultDisplay")) if output is None else output
    is_error = _FAILED.get(str(call.get("status")))
    return chat.result(content, call.get("id"), is_error, episode=call.get("agentId"))


READERS = [
    event_reader(
        "gemini-cli",
        "Gemini CLI sessions",
        _episodes,
        keys=("projectHash",),
        matches=lambda event: "sessionId" in event and "projectHash" in event,
        goes_on=lambda event: "type" in event or any(key.startswith("$") for key in event),
    )
]
