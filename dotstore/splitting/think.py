"""Tell a completion's reasoning from its answer, by the tags that models put between them."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

_NAMES = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|reasoning|reason|scratch_?pad|inner_monologue)|\|think\|"
# Each branch begins with a literal, which lets the search skip ordinary text quickly.
_TAG = re.compile(
    rf"<(?i:(/?)({_NAMES})\s{{0,2}})>"
    r"|\[(/?)(THINK)\]"
    r"|◁(/?)(think)▷"
    r"|<\|(?i:(begin|start|end)_(?:of_)?(thought|thinking))\|>"
    r"|<(\|channel>thought|channel\|>)()"
)
_ANSWER_TAGS = {
    "<answer>": "</answer>",
    "<final_answer>": "</final_answer>",
    "<solution>": "</solution>",
    "<output>": "</output>",
    "<response>": "</response>",
    "<|begin_of_solution|>": "<|end_of_solution|>",
    "<|start_response|>": "<|end_response|>",
    "<|begin_of_box|>": "<|end_of_box|>",
}
_ANSWER_OPENS = re.compile("|".join(map(re.escape, _ANSWER_TAGS)), re.IGNORECASE | re.ASCII)
_END_TOKENS = (
    "<|endoftext|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<｜end▁of▁sentence｜>",
    "<end_of_turn>",
    "<|return|>",
    "<|end|>",
    "[END FINAL RESPONSE]",
)
#: Models and tools that begin the reasoning, and then the reply, with fixed words rather than tags.
_PHRASES = {
    "Here is my thought process:": ("Here is my response:", "Here's my response:"),  # Granite
    "Here's my thought process:": ("Here is my response:", "Here's my response:"),
    "Here are my reasoning steps:": ("[BEGIN FINAL RESPONSE]",),  # Apriel
    "## Thinking\n": ("\n## Final Response",),  # HuatuoGPT
    "Thinking...\n": ("\n...done thinking.",),  # ollama run
}
_OPENING_PHRASE = re.compile(rf"\s*({'|'.join(map(re.escape, _PHRASES))})")
#: Open WebUI shows the reasoning as a quotation in an element that folds away.
_FOLDED = re.compile(r'\s*<details type="reasoning"[^>]{0,200}>\s*(?:<summary>[^<]{0,200}</summary>)?')
_QUOTES = ("``", '""', "''", "“”")


class _Tag(NamedTuple):
    start: int
    end: int
    name: str
    closes: bool


def split_reasoning(text: str) -> tuple[str | None, str | None]:
    """A completion's `(reasoning, answer)`.

    The reasoning is None when there are no think tags or they are empty. The answer is None when nothing
    follows them, as when the reasoning was cut off.
    """
    reasoning, rest = split_thinking(text)
    return reasoning, unwrap_answer(rest)


def split_thinking(text: str) -> tuple[str | None, str]:
    """A completion's reasoning, and the rest as it was written."""
    if phrased := _split_plainly(text) or _split_at_phrases(text):
        return phrased[0].strip() or None, phrased[1].strip()
    inside: list[str] = []
    outside: list[str] = []
    depth = position = 0
    for tag, depth_after in _marks(text):
        (inside if depth or tag.closes else outside).append(text[position : tag.start])
        depth, position = depth_after, tag.end
    rest = text[position:]
    if depth:
        rest, marked = split_answer(rest)
        inside.append(rest)
        rest = marked or ""
    return _joined(inside), _joined([*outside, rest]) or ""


def _split_plainly(text: str) -> tuple[str, str] | None:
    """Most completions are one think block, with no other tag and no code, and need no weighing of tags."""
    if not text.startswith("<think>") or "`" in text:
        return None
    reasoning, found, reply = text.removeprefix("<think>").partition("</think>")
    if not found or _TAG.search(reasoning) or _TAG.search(reply):
        return None
    return None if reasoning[-1:] + reply[:1] in _QUOTES else (reasoning, reply)


def _split_at_phrases(text: str) -> tuple[str, str] | None:
    """Any reply may begin with such words, so they count only together with those that end the reasoning."""
    if opening := _OPENING_PHRASE.match(text):
        for phrase in _PHRASES[opening[1]]:
            reasoning, found, reply = text[opening.end() :].partition(phrase)
            if found:
                return reasoning, reply
    elif opening := _FOLDED.match(text):
        quoted, _, reply = text[opening.end() :].partition("</details>")
        return html.unescape(re.sub(r"(?m)^(?:>|&gt;) ?", "", quoted)), reply
    return None


def open_tag_at_end(prompt: str) -> str | None:
    """The think tag that a prompt ends with, which puts the start of the reply inside it."""
    end = prompt[-80:].rstrip()
    last = [*_tags(end)][-1:] if end.endswith((">", "]", "▷", "thought")) else []
    if not last or last[0].closes or last[0].end < len(end):
        return None
    is_mentioned = re.search(r"\w $", end[: last[0].start])  # As in "begin your reply with <think>".
    return None if is_mentioned else end[last[0].start :]


