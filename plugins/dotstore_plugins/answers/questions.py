"""What a problem says about the form of its answer."""

import re
from functools import lru_cache

_ASKS_NO_NUMBER = re.compile(
    r"(?i)(?:^|[.,!?\n])\s*(?:should|would|do|does|is|are|was|will|can|why|who|how (?:can|do|does|would|should)"
    r"|which(?! (?:day|year|floor|number|integer|value|term|of))|what (?:should|do you))\b[^.?\n]*\?\s*$"
)
_ASKS_A_NUMBER = re.compile(r"(?i)how (?:many|much|long|old|far)|what(?:'s| is| was| will)")
_ORDERED = re.compile(
    r"(?i)\b(?:sort|order\b(?! to| for)|respectively|arrange\b|alphabetical|ascending|descending|permutation"
    r"|(?:least|smallest|greatest|largest) to\b)|排序|顺序"
)
_UNORDERED = re.compile(r"(?i)any order|order does(?: not|n't) matter|\b(?:find|enter|determine|are) all\b")
_EXACT = re.compile(
    r"common fraction|mixed number|in terms of|simplest|lowest terms|exact (?:value|form|answer)"
)


@lru_cache(256)
def asks_no_number(problem: str) -> bool:
    question = _ASKS_NO_NUMBER.search(problem[-300:])
    return bool(question and not _ASKS_A_NUMBER.search(question[0]))


def thing_named(number: str, unit: str, problem: str) -> str | None:
    """`1 kilogram of steel`, where the problem offers that as a thing to pick."""
    is_offered = unit and asks_no_number(problem) and f"{number} {unit.split()[0]}" in problem
    return f"{number} {unit.partition(' is ')[0]}" if is_offered else None


def asks_for_order(problem: str) -> bool:
    """Whether the order of a list is the point."""
    return bool(_ORDERED.search(problem)) and not _UNORDERED.search(problem)


def asks_for_exactness(problem: str) -> bool:
    return bool(_EXACT.search(problem[-300:]))
