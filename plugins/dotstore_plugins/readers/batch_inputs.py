"""Find a batch's request in the input files beside its output."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from dotstore import Record
from dotstore_plugins.readers.json_access import first
from dotstore_plugins.readers.requests import request_fields


@dataclass
class _Folder:
    """What is known of a folder's files, so that each is opened once rather than once for every output."""

    #: Files whose first record is no request.
    others: set[str] = field(default_factory=set)
    #: The size and time of each of the remaining files, when it was read.
    stamps: dict[str, tuple[int, int]] = field(default_factory=dict)
    #: The files that have each `custom_id`.
    holders: dict[str, tuple[str, ...]] = field(default_factory=dict)


@lru_cache(4)
def _folder(path: Path, changed: int) -> _Folder:
    """It starts afresh when a file is added, removed or renamed, which changes the folder's time."""
    return _Folder()


def id_of(line: Any) -> Any:
    """Gemini calls it `key`, which in any other line could mean anything."""
    is_geminis = isinstance(line, dict) and line.keys() <= {"key", "request", "response", "error", "status"}
    return first(line, "key" if is_geminis else "custom_id")


def is_input(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and ("custom_id" in value or "key" in value)
        and id_of(value) is not None
        and isinstance(first(value, "body", "params", "request"), dict)
        and value.keys().isdisjoint(("response", "result", "status", "error"))
    )


def request_for(record: Record, custom_id: str) -> dict[str, Any]:
    """The request with this id. Of several inputs that have it, the nearest in name is the output's."""
    if record.path is None or not record.path.parent.is_dir():
        return {}
    if "batch inputs" not in record.cache:
        record.cache["batch inputs"] = (
            _holders(record, record.path.parent),
            lru_cache(partial(_nearest, record.path.name)),
        )
    holders, nearest = record.cache["batch inputs"]
    names = nearest(holders.get(custom_id, ()))
    found = [_requests(record, name).get(custom_id, {}) for name in names]
    if any(request_fields(other) != request_fields(found[0]) for other in found[1:]):
        record.warn(
            f"several batch inputs have its ids ({', '.join(names[:4])}): keep only the right one beside it"
        )
        return {}
    return found[0] if found else {}


def _holders(record: Record, path: Path) -> dict[str, tuple[str, ...]]:
    folder = _folder(path.absolute(), path.stat().st_mtime_ns)
    names = sorted(name for name in set(os.listdir(path)) - folder.others if ".json" in name.lower())
    stamps = {name: stamp for name in names if (stamp := _stamp(path / name))}
    if stamps != folder.stamps:
        holders: dict[str, list[str]] = {}
        for name in stamps:
            head = next(iter(record.beside(name)), None)
            if head is not None and not is_input(head):
                folder.others.add(name)
                continue
            for custom_id in {custom_id for custom_id, _ in _lines(record, name)}:
                holders.setdefault(custom_id, []).append(name)
        folder.holders = {custom_id: tuple(names) for custom_id, names in holders.items()}
        folder.stamps = {name: stamp for name, stamp in stamps.items() if name not in folder.others}
    return folder.holders


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _nearest(own: str, names: tuple[str, ...]) -> list[str]:
    """The names that share most of their beginning and end with `own`."""
    shared = [_shared(name, own) + _shared(name[::-1], own[::-1]) for name in names]
    most = max(shared, default=0)
    return [name for name, length in zip(names, shared, strict=True) if length == most]


def _shared(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _lines(record: Record, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in filter(is_input, record.beside(name)):
        yield str(id_of(line)), first(line, "body", "params", "request")


def _requests(record: Record, name: str) -> dict[str, dict[str, Any]]:
    if (key := f"batch input {name}") not in record.cache:
        record.cache[key] = dict(_lines(record, name))
    requests: dict[str, dict[str, Any]] = record.cache[key]
    return requests
