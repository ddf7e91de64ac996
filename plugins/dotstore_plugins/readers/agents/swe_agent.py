"""The trajectories of SWE-agent and mini-swe-agent."""

from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import run_reader
from dotstore_plugins.readers.json_access import decoded, dig, first, mapping, mappings, present
from dotstore_plugins.readers.tool_output import begins_as_error
from dotstore_plugins.readers.turns import LoggedEpisode


def _is_swe_agent(run: dict[str, Any]) -> bool:
    steps = run.get("trajectory")
    if not isinstance(steps, list) or not {"history", "info", "environment"} & run.keys():
        return False
    return {"action", "observation"} <= mapping(steps[0]).keys() if steps else "history" in run


def _swe_agent(record: Record) -> Iterator[LoggedEpisode]:
    """`trajectory` and `history` tell one run twice. Only the first has every result, and only the second the task."""
    run = record.value
    info, config = mapping(run.get("info")), mapping(decoded(run.get("replay_config")))
    steps = mappings(run["trajectory"])
    history = mappings(run.get("history") or dig(steps, -1, "messages") or dig(steps, -1, "query"))
    own = [message for message in history if not message.get("is_demo")]
    asked = next((index for index, message in enumerate(own) if message.get("role") == "assistant"), len(own))
    said = {message.get("action"): message for message in own if message.get("role") == "assistant"}
    messages = own[:asked] + [message for step in steps for message in _step(step, said)]
    settings, totals = mapping(dig(config, "agent", "model")), mapping(info.get("model_stats"))
    is_named = record.path is not None and record.path.suffix == ".traj"
    yield LoggedEpisode(
        messages,
        {
            "model": settings.get("name"),
            "temperature": settings.get("temperature"),
            "correct": first(info, "resolved"),
            "input_tokens": totals.get("tokens_sent"),
            "output_tokens": totals.get("tokens_received"),
        },
        {"exit_status": info.get("exit_status")},
        added={"problem_id": record.path.stem} if record.path and is_named else {},
        one_task=True,
    )


def _step(step: dict[str, Any], said: dict[Any, dict[str, Any]]) -> Iterator[chat.Message]:
    action, told = str(step.get("action") or "").strip(), said.get(step.get("action"), {})
    if str(step.get("thought")).startswith("Exit due to"):  # The program's words.
        return
    function = mapping(dig(told, "tool_calls", 0, "function"))
    call = chat.call(
        function.get("name") or (action.split(None, 1) or [""])[0], function.get("arguments") or action
    )
    thought = step.get("thought")
    yield chat.assistant(
        step.get("response") if thought is None else thought,
        calls=[call] if action else (),
        response_id=id(step),
        reasoning_content=step.get("reasoning_content"),
        thinking_blocks=step.get("thinking_blocks"),
    )
    if action:
        observation = str(step.get("observation") or "")
        yield chat.result(observation, is_error=begins_as_error(observation))


def _is_mini(run: dict[str, Any]) -> bool:
    is_named = str(run.get("trajectory_format")).startswith("mini-swe-agent")
    return isinstance(run.get("messages"), list) and (is_named or "model_stats" in mapping(run.get("info")))


def _mini(record: Record) -> Iterator[LoggedEpisode]:
    run = record.value
    model = mapping(dig(run, "info", "config", "model"))
    fields = {
        "model": model.get("model_name"),
        "temperature": dig(model, "model_kwargs", "temperature"),
        "problem_id": run.get("instance_id"),
    }
    messages = [
        _mini_message(message) for message in mappings(run["messages"]) if message.get("role") != "exit"
    ]
    meta = {"exit_status": dig(run, "info", "exit_status")}
    yield LoggedEpisode(messages, fields, meta, one_task=True, fenced_commands=True)


def _mini_message(message: dict[str, Any]) -> chat.Message:
    extra = mapping(message.get("extra"))
    if message.get("object") == "response":  # Its client for the Responses API keeps each response whole.
        facts: dict[str, Any] = {"response_id": message.get("id"), "timestamp": message.get("created_at")}
        return chat.assistant(message.get("output"), usage=message.get("usage"), **facts)
    if message.get("role") == "assistant":
        response = mapping(extra.get("response"))
        facts = {
            "usage": response.get("usage"),
            "timestamp": response.get("created") or extra.get("timestamp"),
            "finish_reason": dig(response, "choices", 0, "finish_reason"),
        }
        return present(mapping(dig(response, "choices", 0, "message"))) | message | present(facts)
    if "returncode" in extra:
        call_id = first(message, "tool_call_id", "call_id")
        return chat.result(first(message, "content", "output"), call_id, chat.failed(extra["returncode"]))
    return message


READERS = [
    run_reader(
        "swe-agent", "SWE-agent's .traj files", _swe_agent, keys=("trajectory",), matches=_is_swe_agent
    ),
    run_reader(
        "mini-swe-agent",
        "mini-swe-agent's trajectories",
        _mini,
        keys=("trajectory_format", "info"),
        matches=_is_mini,
    ),
]
