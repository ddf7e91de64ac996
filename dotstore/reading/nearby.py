"""The records of a file near the one being read, such as a request or a run's configuration."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from dotstore.errors import ReadError
from dotstore.reading.containers.item import Item, NotALogError, Request
from dotstore.reading.containers.sniff import read_items
from dotstore.reading.options import ReadOptions
from dotstore.reading.redaction import screen
from dotstore.reading.source import ByteSource


class _Values(Sequence[Any]):
    """Streamed when iterated, so that a large file need not be held."""

    def __init__(self, items: Callable[[], Iterator[Item]], options: ReadOptions) -> None:
        self._items, self._limits = items, options.limits

    def _stream(self) -> Iterator[Any]:
        try:
            for item in self._items():
                item = item.document.whole() if item.document else item
                if item.error is None and item.member is None:
                    screen(item.value, self._limits)
                    yield item.value
        except (OSError, ReadError, NotALogError):
            return

    @cached_property
    def _first(self) -> list[Any]:
        return list(islice(self._stream(), 2))

    @cached_property
    def _all(self) -> list[Any]:
        return list(iter(self))  # Given `self`, `list` would ask for its length first.

    def __iter__(self) -> Iterator[Any]:
        return iter(self._first) if len(self._first) < 2 else self._stream()

    def __bool__(self) -> bool:
        return bool(self._first)

    def __len__(self) -> int:
        return len(self._all)

    def __getitem__(self, index: Any) -> Any:
        return self._first[0] if index == 0 else self._all[index]


def beside_of(items: Callable[[str], Iterator[Item]], options: ReadOptions) -> Callable[[str], Sequence[Any]]:
    return lru_cache(16)(lambda name: _Values(partial(items, name), options))


def items_near(path: Path | None, options: ReadOptions, name: str) -> Iterator[Item]:
    if path is not None and (path.parent / name).is_file():
        with ByteSource(path.parent / name, encoding=options.encoding) as source:
            yield from read_items(source, Request(options.limits))
