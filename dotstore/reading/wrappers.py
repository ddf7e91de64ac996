"""Find the records inside a document such as `{"model": ..., "results": [...]}`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from dotstore.errors import ReadError
from dotstore.reading.containers.item import Item, KeyPath, item_place, value_at
from dotstore.reading.containers.json_document import OUTLINE_ITEMS
from dotstore.reading.selector import MISSING, Selector, column_key
from dotstore.reading.skipping import resembles_a_log

_USUAL_KEY = re.compile(
    "results|samples|records|data|rows|items|examples|instances|traces|predictions|logs|entries|runs"
    "|responses|outputs|generations|completions|attempts|rollouts|solutions|resourcespans|resourcelogs|batches"
)
_DEPTH = 3


def record_lists(
    value: Any, recognised: Callable[[Any, Mapping[str, Any]], bool], *, usual_only: bool
) -> list[KeyPath]:
    """The paths to the lists in `value` that hold records. A list under a usual name is preferred."""
    lists = list(_lists(value))
    if usual_only and not lists:
        return []
    usual = [path for path in lists if _USUAL_KEY.fullmatch(column_key(path[-1]))]
    for candidates in (usual,) if usual_only else (usual, lists):
        parent = parent_of(value, candidates)
        found = [
            path
            for path in candidates
            if any(
                recognised(item, parent) and (path in usual or not _is_mere_text(item))
                for item in value_at(value, path)[:OUTLINE_ITEMS]
            )
        ]
        if found:
            return found
    if usual_only:
        return []
    groups = [path for path in lists if isinstance(value_at(value, path)[0], list)]
    if found := [
        path for path in groups if any(recognised(item, {}) for item in value_at(value, path)[0][:1])
    ]:
        return found
    # No reader knows these items, but one reject for each can name its columns and suggest a flag.
    unknown: list[KeyPath] = [
        path for path in usual if len(path) == 1 and isinstance(value[path[0]][0], dict)
    ]
    empty: list[KeyPath] = [
        (key,) for key in value if value[key] == [] and _USUAL_KEY.fullmatch(column_key(key))
    ]
    return unknown or ([] if resembles_a_log(value) else empty)


def selected(item: Item, selector: Selector) -> tuple[list[Any], dict[str, Any]]:
    """The records that `--records` picks out of a document, and what the document says of them all."""
    found = selector.find(item.value)
    if found is MISSING and item.place.startswith("record"):
        found = selector.find([item.value])  # The file is an array, which is read an item at a time.
    if not isinstance(found, list | dict):
        keys = ", ".join(map(str, item.value)) if isinstance(item.value, dict) else "none"
        raise ReadError(f"{selector.text} finds no list; the keys are: {keys:.400}")
    rows = found if isinstance(found, list) else keyed_records(found) or [found]
    has_parent = selector.path and isinstance(item.value, dict)
    return rows, parent_of(item.value, [selector.path or ()]) if has_parent else {}


def _is_mere_text(item: Any) -> bool:
    """Retrieved passages and the like, which would pass for replies."""
    return (
        isinstance(item, dict)
        and not item.keys().isdisjoint(("text", "content"))
        and item.keys().isdisjoint(("role", "from"))
        and not resembles_a_log(item)
    )


def _lists(value: Any) -> Iterator[KeyPath]:
    level: list[tuple[KeyPath, Any]] = [((), value)] if isinstance(value, dict) else []
    for _ in range(_DEPTH):
        below = []
        for path, mapping in level:
            for key, item in mapping.items():
                if type(item) is dict:
                    below.append(((*path, key), item))
                elif type(item) is list and item and isinstance(item[0], dict | list):
                    yield (*path, key)
        level = below


def parent_of(value: Mapping[str, Any], paths: list[KeyPath]) -> dict[str, Any]:
    """What the document says of all its records: its other keys, and those beside the list."""
    taken = {path[0] for path in paths}
    parent = {key: item for key, item in value.items() if key not in taken}
    if len(paths) == 1 and len(paths[0]) > 1 and isinstance(inner := value_at(value, paths[0][:-1]), dict):
        parent |= {key: item for key, item in inner.items() if key != paths[0][-1]}
    return parent


def items_at(item: Item, path: KeyPath) -> Iterator[Item]:
    if item.document:
        return item.document.items(path)
    return items_of(item, path, value_at(item.value, path))


def items_of(item: Item, path: KeyPath, values: list[Any]) -> Iterator[Item]:
    for index, value in enumerate(values):
        yield Item(item_place(item.place, path, index), value, provisional=item.provisional)


def tables_in(value: Any) -> Iterator[tuple[KeyPath, list[Any]]]:
    """What may be the rows of a record that is no row itself, each with the path to them."""
    if not isinstance(value, dict):
        yield (), value if isinstance(value, list) else []
        return
    yield (), keyed_records(value)
    for key, held in value.items():
        if isinstance(held, dict) and (key == "details" or _USUAL_KEY.fullmatch(column_key(key))):
            rows = {name: row for name, row in held.items() if isinstance(row, dict)}
            if len(rows) == len(held) or any(map(resembles_a_log, rows.values())):
                yield (key,), keyed_records(rows)


def keyed_records(value: Any) -> list[Any]:
    """The rows of a table that is written as an object: by id, by column, or as `columns` and `data`."""
    if not isinstance(value, dict) or not value:
        return []
    columns, rows = value.get("columns"), value.get("data")
    if isinstance(columns, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    if not all(isinstance(item, dict) and item for item in value.values()):
        return []
    indexes = list(next(iter(value.values())))
    is_square = all(len(column) == len(indexes) for column in value.values())
    if is_square and all(str(index).isdigit() for index in indexes):
        return [{name: column.get(index) for name, column in value.items()} for index in indexes]
    return [{"id": key, **item} for key, item in value.items()]
