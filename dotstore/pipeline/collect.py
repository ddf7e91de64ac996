"""Check what a plugin yields, so that one unstorable value fails that plugin and not the transaction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter, le, lt
from types import NoneType
from typing import Any

from dotstore.model.clean import clean_number
from dotstore.model.columns import Columns
from dotstore.model.result_kinds import KINDS, Attribute, ResultKind
from dotstore.model.results import Results, Status
from dotstore.model.trace import Trace

NO_RESULTS = Results()

_TYPES = tuple(KINDS)


def collect(plugin: str, trace: Trace, yielded: Any) -> Results:
    """Sort results by kind and clean them. Raises `ValueError` for one that cannot be stored."""
    found = {}
    for given, items in _by_type(yielded).items():
        if given not in KINDS:
            names = ", ".join(known.__name__ for known in KINDS)
            raise ValueError(f"it gave a {given.__name__}, which is none of {names}")
        kind = KINDS[given]
        if kind.is_single and len(items) > 1:
            raise ValueError(f"it gave more than one {given.__name__}")
        if given is Status:
            items = [replace(status, set_by=plugin) for status in items]
        if not (kind.order and _are_ready(kind, items, trace)):
            items = _cleaned(kind, items, trace)
        found[kind.field] = kind.pack(items if type(items) is Columns else tuple(items))
    return Results(**found) if found else NO_RESULTS


def _by_type(yielded: Any) -> Mapping[type, Sequence[Any]]:
    if yielded is None:
        return {}
    if type(yielded) is Columns:
        return {yielded.kind: yielded} if yielded else {}
    by_type: dict[type, list[Any]] = {}
    for given, run in groupby([yielded] if isinstance(yielded, _TYPES) else yielded, type):
        by_type.setdefault(given, []).extend(run)
    return by_type


def _cleaned(kind: ResultKind, items: Sequence[Any], trace: Trace) -> Sequence[Any]:
    """An item that is clean already is kept, as a new one costs more than all of its checks."""
    cleaned, ids = [], None
    for item in items:
        values, is_changed = [], False
        for name, clean, is_optional, names_node, title in kind.attributes:
            value = given = getattr(item, name)
            if given is not None or not is_optional:
                value = clean(given, title)
                is_changed |= value is not given
                if names_node and value not in (ids := ids or set(trace.node_ids)):
                    raise ValueError(f"{title} is {value}, which is no node of this trace")
            values.append(value)
        cleaned.append(kind.type(*values) if is_changed else item)
    if kind.order:
        return sorted(set(cleaned) if kind.is_distinct else cleaned, key=attrgetter(*kind.order))
    return cleaned


def _are_ready(kind: ResultKind, items: Sequence[Any], trace: Trace) -> bool:
    """Whether `_cleaned` would change nothing. Labels and links come by the thousand, and this is far quicker."""
    ids = set(trace.node_ids)
    if not all(
        _is_clean(attribute, Columns.values(items, attribute.name), ids) for attribute in kind.attributes
    ):
        return False
    columns = [Columns.values(items, name) for name in kind.order]
    keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    return all(map(lt if kind.is_distinct else le, keys, keys[1:]))


def _is_clean(attribute: Attribute, values: Sequence[Any], ids: set[int]) -> bool:
    types = set(map(type, values))
    if attribute.names_node:
        return types == {int} and ids.issuperset(values)
    if types == {float} and attribute.clean is clean_number:
        return math.isfinite(sum(values))
    if not types <= ({str, NoneType} if attribute.is_optional else {str}):
        return False
    return all(word is None or attribute.clean(word, attribute.title) == word for word in set(values))