def _marks(text: str) -> Iterator[tuple[_Tag, int]]:
    """The tags that mark reasoning, rather than being talked about, each with the depth after it."""
    tags = list(_tags(text))
    last_close = {tag.name: tag.start for tag in tags if tag.closes}
    length = len(text.rstrip()) if tags else 0
    name, depth, mentioned = "", 0, -1
    for index, tag in enumerate(tags):
        if index == mentioned or (name and tag.name != name):
            continue
        starts_again = depth and _ends_line(text, tag.end)
        if not (tag.closes or starts_again or _begins_line(text, tag.start)):
            in_sentence = text[tag.start - 1] in " (" and text[tag.end : tag.end + 1] != "\n"
            if in_sentence and _is_short_pair(text, tags, index):
                mentioned = index + 1
                continue
            if last_close.get(tag.name, -1) < tag.start or (name and in_sentence and text[tag.end] in " ,.)"):
                continue
        if not tag.closes:
            depth += 1
        elif depth:  # A model that opens its block twice still closes it once.
            depth = 0 if tag.start == last_close[tag.name] else depth - 1
        elif _is_in_a_sentence(text, tag) or (name and not (tag.end < length and _ends_line(text, tag.end))):
            continue
        name = tag.name
        yield tag, depth


def _is_in_a_sentence(text: str, tag: _Tag) -> bool:
    """As in "end with </think> and then answer"."""
    before, after = text[max(tag.start - 2, 0) : tag.start], text[tag.end : tag.end + 2]
    return bool(re.fullmatch("[a-z] ", before) and re.fullmatch(" [a-z]", after))


def _is_short_pair(text: str, tags: list[_Tag], index: int) -> bool:
    """As in "between <think> and </think>"."""
    if index + 1 == len(tags) or not tags[index + 1].closes or tags[index + 1].start - tags[index].end > 12:
        return False
    return text[tags[index].end : tags[index + 1].start].strip(" .…,/") in ("", "and", "or", "to")


def split_answer(text: str) -> tuple[str, str | None]:
    """The text before a closing answer block and what that block holds, or `(text, None)`."""
    trimmed = text.rstrip()
    if trimmed.endswith(">") and (openings := list(_ANSWER_OPENS.finditer(trimmed))):
        for opening in reversed(openings):
            closing = _ANSWER_TAGS[opening[0].lower()]
            if trimmed[-len(closing) :].lower() == closing:
                return trimmed[: opening.start()], trimmed[opening.end() : -len(closing)].strip()
    return text, None


def unwrap_answer(text: str) -> str | None:
    """An answer without the tags that enclose all of it, or the token that ended it."""
    text = text.strip()
    if text.endswith(_END_TOKENS):
        for token in _END_TOKENS:
            text = text.removesuffix(token).rstrip()
    if opening := _ANSWER_OPENS.match(text):
        before, marked = split_answer(text)
        if marked is not None and not before:
            text = marked
        elif _ANSWER_TAGS[opening[0].lower()] not in text.lower():
            text = text[opening.end() :]
    return text.strip() or None


def has_think_tags(text: str) -> bool:
    return next(_marks(text), None) is not None or _split_at_phrases(text) is not None


def _tags(text: str) -> Iterator[_Tag]:
    """The think tags that are not quoted as code."""
    if "<" not in text and "THINK]" not in text and "◁" not in text:
        return
    matches = list(_TAG.finditer(text))
    fences = scanned = 0
    last_fence = text.rfind("```") if matches else -1
    opened = False
    for match in matches:
        start, end = match.span()
        fences += text.count("```", scanned, start)
        scanned = start
        mark, name = match.group((match.lastindex or 2) - 1, match.lastindex or 2)
        closes = mark.lower() in ("/", "end", "channel|>")
        if _is_quoted(text, start, end):
            continue
        # A tag in a code fence is quoted. Models often leave a fence open, so the last closing tag still counts.
        if fences % 2 and start < last_fence and not (opened and closes and match is matches[-1]):
            continue
        opened = not closes
        fences = 0
        yield _Tag(start, end, name.lower() or "channel", closes)


def _is_quoted(text: str, start: int, end: int) -> bool:
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    if before.endswith("```") or after == "```":
        return False
    if before[-1:] + after[:1] in _QUOTES:
        return True
    if "`" not in text[end : end + 80]:
        return False
    line_before = text[max(start - 80, 0) : start].rpartition("\n")[2]
    line_after = text[end : end + 80].partition("\n")[0]
    return line_before.count("`") % 2 == 1 and line_after.count("`") % 2 == 1


def _begins_line(text: str, position: int) -> bool:
    before = text[max(position - 40, 0) : position].rstrip(" \t")
    return not before or before.endswith(("\n", ">"))


def _ends_line(text: str, position: int) -> bool:
    return text[position : position + 40].lstrip(" \t\r").startswith("\n")


def _joined(pieces: list[str]) -> str | None:
    return "\n\n".join(filter(None, map(str.strip, pieces))) or None
