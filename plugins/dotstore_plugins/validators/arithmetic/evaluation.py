"""The value of an expression, in exact arithmetic and within bounds on size."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple, get_args

from dotstore_plugins.validators.arithmetic.expressions import Term, Terms

#: No numerator or denominator may need more bits, which also keeps every value within a float's range.
_BITS = 1000
_DEEPEST = 60
_FLOAT_ERROR = 1e-11

Percent = Literal["hundredth", "label", "relative"]


class Amount(NamedTuple):
    """A value, and how far it could be off because the numbers in it were rounded or are irrational."""

    exact: Fraction
    slack: float = 0.0


class Convention(NamedTuple):
    """One way to read what people write ambiguously. The default is the textbook's."""

    #: "1/4 / 3/4" is a third: an operator with no spaces round it binds first.
    spacing: bool = False
    #: "6 / 2(3)" and "6 / 2 * 10^3" divide by the whole product.
    products_first: bool = False
    #: "2\frac{1}{2}" is one.
    mixed_as_product: bool = False
    #: "1/4 * 100 = 25%" has a mere label, and "50 + 10%" is 55.
    percent: Percent = "hundredth"
    #: "2 * 30°" is π/3.
    radians: bool = False
    base: int = 10


class _Unreadable(ArithmeticError):
    """The terms are no expression, or one that is undefined or too large."""


@lru_cache(maxsize=8192)
def evaluate(terms: Terms, convention: Convention = Convention()) -> Amount | None:  # noqa: B008
    parser = _Parser(terms, convention)
    try:
        amount = parser.expression(0)
    except (ArithmeticError, ValueError):
        return None
    return amount if parser.place == len(terms) else None


def readings(terms: Terms) -> Iterator[Amount]:
    """The value under each convention that could matter."""
    texts = {term.text for term in terms}
    both = (False, True)
    percents: Sequence[Percent] = get_args(Percent) if "%" in texts else ("hundredth",)
    for choice in product(
        both,
        both if "/" in texts else both[:1],
        both if "frac" in texts else both[:1],
        percents,
        both if "°" in texts else both[:1],
    ):
        if amount := evaluate(terms, Convention(*choice)):
            yield amount


_PI = Amount(Fraction(math.pi), 0.002)  # 3.14 and 22/7 both pass for it.
_POWERS = {"+": 10, "-": 10, "*": 20, "/": 20, "C": 40, "^": 50}
_TIGHT, _PRODUCT, _SIGN = 15, 37, 45
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_END = Term("unknown", "", True)


