"""The numbers that a text mentions, and those that it arrives at."""

import re
from functools import lru_cache
from typing import NamedTuple

from dotstore_plugins.validators.arithmetic.notation import normalize

_LONGEST = 20_000
_LABEL = re.compile(
    r"^\W{0,4}\d{1,3}[.)]\s|\b(?:[Ss]tep|[Cc]ase|[Ee]quation)s? \d+|[_^]\{?\d\}?|(?<=[A-Za-z]{2})\d"
)
_NUMBER = re.compile(
    r"\d{1,3}(?:,\d{3}){1,4}(?!\d)(?:\.\d{1,20})?|\d{1,20}(?:\.\d{1,20})?|\.\d{1,20}", re.ASCII
)
_RESULT = re.compile(rf"[=≈] ?-?\$?-?({_NUMBER.pattern})(?![\d.,]{{0,20}}%? ?[-+*/x^(] ?[$\d(.])", re.ASCII)
_FRACTION = re.compile(r"(?<![\d.])(\d{1,9})(?:/|\}\{)([1-9]\d{0,8})", re.ASCII)
_PERCENT = re.compile(r"(\d{1,4}(?:\.\d{1,4})?) ?(?:%|percent)", re.ASCII)
_WORD = re.compile(r"[a-z]+")
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
_IN_WORDS: dict[str, tuple[float, ...]] = {
    **{word: (value,) for value, word in enumerate(_SMALL.split())},
    **{word: (value * 10,) for value, word in enumerate(_TENS.split(), 3)},
    **dict.fromkeys(("twice", "double", "half"), (2, 0.5)),
    **dict.fromkeys(("thrice", "triple", "third"), (3,)),
    **dict.fromkeys(("quarter", "fourth"), (4, 0.25)),
    "fifth": (5,),
    "dozen": (12,),
    "thousand": (1000,),
}


class Numbers(NamedTuple):
    """Values are rounded, so that 3.333 and 3.3333 are one."""

    written: frozenset[float]
    #: Those that end an equation.
    results: frozenset[float]
    #: What else it implies: 0.25 and 0.75 for "25%", 12 for "a dozen".
    implied: frozenset[float]


@lru_cache(maxsize=1024)  # A problem and its reference come again with each of their traces.
def numbers_in(text: str) -> Numbers:
    text = _LABEL.sub(" ", normalize(text[:_LONGEST]))
    implied = [value for word in _WORD.findall(text.lower()) for value in _IN_WORDS.get(word, ())]
    implied += (int(top) / int(bottom) for top, bottom in _FRACTION.findall(text))
    for percent in map(float, _PERCENT.findall(text)):
        implied += (percent / 100, 1 + percent / 100, abs(1 - percent / 100), abs(100 - percent), 100)
    written, results = (
        frozenset(_rounded(float(number.replace(",", ""))) for number in pattern.findall(text))
        for pattern in (_NUMBER, _RESULT)
    )
    return Numbers(written, results, frozenset(map(_rounded, implied)))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}") if value < 10 else round(value, 1)
