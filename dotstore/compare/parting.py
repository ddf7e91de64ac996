"""Where two traces first differ in what they find, rather than in the types of their steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from dotstore.builtin_names import OUTLINE
from dotstore.compare.simstruct import analysed
from dotstore.model.results import Candidate
from dotstore.model.trace import Trace

_NUMBER = r"(?<![\w.])(-?\d{1,30}(?:,\d{3}){0,9}(?:\.\d{1,30})?)(?:/([1-9]\d{0,29}))?(?![.,]?\d)"
_NUMBERS = re.compile(_NUMBER)
_RESULTS = re.compile(
    rf"(?:[=≈]|\b(?:is|are|gives|gets?|equals|leaves)) ?[$*]{{0,3}}{_NUMBER}(?! ?[-+*/×^] ?[\d(]|\w)"
)
_FRACTION = re.compile(r"\\[dt]?frac\{(\d{1,30})\}\{(\d{1,30})\}")
#: A longer candidate is a step's own sentence, which two traces would never share.
_MOST_WORDS = 5


@dataclass(frozen=True, slots=True)
class Parting:
    """`what` is `value` or `candidate`. Each side has its node and the text of its value, or None if it has none."""

    what: str
    a: int | None
    a_value: str | None
    b: int | None
    b_value: str | None


def partings(a: Trace | str | Sequence[str], b: Trace | str | Sequence[str]) -> tuple[Parting, ...]:
    """The first number that each works out and the other never has, and their first candidates that differ."""
    a, b = analysed(a), analysed(b)
    found = [Parting("value", *_own_result(a, b), *_own_result(b, a))]
    for pair in zip_longest(_candidates(a), _candidates(b)):
        if not _agree(*pair):
            first, second = ((each.node_id, each.value) if each else (None, None) for each in pair)
            found.append(Parting("candidate", *first, *second))
            break
    return tuple(each for each in found if each.a is not None or each.b is not None)


def _own_result(trace: Trace, other: Trace) -> tuple[int | None, str | None]:
    known = {key for text in (trace.problem or "", *other.texts) for key, _ in _numbers(_NUMBERS, text)}
    for node_id, text in zip(trace.node_ids, trace.texts, strict=True):
        for key, spelt in _numbers(_RESULTS, text):
            if key not in known:
                return node_id, spelt
    return None, None


def _numbers(pattern: re.Pattern[str], text: str) -> Iterator[tuple[float, str]]:
    """Each number's value, with three digits of what is not whole so that 0.7059 is 0.706, and its text."""
    for above, below in pattern.findall(_FRACTION.sub(r"\1/\2", text)):
        value = float(above.replace(",", "")) / float(below or 1)
        yield value if abs(value) >= 100 else float(f"{value:.3g}"), f"{above}/{below}" if below else above


def _candidates(trace: Trace) -> list[Candidate]:
    outline = trace.results.get(OUTLINE)
    return [
        each for each in (outline.candidates if outline else ()) if len(each.value.split()) <= _MOST_WORDS
    ]


def _agree(a: Candidate | None, b: Candidate | None) -> bool:
    return (
        a is not None and b is not None and (bool(a.correct and b.correct) or _key(a.value) == _key(b.value))
    )


def _key(value: str) -> float | str:
    plain = _FRACTION.sub(r"\1/\2", value).strip("$ .").casefold()
    if _NUMBERS.fullmatch(plain):
        return next(_numbers(_NUMBERS, plain))[0]
    return re.sub(r"^(?:an?|the) | ", "", plain)
