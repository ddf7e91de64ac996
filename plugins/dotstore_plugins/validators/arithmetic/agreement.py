"""Whether two sides stand in their relation on any fair reading of them."""

import operator
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from dotstore_plugins.validators.arithmetic.evaluation import Amount, readings
from dotstore_plugins.validators.arithmetic.expressions import Term, Terms

ORDERS = {"<": operator.lt, ">": operator.gt, "≤": operator.le, "≥": operator.ge}
#: A calculator's floats are wrong in their last digits.
_NOISE = Fraction(1, 10**14)


def holds(left: Terms, sign: str, right: Terms) -> bool:
    lefts = list(dict.fromkeys(amount for terms in _unlabelled(left) for amount in readings(terms)))
    if sign in ORDERS:
        return any(
            _ordered(a, sign, b) for a in lefts for terms in _exclaimed(right) for b in readings(terms)
        )
    return any(is_close(value, terms) for value in lefts for terms in _beginnings(right, left))


def is_literal(terms: Terms) -> bool:
    """A number as it stands, with nothing to work out."""
    return sum(term.kind == "number" for term in terms) == 1 and all(
        term.kind in ("number", "open", "close") or term.text in "-%°" for term in terms
    )


def is_close(value: Amount, terms: Terms) -> bool:
    """Whether the terms give the value, or a rounding of it."""
    return any(
        abs(value.exact - claimed.exact) <= value.slack + claimed.slack or _is_rounded(value, claimed, terms)
        for claimed in readings(terms)
    )


def is_last_digits(value: Amount, claimed: Amount) -> bool:
    """Whether long decimals differ by no more than working by hand, to three figures, would make them."""
    return bool(value.slack or claimed.slack) and abs(value.exact - claimed.exact) * 200 <= abs(value.exact)


def _ordered(a: Amount, sign: str, b: Amount) -> bool:
    gap = abs(a.exact - b.exact)
    return ORDERS[sign](a.exact, b.exact) or (bool(a.slack + b.slack) and gap < abs(a.exact) * _NOISE)


def _unlabelled(terms: Terms) -> Iterator[Terms]:
    """The whole, and what is left without a bullet, a label or remarks: "- 3 * 4", "Case 1 (2 + 3)"."""
    yield terms
    for place, (term, following) in enumerate(pairwise(terms)):
        if not following.spaced:
            continue
        if not place and (term.text == "-" or (term.kind == "number" and following.kind == "open")):
            yield terms[1:]
        elif term.text == "-" and any(
            t.kind == "operator" and not t.spaced for t in terms[place + 2 : place + 3]
        ):
            yield terms[place + 1 :]  # A dash: "23 seats - 2+23".
    yield _without_remarks(terms)


def _without_remarks(terms: Terms) -> Terms:
    """As in "10 (100-199) + 10 (200-299)"."""
    kept: list[Term] = []
    depth = 0
    for term in terms:
        if depth or (term.text == "(" and term.spaced and kept and kept[-1].kind == "number"):
            depth += (term.kind == "open") - (term.kind == "close")
        else:
            kept.append(term)
    return tuple(kept)


def _exclaimed(terms: Terms) -> Iterator[Terms]:
    yield terms
    if terms[-1].text == "!":
        yield terms[:-1]


def _beginnings(terms: Terms, left: Terms) -> Iterator[Terms]:
    """The whole, and each beginning from which a running total or a remark goes on: "3 + 4 = 7 * 2 = 14"."""
    yield from _exclaimed(terms)
    yield _without_remarks(terms)
    for place, term in enumerate(terms[1:12], 1):
        if term.text in "+-*/" or (term.kind == "open" and term.spaced):
            yield terms[:place]
    if len(terms) > 3 and terms[0].text == "(" and terms[1].kind == "number" and left[0].text != "(":
        yield terms[1:2]


def _is_rounded(value: Amount, claimed: Amount, terms: Terms) -> bool:
    gap, size = abs(value.exact - claimed.exact), abs(value.exact)
    numbers = [term.text.replace(",", "") for term in terms if term.kind == "number"]
    if not numbers:
        return False
    if len(numbers) == 2 and numbers[0] == "1" and 0 < claimed.exact < Fraction(1, 100):
        return gap < size * claimed.exact  # Odds: 1/17656 for 1/17656.3.
    if (not is_literal(terms) and numbers[1:2] != ["10"]) or len(numbers) not in (1, 3):
        return False
    digits = numbers[0].lower().partition("e")[0]
    decimals = len(digits.partition(".")[2])
    if decimals > 10 and gap <= size * _NOISE:
        return True
    if not claimed.exact:
        return (gap < Fraction(1, 10**decimals) and not decimals) or gap <= Fraction(1, 10**decimals) / 2
    if not Fraction(digits):
        return False
    last_place: Fraction = abs(claimed.exact) / Fraction(digits) / 10**decimals
    places = value.exact / last_place
    is_exact = abs(places - round(places)) + value.slack / last_place < 1e-6 and len(numbers) == 1
    zeros = len(digits) - len(digits.rstrip("0")) if digits.isdigit() else 0
    # Significant figures: 14,000 for 14,130.5. A whole number is seldom rounded until it is long.
    if gap <= min(last_place * 10**zeros / 2, size / (10_000 if is_exact else 50)):
        return zeros >= 3 or not is_exact
    return not is_exact and gap < last_place + value.slack
