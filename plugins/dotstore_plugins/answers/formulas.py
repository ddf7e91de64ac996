"""Work out a formula in plain notation: exactly where it is rational, and at a few points where it has variables."""

import cmath
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction

Number = Fraction | complex

_MOST_TOKENS, _MOST_BITS, _LARGEST_FACTORIAL = 150, 30_000, 2500
#: Variables take these values, in the order of their names. Whole numbers suit `n!` and `(-1)^n`.
_POINTS = [
    [Fraction(value) for value in point.split()]
    for point in (
        "7 11 17 23 31 41 47 59",
        "12 5 8 3 14 9 20 27",
        "13/37 53/29 19/43 67/31 29/53 83/41 47/59 101/37",
        "38 61 26 73 15 86 52 33",
    )
]


def _real(value: Number) -> Fraction:
    if complex(value).imag:
        raise ValueError("not a real number")
    return value if isinstance(value, Fraction) else Fraction(round(value.real, 10))


_FUNCTIONS: Mapping[str, Callable[[Number], Number]] = {
    **{name: getattr(cmath, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp")},
    **{
        prefix + name: getattr(cmath, "a" + name) for name in ("sin", "cos", "tan") for prefix in ("a", "arc")
    },
    "cot": lambda x: 1 / cmath.tan(x),
    "sec": lambda x: 1 / cmath.cos(x),
    "csc": lambda x: 1 / cmath.sin(x),
    "ln": cmath.log,
    "log": cmath.log,
    "lg": cmath.log10,
    "floor": lambda x: Fraction(math.floor(_real(x))),
    "ceil": lambda x: Fraction(math.ceil(_real(x))),
    "abs": lambda x: abs(x) if isinstance(x, Fraction) else complex(abs(x)),
}
_CONSTANTS: Mapping[str, Number] = {"π": math.pi + 0j, "pi": math.pi + 0j, "e": math.e + 0j, "i": 1j}
#: The words that are part of a formula.
NAMES = frozenset({*_FUNCTIONS, "frac", "sqrt", "binom", "pi"})
_NAME = "|".join(sorted(NAMES, key=lambda name: (-len(name), name)))
_TOKEN = re.compile(
    rf"(?:\\|np\.|math\.)?({_NAME})|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{{1,3}}(?!\d))?"
    r"|[A-Za-zΑ-ω](?:_(?:\w|\{[^{}]*\}))?|\*\*|\S)",
    re.ASCII,
)
_PROSE = re.compile(
    r"[A-Za-z]{5}|[A-Za-z]{2} [A-Za-z]{2}|\b(?:is|or|and|if|for|to|not?|of|the)\b|^[A-Za-z ]{2,}$"
)
_NAMED = re.compile(_NAME)
_REPEATING = re.compile(r"(\d*\.(\d{0,20}))\\(?:overline|bar)[{ ]?(\d{1,20})\}?")
_ABSOLUTE = re.compile(r"\|([^|]+)\|")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class Formula:
    #: One value, or with variables, its value at each point.
    values: tuple[Number, ...]
    variables: tuple[str, ...] = ()


def evaluate(text: str) -> Formula | None:
    """None for what is no formula, or is too large to work out at once."""
    text = _REPEATING.sub(
        lambda digits: f"({digits[1]}0+{digits[3]}/{'9' * len(digits[3])}{'0' * len(digits[2])})", text
    )
    text = _ABSOLUTE.sub(r" abs(\1)", text)
    is_word = (
        text.isalpha() and text.isascii() and len(text) > 1 and text != "pi"
    )  # `pink` is no multiple of pi.
    if is_word or _PROSE.search(_NAMED.sub("#", text)):
        return None
    tokens = [name or other for name, other in _TOKEN.findall(text)]
    variables = tuple(sorted({_variable(token) for token in tokens if _is_variable(token)}))
    if len(tokens) > _MOST_TOKENS or len(variables) > len(_POINTS[0]):
        return None
    try:
        values = tuple(
            _Evaluation(tokens, dict(zip(variables, point, strict=False))).whole()
            for point in (_POINTS if variables else _POINTS[:1])
        )
    except (ValueError, ArithmeticError, RecursionError):
        return None
    return Formula(values, variables)


def are_close(a: Number, b: Number) -> bool:
    """Equal, but for the error of floating point."""
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        return a == b
    try:
        return cmath.isclose(a, b, rel_tol=1e-12, abs_tol=0 if a and b else 1e-14)
    except OverflowError:
        return False


def _is_variable(token: str) -> bool:
    return token[0].isalpha() and token[0] <= "ω" and token not in NAMES and token not in _CONSTANTS


def _variable(token: str) -> str:
    return re.sub("[{} ]", "", token)


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _bounded(value: Number) -> Number:
    if _bits(value) > _MOST_BITS if isinstance(value, Fraction) else not cmath.isfinite(value):
        raise OverflowError
    return value


def _power(base: Number, exponent: Number) -> Number:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction):
        if exponent.denominator == 1:
            if (_bits(base) - 1) * abs(exponent) > _MOST_BITS:
                raise OverflowError
            return base**exponent.numerator
        if base < 0 and exponent.denominator % 2:
            return (-1 if exponent.numerator % 2 else 1) * _power(-base, exponent)
    power = complex(base) ** complex(exponent)
    if base and not power:
        raise OverflowError  # Too small to tell from zero.
    return power


def _factorial(value: Number) -> Number:
    number = _real(value)
    if number.denominator > 1:
        return complex(math.gamma(number + 1))
    if number > _LARGEST_FACTORIAL:
        raise OverflowError
    return Fraction(math.factorial(number.numerator))


class _Evaluation:
    """Recursive descent, which raises `ValueError` at what it cannot read."""

    def __init__(self, tokens: list[str], variables: Mapping[str, Number]) -> None:
        self.rest = ["", *reversed(tokens)]
        self.variables = variables

    def whole(self) -> Number:
        return self.until("")

    def take(self, *tokens: str) -> str | None:
        return self.rest.pop() if self.rest[-1] in tokens else None

    def until(self, closer: str) -> Number:
        value = self.sum()
        while self.take(":"):
            value /= self.sum()
        if self.take(closer) is None:
            raise ValueError("unexpected token")
        return _bounded(value)

    def sum(self) -> Number:
        value = self.product()
        while sign := self.take("+", "-"):
            value = _bounded(value + self.product() if sign == "+" else value - self.product())
        return value

    def product(self) -> Number:
        value = self.signed()
        while True:
            if self.take("/"):
                value /= self.signed()
            elif self.take("*") or self.starts_factor():
                value *= self.signed()
            else:
                return value
            _bounded(value)

    def starts_factor(self) -> bool:
        """A number does so only as the base of a power, as in `2^n 3^m`."""
        token = self.rest[-1]
        return token[:1].isalpha() or token in _CLOSERS or (token.isdigit() and self.rest[-2] == "^")

    def signed(self) -> Number:
        if sign := self.take("+", "-"):
            return self.signed() if sign == "+" else 0 - self.signed()
        value = self.atom()
        while mark := self.take("!", "°"):
            if self.rest[-1] == "!":
                raise ValueError("a double factorial")
            value = _factorial(value) if mark == "!" else value * _CONSTANTS["π"] / 180
        return _power(value, self.signed()) if self.take("^", "**") else value

    def atom(self) -> Number:
        token = self.rest.pop()
        if token in _CLOSERS:
            return self.until(_CLOSERS[token])
        if token == "frac":
            return self.atom() / self.atom()
        if token == "binom":
            n, k = self.atom(), self.atom()
            return _factorial(n) / _factorial(k) / _factorial(n - k)
        if token == "sqrt":
            degree = self.until("]") if self.take("[") else Fraction(2)
            return _power(self.atom(), 1 / degree)
        if token in _FUNCTIONS:
            return self.applied(token)
        if token in _CONSTANTS:
            return _CONSTANTS[token]
        return self.variables[_variable(token)] if token and _is_variable(token) else Fraction(token)

    def applied(self, name: str) -> Number:
        base = self.atom() if name == "log" and self.take("_") else None
        exponent = self.atom() if self.take("^") else Fraction(1)
        if exponent == -1 and "arc" + name in _FUNCTIONS:
            name, exponent = "arc" + name, Fraction(1)
        if self.rest[-1] in _CLOSERS:
            argument = self.atom()
        else:
            argument = self.signed()
            while self.rest[-1][:1].isalpha() and self.rest[-1] not in NAMES:  # sin 2x
                argument *= self.signed()
        return _power(_FUNCTIONS[name](argument) if base is None else cmath.log(argument, base), exponent)
