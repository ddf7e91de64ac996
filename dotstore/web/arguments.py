"""Values from the query string. A wrong one is a `UsageError` that names it."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Generic, TypeVar

from dotstore.errors import UsageError

T = TypeVar("T")


def integer(name: str, text: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,19}", text.strip()) or not -(2**63) <= int(text) < 2**63:
        raise UsageError(f"{name} must be a whole number, not {text!r:.60}")
    return int(text)


def choice(name: str, text: str, choices: Collection[str]) -> str:
    if text not in choices:
        raise UsageError(f"{name} must be one of {', '.join(choices)}, not {text!r:.60}")
    return text


def boolean(name: str, text: str) -> bool:
    return choice(name, text, ("true", "false")) == "true"


def day_start(name: str, text: str) -> datetime:
    try:
        return datetime.combine(date.fromisoformat(text), time.min, UTC)
    except ValueError:
        raise UsageError(f"{name} must be a date such as 2025-01-31, not {text!r:.60}") from None


def day_end(name: str, text: str) -> datetime:
    return datetime.combine(day_start(name, text), time.max, UTC)


def count(args: Mapping[str, str], name: str, default: int, most: int = 10**9) -> int:
    """A number from 1 to `most`."""
    value = integer(name, args[name]) if args.get(name) else default
    if not 1 <= value <= most:
        raise UsageError(f"{name} must be from 1 to {most:,}, not {value}")
    return value


def pages_of(items: int, size: int) -> int:
    return max(1, -(-items // size))


@dataclass(frozen=True)
class Paged(Generic[T]):
    items: Sequence[T]
    page: int
    pages: int
    size: int

    @property
    def first(self) -> int:
        return (self.page - 1) * self.size


def page_of(items: Sequence[T], size: int, args: Mapping[str, str], holding: int = 0) -> Paged[T]:
    """The page that `page` asks for, or else the one with the item at this index."""
    pages = pages_of(len(items), size)
    page = count(args, "page", holding // size + 1, pages)
    return Paged(items[(page - 1) * size : page * size], page, pages, size)
