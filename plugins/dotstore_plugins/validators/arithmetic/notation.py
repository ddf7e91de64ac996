"""One spelling for the many ways of typing mathematics: plain text, Unicode, Markdown and LaTeX."""

import re

_SYMBOLS = (
    dict.fromkeys("×·⋅∙∗✕", "*")
    | dict.fromkeys("−–－", "-")
    | dict.fromkeys("\N{NO-BREAK SPACE}\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}", " ")
    | dict.fromkeys("→⇒⟹⇔⟶—。；，、：", " ; ")
    | dict.fromkeys("€£¥₹", "$")
    | dict(zip("÷⁄＋＝（）％？⩽⩾’", "//+=()%?≤≥'", strict=True))
    | {"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4", "⅛": " 1/8"}
    | {"π": r"\pi ", "√": r"\sqrt ", "∛": r"\sqrt[3]", "⌊": r"\floor(", "⌈": r"\ceil(", "⌋": ")", "⌉": ")"}
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SYMBOL = re.compile(f"[{''.join(_SYMBOLS)}]|[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+")

_COMMANDS = {
    name: spelling
    for spelling, names in {
        "*": "times cdot *",
        "/": "div",
        "≤": "le leq leqslant",
        "≥": "ge geq geqslant",
        "<": "lt",
        ">": "gt",
        "≠": "ne neq",
        "≈": "approx simeq sim",
        "≡": "equiv",
        "%": "%",
        "$": "$",
        ")": "rfloor rceil",
        r"\floor(": "lfloor",
        r"\ceil(": "lceil",
        r"\frac": "dfrac tfrac cfrac",
        r"\binom": "dbinom tbinom",
        "": "left right big Big bigg Bigg bigl bigr Bigl Bigr displaystyle boxed mathbf boldsymbol ! ( )",
        " ": ", ; :",
        " ; ": "quad qquad Rightarrow Longrightarrow rightarrow implies iff Leftrightarrow to therefore",
        "\n": "\\ [ ]",
    }.items()
    for name in names.split()
} | {" ": " "}
_COMMAND = re.compile(r"\\([a-zA-Z]+|.)")
_LATEX = [
    (re.compile(r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3}(?!\d))"), ","),
    (re.compile(r"\\(?:begin|end)\{(?:align|equation|gather|eqnarray|split)[a-z]*\*?\}"), "\n"),
    (re.compile(r"\\(?:text(?:bf|rm|it)?|mathrm|mbox|operatorname) ?\{([^{}]{0,200})\}"), r" \1 "),
    (re.compile(r"\^ ?(?:\\circ|\{\\circ\})|\\degree"), "°"),
    (re.compile(r"(\\[dt]?(?:frac|binom)) ?(\d) ?(\d)"), r"\1{\2}{\3}"),
    (re.compile(r"(\\[dt]?frac) ?(\d)(?=\{)"), r"\1{\2}"),
    (re.compile(r"(\\[dt]?frac\{[^{}]{1,40}\})(\d)"), r"\1{\2}"),
    (re.compile(r"\{([^{}]{1,40})\\choose([^{}]{1,40})\}"), r"\\binom{\1}{\2}"),
    (re.compile(r"\\not ?="), "≠"),
    (re.compile(r"\\left\||\\lvert"), r"\\abs("),
    (re.compile(r"\\right\||\\rvert"), ")"),
]
# A price has no partner: the next dollar sign, if there is one, begins another price.
_INLINE_MATH = re.compile(r"(?<![\\\d])\$(?!\s{2})([^$\n]{1,500})(?<!\\)\$(?![\d<]|\.\d| \d+ ?[-+*/x=])")
_ABSOLUTE = re.compile(r"\|([-\d(][-+*/^()\d. ]{0,80})(?<! )\|")
_POWER = re.compile(r"(?<=[\d)])(?:\*\*(?=[\d(-])| \*\* )")
_ALIGNMENT = re.compile(r"& ?(?=[=<>≤≥≈+])|(?<==) ?&")
_ARROW = re.compile(r"<?[-=]{1,2}>")
# GSM8K's calculator: "3 * 4 = <<3*4=12>>12".
_CALCULATOR = re.compile(r"<<([^<>\n]{0,200})>>")
_CONTINUED = re.compile(r"\n\s{0,40}(?=[=≈]|\+ )|(?<=[=+])[ ]{0,4}\n\s{0,40}")
_NUMBER = re.compile(r"\d[\d,.]*")
_IS_ALL_MATH = re.compile(r"[^,;:<>≤≥≈≠≡]{1,400}(?:,\d{3}[^,;:<>≤≥≈≠≡]{0,40}){0,8}")
_MAY_BE_FINAL = re.compile(
    r"sqrt\W?\d+(?![\d^ ]*[-+*^\d(])|pi|^\W*(?:\d+ ?/ ?\d+|frac\{-?\d+\}\{\d+\})[^\d]*$"
)
_INLINE_CODE = re.compile(r"`[^`\n]{1,200}`")


def normalize(text: str) -> str:
    """The text with ASCII operators, no layout, and each chain of equations on one line."""
    text = text.replace("\t", " ").replace("\r", "")
    if "`" in text:
        text = _INLINE_CODE.sub("@", text)
    if "<<" in text:
        text = "\n".join([_CALCULATOR.sub("", text), *_CALCULATOR.findall(text)])
    if "$" in text:
        text = _INLINE_MATH.sub(r"\1", text.replace("$$", "\n"))
    if "**" in text:
        text = _POWER.sub("^", text).replace("**", "")
    if "\\" in text:
        for pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text)
        text = _COMMAND.sub(lambda match: _COMMANDS.get(match[1], match[0]), text)
    if not text.isascii():
        text = _SYMBOL.sub(
            lambda match: _SYMBOLS.get(match[0]) or f"^{{{match[0].translate(_RAISED)}}}", text
        )
    if "|" in text:
        is_table_row = text.lstrip().startswith("| ")
        text = text.replace("|", ";") if is_table_row else _ABSOLUTE.sub(r"\\abs(\1)", text)
    if "&" in text:
        text = _ALIGNMENT.sub(" ", text)
    if ">" in text or "<" in text:
        text = _ARROW.sub(" ; ", text.replace("<=>", " ; ")).replace("<=", "≤").replace(">=", "≥")
    if "\n" in text:
        lines = [line for line in _CONTINUED.sub(" ", text).split("\n") if line.strip()]
        text = "\n".join(map(carry_on, ["", *lines], lines))
    return text


def carry_on(previous: str, text: str) -> str:
    """Two normalized lines may be one calculation: "x = 2 * 3 + 1", then "x = 7" or "= 7".

    The text is returned with the side that it carries on from in place of its own beginning.
    """
    head, sign, rest = text.lstrip().partition("=")
    if not sign or len(head) > 40:
        return text
    line = previous.rstrip().rpartition("\n")[2].lstrip()
    if head and not line.startswith(head + "="):
        return text
    side = line.rpartition("=")[2]
    if head and not _is_simpler(rest.partition("=")[0].partition("\n")[0], side):
        return text
    return f"{side.strip()} ={rest}" if _IS_ALL_MATH.fullmatch(side) else text


def _is_simpler(new: str, old: str) -> bool:
    """Else the lines may be two cases, or two roots."""
    before, after = (len(_NUMBER.findall(side)) for side in (old, new))
    return after < before and not _MAY_BE_FINAL.search(old)