class _Parser:
    """Precedence climbing, which evaluates as it goes."""

    def __init__(self, terms: Sequence[Term], convention: Convention) -> None:
        self.terms, self.convention = (*terms, *[_END] * 7), convention
        self.place = self.depth = 0

    def expression(self, least: int) -> Amount:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _Unreadable
        left = self._operand()
        while True:
            term = self.terms[self.place]
            if term.kind == "operator" and term.text in _POWERS:
                sign, power = term.text, self._power(term)
            elif term.kind == "function" or term.kind == "open" or self._follows_factorial(term):
                sign, power = "", _PRODUCT if self.convention.products_first else _POWERS["*"]
            else:
                break
            if power <= least:
                break
            self.place += bool(sign)
            right = self.expression(power - (sign == "^"))
            is_percent = self.terms[self.place - 1].text == "%"
            if is_percent and sign in ("+", "-") and self.convention.percent == "relative":
                right = _multiply(left, right)
            left = _bounded(_OPERATIONS[sign or "*"](left, right))
        self.depth -= 1
        return left

    def _follows_factorial(self, term: Term) -> bool:
        return term.kind == "number" and self.terms[self.place - 1].text == "!"

    def _power(self, operator: Term) -> int:
        power, following = _POWERS[operator.text], self.terms[self.place + 1]
        is_scientific = (
            operator.text == "*" and following.text == "10" and self.terms[self.place + 2].text == "^"
        )
        if is_scientific and self.convention.products_first:
            return _PRODUCT
        is_tight = self.convention.spacing and not operator.spaced and not following.spaced
        return power + _TIGHT if is_tight and power < _PRODUCT else power

    def _take(self) -> Term:
        self.place += 1
        return self.terms[self.place - 1]

    def _operand(self) -> Amount:
        term = self.terms[self.place]
        if term.text == "-":
            self.place += 1
            amount = self.expression(_SIGN)
            return Amount(-amount.exact, amount.slack)
        amount = self._atom()
        if term.kind == "number" and term.text.isdigit() and (part := self._fraction_of_mixed_number()):
            amount = Amount(amount.exact + part)
        while self.terms[self.place].kind == "postfix":
            sign = self._take().text
            if sign == "!":
                if self.terms[self.place].text == "!":
                    raise _Unreadable
                amount = _exactly(math.factorial(_whole(amount, 160)))
            elif sign == "%" and self.convention.percent != "label":
                amount = _divide(amount, _exactly(100))
            elif sign == "°" and self.convention.radians:
                amount = _multiply(amount, _divide(_PI, _exactly(180)))
        return amount

    def _fraction_of_mixed_number(self) -> Fraction | None:
        texts = [term.text for term in self.terms[self.place : self.place + 7]]
        if texts[1] == "/":
            top, bottom, length = texts[0], texts[2], 3
        elif texts[0] == "frac" and texts[3] == texts[6] == "}" and not self.convention.mixed_as_product:
            top, bottom, length = texts[2], texts[5], 7
        else:
            return None
        if not (top.isdigit() and bottom.isdigit() and 0 < int(top) < int(bottom)):
            return None
        self.place += length
        return Fraction(int(top), int(bottom))

    def _atom(self) -> Amount:
        term = self._take()
        if term.kind == "number":
            return (
                _number(term.text)
                if self.convention.base == 10
                else _exactly(int(term.text, self.convention.base))
            )
        if term.kind == "open":
            amount = self.expression(0)
            if self._take().text != _CLOSERS[term.text]:
                raise _Unreadable
            return amount
        if term.kind != "function":
            raise _Unreadable
        self.depth += 1
        if self.depth > _DEEPEST:
            raise _Unreadable
        amount = _bounded(self._call(term.text))
        self.depth -= 1
        return amount

    def _call(self, name: str) -> Amount:
        following = self.terms[self.place].text
        if name == "pi":
            return _PI
        if name == "frac":
            return _divide(self._atom(), self._atom())
        if name == "binom":
            return _choose(*((self._atom(), self._atom()) if following == "{" else self._arguments()))
        if name in ("gcd", "lcm"):
            numbers = [_whole(amount, 10**18) for amount in self._arguments()]
            return _exactly(math.gcd(*numbers) if name == "gcd" else math.lcm(*numbers))
        if name == "sqrt" or name == "cbrt":
            degree = (
                self._atom() if following == "[" and name == "sqrt" else _exactly(2 if name == "sqrt" else 3)
            )
            return _raise(self._atom(), _divide(_exactly(1), degree))
        if name == "log":
            if self._take().text != "_":  # With no base it could be 2, e or 10.
                raise _Unreadable
            base = self._atom().exact
            return _through(lambda x: math.log(x, base), self._argument())
        if name in ("sin", "cos", "tan"):
            return self._trigonometry(getattr(math, name))
        amount = self._atom()
        if name == "abs":
            return Amount(abs(amount.exact), amount.slack)
        return _exactly(math.floor(amount.exact) if name == "floor" else math.ceil(amount.exact))

    def _argument(self) -> Amount:
        """Without brackets, "log_2 8/4" could end in two places."""
        is_bracketed = self.terms[self.place].kind == "open"
        amount = self._atom() if is_bracketed else self._operand()
        is_closed = is_bracketed or self.terms[self.place - 1].text == "°"
        if self.terms[self.place].text in (("^",) if is_closed else ("^", "/", "*", "pi", "sqrt", "(")):
            raise _Unreadable
        return amount

    def _trigonometry(self, function: Callable[[float], float]) -> Amount:
        start = self.place
        angle = self._argument()
        texts = {term.text for term in self.terms[start : self.place]}
        if ("°" in texts) == ("pi" in texts):  # A bare number could be degrees or radians.
            raise _Unreadable
        scale = math.pi / 180 if "°" in texts else 1
        amount = _through(lambda x: function(x * scale), angle)
        if abs(amount.exact) > 1e9:
            raise _Unreadable
        return Amount(amount.exact, amount.slack + _FLOAT_ERROR)

    def _arguments(self) -> list[Amount]:
        if self._take().text != "(":
            raise _Unreadable
        amounts = [self.expression(0)]
        while (term := self._take()).kind == "comma":
            amounts.append(self.expression(0))
        if term.text != ")" or len(amounts) < 2:
            raise _Unreadable
        return amounts


