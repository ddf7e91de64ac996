"""Compare two quantities, allowing for units and rounding."""

import math
import re
from fractions import Fraction

from dotstore_plugins.answers.formulas import Number, are_close, evaluate
from dotstore_plugins.answers.questions import asks_for_exactness
from dotstore_plugins.answers.units import size_of, sizes_like
from dotstore_plugins.answers.values import Quantity
from dotstore_plugins.answers.verdicts import any_of

_PLACES = {
    word: places
    for places, words in enumerate(
        (
            "whole integer dollar percent degree",
            "tenth one 一",
            "hundredth cent two 两",
            "thousandth three 三",
            "four",
        )
    )
    for word in words.split()
}
_ROUNDING = re.compile(r"nearest (\w+)|(\w+) (?:decimal|d\.p)|保留(\w)位小数")
_BARE_LOG = re.compile("log(?!_)")
_POWERS = {"square": "2", "sq": "2", "cubic": "3"}
_UNIT_LETTER = re.compile(r"([\d.]+) ?[mgshLKNJVWAk]")
#: A decimal with this many significant digits is no lucky guess at the value that rounds to it.
_TELLING_DIGITS = 3


def same_quantity(answer: Quantity, reference: Quantity, problem: str) -> bool | None:
    if _BARE_LOG.search(answer.text + reference.text):  # Its base may be e, 10 or 2.
        return all(map(are_close, answer.formula.values, reference.formula.values)) or None
    if answer.formula.variables or reference.formula.variables:
        return _same_function(answer, reference)
    if answer == reference:
        return True
    if "∞" in answer.text + reference.text:
        return False
    a, b = size_of(answer.unit), size_of(reference.unit)
    if a and b:
        return a[0] == b[0] and _same_number(answer, a[1] / b[1], reference, problem)
    verdict = _same_number(answer, Fraction(1), reference, problem)
    if answer.unit and reference.unit:
        return verdict if _are_alike(answer.unit, reference.unit) else _unlike(verdict, answer, reference)
    if verdict:
        return True
    # Only one has a unit, and the other may be meant in a different one.
    given, known = (answer, a) if answer.unit or answer.scale > 1 else (reference, b)
    dimension = known[0] if known else None

    def converted(factor: Number) -> bool | None:
        return _same_number(answer, factor if given is answer else 1 / factor, reference, problem)

    if dimension == "share":
        return any_of([verdict, converted(Fraction(1, 100))])
    if dimension == "angle":
        return any_of([verdict, converted(complex(math.pi / 180))])
    if given.scale > 1 and given.text.split()[-1] in problem[-150:]:  # "How many dozen?"
        return any_of([verdict, converted(Fraction(1, given.scale))])
    factors = sizes_like(given.unit.partition(" ")[0]) | {Fraction(1, given.scale)}
    return None if any(map(converted, factors - {Fraction(1)})) else verdict


def _are_alike(a: str, b: str) -> bool:
    """Whether one is the other with more said, as with `apple` and `red apples`."""
    first, second = (
        {
            size_of(word) or _POWERS.get(word) or word.removesuffix("s")
            for word in re.findall(r"\w+|[%°]", unit.lower())
            if word != "per"
        }
        for unit in (a, b)
    )
    return first <= second or second <= first


def _unlike(verdict: bool | None, answer: Quantity, reference: Quantity) -> bool | None:
    """Units that are not understood may be two names for one, or differ by a prefix such as kilo."""
    a, b = answer.formula.values[0], reference.formula.values[0]
    differ_by_prefix = any(are_close(a * Fraction(10) ** power, b) for power in range(-12, 13))
    return None if differ_by_prefix else verdict


def _same_function(answer: Quantity, reference: Quantity) -> bool | None:
    a, b = answer.formula, reference.formula
    if a.variables and b.variables:
        verdict = all(map(are_close, a.values, b.values)) if a.variables == b.variables else None
        # The points are positive, so they cannot tell |x| from x.
        return None if verdict and ("|" in answer.text) != ("|" in reference.text) else verdict
    varying, fixed = (answer, reference) if a.variables else (reference, answer)
    if all(are_close(value, fixed.formula.values[0]) for value in varying.formula.values):
        return True
    product = evaluate(f"{fixed.text} {fixed.unit}")  # What was taken for a unit may be a variable: 2 N.
    if product and product.variables == varying.formula.variables:
        return all(map(are_close, product.values, varying.formula.values))
    if "_" in varying.text:  # C_5^2 is a number, too.
        return None
    measure = _UNIT_LETTER.fullmatch(varying.text)  # 5m may be five metres.
    return None if measure and (measure[1] == fixed.text or measure[0][-1] == "k") else False


def _same_number(answer: Quantity, factor: Number, reference: Quantity, problem: str) -> bool | None:
    try:
        a, b = answer.formula.values[0] * factor, reference.formula.values[0]
        if are_close(a, b):
            return True
        if answer.precision == reference.precision and (factor == 1 or not answer.precision):
            return False
        # The worth of each one's last digit: zero where it is exact, as a fraction or a root is.
        a_step, b_step = abs(complex((answer.precision or 0) * factor)), float(reference.precision or 0)
        step, gap = max(a_step, b_step), abs(complex(a - b))
        if gap >= step or a_step == b_step or not (a and b):
            return False
        rounded, finer = (answer, reference) if a_step > b_step else (reference, answer)
        digits = len(str(round(abs(complex(a if rounded is answer else b)) / step)))
    except (OverflowError, ValueError):
        return None
    is_whole = rounded.text.lstrip("+-").isdigit()
    if gap > step / 2:  # Perhaps cut short, and not rounded.
        return None if digits >= _TELLING_DIGITS and not is_whole and finer.precision is None else False
    if (places := _places_asked(problem)) is not None:
        return None if is_whole and rounded is reference and not places else step <= 10**-places
    if rounded is answer and asks_for_exactness(problem):
        return False
    if is_whole:
        return None if rounded is answer and digits >= _TELLING_DIGITS else False
    if digits >= _TELLING_DIGITS or (rounded is reference and digits == 2 and step < 0.1):
        return True
    return None if digits == 2 else False


def _places_asked(problem: str) -> int | None:
    """The number of decimal places to which the problem says to round."""
    for said in _ROUNDING.finditer(problem.lower()):
        word = said[said.lastindex or 0]
        if (places := int(word) if re.fullmatch("[0-9]", word) else _PLACES.get(word)) is not None:
            return places
    return None
