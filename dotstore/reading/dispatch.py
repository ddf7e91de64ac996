"""Give each record of a file to the reader that knows it, taking apart those that only hold others."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from dotstore.errors import ReadError
from dotstore.hooks.reader import Reader, Record
from dotstore.reading import wrappers
from dotstore.reading.containers.item import Item, KeyPath, as_json, value_at
from dotstore.reading.drafting import Drafter
from dotstore.reading.options import TEXT_FIELDS, past_limit
from dotstore.reading.parsed import Notes, Parsed, accepted, rejected
from dotstore.reading.redaction import screen
from dotstore.reading.selector import Selector
from dotstore.reading.skipping import resembles_a_log, why_unrecognised
from dotstore.splitting.think import has_think_tags

#: How many documents deep records are looked for.
_NESTING = 4


@dataclass
class _WholeFile:
    """The records that a `whole_file` reader will get at once."""

    reader: Reader
    first: Record
    values: list[Any] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    size: int = 0

    def add(self, item: Item, limit: int) -> None:
        self.size += len(item.text or "")
        if self.size <= limit:
            self.values.append(item.value)
            self.texts.append(item.text or "")


@dataclass
class Dispatcher:
    readers: Sequence[Reader]
    drafter: Drafter
    notes: Notes
    path: Path | None
    beside: Callable[[str], Sequence[Any]]
    #: Whether any record was read together with others, so that the file cannot be resumed.
    grouped: bool = False

    def __post_init__(self) -> None:
        options = self.drafter.options
        self._limits = options.limits
        self._forced = next((reader for reader in self.readers if reader.name == options.reader), None)
        self._asked = [self._forced] if self._forced else self.readers
        self._companions = [reader.companion for reader in self.readers if reader.companion]
        self._records = Selector(options.records) if options.records else None
        self._cache: dict[str, Any] = {}
        self._candidates = lru_cache(256)(partial(_with_keys, self._asked))

    def recognises(self, value: Any, parent: Mapping[str, Any] | None = None) -> bool:
        if isinstance(value, str):
            return False
        try:
            return self._reader_for(self._record(value, "", parent or {})) is not None
        except ReadError:
            return False

    def is_marked(self, text: str) -> bool:
        """Whether text shows that it is reasoning, by think tags or by being in some format."""
        record = Record(text, path=self.path)
        return has_think_tags(text) or any(
            (reader.priority >= 0 and _holds(reader.recognises, record))
            or (reader.from_text is not None and _holds(reader.from_text, text))
            for reader in self.readers
        )

    def read(self, items: Iterable[Item], parent: Mapping[str, Any], depth: int = 0) -> Iterator[Parsed]:
        previous: Any = None
        group: _WholeFile | None = None
        for item in items:
            if item.document and (inner := self._streamed(item)):
                yield from inner
                continue
            item = item.document.whole() if item.document else item
            record = self._screened(item, parent, previous)
            previous = record.value if record else previous
            if item.replayed:
                continue
            if record is None:
                yield rejected(item, item.error or "")
                continue
            if group and not self._continues(group.reader, record):
                yield from self._read_group(group)
                group = None
            if group is None:
                if self._is_companion(record):
                    self.notes.companions += 1
                    continue
                reader = self._reader_for(record)
                inner = self._unwrapped(item, record, reader, depth)
                if inner or not (reader and reader.whole_file):
                    yield from inner or self._read_record(reader or self._forced, record, item)
                    continue
                self.grouped, group = True, _WholeFile(reader, record)
            group.add(item, self._limits.bytes)
        if group:
            yield from self._read_group(group)

    def _screened(self, item: Item, parent: Mapping[str, Any], previous: Any) -> Record | None:
        """The item's record, without its secrets. If there is none, the item is given the cause."""
        if item.error:
            return None
        try:
            if screen(item.value, self._limits) or item.text is None:
                item.text = as_json(item.value)
                if len(item.text) > self._limits.bytes:
                    raise ReadError(past_limit(self._limits, "bytes"))
            return self._record(item.value, item.place, parent, previous)
        except ReadError as error:
            item.error = str(error)
            return None

    def _record(self, value: Any, place: str, parent: Mapping[str, Any], previous: Any = None) -> Record:
        return Record(
            value,
            place=place,
            path=self.path,
            previous=previous,
            beside=self._beside,
            parent=parent,
            mapped=self.drafter.maps.columns(value, parent),
            cache=self._cache,
            warn=self.notes.warn,
        )

    def _beside(self, name: str) -> Sequence[Any]:
        """A reader that looks at the rest of its own file reads its records together."""
        self.grouped |= self.path is not None and name == self.path.name
        return self.beside(name)

    def _reader_for(self, record: Record) -> Reader | None:
        value = record.value
        is_row = type(value) is dict and len(value) < 200
        for reader in self._candidates(tuple(value)) if is_row else self._asked:
            try:
                if reader.recognises(record):
                    return reader
            except Exception:  # A test that raises on another format's record counts as a no.
                continue
        return None

    def _is_companion(self, record: Record) -> bool:
        for test in self._companions:  # Not through `_holds`: this runs for every record.
            try:
                if test(record):
                    return True
            except Exception:
                continue
        return False

    def _continues(self, reader: Reader, record: Record) -> bool:
        if _holds(reader.recognises, record):
            return True
        return isinstance(record.value, dict) and self._reader_for(record) is None

    def _lists_in(self, record: Record, reader: Reader | None) -> list[KeyPath]:
        """The lists of records in a document. It is taken apart only if at most a catch-all reader knows it."""
        value = record.value
        if not isinstance(value, dict):
            return []
        if reader and (reader.priority >= 0 or list not in map(type, value.values())):
            return []
        if reader and (record.mapped.keys() & TEXT_FIELDS or resembles_a_log(value)):
            return []
        return wrappers.record_lists(value, self.recognises, usual_only=reader is not None)

    def _streamed(self, item: Item) -> Iterator[Parsed] | None:
        """The records of a large or damaged document, unless it has to be read whole."""
        try:
            screen(item.value, self._limits)
            record = self._record(item.value, item.place, {})
        except ReadError:
            return None
        if self._records:
            path = self._records.path
            paths = [path] if path and isinstance(value_at(item.value, path), list) else []
        else:
            paths = [] if self._is_companion(record) else self._lists_in(record, self._reader_for(record))
        return self._read_lists(item, paths, {}, 0) if paths else None

    def _unwrapped(
        self, item: Item, record: Record, reader: Reader | None, depth: int
    ) -> Iterator[Parsed] | None:
        """The records inside this one, if it only holds others."""
        if self._records and depth == 0 and not item.prose:
            return self._read_selected(item, self._records)
        if depth >= _NESTING:
            return None
        if paths := self._lists_in(record, reader):
            return self._read_lists(item, paths, record.parent, depth)
        if reader:
            return None
        for path, rows in wrappers.tables_in(item.value):
            parent = {**record.parent, **wrappers.parent_of(item.value, [path])} if path else record.parent
            if any(self.recognises(row, parent) for row in rows[:5]):
                return self.read(wrappers.items_of(item, path, rows), parent, depth + 1)
        return None

    def _read_lists(
        self, item: Item, paths: list[KeyPath], above: Mapping[str, Any], depth: int
    ) -> Iterator[Parsed]:
        parent = {**above, **wrappers.parent_of(item.value, paths)}
        for path in paths:
            own = parent if len(paths) == 1 else {**parent, "group": ".".join(path)}
            yield from self.read(wrappers.items_at(item, path), own, depth + 1)
        if item.document and item.document.error:
            yield Parsed(item.place, b"", error=item.document.error)

    def _read_selected(self, item: Item, selector: Selector) -> Iterator[Parsed]:
        try:
            rows, parent = wrappers.selected(item, selector)
        except ReadError as error:
            yield rejected(item, f"--records {error}", foreign=True)
        else:
            yield from self.read(wrappers.items_of(item, selector.path or (), rows), parent, 1)

    def _read_group(self, group: _WholeFile) -> Iterable[Parsed]:
        item = Item(group.first.place, group.values, f"[{','.join(group.texts)}]")
        if group.size > self._limits.bytes:
            return [rejected(item, past_limit(self._limits, "bytes"))]
        return self._read_record(
            group.reader, self._record(group.values, item.place, group.first.parent), item
        )

    def _read_record(self, reader: Reader | None, record: Record, item: Item) -> Iterable[Parsed]:
        is_bare_string = isinstance(item.value, str) and not (item.prose or self._forced)
        if reader is None or (is_bare_string and not self.is_marked(item.value)):
            return [rejected(item, why_unrecognised(item.value), foreign=not resembles_a_log(item.value))]
        self.notes.format = self.notes.format or reader.name
        drafts, cause = self.drafter.read(reader, record, item)
        return [accepted(item, drafts, cause)] if drafts or cause else []


def _with_keys(readers: Sequence[Reader], keys: tuple[str, ...]) -> list[Reader]:
    return [reader for reader in readers if reader.keys is None or not set(reader.keys).isdisjoint(keys)]


def _holds(test: Callable[[Any], object], subject: Any) -> bool:
    try:
        return bool(test(subject))
    except Exception:
        return False
