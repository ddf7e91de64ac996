"""The command with which an agent ends its reply, where it has no tool calls to put it in."""

import re

from dotstore import ToolCall, split_reasoning
from dotstore_plugins.readers.json_access import decoded

_REACT = re.compile(r"^Action(?: \d+)?: *([\w.-]{1,100})(?:\s+Action Input(?: \d+)?:|(?=\[))", re.MULTILINE)
_CLOSING_TAG = re.compile(r"</(code|python|search|query|execute(?:_\w+)?)>\Z")
_FENCE = re.compile(r"^(`{3,})([\w-]*)[ \t]*$", re.MULTILINE)
_LANGUAGES = {"py": "python", "sh": "bash", "mswea_bash_command": "bash"}


def split_command(reply: str, *, fenced: bool = False) -> tuple[str, ToolCall | None]:
    """The reply without its command, and the command.

    Code in a reply is usually meant for the reader. So it counts only if `fenced` says that code is run here,
    or if the reply follows the pattern of a thought and then an action.
    """
    is_patterned = reply.lstrip().startswith("Thought:") or reply.rstrip().endswith("<end_code>")
    if not (fenced or is_patterned):
        return reply, None
    text = reply.rstrip().removesuffix("<end_code>").rstrip()
    start, call = _react(text) or _tagged(text) or _fenced(text) or (0, None)
    if call is None or (split_reasoning(text)[0] and "</think>" in text[start:]):
        return reply, None
    return text[:start].rstrip().removesuffix("Code:").rstrip(), call


def _react(text: str) -> tuple[int, ToolCall] | None:
    found = _REACT.search(text)
    if found is None or "\nObservation" in text[found.end() :]:  # The reply goes on past the result.
        return None
    return found.start(), ToolCall(found[1], decoded(text[found.end() :].strip()))


def _tagged(text: str) -> tuple[int, ToolCall] | None:
    closing = _CLOSING_TAG.search(text[-60:])
    if closing is None or (start := text.rfind(f"<{closing[1]}>")) < 0:
        return None
    return start, ToolCall(closing[1], text[start + len(closing[0]) - 1 : -len(closing[0])].strip())


def _fenced(text: str) -> tuple[int, ToolCall] | None:
    """The last block. A fence that names a language inside it, as in a file being written, is nested."""
    opening, last, depth = None, None, 0
    for fence in _FENCE.finditer(text):
        if not depth:
            opening = fence
        depth += 1 if fence[2] or not depth else -1
        if opening and not depth:
            last = opening, fence
    if last is None or last[1].end() != len(text):
        return None
    code, language = text[last[0].end() : last[1].start()].strip(), last[0][2]
    name = _LANGUAGES.get(language, language) or next(iter(code.split(None, 1)), "")
    return (last[0].start(), ToolCall(name, code)) if code else None
