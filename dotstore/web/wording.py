"""Values and links as the templates write them."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from flask import request

from dotstore.db.cookbook import Question
from dotstore.escape import cell_text, json_line, printable
from dotstore.wording import clipped


def visible(value: Any) -> Any:
    """Applied to all that a template prints, before escaping. Markup is the templates' own, and stays."""
    if isinstance(value, Exception):
        value = str(value)
    if type(value) is str:
        return value if value.isprintable() else printable(value.replace("\r\n", "\n"))
    return "" if value is None else value


def brief(value: Any, letters: int = 200) -> str:
    """Any value as text of bounded length, with a number to four significant figures."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    return clipped(cell_text(value), letters)


def pretty(value: Any) -> str:
    """A text as it is, and anything else as indented JSON."""
    return value if isinstance(value, str) else json_line(value, indent=2)


def link(path: str, /, **args: Any) -> str:
    query = urlencode({name: cell_text(value) for name, value in args.items() if value not in (None, "")})
    return f"{path}?{query}" if query else path


def question_link(question: Question) -> str:
    return link("/sql", q=question.sql, **{f"param.{name}": value for name, value in question.params.items()})


def here(**changes: Any) -> str:
    """This page with some arguments changed, or taken away by None."""
    return link(request.path, **(request.args.to_dict() | changes))


def step_address(address: str) -> str:
    """What to put a step's id after, to choose that step at an address. A page has thousands of such links."""
    return f"{address}{'&' if '?' in address else '?'}step="
