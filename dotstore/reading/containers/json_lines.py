"""One JSON value a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

from dotstore.reading.containers.item import REJECT_CHARACTERS, Item, Request
from dotstore.reading.containers.lines import Lines
from dotstore.reading.options import Limits, past_limit
from dotstore.reading.source import ByteSource

# The standard decoder keeps big integers and NaN, and `strict=False` lets a raw tab through.
decode_at = json.JSONDecoder(strict=False).raw_decode

CUT_SHORT = "the JSON stops part-way, as if it were still being written"
_PADDING = " \t\r\n\0\x1a\x1e\ufeff"
_BETWEEN = re.compile(r"[\s,\ufeff]*")
#: A parsed object takes some 200 bytes, so a record of empty ones is far larger in memory than in its file.
_OBJECTS_PER_NODE = 3
_UP_TO_A_BRACKET = r'(?:[^"\[{]++|"(?:[^"\\]++|\\.)*+"?)*+[\[{]'


class TooManyObjectsError(ValueError):
    """A value has more objects and lists than a graph at the limit of nodes would."""


def decode_within(limits: Limits, text: str, start: int = 0) -> tuple[Any, int]:
    """As `decode_at`, but a value with too many objects is refused before most of them are made."""
    most = _OBJECTS_PER_NODE * max(limits.nodes, Limits.nodes)
    if len(text) - start < most or text.count("{", start) + text.count("[", start) <= most:
        return decode_at(text, start)
    if not (beginning := re.compile(f"(?s:{_UP_TO_A_BRACKET}){{{most + 1}}}+").match(text, start)):
        return decode_at(text, start)
    try:
        return decode_at(text[: beginning.end()], start)
    except json.JSONDecodeError as error:
        if not is_cut_short(error):
            raise
    raise TooManyObjectsError(f"has over {most:,} objects and lists, {past_limit(limits, 'nodes')}")


def json_fault(error: Exception, limits: Limits, where: str = "") -> str:
    if isinstance(error, RecursionError):
        return past_limit(limits, "depth")
    if isinstance(error, TooManyObjectsError):
        return str(error)
    if not isinstance(error, json.JSONDecodeError):
        return "holds an integer with too many digits to read"
    if is_cut_short(error):
        return CUT_SHORT
    cause = error.msg.removesuffix(" at")
    return f"not valid JSON: {cause[0].lower()}{cause[1:]} at {where or f'column {error.colno}'}"


def is_cut_short(error: json.JSONDecodeError) -> bool:
    if error.msg.startswith("Unterminated string"):
        return True
    return len(error.doc) - error.pos < 12 and not re.search(r"[\]}]", error.doc[error.pos :])


def read_json_lines(source: ByteSource, lines: Lines, request: Request) -> Iterator[Item]:
    lines.settle(None, container="json-lines")
    start, was_record = (lines.offset, lines.number), False
    for line in lines:
        place, provisional = f"line {lines.number}", not lines.complete
        text = source.decode(line[:REJECT_CHARACTERS] if lines.too_long else line).strip(_PADDING)
        is_record = bool(text) and not text.startswith(("#", "//", "```"))
        if lines.too_long:
            yield Item(place, None, text, past_limit(request.limits, "bytes"), provisional, lines.replayed)
        elif is_record:
            for item in _values(place, text, request.limits):
                item.provisional, item.replayed = provisional, lines.replayed
                # A whole object needs no newline, and a file of just one may never get it.
                if not (provisional and request.patient) or isinstance(item.value, dict | list):
                    yield item
        elif not text and not was_record and lines.complete:
            lines.skip_blank()
        was_record = is_record
        lines.settle(start if is_record else None, container="json-lines")
        start = (lines.offset, lines.number)


def _values(place: str, text: str, limits: Limits) -> Iterator[Item]:
    """The line's value, or its values where a writer left out a newline."""
    position = 0
    while position < len(text):
        here = f"{place}, column {position + 1}" if position else place
        try:
            # Objects are counted for the first value alone, or a line of many would take quadratic time.
            value, end = decode_at(text, position) if position else decode_within(limits, text)
        except (ValueError, RecursionError) as error:
            yield Item(here, None, text[position : position + REJECT_CHARACTERS], json_fault(error, limits))
            return
        if not position and end < len(text) and not isinstance(value, dict | list):
            yield Item(
                place, None, text[:REJECT_CHARACTERS], "not valid JSON: expecting an object at column 1"
            )
            return
        yield Item(here, value, text[position:end])
        position = end if end == len(text) else _after_padding(text, end)


def _after_padding(text: str, position: int) -> int:
    match = _BETWEEN.match(text, position)
    return match.end() if match else position


def parse_or_none(text: str) -> Any:
    """The object or array that `text` begins with."""
    try:
        value = decode_at(text.lstrip(_PADDING))[0]
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None
