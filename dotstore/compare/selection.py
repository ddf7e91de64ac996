"""Reading rows of chosen traces, and grouping traces by columns or keys of `meta`."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from dotstore.errors import UsageError

if TYPE_CHECKING:
    from dotstore.db.query import Rows
    from dotstore.store import Store

#: A name, or several.
By = str | Sequence[str] | None

#: SQL for a few words that tell a reader which problem a trace is of.
PROBLEM_LABEL = "coalesce(substr(problem, 1, 80), dataset || ' ' || problem_id, problem_id)"

_BATCH = 1000


@dataclass(frozen=True)
class Group:
    #: The value of each name that it was grouped by.
    key: Mapping[str, Any]
    traces: list[dict[str, Any]]


def of_traces(store: Store, sql: str, id_column: str, ids: Sequence[int] | None) -> Iterator[Rows]:
    """A query's rows in batches, with `{}` replaced by a condition that chooses these traces, or all."""
    if ids is None:
        yield from store.sql_batches(sql.format("1 = 1"), size=_BATCH)
        return
    for start in range(0, len(ids), _BATCH):
        yield store.sql(sql.format(f"{id_column} in ({', '.join(map(str, ids[start : start + _BATCH]))})"))


def grouped(
    store: Store, ids: Sequence[int], by: By, columns: Sequence[str], reserved: Collection[str]
) -> list[Group]:
    """These `columns` of the traces, in groups sorted by key. No key is given a `reserved` name."""
    known = store.sql("select * from traces where 1 = 0").columns
    names = list(dict.fromkeys([by] if isinstance(by, str) else by or ()))
    from_meta = [name for name in names if name not in known]
    wanted = dict.fromkeys(["id", *columns, *(name if name in known else "meta" for name in names)])
    sql = f"select {', '.join(wanted)} from traces where {{}} order by id"
    groups: dict[tuple[Any, ...], Group] = {}
    for rows in of_traces(store, sql, "id", ids):
        for row in rows:
            key = {name: meta_value(row["meta"], name) if name in from_meta else row[name] for name in names}
            row.pop("meta", None)
            groups.setdefault(tuple(map(_sortable, key.values())), Group(key, [])).traces.append(row)
    for name in from_meta:
        if groups and all(group.key[name] is None for group in groups.values()):
            raise UsageError(
                f"cannot group by {name!r}: it is not a column of traces, and no chosen trace has it in meta "
                "(`dotstore schema` lists the columns)"
            )
    titles = [f"meta.{name}" if name in reserved and name in from_meta else name for name in names]
    return [
        Group(dict(zip(titles, groups[key].key.values(), strict=True)), groups[key].traces)
        for key in sorted(groups)
    ]


def meta_value(meta: Any, name: str) -> Any:
    """The value of a key, which may itself hold dots, or else of a path of keys."""
    value = json.loads(meta) if isinstance(meta, str) else meta
    path = name.removeprefix("meta.")
    if path in value:
        return value[path]
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _sortable(value: Any) -> tuple[int, Any]:
    """`meta` can hold anything, so values sort by kind first, with NULL last."""
    for rank, kind in enumerate((bool, int | float, datetime, str)):
        if isinstance(value, kind):
            return rank, value
    return 4 + (value is None), json.dumps(value, sort_keys=True)
