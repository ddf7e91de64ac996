"""A variable that the trace has just fixed: by giving its value, or by an equation that it then solves."""

import re
from fractions import Fraction
from typing import NamedTuple

from dotstore_plugins.validators.arithmetic.evaluation import Amount, evaluate
from dotstore_plugins.validators.arithmetic.expressions import Expression, Term, Terms, beginning, ending

_NEAR = 200
_OPENS = (
    r"(?:^|[,:;\n] *|\b(?i:so|then|let|and|gets?|gives|have|if|when|with|since|thus|therefore|hence|that) +)"
)
_FIXED = re.compile(
    rf"{_OPENS}([A-Za-z]) ?= ?(?:[-+*/^()\d. ]{{1,80}}= ?){{0,4}}"
    r"(-?(?:\d{1,15}(?:\.\d{1,15})?(?:/\d{1,15})?|\\frac\{\d{1,15}\}\{\d{1,15}\}))(?=\.? *(?:\n|$)|[,.;] | and )"
)
# After these, an equation is one to be tested or solved rather than a result.
_RESTATED = re.compile(
    r"\b(?:into|in|equations?|satisf\w+|check\w*|test\w*|try\w*|verif\w+"
    r"|line|solv\w+|or|where|for|need\w*|want)\b",
    re.IGNORECASE,
)
_OTHER_CASE = re.compile(
    r"\b(?:if|or|for(?! [a-z]\b(?! ?=))|let|when|try\w*|at|case|suppos\w+|assum\w+|but|and(?! then)"
    r"|plug\w*|substitut\w+|check\w*|test\w*|with|given|mod|pmod|choice|option"
    r"|round\w*|must|since|not|also|other|second|next|now|set\w*)\b|[<>≤≥]",
    re.IGNORECASE,
)
_INTRODUCES = re.compile(
    r"(?:^|[,:;.\n]|\b(?:so|then|gets?|gives|us|have|is|that|to|equation|means|becomes|find|yields)) *$", re.I
)


def substitute(terms: Terms, history: str) -> tuple[Terms, str] | None:
    """The terms with each variable's value from the text just before them, and the equations that gave those."""
    names = {term.text for term in terms if term.kind == "variable"}
    history = history[-_NEAR:]
    if not all(f"{name} =" in history or f"{name}=" in history for name in names):
        return None
    fixed = {match[1]: match for match in _FIXED.finditer(history)}
    values: dict[str, Terms] = {}
    for name in sorted(names):
        mentions = re.findall(rf"(?<![A-Za-z]){name}(?![A-Za-z]) ?(=?)", history)
        match = fixed.get(name)
        if (
            not match
            or mentions[-1:] != ["="]
            or mentions.count("=") > 1
            or _RESTATED.search(history, match.end())
        ):
            return None
        if not (value := beginning(match[2])):
            return None
        values[name] = value.terms
    return _replaced(terms, values), " and ".join(f"{name} = {fixed[name][2]}" for name in values)


def _replaced(terms: Terms, values: dict[str, Terms]) -> Terms:
    result: list[Term] = []
    for term, following in zip(terms, (*terms[1:], None), strict=True):
        is_function = following is not None and following.kind in ("open", "number") and not following.spaced
        if term.kind == "variable" and term.text in values and not is_function:
            result += [Term("open", "(", term.spaced), *values[term.text], Term("close", ")", False)]
        else:
            result.append(term)
    return tuple(result)


class StatedEquation(NamedTuple):
    """An equation in one unknown."""

    name: str
    text: str
    left: Terms
    right: Terms

    def solution(self) -> Amount | None:
        """The solution, if the equation is linear."""
        gaps = []
        for trial in "0", "1", "7":
            values: dict[str, Terms] = {self.name: (Term("number", trial, False),)}
            left, right = (evaluate(_replaced(terms, values)) for terms in (self.left, self.right))
            if not left or not right:
                return None
            gaps.append(Amount(left.exact - right.exact, left.slack + right.slack))
        slope = gaps[1].exact - gaps[0].exact
        if not slope or gaps[2].exact != gaps[0].exact + 7 * slope:
            return None
        root = Fraction(-gaps[0].exact, slope)
        return Amount(root, (gaps[0].slack + (gaps[1].slack - gaps[0].slack) * abs(root)) / abs(slope))


def equation(name: str, before: str, left: Expression, after: str) -> StatedEquation | None:
    """What stands on either side of a sign of equality, if it is a statement of its own."""
    right = beginning(after)
    if not right or not _INTRODUCES.search(before[: left.start][-20:]):
        return None
    units = (word for side in (left, right) for words in side.units.values() for word in words)
    if any(word != "$" for word in units) or any(term.text == "%" for term in left.terms + right.terms):
        return None
    text = f"{before[left.start :].strip()} = {after[: right.end].strip()}"
    # A dash may be a bullet, and "1/2x" may be half of x.
    return (
        None
        if re.search(r"^- |/ ?\d+[A-Za-z]", text)
        else StatedEquation(name, text, left.terms, right.terms)
    )


def just_stated(name: str, history: str) -> StatedEquation | None:
    """For a text that ends in "3x + 1 = 13, so", that equation, if what follows is to be derived from it."""
    before, sign, between = history[-_NEAR:].rpartition("=")
    if not sign or name not in before[-40:] + between[:40] or before[-1:] in "<>!":
        return None
    if _OTHER_CASE.search(between) or not _INTRODUCES.search(between[-20:]):
        return None
    earlier, _, before = before.rpartition("=")
    if not (left := ending(before)) or (earlier and not before[: left.start].strip()):
        return None
    if earlier and re.search(r"\b(?:and|or)\b", before[: left.start][-20:]):
        return None  # One of several cases.
    if len(left.terms) == 1 and left.terms[0].kind == "variable":
        return None
    return equation(name, before, left, between)
