"""Claude Code's session files and its `stream-json` output. One model call is a line for each block."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, present
from dotstore_plugins.readers.turns import LoggedEpisode

#: What the program writes in the user's name.
_INJECTED = re.compile(
    r"\s*(?:<(?:system-reminder|local-command-\w+|bash-std\w+|ide_\w+|task-notification)>|\[Request interrupted)"
)
#: The kinds of line that may come before the first message, such as `permission-mode`.
_SETTING = re.compile(r"[a-z]+(?:-[a-z]+)+|mode|tag")


def _matches(event: dict[str, Any]) -> bool:
    if first(event, "sessionId", "session_id") is None:
        return False
    if event.get("type") == "system":
        return "subtype" in event and ("uuid" in event or "tools" in event)
    if event.get("type") in ("user", "assistant"):
        return "role" in mapping(event.get("message"))
    is_setting = "sessionId" in event and bool(_SETTING.fullmatch(str(event.get("type"))))
    return is_setting or "parentUuid" in event or "parent_tool_use_id" in event


def _episodes(events: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    runs: dict[tuple[Any, Any], list[chat.Message]] = defaultdict(list)
    agent_of: dict[Any, Any] = {}
    for event in events:
        uuid = event.get("uuid")
        if uuid is not None and uuid in agent_of:  # A resumed session writes earlier lines again.
            continue
        agent = event.get("parent_tool_use_id")
        if event.get("isSidechain"):  # Older versions give it no id but that of its first line.
            agent = event.get("agentId") or agent_of.get(event.get("parentUuid")) or uuid
        agent_of[uuid] = agent
        session = first(event, "sessionId", "session_id")
        if event.get("type") == "assistant":
            runs[session, agent] += _from_model(event)
        elif event.get("type") == "user":
            runs[session, agent] += _from_user(event, session)
    streamed = {agent: f"{session}/{agent}" for session, agent in runs if agent}
    for (session, agent), messages in runs.items():
        episode = f"{session}/{agent}" if agent else session
        meta = {"parent_episode": session} if agent else {}
        yield LoggedEpisode(messages, {"episode": episode}, meta, subagents=streamed)


def _from_model(event: dict[str, Any]) -> Iterator[chat.Message]:
    message = mapping(event.get("message"))
    if message.get("model") != "<synthetic>" and not event.get("isApiErrorMessage"):
        yield chat.assistant(
            message.get("content"),
            response_id=message.get("id"),
            model=message.get("model"),
            usage=message.get("usage"),
            timestamp=event.get("timestamp"),
            finish_reason=message.get("stop_reason"),
        )


def _from_user(event: dict[str, Any], session: Any) -> Iterator[chat.Message]:
    content = dig(event, "message", "content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)
    # A stream names a sub-agent by the call that started it instead.
    agent = dig(event, "toolUseResult", "agentId")
    started = present({"episode": agent and f"{session}/{agent}"})
    results = [block for block in blocks if block.get("type") == "tool_result"]
    for block in results:
        yield chat.result(
            block.get("content"), block.get("tool_use_id"), bool(block.get("is_error")), **started
        )
    texts = [block for block in blocks if block.get("type") == "text"]
    is_own = not first(event, "isMeta", "isCompactSummary", "isSynthetic")
    typed = [block for block in texts if is_own and not _INJECTED.match(str(block.get("text")))]
    if added := [block for block in texts if block not in typed]:
        yield chat.user(added, injected=True)
    if typed:
        yield chat.user(typed)


READERS = [
    event_reader(
        "claude-code",
        "Claude Code sessions and stream-json output",
        _episodes,
        keys=("sessionId", "session_id"),
        matches=_matches,
        goes_on=lambda event: "type" in event,
    )
]
