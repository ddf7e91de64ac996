"""OpenHands' events, each an action or an observation: in a list, a file each, or under a run's `history`."""

from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.folders import events_before
from dotstore_plugins.readers.agents.formats import event_reader, run_reader
from dotstore_plugins.readers.agents.openhands_sdk import is_sdk_event, sdk_messages
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings, present
from dotstore_plugins.readers.turns import LoggedEpisode, short_hash

#: Actions of the program, which no model asked for.
_BOOKKEEPING = ("change_agent_state", "recall", "condensation", "condensation_request", "null", "initialize")
_NOT_ARGUMENTS = frozenset(
    {"action", "thought", "id", "timestamp", "source", "message", "is_confirmed", "confirmation_state"}
    | {"keep_prompt", "kernel_init_code"}
)


def _is_event(event: dict[str, Any]) -> bool:
    if event.get("source") not in ("agent", "user", "environment"):
        return False
    is_action = isinstance(event.get("action"), str) and "args" in event
    return (
        is_action or (isinstance(event.get("observation"), str) and "extras" in event) or is_sdk_event(event)
    )


def _history(run: dict[str, Any]) -> list[dict[str, Any]]:
    """Early versions paired each action with its observation."""
    items = first(run, "history", "trajectory", "events")
    pairs = [item if isinstance(item, list) else [item] for item in items] if isinstance(items, list) else []
    return [event for pair in pairs for event in mappings(pair)]


def _is_run(run: dict[str, Any]) -> bool:
    opening = mapping(dig(_history(run), 0))
    is_flat = opening.get("action") == "message" and "wait_for_response" in opening
    return (
        is_flat
        or _is_event(opening)
        or ({"instance_id", "test_result", "history"} <= run.keys() and not opening)
    )


def _run(record: Record) -> Iterator[LoggedEpisode]:
    run = record.value
    events, config = _history(run), mapping(dig(run, "metadata", "llm_config") or dig(run, "metadata", "llm"))
    verdicts = (
        dig(run, "report", "resolved"),
        dig(run, "test_result", "report", "resolved"),
        run.get("success"),
    )
    fields = {
        "episode": _episode(events),
        "model": config.get("model"),
        "temperature": config.get("temperature"),
        "dataset": dig(run, "metadata", "dataset"),
        "problem_id": run.get("instance_id") or dig(run, "issue", "number"),
        "correct": next((verdict for verdict in verdicts if isinstance(verdict, bool)), None),
    }
    if not events:
        record.warn("has runs with no history, which give no traces")
    yield LoggedEpisode(_messages(events), fields, {"error": run.get("error")}, one_task="instruction" in run)


def _events(events: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    events = [*events_before(record), *events]
    yield LoggedEpisode(_messages(events), {"episode": _episode(events)})


def _episode(events: list[dict[str, Any]]) -> str | None:
    """The events do not name their run, but the time of the first tells it from any other."""
    began = dig(events, 0, "timestamp")
    return short_hash(events[0]) if began else None


def _messages(events: list[dict[str, Any]]) -> list[chat.Message]:
    if any(map(is_sdk_event, events[:1])):
        return sdk_messages(events)
    messages: list[chat.Message] = []
    responses: set[Any] = set()
    for number, event in enumerate(events):
        args = mapping(event.get("args")) or event
        action, source = event.get("action"), event.get("source")
        if action == "system":
            messages.append(chat.system(args.get("content")))
        elif action == "message" and (
            source == "user" or (source is None and not _follows_result(events, number))
        ):
            messages.append(chat.user(args.get("content")))
        elif action and action not in _BOOKKEEPING and source in ("agent", None):
            messages.append(_action(event, args, number, responses))
        elif event.get("observation") not in (None, "null", "agent_state_changed", "recall"):
            messages.append(_observation(event))
    return messages


def _follows_result(events: list[dict[str, Any]], number: int) -> bool:
    """Where events have no source, a message is the model's if it answers a result or the user."""
    if not number:
        return False
    return bool(
        events[number].get("wait_for_response") or events[number - 1].get("observation") not in (None, "null")
    )


def _action(event: dict[str, Any], args: dict[str, Any], number: int, responses: set[Any]) -> chat.Message:
    about = mapping(event.get("tool_call_metadata"))
    response = mapping(about.get("model_response"))
    said = mapping(dig(response, "choices", 0, "message"))
    facts = {
        "response_id": response.get("id", number),
        "model": response.get("model"),
        "usage": response.get("usage"),
        "timestamp": event.get("timestamp"),
        "finish_reason": dig(response, "choices", 0, "finish_reason"),
    }
    if facts["response_id"] not in responses:  # Each call of a response repeats it.
        facts |= {key: said.get(key) for key in ("reasoning_content", "thinking_blocks")}
    thought = (
        None if facts["response_id"] in responses else said.get("content") if said else args.get("thought")
    )
    responses.add(facts["response_id"])
    if event["action"] in ("message", "finish"):
        closing = args.get("content") or args.get("final_thought")
        return chat.assistant("\n\n".join(dict.fromkeys(map(str, filter(None, (thought, closing))))), **facts)
    call_id = about.get("tool_call_id") or event.get("id")
    asked = [call for call in mappings(said.get("tool_calls")) if call.get("id") == call_id]
    arguments = present({key: value for key, value in args.items() if key not in _NOT_ARGUMENTS})
    call = chat.call(about.get("function_name") or event["action"], arguments, call_id)
    return chat.assistant(thought, calls=asked[:1] or [call], **facts)


def _observation(event: dict[str, Any]) -> chat.Message:
    extras = mapping(event.get("extras")) or event
    code = first(mapping(extras.get("metadata")) | extras, "exit_code")
    is_error: bool | None = event["observation"] in ("error", "user_rejected") or extras.get("error") is True
    if not is_error:
        is_error = None if code == -1 else chat.failed(code)  # -1 is a command that is still running.
    call_id = dig(event, "tool_call_metadata", "tool_call_id") or event.get("cause")
    return chat.result(event.get("content"), call_id, is_error)


READERS = [
    event_reader("openhands", "OpenHands events", _events, keys=("source",), matches=_is_event),
    run_reader(
        "openhands-run",
        "OpenHands runs, as in output.jsonl",
        _run,
        keys=("history", "trajectory", "events"),
        matches=_is_run,
    ),
]
