"""Every difference between SQLite and Postgres is in this package, behind `Database`."""

import os
import re
from functools import lru_cache

from dotstore.db.dialects.base import Database
from dotstore.db.dialects.connection import Connection
from dotstore.errors import UsageError

__all__ = ["Connection", "Database", "database_at", "database_for_task"]


def _dialect_class(name: str) -> type[Database]:
    if name == "sqlite":
        from dotstore.db.dialects.sqlite import Sqlite

        return Sqlite
    if name in ("postgresql", "postgres"):
        from dotstore.db.dialects.postgres import Postgres

        return Postgres
    raise UsageError(f"{name}:// is not supported: give a file's path or a postgresql:// URL")


def database_at(location: str | os.PathLike[str]) -> Database:
    """The database at a path or URL, not yet connected."""
    location = os.fspath(location)
    scheme = re.match(r"(\w+)(\+\w+)?://", location)
    return _dialect_class(scheme[1] if scheme else "sqlite")(location)


@lru_cache(4)
def database_for_task(location: str) -> Database:
    """The same one for all of a process's tasks, since an engine keeps the statements that it has compiled."""
    return database_at(location)
