"""Keep keys out of what a run records."""

import os
import re
from collections.abc import Iterable
from typing import Any

from dotstore.errors import UsageError
from dotstore.model.clean import clean_json
from dotstore.reading.options import Limits
from dotstore.reading.redaction import screen
from dotstore.reading.redaction_patterns import REDACTED, redact_text, secrecy

# Local servers are given words such as "ollama" for a key, and those must stay readable in a thought.
_KEY_LIKE = re.compile(r"(?=.*\d).{8,}|.{16,}")

_remembered: set[str] = set()


def remember(keys: Iterable[str]) -> None:
    """From now on, no run in this process records these."""
    _remembered.update(filter(_KEY_LIKE.fullmatch, keys))


def remember_environment() -> None:
    remember(
        value
        for name, value in os.environ.items()
        if secrecy(name) is not False
        and not value.startswith(("/", "<"))  # Not a key file's path, nor <|end|>.
    )


def without_keys(text: str, more: Iterable[str] = ()) -> str:
    for key in sorted(_remembered.union(more), key=len, reverse=True):
        text = text.replace(key, REDACTED)
    return text


def safe_message(text: str, more: Iterable[str] = ()) -> str:
    """An error's text without known keys or anything that looks like one: too rough a cut for a thought."""
    return redact_text(without_keys(text, more))


def safe_json(value: Any, what: str) -> Any:
    """A copy in plain JSON values, without known keys or the values of fields such as `api_key`."""
    try:
        copy = _replaced(clean_json(value))
        screen(copy, Limits())
    except RecursionError:
        raise UsageError(f"{what} cannot be stored: it holds itself, or nests too deep") from None
    except ValueError as error:
        raise UsageError(f"{what} cannot be stored: {error}") from None
    return copy


def _replaced(value: Any) -> Any:
    if isinstance(value, dict):
        return {without_keys(key): _replaced(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item) for item in value]
    return without_keys(value) if isinstance(value, str) else value
