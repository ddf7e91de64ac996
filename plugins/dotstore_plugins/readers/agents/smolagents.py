"""smolagents' steps: the task, any plans, and a step for each action."""

from collections.abc import Iterator
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.agents import chat
from dotstore_plugins.readers.agents.formats import event_reader, run_reader
from dotstore_plugins.readers.commands import split_command
from dotstore_plugins.readers.json_access import dig, first, mapping, mappings
from dotstore_plugins.readers.turns import LoggedEpisode, short_hash


def _is_step(step: Any) -> bool:
    if not isinstance(step, dict):
        return False
    return step.keys() == {"task", "task_images"} or (
        "model_output_message" in step and not step.keys().isdisjoint(("observations", "plan", "step_number"))
    )


def _episodes(steps: list[dict[str, Any]], record: Record) -> Iterator[LoggedEpisode]:
    opening = next((step for step in steps if "timing" in step or "start_time" in step), {})
    began = dig(opening, "timing", "start_time") or opening.get("start_time")
    prompt = [
        message
        for message in mappings(opening.get("model_input_messages"))
        if message.get("role") == "system"
    ]
    messages = prompt + [message for step in steps for message in _messages(step)]
    yield LoggedEpisode(messages, {"episode": began and short_hash([began, steps[0].get("task")])})


def _messages(step: dict[str, Any]) -> Iterator[chat.Message]:
    said = mapping(step.get("model_output_message"))
    text = step.get("model_output") or said.get("content") or step.get("plan")
    calls = mappings(step.get("tool_calls") or said.get("tool_calls"))
    if "task" in step:
        yield chat.user(step["task"])
    if not (text or calls):
        return
    if isinstance(text, str) and "plan" not in step:
        text = split_command(text, fenced=True)[0]
    raw = mapping(said.get("raw"))
    yield chat.assistant(
        text,
        calls=calls,
        reasoning_content=dig(raw, "choices", 0, "message", "reasoning_content"),
        response_id=id(step),
        model=raw.get("model"),
        usage=step.get("token_usage"),
        timestamp=dig(step, "timing", "start_time") or step.get("start_time"),
    )
    error = step.get("error")
    told = [step.get("observations"), first(error, "message") or error]
    if calls:  # A step has one outcome, however many calls it made.
        yield chat.result("\n".join(map(str, filter(None, told))), calls[-1].get("id"), bool(error))


READERS = [
    run_reader(
        "smolagents",
        "smolagents' run results",
        lambda record: _episodes(mappings(record.value["steps"]), record),
        keys=("steps",),
        matches=lambda run: any(map(_is_step, mappings(run["steps"])[:2])),
    ),
    event_reader(
        "smolagents-steps",
        "The steps of a smolagents memory",
        _episodes,
        keys=("model_output_message", "task_images"),
        matches=_is_step,
    ),
]
