"""A query's parameters, from text that a person typed."""

import re
from collections.abc import Mapping
from typing import Any

from dotstore.errors import QueryError
from dotstore.store import Store


def typed_params(store: Store, query: str, texts: Mapping[str, str]) -> Mapping[str, Any]:
    """Numbers as numbers, unless the database wants text there, as Postgres does in problem_id = 7."""
    typed = {name: _number_or_text(text) for name, text in texts.items()}
    try:
        if typed != texts and store.dialect != "sqlite":
            store.sql(f"explain {query}", typed, timeout=10)
    except QueryError:
        return texts
    return typed


def _number_or_text(text: str) -> Any:
    if number := re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})(\.[0-9]+)?", text):
        return float(text) if number[1] else int(text)
    return {"true": True, "false": False}.get(text, text)