def _exactly(number: int) -> Amount:
    return Amount(Fraction(number))


@lru_cache(maxsize=4096)
def _number(text: str) -> Amount:
    text = text.replace(",", "")
    if text.isdigit():
        return _bounded(_exactly(int(text)))
    digits, _, exponent = text.lower().partition("e")
    if abs(int(exponent or 0)) > 200:
        raise _Unreadable
    decimals = digits.partition(".")[2]
    # 0.33 and 16.7 may stand for longer numbers, but 0.3, 2.5 and 1.25 are meant as they are.
    is_round = len(decimals) <= 2 and (decimals[-1:] in "05" or (len(decimals) == 1 and len(digits) <= 3))
    return _bounded(Amount(Fraction(text), 0.0 if is_round else 10.0 ** (int(exponent or 0) - len(decimals))))


def _bounded(amount: Amount) -> Amount:
    if max(amount.exact.numerator.bit_length(), amount.exact.denominator.bit_length()) > _BITS:
        raise _Unreadable
    return amount


def _whole(amount: Amount, most: int) -> int:
    if amount.exact.denominator != 1 or not 0 <= amount.exact <= most:
        raise _Unreadable
    return int(amount.exact)


def _multiply(a: Amount, b: Amount) -> Amount:
    slack = a.slack * abs(b.exact) + b.slack * abs(a.exact) if a.slack or b.slack else 0.0
    return Amount(a.exact * b.exact, slack)


def _divide(a: Amount, b: Amount) -> Amount:
    quotient = Fraction(a.exact, b.exact)
    return Amount(quotient, (a.slack + b.slack * abs(quotient)) / abs(b.exact) if a.slack or b.slack else 0.0)


def _choose(*amounts: Amount) -> Amount:
    n, k = amounts
    return _exactly(math.comb(_whole(n, 10**6), _whole(k, min(int(n.exact), 500))))


def _raise(base: Amount, exponent: Amount) -> Amount:
    size = max(base.exact.numerator.bit_length(), base.exact.denominator.bit_length()) - 1
    if (
        exponent.exact.denominator == 1
        and size * abs(exponent.exact) <= _BITS
        and (base.exact or exponent.exact)
    ):
        power = Fraction(base.exact) ** int(exponent.exact)
        return Amount(
            power, float(abs(power * exponent.exact / base.exact)) * base.slack if base.slack else 0.0
        )
    if base.exact < 0 and exponent.exact.numerator == 1 and exponent.exact.denominator in (3, 5, 7):
        root = _raise(Amount(-base.exact, base.slack), exponent)
        return Amount(-root.exact, root.slack)
    if not base.exact and exponent.exact > 0:
        return _exactly(0)
    if base.exact <= 0:
        raise _Unreadable
    amount = _through(lambda x: math.pow(x, exponent.exact), base)
    if not amount.exact:  # Too small for a float.
        raise _Unreadable
    return Amount(amount.exact, amount.slack + amount.exact * abs(math.log(base.exact)) * exponent.slack)


def _through(function: Callable[[float], float], amount: Amount) -> Amount:
    """A function whose values are irrational."""
    value = function(float(amount.exact))
    slack = abs(function(amount.exact + amount.slack) - value) + abs(value) * _FLOAT_ERROR
    return Amount(
        Fraction(round(value)) if math.isclose(value, round(value), rel_tol=1e-14) else Fraction(value), slack
    )


_OPERATIONS: dict[str, Callable[[Amount, Amount], Amount]] = {
    "+": lambda a, b: Amount(a.exact + b.exact, a.slack + b.slack),
    "-": lambda a, b: Amount(a.exact - b.exact, a.slack + b.slack),
    "*": _multiply,
    "/": _divide,
    "^": _raise,
    "C": _choose,
}
