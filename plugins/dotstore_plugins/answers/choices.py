"""The options of a multiple-choice problem, and the letters that an answer picks."""

import re
from collections.abc import Mapping
from functools import lru_cache

_LABEL = re.compile(r"(?<![^\s,;$，；。？：）{])(?:[(（]([A-Ja-j])[)）]|([A-J])[).:：．、]|([a-j])\))")
_LABEL_STYLE = re.compile(r"^(?:\\? )*\}|(?:\\q?quad|\\(?:text|math)(?:bf|rm)? ?\{|\\?[\s,;$]|\\)++$")
#: The question and its options come at the end of a problem, after any worked examples.
_ENDING = 6000
_PICK = re.compile(
    r"(?i:(?:option|choice|answer|letter|选项|選択肢)s?[ _]?)?(?:[(\[] ?([A-Ja-j]) ?[)\]]|([a-j])(?=$|\))"
    r"|([A-J])(?=$|[).:,;/]| [-(—]| (?:and|or|because|since|as"
    r"|is (?:the )?(?:correct|right|best|more))\b|[^\0-\u052f]))"
)
_NEXT = re.compile(r"\)? ?(?:,? ?(?:and|or)|[,/&和或]) ?")
_SEVERAL = re.compile(r"A? ?B? ?C? ?D? ?E? ?F?")


def question_in(problem: str | None) -> str:
    """As much of a problem as is read, and kept in caches."""
    return (problem or "")[-_ENDING:]


def options_of(problem: str | None) -> Mapping[str, str]:
    """Each option's text by its capital letter, from the longest run of labels A, B, ..., and the last such."""
    return _options(question_in(problem))


@lru_cache(256)
def _options(text: str) -> Mapping[str, str]:
    # One run for each way of writing a label, as an option may speak of "(A)".
    runs: dict[str, list[re.Match[str]]] = {}
    found = []
    for label in _LABEL.finditer(text):
        letter = label[label.lastindex or 0]
        style, place = (
            label[0].replace(letter, "A" if letter.isupper() else "a"),
            ord(letter.upper()) - ord("A"),
        )
        if place == 0:
            runs[style] = [label]
            found.append(runs[style])
        elif place == len(runs.get(style, ())):
            runs[style].append(label)
    for run in sorted(found, key=len)[::-1]:
        ends = [label.start() for label in run[1:]] + [len(text)]
        texts = [
            text[label.end() : end].strip().partition("\n")[0] for label, end in zip(run, ends, strict=True)
        ]
        texts = [_LABEL_STYLE.sub("", " ".join(each.split())).strip() for each in texts]
        if len(run) > 1 and all(each not in ("", "or", "and") for each in texts[:-1]):
            return dict(zip("ABCDEFGHIJ", texts, strict=False))
    return {}


def letters_of(answer: str, options: Mapping[str, str]) -> str | None:
    """The letters, in order, that an answer in plain notation opens with: `B` for `(b) Paris`, `AC` for `A or C`."""
    if options and len(answer) > 1 and _SEVERAL.fullmatch(answer) and answer not in options.values():
        return answer.replace(" ", "")
    letters, end, at = set(), 0, 0
    while pick := _PICK.match(answer, at):
        letters.add(pick[pick.lastindex or 0].upper())
        end = pick.end()
        if not (joiner := _NEXT.match(answer, end)):
            break
        at = joiner.end()
    # With no options in sight, `A. A. Milne` and `(a)(b+c)` are no choices.
    if not options and re.match(r"\. ?[A-Z](?:\.|\w+ [A-Z])|[^\s).:]", answer[end:]):
        return None
    return "".join(sorted(letters)) if letters and (not options or letters <= options.keys()) else None


def after_letter(answer: str) -> str:
    """`12` for `(C) 12`."""
    pick = _PICK.match(answer)
    return answer[pick.end() :].lstrip(" ).:") if pick else answer
