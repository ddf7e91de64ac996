"""Find a trace's final answer in short form, and the first step that reaches it."""

import re
from collections.abc import Iterator, Sequence

from dotstore import Trace

_LONGEST_ANSWER = 40
#: A reply gives its verdict within this many characters of its end.
_ENDING = 600
# In order of trust. All text here is in lower case.
_STATEMENTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})+)\}",
        r"<answer>([^<]+)</answer>",
        r"answer(?: is\b[:*]*|\**:|\()[\s*]*(.+?)(?:[.,;!](?:\W|$)|\*\*|$)",
        r"^(?:####|a:) *(-?\$?\d[\d,.]*)$",
    )
]
_FRACTION = re.compile(r"\\[dt]?frac\{(\w+)\}\{(\w+)\}")
_TEXT = re.compile(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_QUANTITY = re.compile(r"(-?\d+(?:[./]\d+)?) ?(?:%|[a-z]{2,}(?: [a-z]+)?)?")
_CHOICE = re.compile(r"(?:option |choice )?\(?([a-j])(?:[).:].*)?")
_VERDICT = re.compile(
    r"(?:answer|result|solution|(?:correct|best|right) (?:option|choice))"
    r"(?: is| (?:would|should|must|might|could) be| seems to be|\W*:|(?=\())"
    r"(?: (?:probably|likely|still|just|indeed|option|choice|the|an?))*\W*\Z|\\boxed\{\Z"
)
_CONCLUSION = re.compile(r"\W*(?:so|therefore|thus|hence)\b")
_RESULT = re.compile(r"(?:[=≈→]|>>|\b(?:is|are|be|gives|gets?|equals|makes|leaves))[ *$]*\Z")
_GOES_ON = re.compile(r" ?[-+*/×^=] ?[\d(]")


def first_answer_step(trace: Trace, texts: Sequence[str]) -> int | None:
    """The index in `texts`, the steps in lower case, of the first that gives the answer as a result."""
    answer = _short_answer(trace.answer.lower()) if trace.answer else _stated("\n".join(texts[-3:]))
    if not answer:
        return None
    # A letter, or something that the problem gives, turns up long before it is concluded.
    is_common = (len(answer) == 1 and answer.isalpha()) or answer in ("yes", "no", "true", "false")
    is_common = is_common or any(True for _ in _mentions(answer, _plain((trace.problem or "").lower())))
    clue = max(re.findall(r"\d{1,3}|[^\W\d]+", answer[-3:] if answer.isdigit() else answer) or [""], key=len)
    for index, text in enumerate(texts):
        if clue not in text:
            continue
        text = _plain(text)
        if text.strip(" .*") == answer or any(
            _is_reached(answer, text, at, is_common) for at in _mentions(answer, text)
        ):
            return index
    return None


def _is_reached(answer: str, text: str, at: int, is_common: bool) -> bool:
    lead, end = max(0, at - 50), at + len(answer)
    if _GOES_ON.match(text, end):
        return False
    if answer in ("a", "i") and re.match(r" (?!because|since|as\b)[a-z]", text[end : end + 9]):
        return False
    if _VERDICT.search(text, lead, at) or text[lead:at] in ("a: ", "#### "):
        return True
    if not is_common:
        return not answer[-1].isdigit() or bool(
            _RESULT.search(text, lead, at) or _CONCLUSION.match(text, 0, 20)
        )
    return answer[-1].isdigit() and bool(_CONCLUSION.match(text, 0, 20) and _RESULT.search(text, lead, at))


def _mentions(answer: str, text: str) -> Iterator[int]:
    """Where the answer stands whole: `4` is not in `14`, `4.5`, `-4` or `3/4`."""
    at = text.find(answer)
    while at >= 0:
        end = at + len(answer)
        before, after = text[max(0, at - 1) : at], text[end : end + 2]
        is_part = (
            (before.isascii() and before.isalnum())
            or (after[:1].isascii() and after[:1].isalnum())
            or before in ("-", "/", "^", ".", "_", "\\")
            or (after[:1] in (".", "/", ":") and after[1:].isdigit())
        )
        if not is_part:
            yield at
        at = text.find(answer, end)


def _short_answer(reply: str) -> str | None:
    reply = reply.strip()
    return _stated(reply) or (_tidy(reply) if len(reply) <= _LONGEST_ANSWER else None)


def _stated(text: str) -> str | None:
    for statement in _STATEMENTS:
        if found := statement.findall(text[-_ENDING:]):
            return _tidy(found[-1])
    return None


def _tidy(answer: str) -> str | None:
    answer = (
        re.sub(r"\\[()\[\],!]|[\\]?[$]|\*\*|[\"“”]", "", _plain(answer)).replace("\\%", "%").strip(" .:\n")
    )
    if core := _CHOICE.fullmatch(answer) or _QUANTITY.fullmatch(re.sub(r"^[a-z] ?= ?", "", answer)):
        return core[1]
    answer = re.sub(r"^(?:that )?(?:the |an? (?!is |and |or ))?", "", answer)
    return answer if len(answer) <= _LONGEST_ANSWER and any(map(str.isalnum, answer)) else None


def _plain(text: str) -> str:
    if "\\" in text:
        text = _TEXT.sub(r"\1", _FRACTION.sub(r"\1/\2", text))
    return _THOUSANDS.sub("", text)
