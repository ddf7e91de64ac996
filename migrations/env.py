"""Alembic's entry point, for dotstore itself and for the `alembic` command in a checkout."""

import os
from typing import Any

from alembic import context
from sqlalchemy import Text

from dotstore.db import migrate, schema, version, views
from dotstore.db.dialects import Connection, database_at
from dotstore.db.types import Json


def is_ours(item: Any, name: str | None, kind: str, reflected: bool, counterpart: Any) -> bool:
    """Leave alone the search index, which is built on demand, and whatever a user has added."""
    return not (reflected and counterpart is None and kind in ("table", "index"))


def type_differs(
    migration: Any, found: Any, declared: Any, found_type: Any, declared_type: Any
) -> bool | None:
    """SQLite reports our JSON TEXT as TEXT. None leaves any other type to Alembic."""
    is_json_text = isinstance(declared_type, Json) and isinstance(found_type, Text)
    return False if is_json_text and migration.dialect.name == "sqlite" else None


def run(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=schema.metadata,
        version_table=version.VERSION_TABLE,
        include_object=is_ours,
        compare_type=type_differs,
        render_as_batch=True,
    )
    if migrate.current_revision(connection) != version.HEAD:
        restoring = views.drop_views(connection)
        context.run_migrations()
        if migrate.current_revision(connection) == version.HEAD:
            views.create_views(connection)
        for statement in restoring:
            views.run_text(connection, statement)
    else:
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    database = database_at(
        context.get_x_argument(as_dictionary=True).get("db")
        or context.config.get_main_option("sqlalchemy.url")
        or os.environ.get("DOTSTORE_DB")
        or "dotstore.db"
    )
    migrate.refuse_foreign(database, *migrate.peek(database))
    database.prepare()
    with database.writing(exclusive=True) as own_connection:
        run(own_connection)
    database.close()
