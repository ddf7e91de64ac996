"""The options of a multiple-choice problem, and the letters that an answer picks."""

import re
from collections.abc import Mapping
from functools import lru_cache

_LABEL = re.compile(
    r"(?<![^\s,;$，；。？：）])(?:[(（]([A-Ja-j])[)）]|([A-J])[).:：．、]|([a-j])\))|\\textbf\{ ?\(([A-J])\) ?\}"
)
#: Options come at the end of a problem, after any worked examples.
_ENDING = 6000
_WORD = r"(?i:(?:option|choice|answer|letter|选项|選択肢)s?[ _]?)"
_PICK = re.compile(
    rf"{_WORD}?(?:[(\[] ?([A-Ja-j]) ?[)\]]|([A-J])(?=$|[).:,;/]| [-(—]| (?:and|or|is|because|since|as)\b|[^\x00-\u2fff])|([a-j])(?=$|\)))"
)
_NEXT = re.compile(r"\)? ?(?:[,/&和或]|,? ?(?:and|or)) ?")
_SEVERAL = re.compile(r"A? ?B? ?C? ?D? ?E? ?F?")


@lru_cache(256)
def options_of(problem: str | None) -> Mapping[str, str]:
    """Each option's text by its capital letter, from the last run of labels A, B, ... in `problem`."""
    text = (problem or "")[-_ENDING:]
    run: list[re.Match[str]] = []
    best = run
    for label in _LABEL.finditer(text):
        place = ord(label[label.lastindex or 0].upper()) - ord("A")
        if place == 0:
            run = [label]
        elif place == len(run):
            run.append(label)
            best = run
    ends = [label.start() for label in best[1:]] + [len(text)]
    return {
        chr(ord("A") + place): text[label.end() : end].strip().partition("\n")[0].strip(" ,;")
        for place, (label, end) in enumerate(zip(best, ends, strict=False))
    }


def letters_of(answer: str, options: Mapping[str, str]) -> str | None:
    """The letters, in order, that an answer in plain notation opens with: `B` for `(b) Paris`, `AC` for `A or C`."""
    if options and len(answer) > 1 and _SEVERAL.fullmatch(answer) and answer not in options.values():
        return answer.replace(" ", "")
    letters, at = set(), 0
    while pick := _PICK.match(answer, at):
        letters.add(pick[pick.lastindex or 0].upper())
        at = pick.end()
        if not (joiner := _NEXT.match(answer, at)):
            break
        at = joiner.end()
    # With no options in sight, `A. Lincoln` and `(a)(b+c)` are no choices.
    if not options and re.match(r"\. [A-Z]\w+$|[^\s).:]", answer[at:]):
        return None
    return "".join(sorted(letters)) if letters and (not options or letters <= options.keys()) else None
