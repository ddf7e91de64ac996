"""Find the expression that ends or begins a piece of prose, and set its units apart."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

#: No expression is read further than this from its sign of equality.
LONGEST = 400

Kind = Literal["number", "operator", "postfix", "open", "close", "function", "variable", "comma", "unknown"]


class Term(NamedTuple):
    """One token of an expression."""

    kind: Kind
    text: str
    #: Whether a space comes before it.
    spaced: bool


Terms = tuple[Term, ...]


class Expression(NamedTuple):
    """A run of mathematics at `start:end` of a text. Units that come after it lie beyond `end`."""

    start: int
    end: int
    terms: Terms
    #: The words that go with a term, by the term's place: "5 apples", "$5".
    units: dict[int, list[str]]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_FUNCTIONS = word_set("sqrt cbrt frac binom floor ceil abs gcd lcm log sin cos tan pi")
_OTHER_FUNCTIONS = word_set("sum prod ln lg exp csc cot arcsin arccos arctan det")
_TOKEN = re.compile(
    r"( *)(?:(?P<number>[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|(?:\d+(?:\.\d+)?|(?<![\w.])\.\d+)(?:[eE][-+]?\d+)?)"
    r"|(?P<word>(?:divided|multiplied) by\b|[a-zA-Z]+(?:'[a-z]{1,2}\b|(?<=[a-z]{2})-[a-z]{2,})?)"
    r"|(?P<command>\\[a-zA-Z]+)|(?P<stop>[,;:?](?!\d)|\.(?![\d.\\])|[\"“”\n\u4e00-\u9fff])|(?P<sign>[^ ]))",
    re.ASCII,
)
_SIGNS: dict[str, Kind] = {
    **dict.fromkeys("+-*/^_", "operator"),
    **dict.fromkeys("!%°", "postfix"),
    **dict.fromkeys("([{", "open"),
    **dict.fromkeys(")]}", "close"),
}
_SPOKEN = {"plus": "+", "minus": "-", "times": "*", "multiplied by": "*", "divided by": "/", "choose": "C"}
_CONNECTIVES = word_set(
    "and or but so then is are was were be has have had which that because since if when while as thus "
    "therefore hence means gives give get gets makes equals we he she they it you will would"
)
#: Abbreviations that are units after a number, rather than variables.
_UNIT_SYMBOLS = word_set(
    "m g s h L N J K V A W M C F T km cm mm nm kg mg ml mL lb lbs oz ft mph kph hr hrs min mins sec mol kJ Hz"
)
_LONGEST_UNIT = 5
# What belongs to a unit though it looks like arithmetic: "5 (apples)", "$5/day", "5 m/s^2".
_REMARK = r" \((?=[a-zA-Z]{2})[a-zA-Z' ]{2,40}\)"
_AFTER_NUMBER = re.compile(rf"{_REMARK}|/(?!sqrt|cos|sin|tan|log)(?=[a-z]{{3,}}\b)")
_AFTER_UNIT = re.compile(
    rf"{_REMARK}| ?\^(?:-?\d\b|\{{-?\d\}})|(?<=\b[a-z])-\d\b"
    rf"|(?:[/*]| +/ +(?=[a-z]{{3}}|[shL]\b))(?=[a-zA-Z]+\b(?! ?[(\d]))"
)
_OPERAND = re.compile(r" *(?:\$?\.?\d|[(\[]|\\(?:frac|sqrt))")
_NEAR_OPERATOR = re.compile(r" *(?:[-+*/^)}]|$)")
_TAKES_COMMAS = re.compile(r"(?:C|gcd|lcm|binom) ?\(")


def last_clause(text: str) -> int:
    """Where to begin looking for the expression with which the text ends."""
    start = max(text.rfind(". "), text.rfind(": "), text.rfind("; "), text.rfind("\n")) + 1
    comma = text.rfind(", ", start)
    return start if comma < 0 or _TAKES_COMMAS.search(text, start) else comma + 1


def ending(text: str) -> Expression | None:
    """The expression with which the text ends."""
    start = last_clause(text)
    cut = max(start, len(text) - LONGEST)
    found = _ending(text[cut:])
    if not found or (cut > start and found.start < 2):
        return None
    return Expression(found.start + cut, found.end + cut, found.terms, found.units)


@lru_cache(maxsize=4096)
def _ending(text: str) -> Expression | None:
    run = _Run(text, 0)
    while (position := run.read()) is not None:
        run = _Run(text, position)
    if run.opened:  # The equation is an aside: "12 eggs (3 * 4 = 12)".
        place, _, inside = run.opened[-1]
        if place and (not run.terms[place].spaced or run.terms[place - 1].kind in ("operator", "function")):
            return None
        run = _Run(text, inside)
        run.read()
    return run.expression()


def beginning(text: str) -> Expression | None:
    """The expression with which the text begins."""
    stop = text.find(", ")
    found = _beginning(text[: LONGEST if stop < 0 or _TAKES_COMMAS.search(text) else min(stop, LONGEST)])
    return found if found and found.end < LONGEST - 1 else None


@lru_cache(maxsize=4096)
def _beginning(text: str) -> Expression | None:
    run = _Run(text, 0)
    run.read(to_bracket=True)
    if run.opened and run.terms[run.opened[0][0]].spaced:  # A remark: "= 24 (left: 24)".
        place, run.end, _ = run.opened[0]
        del run.terms[place:]
    return run.expression()


@dataclass(slots=True)
class _Run:
    """Reads mathematics up to the first word or punctuation that is no part of it."""

    text: str
    end: int
    start: int = -1
    terms: list[Term] = field(default_factory=list)
    units: dict[int, list[str]] = field(default_factory=dict)
    #: For each bracket still open: its term's place, and the text's positions before and after it.
    opened: list[tuple[int, int, int]] = field(default_factory=list)

    def expression(self) -> Expression | None:
        return Expression(self.start, self.end, tuple(self.terms), self.units) if self.terms else None

    def read(self, to_bracket: bool = False) -> int | None:
        """Gives where the next run may begin, or None at the end of the text."""
        text, terms, position = self.text, self.terms, self.end
        words, after_operand, priced = 0, False, False
        while match := _TOKEN.match(text, position):
            group, token = match.lastgroup, match[match.lastindex or 0]
            unit = _AFTER_UNIT if words else _AFTER_NUMBER
            if after_operand and token in "(/*^-" and (passed := unit.match(text, position)):
                self._add_unit(*passed[0].strip(" ()").split())
                position = passed.end()
                continue
            before, position = position, match.end()
            spaced = priced or bool(match[1])
            kind: Kind
            if group == "number" or token == "$":
                if words:
                    return before
                kind = "number"
            elif group == "sign":
                kind = _SIGNS.get(token, "unknown")
                if words and kind == "open":
                    return before
            elif group == "command":
                kind, token = ("function", token[1:]) if token[1:] in _FUNCTIONS else ("unknown", token)
            elif group == "stop":
                if token != "," or not self._is_in_call():
                    return position
                kind = "comma"
            elif term := self._word(token, spaced, position, after_operand, words):
                kind, token = term
            elif after_operand and words < _LONGEST_UNIT and token.lower() not in _CONNECTIVES:
                self._add_unit(token)
                words += 1
                continue
            else:
                return position
            if self.start < 0:
                self.start = match.end(1)
            if token == "$":
                self.units.setdefault(len(terms), []).append("$")
                priced = spaced
                continue
            if kind == "open":
                self.opened.append((len(terms), self.end, position))
            elif kind == "close" and self.opened:
                self.opened.pop()
            elif kind == "close" and to_bracket:
                return before
            terms.append(Term(kind, token, spaced))
            self.end, words, priced, after_operand = (
                position,
                0,
                False,
                kind in ("number", "close", "postfix"),
            )
        return None

    def _add_unit(self, *words: str) -> None:
        self.units.setdefault(len(self.terms) - 1, []).extend(words)

    def _is_in_call(self) -> bool:
        return bool(
            self.opened and self.opened[-1][0] and self.terms[self.opened[-1][0] - 1].kind == "function"
        )

    def _word(
        self, word: str, spaced: bool, end: int, after_operand: bool, words: int
    ) -> tuple[Kind, str] | None:
        """What a word means in a formula, or None if it is prose or a unit."""
        following = self.text[end : end + 1]
        if after_operand and (sign := self._sign(word, spaced, end, words)):
            return "postfix" if sign in "%°" else "operator", sign
        if word in _FUNCTIONS or (word == "C" and following == "("):
            return "function", "binom" if word == "C" else word
        if word in _OTHER_FUNCTIONS and after_operand and not words:
            return "unknown", word
        if after_operand:
            is_unit = word in _UNIT_SYMBOLS or word == "a" or (words and word.isupper())
            if (spaced and len(word) > 1) or (is_unit and (spaced or words or len(word) > 1)):
                return None
            if self.text[end - len(word) - 1] == "/":
                return None
        last = self.terms[-1].kind if self.terms else None
        if len(word) == 1:
            is_english = word in "aAI" and last != "operator" and following == " "
            return None if is_english and not _NEAR_OPERATOR.match(self.text, end) else ("variable", word)
        is_attached = last not in (None, "open") and (not spaced or last == "operator")
        return ("unknown", word) if is_attached or (following and following in "([{_^0123456789") else None

    def _sign(self, word: str, spaced: bool, end: int, words: int) -> str | None:
        """The sign for which a word after an operand stands."""
        if not words and word in ("percent", "degrees"):
            return "%" if word == "percent" else "°"
        if not _OPERAND.match(self.text, end):
            return None
        following, last = self.text[end], self.terms[-1].text
        if word in ("x", "X"):
            return "*" if (following == " " if spaced else following.isdigit() and last != "0") else None
        if word == "C":
            return "C" if not spaced and following.isdigit() else None
        if word == "of":
            is_part = (
                last == "%" or "." in last or any(term.text in ("/", "frac") for term in self.terms[-7:])
            )
            return "*" if is_part and not words else None
        return _SPOKEN.get(word)
