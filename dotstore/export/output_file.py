"""Write a file whole or not at all, and never over a database."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from dotstore.errors import UsageError
from dotstore.reading.files import PathLike

#: A path, or a file that is already open.
Target = PathLike | IO[Any]


def suffix_of(target: Target) -> str:
    """In lower case and without the dot. An open file has none."""
    return Path(target).suffix.lower()[1:] if isinstance(target, str | os.PathLike) else ""


@contextmanager
def replacing(target: Target, *, binary: bool = False) -> Iterator[IO[Any]]:
    """A file that takes the target's place only if the block ends well. An open file is used as it is."""
    if not isinstance(target, str | os.PathLike):
        yield target
        return
    mode: dict[str, Any] = {"mode": "wb"} if binary else {"mode": "w", "encoding": "utf-8", "newline": ""}
    given = Path(target).expanduser()
    if given.exists() and not given.is_file():  # A pipe or a device must not be replaced.
        with open(given, **mode) as file:
            yield file
        return
    path = Path(os.path.realpath(given))
    if _is_database(path):
        raise UsageError(f"{target} belongs to a store or another SQLite database: write to another file")
    draft = path.with_name(f".dotstore-{secrets.token_hex(6)}.part")
    try:
        with open(draft, **mode) as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(target)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _is_database(path: Path) -> bool:
    """Asks SQLite itself: closing any other handle on a database would drop this process's locks on it."""
    import sqlite3
    from contextlib import closing

    path = path.with_name(re.sub(r"(?<=.)-(wal|shm|journal)$", "", path.name))
    if not path.is_file() or path.stat().st_size < 512:
        return False
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            connection.execute("pragma schema_version")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CANTOPEN")
    return True
