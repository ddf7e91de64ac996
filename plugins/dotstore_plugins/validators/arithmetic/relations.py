"""The equations and inequalities in a step, and whether they hold."""

import re
from typing import NamedTuple

from dotstore_plugins.validators.arithmetic import agreement, units, variables
from dotstore_plugins.validators.arithmetic.evaluation import Amount, evaluate
from dotstore_plugins.validators.arithmetic.expressions import (
    LONGEST,
    Expression,
    Terms,
    beginning,
    ending,
    last_clause,
)
from dotstore_plugins.validators.arithmetic.shortcut import plainly_true


class Claim(NamedTuple):
    """Two sides and the sign between them, as written at `start:end` of a step."""

    left: str
    sign: str
    right: str
    left_terms: Terms
    right_terms: Terms
    value: Amount
    claimed: Amount
    start: int
    end: int
    #: The equation that gives a variable its value. If the left side is just that variable, there are no terms.
    given: str | None = None


class Checked(NamedTuple):
    """The left side of each relation that holds, and each claim that does not."""

    true: list[str]
    false: list[Claim]


class _Place(NamedTuple):
    """A sign in a step, which ends at `end`, with the text from the last sign and to the next."""

    text: str
    previous: str
    before: str
    sign: str
    after: str
    end: int

    def start_of(self, left: Expression) -> int:
        return self.end - len(self.sign) - len(self.before) + left.start

    def history(self, left: Expression) -> str:
        start = self.start_of(left)
        return f"{self.previous[-LONGEST:]}\n{self.text[max(start - LONGEST, 0) : start]}"


#: Each branch begins with a literal, which lets the search skip ordinary text quickly.
_SPOKEN = re.compile(
    r" (?:is(?<=[\d%)}] is)(?: equal to)?|equals) (?=[-$]{0,2}(?:\d|\\frac))|, which (?:is|equals) (?=-?\d)"
)
_SIGN = re.compile(r"([=<>≤≥≈≠≡]=*)")
_ANY_SIGN = re.compile(rf"([=<>≤≥≈≠≡]=*|{_SPOKEN.pattern})")
_STARTS_MATH = re.compile(r" *[-$ ]{0,3}(?:[\d({\[]|\.\d|\\[a-z]|sqrt|C\()")
_UNKNOWN = re.compile(r"(?<=[-+*/\d({)])[A-Za-z]|(?<=[-+*/] )[A-Za-z]|[A-Za-z](?= ?[-+*/}])")
_REWRITES = re.compile(r"implif|ombin|both sides|xpand|istribut")
_OPERATION = re.compile(
    r"[-+*/^](?: ?[-$\d(\[{.\\]| ?[A-Za-z]\b)|[!%\\]|\d(?:[a-zA-Z]\b|\(| ?[xXC(] ?[$\d])|\) ?\("
    r"| x [$\d(.]|plus|minus|times|d by|choose|percent|sqrt|gcd|lcm|C\("
)
_SPOKEN_OPERATION = re.compile(r"(?:[-+*/^%!}]|plus|minus|times|d by|choose|% of|percent of)[^a-zA-Z]{0,40}$")
# "P(rain | clouds)" and "f(2)" have no value, and nor has what holds them.
_CALL = re.compile(r"(?<![a-zA-Z])[ABD-Za-z]\([^()]{0,80}\) ?$")


def check(text: str, previous: str) -> Checked:
    """Decide what can be decided of a normalized step. The step before it may have fixed a variable."""
    checked = Checked([], [])
    is_spoken = ("is " in text or "equals " in text) and _SPOKEN.search(text)
    pieces = (_ANY_SIGN if is_spoken else _SIGN).split(text)
    end = 0
    for place in range(1, len(pieces), 2):
        before, sign, after = pieces[place - 1 : place + 2]
        end += len(before) + len(sign)
        if not _STARTS_MATH.match(after):
            continue
        if sign == "=":
            # Most equations are plain and true, so they are spared the work below.
            if plain := plainly_true(before, after):
                checked.true.append(plain)
                continue
            if before[-1:] in "!:~":
                continue
        elif sign not in agreement.ORDERS and len(sign) < 4:
            continue
        verdict = _verdict(_Place(text, previous, before, sign, after, end))
        if isinstance(verdict, str):
            checked.true.append(verdict)
        elif verdict:
            checked.false.append(verdict)
    return checked


