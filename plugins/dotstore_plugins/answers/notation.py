"""Rewrite an answer's LaTeX, Markdown and Unicode in one plain notation."""

import re
import unicodedata
from functools import lru_cache

_SYMBOLS = {
    command: symbol
    for symbol, commands in {
        "": "left right big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr displaystyle textstyle rm bf "
        "small large Large",
        " ": "quad qquad",
        "*": "times cdot ast",
        "/": "div",
        "±": "pm",
        "≤": "le leq leqslant",
        "≥": "ge geq geqslant",
        "<": "lt",
        ">": "gt",
        "≠": "ne neq",
        "≈": "approx simeq",
        "∈": "in",
        "∪": "cup",
        "∞": "infty",
        "∅": "emptyset varnothing",
        "°": "circ degree",
        "|": "mid vert lvert rvert",
        "(": "langle",
        ")": "rangle",
        "{": "lbrace",
        "}": "rbrace",
        "\\frac": "dfrac tfrac cfrac",
        "\\binom": "dbinom tbinom",
        "π": "pi",
        "\\floor(": "lfloor",
        "\\ceil(": "lceil",
    }.items()
    for command in commands.split()
} | {"rfloor": ")", "rceil": ")", "ell": "l", "Omega": "Ω", "Delta": "Δ", "varphi": "φ"}
_GREEK = "alpha beta gamma delta epsilon theta lambda mu nu rho sigma tau phi omega"
_SYMBOLS |= dict(zip(_GREEK.split(), "αβγδεθλμνρστφω", strict=True))
_CHARACTERS = str.maketrans(
    dict(zip("−–‑×·⋅÷⁄⩽⩾≦≧、。’“”「」⟨⟩", '---***//≤≥≤≥,.\'""""()', strict=True))
    | {"√": "\\sqrt ", "\u200b": ""}
)
_RAISED = re.compile("[⁻⁰¹²³⁴-⁹ⁿ]+")
_VULGAR = re.compile("[¼-¾⅐-⅞]")
_THIN_THOUSANDS = re.compile(r"(?<=\d)(?:\{,\}|,\\! ?|\\[, ]|[\u202f\u2009\xa0])(?=\d{3}(?!\d))")
_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)|^[1-9]\d{0,2}(?: \d{3})+(?! ?\d)")
_MATRIX = re.compile(r"\\begin\{([pb]?matrix|array)\}(?:\{[lcr]+\})?(.*?)\\end\{\1\}", re.DOTALL)
_SYSTEM = re.compile(r"\\begin\{(cases|aligned|align\*?|gathered)\}(.*?)\\end\{\1\}", re.DOTALL)
_LAYOUT = re.compile(
    r"(?<=\\\\)\[[\d.]+ ?(?:pt|e[mx]|[cm]m)\]|\\(?:phantom|hspace|(?:text)?color) ?(?:\{[^{}]*\}|-)"
)
_GROUP = r" ?\{((?:[^{}]|\{[^{}]*\})*)\}"
_WORDS = re.compile(r"\\(?:text(?:bf|it|rm|sf|tt|normal)?|mbox|mathrm|operatorname)" + _GROUP)
_STYLED = re.compile(r"\\(?:math(?:bf|it|bb|sf)|boldsymbol|bm|underline|boxed|fbox)" + _GROUP)
_OVER = re.compile(r"(?:^|(?<=\{))([^{}]+)\\over(?![a-z])([^{}]+)")
_COMMAND = re.compile(r"\\{1,2}([A-Za-z]{2,})|\\([^A-Za-z])")
_ESCAPES = dict.fromkeys("()[]!", "") | dict.fromkeys(",;: \n\\", " ")
_EMPHASIS = re.compile(r"(?<![\w)])\*\*|\*\*(?![\w(])|(?<![\w)])__|__(?!\w)|[`$]")
_BARE_FRACTION = re.compile(r"\\frac ?(\d|\{[^{}]*\}) ?(\d|(?=\{))")
_MIXED = re.compile(r"(?<![\w.^/])(\d+)(?: ?\\frac\{(\d+)\}\{(\d+)\}|(?: and)? (\d+)/(\d+)(?![\d.]))")
_DEGREES = re.compile(r"\^ ?(?:°|\{ ?° ?\})|(?<=\d)\^(?:o|\{o\})$")


@lru_cache(4096)
def plain(text: str) -> str:
    """`text` without styling, thousands marks or a closing full stop, and with one spelling for each symbol."""
    text = _THIN_THOUSANDS.sub("", text)
    if not text.isascii():
        text = _VULGAR.sub(r" \g<0>", _RAISED.sub(r"^{\g<0>}", text))
        text = unicodedata.normalize("NFKC", text).translate(_CHARACTERS)
    if "\\" in text:
        text = _SYSTEM.sub(_lines, _MATRIX.sub(_rows, _LAYOUT.sub("", text)))
        text = _WORDS.sub(r" \1", _WORDS.sub(r" \1", _STYLED.sub(r"\1", text)))  # Twice, as they nest.
        text = _COMMAND.sub(_symbol, _OVER.sub(r"(\1)/(\2)", text))
        text = _BARE_FRACTION.sub(_braced, text)
    text = _DEGREES.sub("°", text)
    text = " ".join(_EMPHASIS.sub("", text).replace("~", " ").split()).rstrip(" .,;:").lstrip(" :")
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'*_" and text[0] not in text[1:-1]:
        text = text[1:-1].rstrip(".")
    # In `(1,100)` the comma parts two numbers.
    if "," not in text or text[:1] not in "([{" or ", " in text:
        text = _THOUSANDS.sub(lambda number: re.sub("[, ]", "", number[0]), text)
    return _MIXED.sub(_improper, text)


def split(text: str, separator: re.Pattern[str]) -> list[str]:
    """The parts of `text` between separators that stand outside all brackets."""
    parts, start, depth, counted = [], 0, 0, 0
    for found in separator.finditer(text):
        passed = text[counted : found.start()]
        depth += sum(map(passed.count, "([{")) - sum(map(passed.count, ")]}"))
        counted = found.start()
        if depth <= 0:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def is_bracketed(text: str) -> bool:
    """Whether one pair of brackets holds the whole of `text`, as in `(0, 1]` and not in `(a)(b)`."""
    if len(text) < 2 or text[0] not in "([{" or text[-1] not in ")]}":
        return False
    depth = 0
    for character in text[:-1]:
        depth += (character in "([{") - (character in ")]}")
        if not depth:
            return False
    return True


def _symbol(command: re.Match[str]) -> str:
    if command[2]:
        return _ESCAPES.get(command[2], command[2])
    return _SYMBOLS.get(command[1], "\\" + command[1])


def _rows(matrix: re.Match[str]) -> str:
    rows = [row.replace("&", ", ") for row in matrix[2].split("\\\\") if row.strip()]
    if len(rows) > 1 and "&" in matrix[2]:
        rows = [f"({row})" for row in rows]
    return f"({', '.join(rows)})"


def _lines(system: re.Match[str]) -> str:
    return ", ".join(filter(None, (line.strip(" \n,") for line in system[2].replace("&", "").split("\\\\"))))


def _braced(fraction: re.Match[str]) -> str:
    return "\\frac" + "".join(f"{{{part}}}" if part.isdigit() else part for part in fraction.groups())


def _improper(mixed: re.Match[str]) -> str:
    whole, top, bottom = filter(None, mixed.groups())
    return f"({whole}+{top}/{bottom})"
