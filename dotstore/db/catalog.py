"""What a store holds: its tables and views, and how up to date each plugin's results are."""

from collections import Counter, defaultdict
from typing import Any

from dotstore.db import query, views
from dotstore.db import schema as s
from dotstore.db.abbreviations import USUAL
from dotstore.db.dialects import Connection, Database
from dotstore.db.query import Rows
from dotstore.db.runs import distinct_analyses
from dotstore.pipeline.config import PluginConfig

_TYPE_NAMES = {
    "BigInteger": "integer",
    "Double": "number",
    "LargeBinary": "bytes",
    "Words": "text",
    "Pairs": "json",
}
_STATES = ("fresh", "stale", "missing", "failed")


def describe_schema(database: Database) -> Rows:
    """A view's column has a type only where the view stands for a table."""
    found = [("table", name, table.c.keys()) for name, table in s.metadata.tables.items() if name[0] != "_"]
    with database.reading() as connection:
        names = list(views.definitions(connection))
    found += [
        ("view", name, query.fetch(database, f"select * from {name} where 1 = 0").columns) for name in names
    ]
    return Rows(
        ("table", "kind", "column", "type"),
        (
            {"table": name, "kind": kind, "column": column, "type": _type_of(name, column, kind)}
            for kind, name, columns in found
            for column in columns
        ),
    )


def _type_of(name: str, column: str, kind: str) -> str | None:
    if kind == "view" and f"_{name}" not in {*USUAL, *(f"{table}_history" for table in USUAL)}:
        return None
    columns = s.metadata.tables[name if kind == "table" else f"_{name}"].c
    declared = type(columns[column].type).__name__ if column in columns else "Text"
    return _TYPE_NAMES.get(declared, declared.lower())


def describe_plugins(connection: Connection, config: PluginConfig) -> Rows:
    """Every loaded reader and plugin, and every other plugin that has results in the store."""
    plan = config.plan
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    total = 0
    for analysis, traces in distinct_analyses(connection):
        total += traces
        failed, held = set(analysis.failed), set(analysis.held)
        due = analysis.rehearse(
            [plan.plugins[name] for name in plan.plugins if name in plan.active or name in held]
        )
        for name in held | failed:
            # A plugin that waits for a missing requirement is not due, but it is not fresh either.
            stale = name in due or (name in plan.plugins and analysis.is_due(plan.plugins[name]))
            counts[name]["failed" if name in failed else "stale" if stale else "fresh"] += traces
    rows = Rows(("name", "kind", "version", "default", *_STATES, "description"))

    def add(name: str, item: Any, default: bool) -> None:
        is_reader = item is not None and item.kind == "reader"
        states = counts[name] | Counter(missing=total - counts[name].total())
        rows.append(
            {
                "name": name,
                "kind": item.kind if item else "not loaded",
                "version": item and item.version,
                "default": default,
            }
            | {state: None if is_reader else states[state] for state in _STATES}
            | {"description": item.description if item else ""}
        )

    for name, planned in plan.plugins.items():
        add(name, planned.plugin, name in plan.active)
    for name in sorted(counts.keys() - plan.plugins.keys()):
        add(name, None, False)
    for reader in sorted(config.registry.readers, key=lambda reader: reader.name):
        add(reader.name, reader, True)
    return rows
