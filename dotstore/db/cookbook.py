"""The cookbook: questions about a history of traces, each answered by one query that runs on both databases."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any


@dataclass(frozen=True)
class Question:
    title: str
    #: How to read the answer, in Markdown.
    note: str
    sql: str
    #: An example value for each `:name` in the query.
    params: Mapping[str, Any]


@cache
def questions() -> tuple[Question, ...]:
    """The questions in cookbook.sql, in order."""
    text = files("dotstore.db").joinpath("cookbook.sql").read_text(encoding="utf-8")
    return tuple(map(_question, text.split("\n-- # ")[1:]))


def _question(section: str) -> Question:
    title, *lines = section.strip().splitlines()
    comments = [line.removeprefix("-- ") for line in lines if line.startswith("-- ")]
    pairs = (comment[1:].split(" = ", 1) for comment in comments if comment.startswith(":"))
    return Question(
        title,
        note=" ".join(comment for comment in comments if not comment.startswith(":")),
        sql="\n".join(lines[len(comments) :]).removesuffix(";"),
        params=MappingProxyType({name: json.loads(value) for name, value in pairs}),
    )
