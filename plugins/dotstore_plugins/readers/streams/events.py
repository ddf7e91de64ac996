"""What the streams of all providers share."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from dotstore_plugins.readers.responses import Body


def _bare_error(event: Body) -> Any:
    if "choices" in event:  # The error is a choice's, and its text so far is kept.
        return None
    return event.get("error") or (event if event.get("type") == "error" else None)


@dataclass(frozen=True)
class StreamFormat:
    #: Its name in `PROVIDERS`.
    provider: str
    #: Takes an event and the record before it.
    is_event: Callable[[Body, Any], bool]
    #: A body for each call whose events these are.
    bodies: Callable[[list[Body]], Iterable[Body]]
    #: An event has one of these keys, or one of the provider's.
    keys: tuple[str, ...] = ("type",)
    error_in: Callable[[Body], Any] = _bare_error
    version: str = "2"


def concatenated(values: Iterable[Any]) -> str:
    return "".join(value for value in values if isinstance(value, str))


def cut(events: list[Body], begins: Callable[[Body, Body], bool]) -> Iterator[list[Body]]:
    """The streams of a file that has several in a row. `begins` takes an event and the one before it."""
    start = 0
    for index in range(1, len(events) + 1):
        if index == len(events) or begins(events[index], events[index - 1]):
            yield events[start:index]
            start = index


def merged(events: Iterable[Body]) -> Body:
    """The last value of each key."""
    return {key: value for event in events for key, value in event.items() if value not in (None, "")}


def grouped(items: Iterable[Body], key: Callable[[Body], Any]) -> list[list[Body]]:
    """The items of each key, with the keys in order of first appearance."""
    groups: dict[str, list[Body]] = {}
    for item in items:
        groups.setdefault(str(key(item)), []).append(item)
    return list(groups.values())


def untangled(
    events: list[Body], id_of: Callable[[Body], Any], progress: Callable[[Body], tuple[Any, bool, bool]]
) -> list[list[Body]]:
    """The streams of calls whose chunks may be interleaved.

    `progress` gives a chunk's choice, whether it adds to it, and whether it finishes it. More for a choice that
    has finished begins another call, even under the same id.
    """
    streams: list[list[Body]] = []
    current: dict[str, tuple[list[Body], set[str]]] = {}
    key = next((str(found) for event in events if (found := id_of(event))), "")
    for event in events:
        key = str(id_of(event) or key)
        choice, adds, finishes = progress(event)
        if key not in current or (adds and str(choice) in current[key][1]):
            streams.append([])
            current[key] = streams[-1], set()
        current[key][0].append(event)
        if finishes:
            current[key][1].add(str(choice))
    return streams


def event_type(event: Body, key: str = "type") -> str:
    return kind if isinstance(kind := event.get(key), str) else ""
