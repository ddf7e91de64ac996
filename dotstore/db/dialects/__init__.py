"""Every difference between SQLite and Postgres is in this package, behind `Database`."""

import os
import re

from dotstore.db.dialects.base import Database
from dotstore.db.dialects.connection import Connection
from dotstore.errors import UsageError

__all__ = ["Connection", "Database", "database_at"]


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
