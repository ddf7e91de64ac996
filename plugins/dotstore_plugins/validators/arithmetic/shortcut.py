"""Confirm a plain equation in floats, ten times sooner than the parser can. It never refutes one."""

import math
import re
from functools import lru_cache

_PLAIN = "0123456789+-*/()[]. "
_LONGEST = 200
#: Above this, a float could hide a slip in the last digit.
_LARGEST = 1e11
_GOES_ON = re.compile(r"[\^!%]|,\d")
_BRACKETS = re.compile(r"([(\[][^()\[\]]*[)\]])")
_JUXTAPOSED = re.compile(r"(?<=[\d)\]])(?=[(\[])")
_TERM = re.compile(r"(?<=\d)(?=[-+])")


def plainly_true(before: str, after: str) -> str | None:
    """The left side, if the texts on either side of a sign of equality meet in equal sums of plain numbers."""
    prose, rest = before.rstrip(_PLAIN), after.lstrip(_PLAIN)
    left, right = before[len(prose) :], after[: len(after) - len(rest)]
    if len(left) < 3 or _GOES_ON.match(rest) or (prose[-1:] in ("^", ",") and left[0] != " "):
        return None
    left = left.strip(" .")
    if left.isdigit() or (value := _value(left)) is None:
        return None
    claimed = _value(right.strip(" .").rstrip("( "))
    return left if claimed is not None and math.isclose(value, claimed, rel_tol=1e-13) else None


@lru_cache(maxsize=8192)
def _value(text: str) -> float | None:
    if len(text) > _LONGEST:
        return None
    text = _JUXTAPOSED.sub("*", text.replace(" + ", "+").replace(" - ", "-").replace(") ", ")"))
    try:
        while len(parts := _BRACKETS.split(text)) > 1:
            parts[1::2] = [repr(_sum(part[1:-1])) for part in parts[1::2]]
            text = "".join(parts)
        value = _sum(text)
    except (ValueError, ZeroDivisionError):
        return None
    return value if abs(value) < _LARGEST else None


def _sum(text: str) -> float:
    total = 0.0
    for term in _TERM.split(text.replace(" +", "+").replace("+ ", "+").replace("--", "+")):
        product = 1.0
        for factor in term.split("*"):
            dividend, *divisors = map(float, factor.split("/"))
            product *= dividend / math.prod(divisors)
        total += product
    return total
