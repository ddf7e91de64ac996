"""JSON documents, one or several in a row. An array is read an item at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from dotstore.reading.containers.item import Document, Item, KeyPath, Request, item_place
from dotstore.reading.containers.json_lines import CUT_SHORT, decode_at
from dotstore.reading.containers.json_scanner import CHUNK, JsonScanner, UnreadableError
from dotstore.reading.options import past_limit
from dotstore.reading.source import ByteSource

#: How many items of each list an outline has, to tell what the list holds.
OUTLINE_ITEMS = 5
_OUTLINE_DEPTH = 4
#: Up to this many characters, a document's items are held rather than parsed a second time.
_HELD = 4 * 2**20
_HELD_ITEMS = 20_000
#: Items of fewer characters are quicker to pass over with a pattern than to parse one by one.
_SMALL_ITEM = 200


@dataclass
class _Outline:
    """An object with only the first items of its lists, and where to find the rest."""

    start: int
    #: The offset at which it passes the size limit. Its lists are streamed, and do not count.
    end: int
    value: dict[str, Any] = field(default_factory=dict)
    starts: dict[KeyPath, int] = field(default_factory=dict)
    held: dict[KeyPath, list[Item] | None] = field(default_factory=dict)


class JsonDocuments:
    """A large object is read twice: for an outline, which has the keys after its lists too, and for items."""

    def __init__(self, source: ByteSource, request: Request) -> None:
        self._source, self._request = source, request
        self._scanner = self._open()
        self._records = 0

    def _open(self) -> JsonScanner:
        return JsonScanner(self._source, self._source.open_text(), self._request.limits)

    @cached_property
    def _follower(self) -> JsonScanner:
        return self._open()

    def __iter__(self) -> Iterator[Item]:
        scanner, last_line = self._scanner, 0
        while character := scanner.peek():
            line = scanner.line
            place = f"line {line}" if line != last_line else f"line {line}, character {scanner.offset + 1}"
            if character in ",]}":
                scanner.advance()
                continue
            if character in "#/`":
                scanner.skip_line()
                continue
            last_line = line
            if character == "[":
                for item in self._items(scanner):
                    self._records += 1
                    item.place = f"record {self._records}"
                    yield item
            elif document := self._object(place) if character == "{" else self._item(scanner, place):
                yield document
        if scanner.fault:
            raise scanner.fault

    def _item(self, scanner: JsonScanner, place: str) -> Item | None:
        try:
            return Item(place, *scanner.value())
        except UnreadableError as error:
            text = scanner.skip()
            return None if self._waits(str(error)) else Item(place, None, text, str(error))

    def _waits(self, cause: str | None) -> bool:
        return self._request.patient and cause == CUT_SHORT

    def _items(self, scanner: JsonScanner) -> Iterator[Item]:
        scanner.advance()
        reported = False
        while character := scanner.peek():
            if character in ",]":
                scanner.advance()
                if character == "]":
                    return
            elif item := self._item(scanner, ""):
                reported = item.error is not None
                yield item
        if not (reported or self._request.patient or scanner.fault):
            yield Item("", None, "", "the list has no closing bracket, so records may be missing after here")

    def _object(self, place: str) -> Item | None:
        scanner = self._scanner
        start = scanner.offset
        try:
            return Item(place, *scanner.value(CHUNK))
        except UnreadableError:
            beginning = scanner.ahead()
        outline = _Outline(start, start + max(scanner.limits.bytes, _HELD))
        error = None
        try:
            self._outline(outline, outline.value, ())
        except UnreadableError as fault:
            error = str(fault)
            scanner.skip_to_document()
            if not outline.starts:
                text = beginning[: scanner.offset - start]
                return None if self._waits(error) else Item(place, None, text, error)
        size = scanner.offset - start

        def items(path: KeyPath) -> Iterator[Item]:
            if path in outline.starts:
                held = outline.held.pop(path, None)
                for index, item in enumerate(held or self._items(self._follow(outline.starts[path]))):
                    item.place = item_place(place, path, index)
                    yield item

        def whole() -> Item:
            outline.held.clear()
            follower = self._follow(start)
            follower.expect(size)
            return self._item(follower, place) or Item(place, replayed=True)

        # When the file ends inside a list, the last item says so.
        return Item(
            place, outline.value, document=Document(items, whole, None if error == CUT_SHORT else error)
        )

    def _follow(self, offset: int) -> JsonScanner:
        if self._follower.offset > offset:
            del self._follower
        self._follower.advance(offset - self._follower.offset)
        return self._follower

    def _outline(self, outline: _Outline, mapping: dict[str, Any], path: KeyPath) -> None:
        scanner = self._scanner
        scanner.advance()
        while not scanner.take("}"):
            key = scanner.value()[0]
            if not isinstance(key, str) or not scanner.take(":"):
                where = f"not valid JSON: expecting a key and a colon at line {scanner.line}"
                raise UnreadableError(where if scanner.peek() else CUT_SHORT)
            character = scanner.peek()
            if character == "[":
                mapping[key] = self._first_items(outline, (*path, key))
            elif character == "{" and len(path) < _OUTLINE_DEPTH:
                mapping[key] = {}
                self._outline(outline, mapping[key], (*path, key))
            else:
                mapping[key] = scanner.value()[0]
            if scanner.offset > outline.end:
                raise UnreadableError(past_limit(scanner.limits, "bytes"))
            scanner.take(",")

    def _first_items(self, outline: _Outline, path: KeyPath) -> list[Any]:
        """Pass over a list, holding on to all of it only while the document is small."""
        scanner = self._scanner
        start = outline.starts[path] = scanner.offset
        first: list[Item] = []
        held: list[Item] | None = []
        size = 0
        for item in self._items(scanner):
            if item.error is None and len(first) < OUTLINE_ITEMS and size < CHUNK:
                first.append(item)
                size += len(item.text or "")
                item = replace(item, value=decode_at(item.text or "")[0])  # Each copy is redacted on its own.
            if held is not None and scanner.offset - outline.start < _HELD and len(held) < _HELD_ITEMS:
                held.append(item)
            else:
                held = None
                if len(first) == OUTLINE_ITEMS and len(item.text or "") < _SMALL_ITEM:
                    scanner.skip_items()
        outline.held[path] = held
        outline.end += scanner.offset - start - min(size, CHUNK)
        return [item.value for item in first]
