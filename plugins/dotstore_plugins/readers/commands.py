"""The command with which an agent ends its reply, where it has no tool calls to put it in."""

import re
from typing import NamedTuple

from dotstore import ToolCall
from dotstore_plugins.readers.json_access import decoded

_REACT = re.compile(r"^Action(?: \d+)?: *([\w.-]{1,100})(?:\s+Action Input(?: \d+)?:|(?=\[))", re.MULTILINE)
_CLOSING_TAG = re.compile(r"</(code|python|search|query|execute(?:_\w+)?)>\Z")
_FENCE = re.compile(r"^(`{3,})([\w-]*)[ \t]*$", re.MULTILINE)
_LANGUAGES = {"py": "python", "sh": "bash", "mswea_bash_command": "bash"}


class _Command(NamedTuple):
    start: int
    end: int
    call: ToolCall


def split_command(
    reply: str, *, fenced: bool = False, is_answered: bool = False
) -> tuple[str, ToolCall | None]:
    """The reply without its command, and the command.

    Code in a reply is usually meant for the reader. So it counts only if `fenced` says that code is run here,
    if a tool's output follows, or if the reply has the pattern of a thought and then an action.
    """
    is_patterned = reply.lstrip().startswith("Thought:") or reply.rstrip().endswith("<end_code>")
    if not (fenced or is_answered or is_patterned):
        return reply, None
    text = reply.rstrip().removesuffix("<end_code>").rstrip()
    found = _react(text) or _tagged(text) or _fenced(text)
    if found is None or (found.end < len(text) and not is_answered) or "</think>" in text[found.start :]:
        return reply, None
    before = text[: found.start].rstrip().removesuffix("Code:").rstrip()
    return f"{before}{text[found.end :]}", found.call


def _react(text: str) -> _Command | None:
    found = _REACT.search(text)
    if found is None or "\nObservation" in text[found.end() :]:  # The reply goes on past the result.
        return None
    return _Command(found.start(), len(text), ToolCall(found[1], decoded(text[found.end() :].strip())))


def _tagged(text: str) -> _Command | None:
    closing = _CLOSING_TAG.search(text[-60:])
    if closing is None or (start := text.rfind(f"<{closing[1]}>")) < 0:
        return None
    code = text[start + len(closing[0]) - 1 : -len(closing[0])].strip()
    return _Command(start, len(text), ToolCall(closing[1], code))


def _fenced(text: str) -> _Command | None:
    """The last block. A fence that names a language inside it, as in a file being written, is nested."""
    opening, last, depth = None, None, 0
    for fence in _FENCE.finditer(text):
        if not depth:
            opening = fence
        depth += 1 if fence[2] or not depth else -1
        if opening and not depth:
            last = opening, fence
    if last is None:
        return None
    code, language = text[last[0].end() : last[1].start()].strip(), last[0][2]
    name = _LANGUAGES.get(language, language) or next(iter(code.split(None, 1)), "")
    return _Command(last[0].start(), last[1].end(), ToolCall(name, code)) if code else None
