"""Find the files to read."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dotstore.errors import NotFoundError

STDIN = "-"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class LogPath:
    #: Absolute, or None for standard input.
    path: Path | None
    #: Named by the user, rather than found in a folder.
    named: bool = True

    def __str__(self) -> str:
        """The path as text that can be stored, even if the file's name is not valid Unicode."""
        return STDIN if self.path is None else os.fsencode(self.path).decode(errors="backslashreplace")


def require_paths(paths: Iterable[PathLike]) -> None:
    for path in paths:
        if os.fspath(path) != STDIN and not os.path.exists(os.path.expanduser(path)):
            raise NotFoundError(f"{path}: no such file or folder")


def find_logs(
    paths: Iterable[PathLike], *, ignore: Collection[Path] = (), must_exist: bool = True
) -> list[LogPath]:
    """Each file once, sorted by path. Hidden files and folders are read only when named."""
    found: dict[Path | None, bool] = {}
    for given in paths:
        if os.fspath(given) == STDIN:
            found[None] = True
            continue
        path = Path(os.path.abspath(Path(given).expanduser()))
        if path.is_dir():
            found.update((file, False) for file in _walk(path) if file not in found and file not in ignore)
        elif path.exists():
            found[path] = True
        elif must_exist:
            require_paths([given])
    return [LogPath(path, found[path]) for path in sorted(found, key=lambda path: str(path or ""))]


def _walk(top: Path) -> Iterator[Path]:
    visited = set()
    unreadable: list[OSError] = []
    for folder, folders, files in os.walk(top, followlinks=True, onerror=unreadable.append):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "__pycache__")
        paths = (Path(folder, name) for name in files if not name.startswith("."))
        yield from (path for path in paths if path.is_file())
    # A folder that cannot be listed is returned too: opening it fails, and is reported as unreadable.
    yield from (Path(error.filename) for error in unreadable if isinstance(error, PermissionError))
