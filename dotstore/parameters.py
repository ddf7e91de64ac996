"""A query's parameters, from text that a person typed."""

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Text

from dotstore.db import schema
from dotstore.db.sql_text import bracket_pairs, tokens_of
from dotstore.errors import QueryError
from dotstore.store import Store

_TEXT_OPERATORS = ("||", "like", "ilike", "glob", "regexp", "~", "~*", "!~", "!~*")
_EQUALITY = ("=", "==", "<>", "!=", "is", "not", "in")
_GIVE_TEXT = ("lower", "upper", "trim", "ltrim", "rtrim", "replace", "substr", "substring", "concat")
_TAKE_TEXT = (*_GIVE_TEXT, "length", "instr", "strpos", "regexp_like", "regexp_substr")


def typed_params(store: Store, query: str, texts: Mapping[str, str]) -> Mapping[str, Any]:
    """Numbers and booleans as such, unless the query uses them as text, as in problem_id = 7."""
    typed = {name: _number_or_text(text) for name, text in texts.items()}
    if typed == texts:
        return typed
    is_sqlite = store.dialect == "sqlite"
    for name in _QueryUses(query).text_parameters() & texts.keys():
        # SQLite turns 7 into '7' where it needs text, but true into '1' and 2.50 into '2.5'.
        if not (is_sqlite and str(typed[name]) == texts[name]):
            typed[name] = texts[name]
    try:
        if not is_sqlite:
            store.sql(f"explain {query}", typed, timeout=10)
    except QueryError:
        return texts  # Postgres then works out each one's type from its place.
    return typed


def _number_or_text(text: str) -> Any:
    if number := re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+)?", text):
        return float(text) if number[1] else int(text)
    return {"true": True, "false": False}.get(text, text)


class _QueryUses:
    """What stands beside each parameter. SQLite has no types to ask about, so the query's words must tell."""

    def __init__(self, query: str) -> None:
        self._tokens = tokens_of(f"; ; {query}\n; ; ;")  # Padded, so that every token has neighbours.
        self._names = [token.name for token in self._tokens]
        self._opening = {closing: opening for opening, closing in bracket_pairs(self._tokens)}
        columns = (column for table in schema.metadata.tables.values() for column in table.c)
        self._text_names = {column.name for column in columns if isinstance(column.type, Text)}
        for index, name in enumerate(self._names[:-1]):
            if name == "as" and self._names[index + 2 : index + 3] != ["("]:
                change = self._text_names.add if self._ends_text(index - 1) else self._text_names.discard
                change(self._names[index + 1])

    def text_parameters(self) -> set[str]:
        found, opened = set(), [0]
        for index, token in enumerate(self._tokens):
            if token.text == "(":
                opened.append(index)
            elif token.text == ")" and len(opened) > 1:
                opened.pop()
            elif token.kind == "parameter" and self._is_text(index, opened[-1]):
                found.add(token.text[1:])
        return found

    def _is_text(self, index: int, bracket: int) -> bool:
        names = self._names
        before, after = names[index - 1], names[index + 1]
        if before in _TEXT_OPERATORS or after in _TEXT_OPERATORS:
            return True
        if after in ("as", "::"):
            return names[index + 2] == "text"
        if before in ("(", ",") and after in (")", ","):
            function = names[bracket - 1]
            if function != "in":
                return function in _TAKE_TEXT and (before == "(" or not function.startswith("substr"))
            index = bracket
        elif after in _EQUALITY:
            other = index + 4 if names[index + 3] == "." else index + 2
            if self._ends_text(other) or names[other] in _GIVE_TEXT:
                return True
        left = index - 1
        while names[left] in _EQUALITY:
            left -= 1
        return left < index - 1 and self._ends_text(left)

    def _ends_text(self, index: int) -> bool:
        """Whether the expression that ends at this token is known to be text."""
        if index in self._opening:
            opening = self._opening[index]
            function = self._names[opening - 1]
            passes_through = function in ("coalesce", "ifnull", "min", "max", "cast")
            is_text = self._names[index - 1] == "text" or self._names[opening + 1] in self._text_names
            return function in _GIVE_TEXT or (passes_through and is_text and self._is_not_cast_away(index))
        if self._tokens[index].kind == "string":
            return self._names[index - 1] not in ("->", "->>")  # That is a JSON key, and its value any type.
        return self._names[index] in self._text_names

    def _is_not_cast_away(self, closing: int) -> bool:
        return self._names[closing - 2] != "as" or self._names[closing - 1] == "text"
