"""Take a logged completion apart in the same way, whichever reader or flag found it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dotstore.model.tool_call import ToolCall
from dotstore.splitting.inline_calls import arguments_in, split_tool_calls
from dotstore.splitting.templates import split_messages
from dotstore.splitting.think import open_tag_at_end, split_answer, split_reasoning, unwrap_answer

#: What tools log in place of text that they were told to hide, or never got.
_PLACEHOLDERS = frozenset({"__redacted__", "[redacted]", "<redacted>", "(no content)", "[object object]"})


class Completion(NamedTuple):
    #: The text to split into steps.
    text: str
    answer: str | None
    #: `thinking`, `reply`, or `hidden` when a placeholder stands for the reasoning.
    source: str
    #: The calls that were written in the reply.
    calls: Sequence[ToolCall]
    #: The messages before the model's, when the reply repeats its prompt in a chat template.
    prompt: Sequence[Mapping[str, Any]]


def split_completion(reply: str | None, reasoning: str | None, prompt_end: str = "") -> Completion:
    """`prompt_end` is the text that the model went on from, which may have opened a think tag for it."""
    untagged_source = "hidden" if _is_placeholder(reasoning) else "reply"
    reply = None if _is_placeholder(reply) else reply
    reasoning = None if untagged_source == "hidden" else reasoning
    prompt, own = _own_messages(reply or "")
    calls = _calls_in(own)
    if own:
        reply, reasoning = _said(own, thinking=False), reasoning or _said(own, thinking=True)
    if reply and not reasoning and (tag := open_tag_at_end(prompt_end)):
        reply = reply if reply.lstrip().startswith(tag) else f"{tag}\n{reply}"
    reply, inline = split_tool_calls(reply or "")
    words, answered = split_tool_calls(reasoning or "")
    if any(call.result is not None for call in answered):  # Otherwise the model only thought about a call.
        reasoning, inline = words, answered + inline
    tagged, answer = split_reasoning(reply)
    working, marked = split_answer(answer or "")
    thought, answer = _thought(reasoning, tagged, answer)
    if thought:  # What a rollout says between its calls is no part of an answer that it marks.
        answer = unwrap_answer(marked) if inline and marked else answer
        return Completion(thought, answer, "thinking", calls + inline, prompt)
    if marked and working.strip():
        return Completion(working.strip(), unwrap_answer(marked), untagged_source, calls + inline, prompt)
    return Completion(answer or "", answer, untagged_source, calls + inline, prompt)


def _is_placeholder(text: str | None) -> bool:
    return text is not None and len(text) < 24 and text.strip().lower() in _PLACEHOLDERS


def _own_messages(reply: str) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The prompt in a reply that is a chat template, and the messages that follow the user's last."""
    if not (messages := split_messages(reply)):
        return [], []
    asked = [index for index, message in enumerate(messages, 1) if is_question(message)]
    prompt, own = messages[: max(asked, default=0)], messages[max(asked, default=0) :]
    return (prompt, own) if any(message["role"] == "assistant" for message in own) else ([], [])


def is_question(message: Mapping[str, Any]) -> bool:
    """Some templates give a tool's result in a message of the user's."""
    return message.get("role") == "user" and not str(message.get("content")).startswith("<tool_response>")


def _said(messages: list[dict[str, Any]], *, thinking: bool) -> str:
    """Results that the template gave to the user stay in, for `split_tool_calls` to give to their calls."""
    return "\n\n".join(
        message["content"]
        for message in messages
        if message["role"] in ("assistant", "user")
        and message["content"]
        and (message.get("channel") == "analysis") == thinking
    )


def _calls_in(messages: list[dict[str, Any]]) -> list[ToolCall]:
    calls: list[ToolCall] = []
    for message in messages:
        for call in message.get("tool_calls", ()):
            calls.append(ToolCall(call["function"]["name"], arguments_in(call["function"]["arguments"])))
        if message["role"] == "tool" and calls:
            calls[-1] = replace(calls[-1], result=message["content"])
    return calls


def _thought(reasoning: str | None, tagged: str | None, answer: str | None) -> tuple[str | None, str | None]:
    """The reasoning and the answer, from a reasoning field and from the reply's think tags."""
    if reasoning:
        apart, rest = split_reasoning(reasoning)
        if apart is None:
            apart, rest = rest, None
        elif rest and answer and rest != answer:  # The tags are part of what it thought.
            apart, rest = reasoning.strip(), None
        if apart:
            return merged_reasoning(apart, tagged), answer or rest
    return tagged, answer


def merged_reasoning(apart: str, tagged: str | None) -> str:
    """Some servers give the reasoning in its own field and leave it in the reply too."""
    if not tagged:
        return apart
    bare_apart, bare_tagged = "".join(apart.split()), "".join(tagged.split())
    if bare_tagged in bare_apart:
        return apart
    return tagged if bare_apart in bare_tagged else f"{apart}\n\n{tagged}"
