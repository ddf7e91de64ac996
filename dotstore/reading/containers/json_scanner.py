"""A moving window over JSON text, for documents too large to load and for finding a way past damage.

Values are parsed by the standard decoder. The streaming parsers lose big integers or refuse NaN, and none can
go on after an error.
"""

import codecs
import io
import json
import re
from collections import deque
from functools import cache
from typing import Any

from dotstore.errors import ReadError
from dotstore.reading.containers.item import REJECT_CHARACTERS
from dotstore.reading.containers.json_lines import decode_within, is_cut_short, json_fault
from dotstore.reading.options import Limits, past_limit
from dotstore.reading.source import ByteSource

CHUNK = 256 * 1024
_OVERLAP = 256  # Longer than any pattern's match, so that none is missed at the edge of the window.
_DEEPEST = 10_000  # Brackets below this level are only counted.
_NOT_BLANK = re.compile(r"[^ \t\r\n\0\x1e\ufeff]")
_STRUCTURE = re.compile(r'["\[\]{}]')
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_FIRST_KEY = re.compile(r'\{\s{0,40}("[^"\\]{1,80}")')


@cache
def _more_items() -> re.Pattern[str]:
    """Further items of a list, for as long as each is whole, well formed and at most three levels deep."""
    string = r'"(?:[^"\\\n]++|\\.)*+"'
    value = scalar = rf"{string}|[-+.\w]++"
    for _ in range(3):
        value = (
            rf"\{{\s*+(?:{string}\s*+:\s*+(?:{value})\s*+(?:,\s*+|(?=\}})))*+\}}"
            rf"|\[\s*+(?:(?:{value})\s*+(?:,\s*+|(?=\])))*+\]|{scalar}"
        )
    # Empty objects are the most that a file can hold, so they have a short cut.
    return re.compile(rf"(?:(?:, ?\{{\}}){{8}}(?=,)|,\s*+(?:{value})\s*+(?=[,\]]))*+")


class UnreadableError(Exception):
    """The value at the scanner's position cannot be parsed. The position has not moved."""


