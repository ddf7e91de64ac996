"""Server-sent events, as saved from a streamed reply. Each event's data is a record."""

from collections.abc import Iterator

from dotstore.reading.containers.item import REJECT_CHARACTERS, Item, Request
from dotstore.reading.containers.json_lines import decode_within, json_fault
from dotstore.reading.containers.lines import Lines
from dotstore.reading.options import past_limit
from dotstore.reading.source import ByteSource


def read_events(source: ByteSource, lines: Lines, request: Request) -> Iterator[Item]:
    for number, data in _event_data(source, lines, request.limits.bytes):
        place = f"line {number}"
        if data == "[DONE]" or not data:
            continue
        if len(data) > request.limits.bytes:
            yield Item(place, None, data[:REJECT_CHARACTERS], past_limit(request.limits, "bytes"))
            continue
        try:
            yield Item(place, decode_within(request.limits, data)[0], data)
        except (ValueError, RecursionError) as error:
            if lines.complete or not request.patient:
                yield Item(place, None, data[:REJECT_CHARACTERS], json_fault(error, request.limits))


def _event_data(source: ByteSource, lines: Lines, limit: int) -> Iterator[tuple[int, str]]:
    data: list[str] = []
    start = size = 0
    for raw in lines:
        line = source.decode(raw).rstrip()
        name, _, value = line.partition(":")
        # Loggers often drop the blank line between events.
        begins_event = name == "data" and value.startswith(("{", " {", " [DONE]", "[DONE]"))
        if data and (not line or name == "event" or begins_event):
            yield start, "\n".join(data).strip()
            data, size = [], 0
        if size <= limit and (name == "data" or line.startswith("{")):
            start = start if data else lines.number
            data.append(value if name == "data" else line)
            size += len(raw)
            if lines.too_long:
                data.append("." * (limit + 8 - len(value)))
    if data:
        yield start, "\n".join(data).strip()
