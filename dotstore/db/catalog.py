"""A store's tables and views, as `dotstore schema` lists them."""

from dotstore.db import query, views
from dotstore.db import schema as s
from dotstore.db.dialects import Database
from dotstore.db.query import Rows

_TYPE_NAMES = {
    "BigInteger": "integer",
    "Double": "number",
    "LargeBinary": "bytes",
    "Words": "text",
    "JsonPairs": "json",
}


def describe_schema(database: Database) -> Rows:
    """A view's column has a type only where the view stands for a table."""
    found = [("table", name, table.c.keys()) for name, table in s.metadata.tables.items() if name[0] != "_"]
    with database.reading() as connection:
        names = list(views.definitions(connection))
    found += [
        ("view", name, query.fetch(database, f"select * from {name} where 1 = 0").columns) for name in names
    ]
    found.sort(key=lambda item: item[1] != "traces")
    return Rows(
        ("table", "kind", "column", "type"),
        (
            {"table": name, "kind": kind, "column": column, "type": _type_of(name, column, kind)}
            for kind, name, columns in found
            for column in columns
        ),
    )


def _type_of(name: str, column: str, kind: str) -> str | None:
    table = (
        s.plugin_runs
        if name == s.plugin_runs.name
        else s.metadata.tables.get(f"_{name}" if kind == "view" else name)
    )
    if table is None or table is s.origins:
        return None
    declared = type(table.c[column].type).__name__ if column in table.c else "Text"
    return _TYPE_NAMES.get(declared, declared.lower())
