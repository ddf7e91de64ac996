"""Find the final answer in a reply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from dotstore import Trace
from dotstore_plugins.answers.comparing import same_answer
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.phrases import yes_or_no
from dotstore_plugins.answers.shortening import BOLD, exact_value, narrowed, short_phrase
from dotstore_plugins.answers.values import LONGEST


@dataclass(frozen=True)
class FoundAnswer:
    #: In short form, such as `18` or `B`. None where the reply gives only a sentence.
    value: str | None
    #: What to compare: the same with its unit, or the sentence.
    text: str
    #: `tag`, `boxed`, `marker`, `statement`, `whole`, `bold`, `opening` or `closing`.
    method: str
    #: The sentence that `text` was taken from.
    sentence: str = ""
    #: Where the reply ends on several different answers, each of them. `value` then lists them all.
    offered: tuple[str, ...] = ()


class _Mention(NamedTuple):
    start: int
    end: int
    text: str
    method: str


#: A box or a tag counts this far from the end of a reply, and a statement in words this far.
_MARKED_ENDING, _STATED_ENDING = 6000, 1200
_LAST_STEPS, _LONGEST_SENTENCE, _MOST_OFFERS = 4, 300, 12
_BOX = re.compile(r"\\(?:boxed|fbox)(?: ?\{| ([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
_TAGS = [
    ("</", re.compile(r"(?is)<(answer|final_answer|final|solution)>((?:(?!<\1>).)*?)</\1>")),
    ("_of_box", re.compile(r"<\|begin_of_box\|>([^<]*)<")),
    ("【答案】", re.compile(r"【答案】[:：\s]*([^\n<]+)")),
    ('nswer"', re.compile(r'"(?:final_?)?[Aa]nswer" ?: ?(?:"((?:[^"\\]|\\.)*)"|([-\w.]+))')),
    ("nswer(", re.compile(r"\b[Aa]nswer\(\"?([^()\n\"]+)\"?\)")),
    ("Finish[", re.compile(r"Finish\[([^\[\]\n]+)\]")),
]
_MARKER = re.compile(
    r"(?m)^(?:#### ?(?=[-$\d.]+(?:[,/]\d+)*[\d.%]* *$|[^\n]{1,60}\s*\Z)|A: ?(?=[^\n]{1,60}\s*\Z))([^\n]+)"
)
_CUE = re.compile(
    r"answers?(?: (?:to|for) (?:the|this|your) \w+)?(?:[ *]{1,4}(?:is|are|(?:should|must|would|will) be|seems to be)\b|[ *]{0,4}[:：=]|(?<=final answer)[ *]{0,4}\n)"
    r"|(?:correct|best|right) (?:option|choice)(?: is\b|\**:)|solution\**:(?= ?\**(?:choice|option))"
    r"|答案(?:应该|应)?(?:[是为為]|\**[:：])|(?:故|所以|因此|应)选择?(?= ?[:：(（]?[A-J])|答[:：]|(?:答え|正解|解答)(?:は、?|\**[:：])"
)
_CUE_WORDS = ("answer", "option", "choice", "答", "选", "正解")
_IS_CORRECT = re.compile(r"(?i:option|choice) \(?([A-J]|\d)\)?\** is (?:the )?(?:correct|right|best)\b")
_LEAD_IN = re.compile(
    r"(?i)(?:[\s:：]|\*\*(?=[\s:：])|(?:indeed|therefore|thus|still|probably|likely|simply|as follows)\b,?)*"
)
_SENTENCE_END = re.compile(
    r"\n|(?<![ .][A-Z])(?<!\b[ap]\.m)(?<!Mr|Dr|St)(?<!^[A-J])[.!](?=\**(?:\s|$))|。|です|である|になります|となります|<\||</"
)
_DISPLAY = re.compile(r"\\\[.*?\\\]|\$\$.*?\$\$", re.DOTALL)
_REASON = re.compile(
    r",? (?:because|since|which|as it|as the)\b|, (?:as|so|but|and (?:the|it|this)|i\.e)\b| [—–] |，"
)
_SUPPOSED = re.compile(
    r"(?i)\b(?:if|whether|suppose|assum\w+|unless|wrong|incorrect|common|intuitive|tempting|format|your)\b[^.\n]*$"
)
_RETRACTED = re.compile(
    r"(?i)\b(?:wait|actually|mistake|wrong|incorrect|correction|oops|sorry|no|not|final|correct(?:ed)?)\b|最终|不对"
)
_HEDGE = re.compile(
    r"(?i)\b(?:or|alternatively|maybe|perhaps|possibly)\b|\b(?:could|might|may) (?:also )?be\b|或|または"
)
_FILLER = re.compile(
    r"(?i)\\(?:text|q?quad)|\b(?:the|answers?|is|and|also|final)\b|\b[a-z](?:_\w)? ?=|和|[\W_]"
)
_CONCLUDING = re.compile(
    r"(?i)\W*(?:so|therefore|thus|hence|in total|altogether)\b|.*(?:所以|因此|したがって|よって)"
)
_HOW_MANY = re.compile(r"(?i)\bhow (?:many|much|long|old|far)\b|\b(?:calculate|compute)\b|多少|いくつ|いくら")
_LAST_SENTENCE = re.compile(r"(?s).*(?:\n|[.!?]\** (?=[A-Z*(])|。)(?=.*\w)")
_DIGIT = re.compile(r"\d")


def trace_answer(trace: Trace) -> FoundAnswer | None:
    """The final answer in the reply or, where a chain has no reply, in its last steps."""
    was_cut = trace.finish_reason in ("length", "max_tokens")
    if trace.answer:
        found = find_answer(trace.answer, trace.problem)
    elif trace.kind == "chain" and not was_cut:
        found = find_answer("\n".join(trace.texts[-_LAST_STEPS:]), trace.problem)
    else:
        return None
    return None if found and was_cut and found.method in ("bold", "closing") else found


@lru_cache(1024)
def find_answer(reply: str, problem: str | None = None) -> FoundAnswer | None:
    """The answer that `reply` ends on, or None if it has none, as with an essay."""
    reply, problem = reply.strip(), problem or ""
    ending = reply[-_MARKED_ENDING:]
    return _declared(ending, problem) or _implied(reply, problem)


def stated_answer(text: str, problem: str | None = None) -> str | None:
    """The short answer that a step declares in so many words, or with a box or a tag."""
    found = _declared(text[-_MARKED_ENDING:], problem or "")
    return found.value if found else None


def _declared(text: str, problem: str) -> FoundAnswer | None:
    marked = sorted(_tags(text)) or list(_boxes(text)) or list(_markers(text))
    after = marked[-1].end if marked else 0
    stated = list(_statements(text, max(after, len(text) - _STATED_ENDING)))
    # Words after a box stand before it only where they give a value, and so change the answer.
    if marked:
        stated = [each for each in stated if marked[-1].method != "tag" and exact_value(each.text, problem)]
        if stated and same_answer(stated[-1].text, marked[-1].text, problem) is not False:
            stated = []
    mentions = (marked + stated)[-_MOST_OFFERS:]
    if not mentions:
        return None
    # "The answer is 7. This answer is consistent with the problem."
    if (
        not marked
        and not exact_value(mentions[-1].text, problem)
        and not _RETRACTED.search(text, mentions[0].end)
    ):
        mentions = [each for each in mentions if narrowed(each.text, problem)] or mentions
    offers = [_resolved(mention, problem) for mention in _last_run(text, mentions)]
    distinct: list[FoundAnswer] = []
    for offer in reversed(offers):
        if not distinct or (
            offer.value and all(same_answer(offer.text, each.text, problem) is False for each in distinct)
        ):
            distinct.insert(0, offer)
    if len(distinct) == 1:
        return distinct[0]
    values = tuple(each.value or each.text for each in distinct)
    return FoundAnswer(", ".join(values), ", ".join(values), offers[-1].method, offered=values)


def _last_run(text: str, mentions: list[_Mention]) -> list[_Mention]:
    """The last mention, and those before it that are offered beside it and not worked on or taken back."""
    run = mentions[-1:]
    for mention in reversed(mentions[:-1]):
        between = text[mention.end : run[0].start]
        is_hedged = len(between) < 80 and _HEDGE.search(between) and not _RETRACTED.search(between)
        if not is_hedged and _FILLER.sub("", between):
            break
        run.insert(0, mention)
    return run


def _resolved(mention: _Mention, problem: str) -> FoundAnswer:
    text, method = mention.text.strip(), mention.method
    if method == "tag" and (inner := _declared(text, problem)):
        return FoundAnswer(inner.value, inner.text, method, inner.sentence, inner.offered)
    if value := exact_value(text, problem):
        return FoundAnswer(value, text, method)
    if len(text) > _LONGEST_SENTENCE:
        return FoundAnswer(text if len(text) <= LONGEST else None, text, method)
    for clause in dict.fromkeys([_REASON.split(text)[0], text]):
        if part := narrowed(clause, problem):
            return FoundAnswer(exact_value(part, problem), part, method, text)
    if method == "statement":
        stressed = BOLD.match(text)
        text = stressed[1] if stressed else _REASON.split(text)[0]
    return FoundAnswer(short_phrase(text, method in ("tag", "boxed")), text, method)


def _tags(text: str) -> Iterator[_Mention]:
    for clue, pattern in _TAGS:
        if clue in text:
            for tag in pattern.finditer(text):
                if (inside := tag[tag.lastindex or 0]).strip(" \n."):
                    yield _Mention(tag.start(), tag.end(), inside, "tag")


def _boxes(text: str) -> Iterator[_Mention]:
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
            yield _Mention(box.start(), at, inside, "boxed")


def _markers(text: str) -> Iterator[_Mention]:
    if "####" in text or "A:" in text:
        for marker in _MARKER.finditer(text):
            yield _Mention(marker.start(), marker.end(), marker[1], "marker")


def _statements(text: str, start: int) -> Iterator[_Mention]:
    # Lower case must keep every offset.
    lower = text[start:].replace("İ", "i").lower()
    if not any(word in lower for word in _CUE_WORDS):
        return
    mentions = (
        [
            _Mention(said.start(), said.end(), said[1], "statement")
            for said in _IS_CORRECT.finditer(text, start)
        ]
        if " is " in lower and ("option" in lower or "choice" in lower)
        else []
    )
    for cue in _CUE.finditer(lower):
        at = start + cue.start()
        lead_in = _LEAD_IN.match(text, start + cue.end())
        begin = lead_in.end() if lead_in else start + cue.end()
        if display := _DISPLAY.match(text, begin):
            end = display.end()
        else:
            stop = _SENTENCE_END.search(text, begin)
            end = stop.start() if stop else len(text)
        said = text[begin:end].strip()
        if said.count("**") % 2:
            said = said.replace("**", "")
        is_open = (
            said.endswith(("?", ":"))
            or said.lower().startswith(("not ", "correct", "right"))
            or not plain(said)
        )
        if not is_open and not _SUPPOSED.search(text, max(0, at - 60), at):
            mentions.append(_Mention(at, end, said, "statement"))
    yield from sorted(mentions)


def _implied(reply: str, problem: str) -> FoundAnswer | None:
    """The answer of a reply that declares none."""
    ending = reply[-_LONGEST_SENTENCE:]
    is_one_line = len(reply) <= _LONGEST_SENTENCE and "\n" not in reply
    if (is_one_line or (len(reply) <= LONGEST and reply[:1] in "[(\\$" and reply[-1:] in "])}$")) and (
        value := exact_value(reply, problem)
    ):
        return FoundAnswer(value, reply, "whole")
    opening = reply[:_LONGEST_SENTENCE].partition("\n")[0]
    if yes_or_no(opening.replace("*", "")) is not None and (value := exact_value(opening, problem)):
        return FoundAnswer(value, value, "opening")
    before = _LAST_SENTENCE.match(ending)
    sentence = ending[before.end() :] if before else ending
    if is_one_line and not before:
        return _resolved(_Mention(0, len(reply), reply, "whole"), problem) if reply else None
    stressed = BOLD.findall(sentence)
    is_numeric = _DIGIT.search(sentence) and (
        _CONCLUDING.match(sentence) or "=" in sentence or _HOW_MANY.search(problem[-300:])
    )
    if (stressed or is_numeric) and (part := narrowed(sentence, problem)):
        return FoundAnswer(exact_value(part, problem), part, "bold" if stressed else "closing", sentence)
    if len(stressed) == 1 and re.search(
        r"(?:\b(?:is|are|was)|[是为は]) ?(?:the |an? )?\*\*[^*]+\*\*\W*$", sentence
    ):
        return FoundAnswer(short_phrase(stressed[0], False), stressed[0], "bold")
    if len(sentence) <= 40 and (value := exact_value(sentence, problem)):
        return FoundAnswer(value, sentence, "closing")
    return None
