"""Create a store, bring an older one up to date, and refuse anything else untouched."""

import threading
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from dotstore.db import schema, version, views
from dotstore.db.dialects import Connection, Database
from dotstore.errors import NotFoundError, StoreError

_version_table = sa.Table(
    version.VERSION_TABLE,
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name=f"{version.VERSION_TABLE}_pkc"),
)
_alembic_lock = threading.Lock()  # Alembic keeps its context in module globals.


def ensure_current(database: Database, *, create: bool, migrate: bool) -> None:
    tables, revision = peek(database)
    if revision == version.HEAD:
        return
    refuse_foreign(database, tables, revision)
    if revision is None and not create:
        raise NotFoundError(f"there is no store at {database.label}: `dotstore ingest PATH` makes one")
    if revision is not None and not migrate:
        raise StoreError(
            f"{database.label} has format {revision}, and this dotstore needs {version.HEAD}: "
            "run `dotstore db upgrade`"
        )
    database.prepare()
    with database.writing(exclusive=True) as connection:
        # Another process may have done the work while this one waited for the lock.
        revision = current_revision(connection)
        refuse_foreign(database, (), revision)
        if revision is None:
            _create(connection)
        elif revision != version.HEAD:
            upgrade(connection)


def peek(database: Database) -> tuple[set[str], str | None]:
    """The names of its tables, and its dotstore revision if it has one. Changes nothing, and keeps nothing open."""
    if not database.exists():
        return set(), None
    with closing(database), database.reading() as connection:
        return connection.names(), current_revision(connection)


def refuse_foreign(database: Database, tables: Collection[str], revision: str | None) -> None:
    if revision is not None and revision not in version.REVISIONS:
        raise StoreError(
            f"{database.label} was written by a newer dotstore (format {revision}, and this one reads up to "
            f"{version.HEAD}): upgrade dotstore"
        )
    if revision is None and tables and version.VERSION_TABLE not in tables:
        raise StoreError(
            f"{database.label} is not a dotstore: it holds other tables ({', '.join(sorted(tables)[:3])}), "
            "so give an empty database or a new file"
        )


def current_revision(connection: Connection) -> str | None:
    if version.VERSION_TABLE not in connection.names():
        return None
    revision: str | None = connection.scalar(sa.select(_version_table.c.version_num))
    return revision


def _create(connection: Connection) -> None:
    """Without Alembic, since importing it takes longer than a small ingest."""
    schema.metadata.create_all(connection, checkfirst=False)
    views.create_views(connection)
    _version_table.create(connection, checkfirst=True)  # Alembic may have made it, and left it empty.
    connection.execute(sa.insert(_version_table).values(version_num=version.HEAD))


def upgrade(connection: Connection) -> None:
    """Run the outstanding revisions inside the caller's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    with _alembic_lock:
        command.upgrade(config, "head")


def migrations_folder() -> Path:
    """Inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"