def _verdict(at: _Place) -> Claim | str | None:
    """A false claim, the left side of a true one, or None if there is no telling."""
    clause = at.before[last_clause(at.before) :][-LONGEST:].rstrip()
    try:
        verdict = _derived(at) if at.sign == "=" and _may_be_derived(at, clause) else None
        return _worked_out(at) if verdict is None and _may_have_value(clause, at.sign) else verdict
    except OverflowError:  # Two values may each fit a float, and their ratio not.
        return None


def _may_have_value(clause: str, sign: str) -> bool:
    if len(sign) > 1:
        return bool(_SPOKEN_OPERATION.search(clause[-50:]))
    if clause.endswith(")") and _CALL.search(clause[-90:]):
        return False
    return bool(_OPERATION.search(clause)) or (sign in agreement.ORDERS and clause[-1:].isdigit())


def _may_be_derived(at: _Place, clause: str) -> bool:
    """Whether an equation comes just before, with this one's unknown in it or a word for rewriting it."""
    start = at.end - 1 - len(at.before)
    earlier = at.text[max(start - 40, 0) : start] + at.before[:20] if start else at.previous
    last, sign, rest = earlier.rpartition("=")
    if not sign:
        return False
    if clause[-1:].isalpha() and clause[-2:-1] in " $":
        return clause[-1] in _UNKNOWN.findall(f"{last[-40:]} {rest[:20]}")
    return bool(_REWRITES.search(at.before[-120:]))


def _worked_out(at: _Place) -> Claim | str | None:
    left = ending(at.before)
    if not left or (len(left.terms) == 1 and left.terms[0].kind != "number"):
        return None
    left_terms, given = _without_bullet(at.before, left), None
    kinds = {term.kind for term in left_terms}
    if "unknown" in kinds:
        return None
    if "variable" in kinds:
        if not (fixed := variables.substitute(left_terms, at.history(left))):
            return None
        left_terms, given = fixed
    if at.sign not in agreement.ORDERS and agreement.is_literal(left_terms):
        return None
    if not (value := evaluate(left_terms)) or not (right := beginning(at.after)):
        return None
    if not (claimed := evaluate(right.terms)):
        return None
    written = at.before[left.start :].strip()
    if (at.sign == "=" and value.exact == claimed.exact) or agreement.holds(left_terms, at.sign, right.terms):
        return written
    if "$" not in written and agreement.is_last_digits(value, claimed):
        return None
    if units.explain(left, at.sign, right, value.exact, claimed.exact):
        return None
    sides = written, at.sign.strip(), at.after[: right.end].strip(), left_terms, right.terms
    return Claim(*sides, value, claimed, at.start_of(left), at.end + right.end, given)


def _derived(at: _Place) -> Claim | str | None:
    """For an equation that should have the solution of the one before: "3x + 1 = 13, so 3x = 12"."""
    left = ending(at.before)
    names = {term.text for term in left.terms if term.kind == "variable"} if left else set()
    if (
        not left
        or len(names) != 1
        or not (old := variables.just_stated(name := names.pop(), at.history(left)))
    ):
        return None
    if not (value := old.solution()) or not (right := beginning(at.after)):
        return None
    if len(left.terms) == 1:
        if not (claimed := evaluate(right.terms)) or units.revalues(right) or right.terms[-1].text == "%":
            return None
        is_true, written = agreement.is_close(value, right.terms), at.after[: right.end].strip()
    else:
        new = variables.equation(name, at.before, left, at.after)
        if not new or not (claimed := new.solution()):
            return None
        is_true = abs(value.exact - claimed.exact) <= value.slack + claimed.slack
        written = new.text
    if is_true or agreement.is_last_digits(value, claimed):
        return name
    return Claim(name, "=", written, (), (), value, claimed, at.start_of(left), at.end + right.end, old.text)


def _without_bullet(before: str, left: Expression) -> Terms:
    """A dash stays, as it may be a minus sign. So does a sign before a lone fraction, which may carry on a line."""
    is_bullet = left.terms[0].text in "*+" and len(left.terms) > 1 and left.terms[1].spaced
    is_fraction = [term.text for term in left.terms[2:-1]] == ["/"]
    if is_bullet and not is_fraction and not before[: left.start].rpartition("\n")[2].strip():
        return left.terms[1:]
    return left.terms
