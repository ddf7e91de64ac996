"""The words of a user's SQL, told apart from its strings and comments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*+|/\*(?:[^*/]|\*(?!/)|/(?!\*)|/\*[^*]*+\*/)*+\*/|/\*.*?(?:\*/|\Z))
    |(?P<string>[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'?|\$(?P<tag>\w*+)\$.*?(?:\$(?P=tag)\$|\Z))
    |(?P<quoted>"(?:[^"]|"")*+"?|`[^`]*+`?)
    |(?P<word>\w++)
    |(?P<parameter>:[A-Za-z_]\w*+)
    |(?P<symbol>::|\|\||->>?|[<>!=]=|<>|!?~\*?|\S)""",
    re.DOTALL | re.VERBOSE,
)


class SqlToken(NamedTuple):
    #: `string`, `quoted` (a name), `word`, `parameter` or `symbol`.
    kind: str
    text: str
    start: int

    @property
    def name(self) -> str:
        """As the database compares it: in lower case, without its quotes."""
        return self.text.lower().strip('"`') if self.kind != "string" else ""


def tokens_of(sql: str) -> list[SqlToken]:
    """Without comments. The `:n` of a Postgres slice such as `[1:n]` is no parameter."""
    tokens: list[SqlToken] = []
    brackets = []
    for found in _TOKEN.finditer(sql):
        kind, text = found.lastgroup or "", found[0]
        if text in ("(", "["):
            brackets.append("array[" if text == "[" and tokens and tokens[-1].name == "array" else text)
        elif text in (")", "]"):
            del brackets[-1:]
        elif kind == "parameter" and brackets[-1:] == ["["]:
            follows_bound = tokens[-1].kind in ("word", "quoted", "parameter") or tokens[-1].text in (
                ")",
                "]",
            )
            kind = "symbol" if follows_bound else kind
        if kind != "comment":
            tokens.append(SqlToken(kind, text, found.start()))
    return tokens


def parameter_names(sql: str) -> list[str]:
    return list(dict.fromkeys(token.text[1:] for token in tokens_of(sql) if token.kind == "parameter"))


def bracket_pairs(tokens: Sequence[SqlToken]) -> Iterator[tuple[int, int]]:
    """The indexes of each ( and its )."""
    opened = []
    for index, token in enumerate(tokens):
        if token.text == "(":
            opened.append(index)
        elif token.text == ")" and opened:
            yield opened.pop(), index


def rewritten(sql: str, changes: Mapping[SqlToken, str]) -> str:
    pieces, position = [], 0
    for token in sorted(changes, key=lambda token: token.start):
        pieces += [sql[position : token.start], changes[token]]
        position = token.start + len(token.text)
    return "".join([*pieces, sql[position:]])
