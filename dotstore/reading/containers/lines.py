"""Lines of bounded length, and the offset from which a later ingest can resume."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any

from dotstore.reading.containers.item import Request
from dotstore.reading.source import ByteSource

_INSIDE_QUOTES = re.compile(rb'(?:[^"]++|"")*+')


class Lines:
    def __init__(self, source: ByteSource, stream: io.BufferedReader, request: Request) -> None:
        self._source, self._stream, self._request = source, stream, request
        state = request.resume or {}
        # The last settled record is read again, to be the `previous` of the first new one.
        self.offset, self.number = state.get("last", (0, 0))
        self._settled_before = state.get("offset", 0)
        self._last = (self.offset, self.number)
        #: Of the line last given: whether it ended in a newline, and whether it was cut at the limit.
        self.complete = True
        self.too_long = False
        #: How many quotation marks were cut off with it.
        self.quotes_cut = 0

    def __iter__(self) -> Iterator[bytes]:
        readline, limit = self._stream.readline, self._request.limits.bytes + 2
        while line := readline(limit):
            size, end, self.quotes_cut = len(line), line, 0
            self.too_long = size == limit and not line.endswith(b"\n")
            while self.too_long and end and not end.endswith(b"\n"):
                end = readline(2**20)
                size += len(end)
                self.quotes_cut += end.count(b'"')
            self.complete = end.endswith(b"\n")
            self.offset += size
            self.number += 1
            yield line.removeprefix(codecs.BOM_UTF8)  # Files joined with `cat` have one each.

    def skip_blank(self) -> None:
        """Pass over blank lines a buffer at a time: a small archive can hold billions."""
        held = self._stream.peek()
        self._take(held, len(held) - len(held.lstrip()))

    def take_quoted(self) -> bytes:
        """Those of the buffered lines that lie wholly inside the quoted cell that is open. It may have millions."""
        held = self._stream.peek()
        inside = _INSIDE_QUOTES.match(held)
        block = self._take(held, inside.end() if inside else 0)
        return block.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n")

    def _take(self, held: bytes, end: int) -> bytes:
        block = self._stream.read(held.rfind(b"\n", 0, end) + 1)
        self.offset += len(block)
        self.number += block.count(b"\n")
        return block

    @property
    def replayed(self) -> bool:
        return bool(self.offset <= self._settled_before)

    def settle(self, start: tuple[int, int] | None, **state: Any) -> None:
        """Record that a later ingest may resume from here. `start` is where the last record began."""
        if self._source.resumable and self.complete:
            self._last = start or self._last
            self._request.resume = {"offset": self.offset, "last": list(self._last), **state}
