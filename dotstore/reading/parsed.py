"""What reading a file gives: its records, and notes about the whole."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dotstore.model.clean import clean_text
from dotstore.reading.containers.item import REJECT_CHARACTERS, Item
from dotstore.reading.draft import Draft
from dotstore.reading.redaction_patterns import redact_text

_MOST_WARNINGS = 20


class Parsed(NamedTuple):
    """One source record, with its samples or the cause of its rejection."""

    #: Unique within the file, and the same each time it is read.
    place: str
    text: bytes
    drafts: tuple[Draft, ...] = ()
    error: str | None = None
    #: It lies after the offset to resume from, and is read again when the file grows.
    provisional: bool = False
    #: Nothing about it suggests a log.
    foreign: bool = False


@dataclass
class Notes:
    format: str | None = None
    companions: int = 0
    guessed: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    _said: set[str] = field(default_factory=set)

    def warn(self, message: str) -> None:
        if message not in self._said and len(self.warnings) < _MOST_WARNINGS:
            self._said.add(message)
            self.warnings.append(_one_line(message))


def accepted(item: Item, drafts: list[Draft], cause: str | None) -> Parsed:
    """A record that a reader took. With a cause, some or all of its samples were refused."""
    return Parsed(
        item.place, _encoded(item.text or ""), tuple(drafts), cause and _one_line(cause), item.provisional
    )


def rejected(item: Item, cause: str, *, foreign: bool = False) -> Parsed:
    text = (item.text or "")[:REJECT_CHARACTERS]
    text = redact_text(text) if item.error else text
    return Parsed(item.place, _encoded(text), (), _one_line(cause), item.provisional, foreign or item.foreign)


def _one_line(message: str) -> str:
    """Messages quote a log's keys and values, which may hold anything."""
    return redact_text(clean_text(" ".join(message.split())))


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # Half a surrogate pair becomes its JSON escape.
