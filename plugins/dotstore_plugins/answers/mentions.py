"""The places where a text declares an answer: in a tag, in a box, after a marker or in so many words."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Mention(NamedTuple):
    start: int
    end: int
    text: str
    method: str


#: Each pattern comes with a clue, which is far quicker to look for.
_TAGS = [
    ("</", re.compile(r"(?is)<(answer|final_answer|final|solution)>((?:(?!<\1>).)*?)</\1>")),
    ("_of_box", re.compile(r"<\|begin_of_box\|>([^<]*)<\|end_of_box\|>")),
    ("【答案】", re.compile(r"【答案】[:：\s]*([^\n<]+)")),
    ('nswer"', re.compile(r'"(?:final_?)?[Aa]nswer" ?: ?(?:"((?:[^"\\]|\\.)*)"|([-\w.]+|\[[^\]]*\]))')),
    ("nswer(", re.compile(r'\b[Aa]nswer\("?([^()\n"]+)"?\)')),
    ("Finish[", re.compile(r"Finish\[([^\[\]\n]+)\]")),
]
_BOX = re.compile(r"\\(?:boxed|fbox|framebox(?:\[[^\]]{0,20}\])?)(?:\s*\{|(?: |(?=\d))([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
# `####` opens a Markdown heading too, and `A:` an option or a turn, so words count only on the last line.
_MARKER = re.compile(
    r"(?m)(?<![#\w])(?:#### ?(?=[-$\d.]+(?:[,/]\d+)*%? *$|[^\n]{1,60}\Z)|^A: ?(?=[^\n]{1,60}\Z))([^\n]+)"
)
_CUE = re.compile(
    r"answers?(?: (?:to|for) (?:the|this|your) \w+)?(?:[ *]{1,4}(?:is|are|(?:should|must|would|will|seems to) be)\b"
    r"|[ *]{0,4}[:：=]|(?:(?<=final answer)|(?<=[#*] answer)|(?<=\*answer))[ *]{0,4}\n)"
    r"|(?:correct|best|right) (?:option|choice)(?: is\b|\**:)|solution(?: is|\**:)(?= ?\**(?:choice|option|none of))"
    r"|答案(?:应该|应)?(?:[是为為]|\**[:：])|(?:故|所以|因此|应)选择?(?=[ :：(（]{0,2}[a-j])|答[:：]"
    r"|(?:答え|正解|解答)(?:は、?|\**[:：])"
)
_CUE_CLUES = ("answer", "option", "choice", "none of", "go with", "答", "选", "正解")
_BEFORE_CLUE = len("solution is **")
_PICKED = re.compile(
    r"(?:[Oo]ption|[Cc]hoice)[ _]\(?([A-J\d])\)?\** is (?:the )?(?:correct|right|best)\b"
    r"|\b([A-J])\)?\** is the (?:correct|right|best) (?:answer|option|choice)"
    r"|go with (?:option |choice )?[(*]*([A-J])(?=[.,):*]|$| because)"
)
_PICKED_CLUE = re.compile(" (?:is (?:the )?(?:correct|right|best)|go with)")
_LEAD_IN = re.compile(
    r"(?i)(?:[\s:：]|\*\*(?=[\s:：])|(?:indeed|therefore|thus|still|probably|likely|simply|as follows)\b,?)*"
)
_DISPLAY = re.compile(r"(?s)\\\[.{1,300}?\\\]|\$\$.{1,300}?\$\$")
_SENTENCE_END = re.compile(
    r"\n|\.(?=\**(?:\s|$))(?<![ .][A-Z]\.)(?<![ap]\.m\.)(?<!Mr\.|Dr\.|St\.)|。|です|である|[にと]なります|<[|/]"
    r"|!(?<!\b[a-z]!)(?!\** +[-+*/=\\\d])(?=\**(?:\s|$))"  # Not a factorial within a formula.
)
_NO_ANSWER = re.compile(
    r"(?i)(?:not|correct|right(?! \w)|wrong|straightforward|simple|clear|obvious|consistent|in line)\b|\W*$|.*[?:]$"
    r"|\W*(?:final )?answer\b"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|whether|(?<=\()where|suppose|assum\w+|unless|format)\b[^.\n,]*(?:, (?:then )?the )?$"
    r"|\b(?:wrong|incorrect|common|intuitive|tempting|your|previous|initial) $"
)
_AFTERTHOUGHT = re.compile(
    r"(?i)\W{0,4}(?:or|alternatively)\b(?:\W+(?:maybe|perhaps|it|is|could|might|be))*\W+?(-?\d[\d.,/]*)\W*$"
)


def marked_in(text: str) -> list[Mention]:
    """The tags, else the boxes, else the markers."""
    return sorted(_tags(text)) or list(_boxes(text)) or list(_markers(text))


def statements_in(text: str, start: int) -> list[Mention]:
    """What follows each phrase such as `the answer is`, from `start` on."""
    lower = text[start:].replace("İ", "i").lower()  # The one letter whose lower case is longer.
    if not (clues := [at for at in map(lower.find, _CUE_CLUES) if at >= 0]):
        return []
    mentions = [
        Mention(said.start(), said.end(), said[said.lastindex or 0], "statement")
        for said in (_PICKED.finditer(text, start) if _PICKED_CLUE.search(lower) else ())
    ]
    for cue in _CUE.finditer(lower, max(0, min(clues) - _BEFORE_CLUE)):
        at = start + cue.start() - len("final ") * lower.endswith("final ", 0, cue.start())
        said, end = _sentence(text, start + cue.end())
        if not _NO_ANSWER.match(said) and not _SUPPOSED.search(text, max(0, at - 60), at):
            mentions.append(Mention(at, end, said, "statement"))
    mentions.sort()
    if mentions and (other := _AFTERTHOUGHT.match(text, mentions[-1].end)):
        mentions.append(Mention(other.start(1), other.end(1), other[1], "statement"))
    return mentions


def _sentence(text: str, start: int) -> tuple[str, int]:
    if lead_in := _LEAD_IN.match(text, start):
        start = lead_in.end()
    if display := _DISPLAY.match(text, start):
        return display[0], display.end()
    stop = _SENTENCE_END.search(text, start)
    end = stop.start() if stop else len(text)
    said = text[start:end].strip()
    if said[-1:] in ")}" and sum(map(said.count, ")]}")) > sum(map(said.count, "([{")):
        said = said[:-1].rstrip(".")  # It closes what opened before the cue.
    return said.replace("**", "") if said.count("**") % 2 else said, end


def _tags(text: str) -> Iterator[Mention]:
    for clue, pattern in _TAGS:
        for tag in pattern.finditer(text) if clue in text else ():
            inside = tag[tag.lastindex or 0]
            if tag[0].startswith('"'):
                inside = inside.replace("\\\\", "\\").replace('\\"', '"')
            if inside.strip(" \n."):
                yield Mention(tag.start(), tag.end(), inside, "tag")


def _boxes(text: str) -> Iterator[Mention]:
    at = 0
    while box := _BOX.search(text, at):
        inside, at, depth = box[1], box.end(), 1
        if not inside:
            for brace in _BRACE.finditer(text, at):
                depth += (brace[0] == "{") - (brace[0] == "}")
                if not depth:
                    inside, at = text[at : brace.start()], brace.end()
                    break
            else:
                return
        if inside.strip():
            yield Mention(box.start(), at, inside, "boxed")


def _markers(text: str) -> Iterator[Mention]:
    starts = [at for at in (text.find("####"), text.find("A:", -70)) if at >= 0]
    for marker in _MARKER.finditer(text, min(starts)) if starts else ():
        yield Mention(marker.start(), marker.end(), marker[1], "marker")
