"""When the words beside the numbers explain why two sides differ."""

import math
import re
from collections.abc import Iterable
from fractions import Fraction

from dotstore_plugins.validators.arithmetic.expressions import Expression, word_set

#: Units are named without a final s.
_FACTORS = {
    "second sec s minute min hour hr h mph kph": (60, 3600, 24, 1440, 86400, 168, 3.6),
    "day week month year": (24, 7, 30, 4, 12, 52, 365),
    "inch inche in foot feet ft yard yd mile": (12, 3, 36, 5280, 1760, 144, 9, 27, 1728, 2.54),
    "ounce oz pound lb ton cup pint quart gallon tablespoon teaspoon": (2, 3, 4, 8, 16, 32, 128, 2000),
    "cent penny pennie nickel dime quarter": (100, 20, 10, 4, 5, 25),
    "$": (100,),
}
_CONVERSIONS = {unit: factors for units, factors in _FACTORS.items() for unit in units.split()}
_METRIC = re.compile(
    r"(?:kilo|centi|milli|micro|nano)?(?:met(?:er|re)|gram|lit(?:er|re)|joule|watt|mole)"
    r"|[kcmnµμdMG]?(?:[mgsLlNJVAWMCFT]|[Hh]z|[Pp]a|mol|B)"
)
#: After these a number is not its face value, or is on a scale that wraps round or starts elsewhere.
_REVALUING = word_set(
    "hundred thousand million billion trillion k dozen half halve third fourth fifth sixth eighth tenth "
    "hundredth squared cubed factorial time plus minus twice double than over power root am pm o'clock "
    "ev mev kev amu atm torr mmhg cal kcal rad radian kelvin celsiu fahrenheit"
)
_FILLERS = word_set("of per a an the in for each on to from at with total")


def explain(left: Expression, sign: str, right: Expression, value: Fraction, claimed: Fraction) -> bool:
    if not left.units and not right.units:
        return False
    operands = [stems for words in left.units.values() if (stems := _stems(words))]
    ours = frozenset().union(*operands)
    # Prose follows the result, so only its first words can be its unit.
    theirs = _stems(word for words in right.units.values() for word in words[:3])
    if sign in "<>≤≥":
        return bool(ours) or revalues(right) or any(map(_is_measure, theirs))
    if any(word.lower() in _REVALUING for word in ours - theirs) or (revalues(right) and not ours >= theirs):
        return True
    signs = [term.text for term in left.terms if term.kind == "operator" or term.text == "frac"]
    if signs in (["/"], ["frac"]) and list(left.units) == [len(left.terms) - 1]:
        return True  # An amount of something, and no division: "1/4 tank = 5 gallons".
    if list(left.units) == [len(left.terms) - 1] and not theirs and not any(map(_is_measure, ours)):
        return True  # The word may be a verb: "1+2 cross = 17".
    if any(words[:2] == ["of", "the"] or words[-1] in ("of", "the") for words in left.units.values()):
        return True  # "1/2 * 1/3 of the class = 5"
    if signs == ["-"] and claimed == -value:
        return True  # The difference between two amounts, taken either way round.
    nouns = [
        _stems(words[: words.index("from")] if "from" in words else words) for words in left.units.values()
    ]
    is_uniform = all(stems & (theirs or operands[0]) for stems in nouns if stems)
    if operands and is_uniform and sum(map(_is_measure, ours | theirs)) <= 1:
        return False
    if not is_uniform and {*signs} <= {"+", "-"}:
        # The things added may be worth different amounts: "2 cats + 3 hens = 14 legs".
        return claimed > value or "-" in signs or bool(ours & theirs) or any(map(_is_measure, ours | theirs))
    return bool(value) and _converts(ours | theirs, float(claimed / value))


def revalues(result: Expression) -> bool:
    """As in "3 million"."""
    first = _stems(words[words[0] == "$" :][0] for words in result.units.values() if words != ["$"])
    return any(word.lower() in _REVALUING for word in first - {"time"})


def _stems(words: Iterable[str]) -> frozenset[str]:
    stems = (
        word.lower().removesuffix("s") if len(word) > 2 else word for word in words if word not in _FILLERS
    )
    return frozenset("$" if stem == "dollar" else stem for stem in stems if stem[0] not in "/*^-")


def _is_measure(word: str) -> bool:
    return word in _CONVERSIONS or bool(_METRIC.fullmatch(word))


def _converts(words: Iterable[str], ratio: float) -> bool:
    """Whether a change between units like these multiplies or divides by `ratio`."""
    if ratio <= 0:
        return False
    ratio = max(ratio, 1 / ratio)
    for word in words:
        factors = [*_CONVERSIONS.get(word, ())]
        if _METRIC.fullmatch(word) and 5 < ratio < 1e100:
            factors.append(10 ** round(math.log10(ratio)))
        if any(math.isclose(ratio, factor, rel_tol=0.02) for factor in factors):
            return True
    return False
