"""What a container yields."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotstore.model.clean import clean_text
from dotstore.reading.options import Limits

#: How much of a refused record's text is kept.
REJECT_CHARACTERS = 2**20

KeyPath = tuple[str, ...]

as_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class NotALogError(Exception):
    """The file is something else, such as an image."""


@dataclass(slots=True)
class Item:
    """One record before any reader has seen it."""

    place: str
    value: Any = None
    #: As the file has it. None when the value is not JSON there, and is written out as JSON to be kept.
    text: str | None = None
    error: str | None = None
    #: It is the file's last line and has no newline, so it may still grow.
    provisional: bool = False
    #: An earlier ingest stored it. It is read again only to be the next record's `previous`.
    replayed: bool = False
    #: A whole file of text.
    prose: bool = False
    #: Its error suggests another kind of file rather than a damaged log.
    foreign: bool = False
    #: Set for a large or damaged document, of which `value` is then an outline.
    document: "Document | None" = None
    #: Set for a member of an archive, which is read as a file of its own.
    member: "Member | None" = None


@dataclass(frozen=True)
class Document:
    """A JSON object that can be read either as the items of some of its lists, or whole."""

    items: Callable[[KeyPath], Iterator[Item]]
    whole: Callable[[], Item]
    #: Damage outside its lists.
    error: str | None


@dataclass(frozen=True)
class Member:
    path: Path
    items: Callable[[], Iterator[Item]]
    #: The items of another member, by its name relative to this one.
    beside: Callable[[str], Iterator[Item]]


@dataclass
class Request:
    """How to read a container. One that can resume records its progress in `resume`."""

    limits: Limits = field(default_factory=Limits)
    #: The file is still being written, so a half-written last record is left for later, not rejected.
    patient: bool = False
    #: Whether some reader knows a value, for files whose container is in doubt.
    recognised: Callable[[Any], bool] = lambda value: True
    resume: dict[str, Any] | None = None


def item_place(place: str, path: Sequence[str], index: int) -> str:
    """`results[3]` in a file's first document, and `line 2, results[3]` in a later one."""
    inner = f"{clean_text('.'.join(path))}[{index}]"
    return inner if place == "line 1" and path else f"{place}, {inner}"


def value_at(value: Any, path: KeyPath) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value