class JsonScanner:
    def __init__(self, source: ByteSource, stream: io.BufferedReader, limits: Limits) -> None:
        self._source, self._stream, self.limits = source, stream, limits
        self._undecoded = b""
        self._unread: deque[str] = deque()
        self._text, self._at = "", 0
        self._dropped = 0
        self._line, self._counted = 1, 0
        #: While skipping: the text passed so far, and where in the window the rest of it begins.
        self._kept: list[str] | None = None
        self._kept_from = 0
        #: Why the stream ended early, if it did.
        self.fault: ReadError | None = None

    @property
    def offset(self) -> int:
        return self._dropped + self._at

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not blank, or nothing at the end."""
        return self._text[self._at] if self._search(_NOT_BLANK) else ""

    def ahead(self) -> str:
        """Some of the text from here on, for a reject."""
        return self._text[self._at : self._at + REJECT_CHARACTERS]

    def advance(self, count: int = 1) -> None:
        while count > len(self._text) - self._at:
            count -= len(self._text) - self._at
            self._at = len(self._text)
            if not self._extend():
                return
        self._at += count

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._at += found
        return found

    def expect(self, size: int) -> None:
        """Read in a value of this many characters, so that it is parsed once and not again as the window grows."""
        self._extend(min(size, self.limits.bytes) - (len(self._text) - self._at))

    def value(self, limit: int | None = None) -> tuple[Any, str]:
        """The next value and its text."""
        limit = min(limit or self.limits.bytes, self.limits.bytes)
        self.peek()
        while True:
            held = len(self._text) - self._at
            try:
                value, end = decode_within(self.limits, self._text, self._at)
                if len(self._text) - end > 2 or not self._extend():  # A number may go on in the next chunk.
                    break
            except (ValueError, RecursionError) as error:
                if not isinstance(error, json.JSONDecodeError):
                    raise UnreadableError(json_fault(error, self.limits)) from None
                if is_cut_short(error) and held > limit:
                    raise UnreadableError(past_limit(self.limits, "bytes")) from None
                if not (is_cut_short(error) and self._extend(min(held, limit - held + 1))):
                    line = self.line + self._text.count("\n", self._at, error.pos)
                    raise UnreadableError(json_fault(error, self.limits, f"line {line}")) from None
        text = self._text[self._at : end]
        if len(text) * 4 > limit and len(text.encode(errors="replace")) > limit:
            raise UnreadableError(past_limit(self.limits, "bytes"))
        self._at = end
        self._shrink()
        return value, text

    def skip(self) -> str:
        """Move past an unreadable value to what follows it, and return the first part of what was passed."""
        self._kept = []
        self._kept_from = start = self._at
        before = self._text[max(start - _OVERLAP, 0) : start]
        indent = before.rpartition("\n")[2]
        first_key = _FIRST_KEY.match(self._text, start)
        opening = self._text[start : start + 1]
        starts_line = ("\n" in before or self.offset < _OVERLAP) and not indent.strip() and len(indent) < 100
        if opening in "{[" and starts_line and (indent or not self._text.startswith('\n"', start + 1)):
            self._skip_by_layout(indent, opening)
        elif not self._skip_by_brackets():
            like_it = rf"\{{\s{{0,40}}{re.escape(first_key[1])}" if first_key else r"\{"
            if self._search(re.compile(rf"[,}}]\s{{0,80}}(?={like_it})")):
                self._at += 1
        passed = "".join([*self._kept, self._text[self._kept_from : self._at]])
        self._kept = None
        self._shrink()
        return passed[:REJECT_CHARACTERS].strip().rstrip(",")

    def skip_items(self) -> None:
        """After an item of a list, move past those that follow it in the window, without making them."""
        if found := _more_items().match(self._text, self._at):
            self._at = found.end()

    def skip_line(self) -> None:
        self._search(re.compile(r"\n"))

    def skip_to_document(self) -> None:
        """Move to the next object that begins a line."""
        if self._text[max(self._at - 1, 0) : self._at + 1] != "\n{":
            self._search(re.compile(r"\n\{"))

    def _skip_by_layout(self, indent: str, opening: str) -> None:
        """In an indented file, the next value begins in the same column, whatever the damage."""
        self._at += 1
        list_end = rf"[ \t]{{0,{max(len(indent) - (opening == '['), 0)}}}\]"
        self._search(re.compile(rf"\n(?:{indent}{re.escape(opening)}|{list_end})"))

    def _skip_by_brackets(self) -> bool:
        """False, and stopped where they went wrong, when the value's brackets or quotes do not pair."""
        if self.peek() not in '{["':
            self._at += 1
            self._search(re.compile(r"[,\]}\[{\n]"))
            return True
        depth, in_object = 0, bytearray()
        while self._search(_STRUCTURE):
            character = self._text[self._at]
            before = self._text[max(self._at - 80, 0) : self._at] if character == "{" else ""
            if 0 < depth <= _DEEPEST and in_object[-1] and before.rstrip().endswith(","):
                return True  # An object where a key belongs is the next item: a brace was lost.
            self._at += 1
            if character == '"':
                self._skip_string()
                if self.peek() not in ":,]}":
                    return False
            elif character in "[{":
                depth += 1
                if depth <= _DEEPEST:
                    in_object.append(character == "{")
            else:
                depth -= 1
                if depth < _DEEPEST and in_object.pop() != (character == "}"):
                    return False
            if depth == 0:
                return True
            if character not in "[{" and depth <= _DEEPEST and not in_object[-1]:
                self.skip_items()
        return True

    def _skip_string(self) -> None:
        while True:
            body = _STRING_BODY.match(self._text, self._at)
            self._at = body.end() if body else self._at
            if self._text.startswith('"', self._at):
                self._at += 1
                return
            if not self._extend():
                self._at = len(self._text)
                return

    def _search(self, pattern: re.Pattern[str]) -> bool:
        """Move to the next match, or to the end."""
        while not (match := pattern.search(self._text, self._at)):
            self._at = max(self._at, len(self._text) - _OVERLAP)
            if not self._extend():
                self._at = len(self._text)
                return False
        self._at = match.start()
        return True

    def _extend(self, size: int = 0) -> bool:
        chunks = []
        while (chunk := self._next_chunk()) is not None:
            chunks.append(chunk)
            if (size := size - len(chunk)) < 0:
                break
        if chunks:
            self._drop()
            self._text = "".join([self._text, *chunks])
        return bool(chunks)

    def _drop(self) -> None:
        """Discard the text already read, except enough to show how the current line is indented."""
        count = max(self._at - _OVERLAP, 0)
        if self._kept is not None and sum(map(len, self._kept)) < REJECT_CHARACTERS:
            self._kept.append(self._text[self._kept_from : self._at])
        self._line, self._counted, self._kept_from = self.line, self._at - count, self._at - count
        self._text, self._at, self._dropped = self._text[count:], self._at - count, self._dropped + count

    def _shrink(self) -> None:
        """Cut the window down after a large value, as each JSON error takes time linear in its size."""
        if len(self._text) > 4 * CHUNK:
            self._drop()
            self._unread.extendleft(
                self._text[at : at + CHUNK] for at in reversed(range(CHUNK, len(self._text), CHUNK))
            )
            self._text = self._text[:CHUNK]

    def _next_chunk(self) -> str | None:
        if self._unread:
            return self._unread.popleft()
        try:
            fresh = b"" if self.fault else self._stream.read1(CHUNK)
        except ReadError as error:
            self.fault, fresh = error, b""
        data = self._undecoded + fresh
        whole = codecs.utf_8_decode(data[-4:], "ignore", not fresh)[1] + max(len(data) - 4, 0)
        self._undecoded = data[whole:]
        return self._source.decode(data[:whole]) if data else None
