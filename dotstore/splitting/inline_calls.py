"""Calls to tools, and their results, that a rollout writes in the middle of the model's text."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from dotstore.model.tool_call import ToolCall

#: A block of one of these is a call if it names a tool.
_CALLS = ("tool_call", "function_call", "function_calls", "tool_use", "function")
#: These have other uses, so a block is a call only when a result follows it.
_MAYBE_CALLS = ("search", "query", "code", "python", "tool", "sql", "calculator")
_RESULTS = ("tool_response", "tool_result", "tool_output", "function_results", "function_response")
#: These have other uses, so a block is a result only when it follows a call.
_MAYBE_RESULTS = ("information", "result", "observation", "interpreter", "documents", "output")

_OPENS = re.compile(
    rf"<({'|'.join((*_CALLS, *_MAYBE_CALLS, *_RESULTS, *_MAYBE_RESULTS))})(?:=([\w.-]{{1,100}}))?>"
    r"|```(python|output)\n"
)
#: What a chat template leaves between a call and its result, and after the result.
_BETWEEN = re.compile(r"(?:\s|<\|im_(?:start|end)\|>|(?:user|tool|assistant)(?:\n|\Z))*+")
_TOOL_NAME = re.compile(r'<function=([\w.-]+)>|<invoke name="([\w.-]+)">|\A\s*([\w.-]+)\s*<arg_key>')
_PARAMETER = re.compile(r'<parameter(?:=| name=")([\w.-]+)"?>|<arg_key>([\w.-]+)</arg_key>\s*<arg_value>')
_PARAMETER_ENDS = re.compile("</parameter>|</arg_value>")


class _Block(NamedTuple):
    start: int
    end: int
    tag: str
    #: The tool's name, where the tag gives it.
    name: str | None
    body: str

    @property
    def is_result(self) -> bool:
        return self.tag in _RESULTS or self.tag in _MAYBE_RESULTS


def split_tool_calls(text: str) -> tuple[str, list[ToolCall]]:
    """The model's own words in a rollout, and the calls that were cut out of it, each with its result."""
    if ("</" not in text and "```output" not in text) or not _OPENS.search(text):
        return text, []
    words: list[str] = []
    calls: list[ToolCall] = []
    position, thinking_ends = 0, text.rfind("</think>")
    for asked, answers in _exchanges(text):
        named = [_named_call(block) for block in asked]
        if not answers:  # A call inside the thinking that nothing answers is only a draft of one.
            asked = [b for b, call in zip(asked, named, strict=True) if call and b.start > thinking_ends]
            named = [_named_call(block) for block in asked]
        made = [
            call or ToolCall(b.name or b.tag, b.body.strip()) for b, call in zip(asked, named, strict=True)
        ]
        for index, answer in enumerate(answers[: len(made)]):
            made[index] = replace(made[index], result=answer.body.strip())
        calls += made
        for block in (*asked, *answers):
            words.append(text[position : block.start])
            position = _after_gap(text, block.end)
    if not words:
        return text, []
    return "\n\n".join(filter(None, map(str.strip, [*words, text[position:]]))), calls


def _after_gap(text: str, position: int) -> int:
    return gap.end() if (gap := _BETWEEN.match(text, position)) else position


def _exchanges(text: str) -> Iterator[tuple[list[_Block], list[_Block]]]:
    """Each run of calls, with the results that come straight after it."""
    asked: list[_Block] = []
    answers: list[_Block] = []
    expected_at = -1
    for block in _blocks(text):
        if block.start != expected_at or (answers and not block.is_result):
            yield asked, answers
            asked, answers = [], []
        if not block.is_result:
            asked.append(block)
        elif asked or (block.tag in _RESULTS and text[block.start - 1 : block.start] in ("", "\n", ">")):
            answers.append(block)
        expected_at = _after_gap(text, block.end)
    yield asked, answers


def _blocks(text: str) -> Iterator[_Block]:
    position = 0
    never_closed: set[str] = set()
    previous_end = -1
    while opening := _OPENS.search(text, position):
        tag, position = opening[1] or opening[3], opening.end()
        closing = f"</{tag}>" if opening[1] else "```"
        end = -1 if closing in never_closed else text.find(closing, position)
        block = _Block(opening.start(), len(text), tag, opening[2], "")
        if end < 0:
            never_closed.add(closing)
            if block.is_result and previous_end == block.start:  # The rollout was cut off in a result.
                yield block._replace(body=text[position:])
                return
        elif text.find(opening[0], position, end) < 0:  # Otherwise this tag is only a mention of the next.
            yield block._replace(end=end + len(closing), body=text[position:end])
            position = end + len(closing)
            previous_end = _after_gap(text, position)
        else:
            position = text.rfind(opening[0], position, end)


def _named_call(block: _Block) -> ToolCall | None:
    """The call in a block that names its tool, in JSON or in tags."""
    if block.tag not in _CALLS and block.tag != "tool":
        return None
    value = _json_in(block.body)
    if block.name:
        return ToolCall(block.name, _parameters(block.body) if value is None else value)
    if isinstance(value, dict) and isinstance(value.get("name"), str):
        arguments = next((value[key] for key in ("arguments", "parameters", "args") if key in value), None)
        return ToolCall(value["name"], arguments_in(arguments))
    named = _TOOL_NAME.search(block.body)
    return ToolCall(named[named.lastindex or 0], _parameters(block.body)) if named else None


def arguments_in(value: Any) -> Any:
    """Arguments that were written as JSON text, decoded. Any other text stays as it is."""
    return found if isinstance(value, str) and isinstance(found := _json_in(value), dict | list) else value


def _json_in(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _parameters(body: str) -> dict[str, str]:
    found = {}
    for piece in _PARAMETER_ENDS.split(body)[:-1]:
        if opening := _PARAMETER.search(piece):
            found[opening[1] or opening[2]] = piece[opening.end() :].strip("\n")
    return found
