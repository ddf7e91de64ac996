"""`--follow`: ingest files and folders again whenever they change."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from dotstore.reading.files import LogPath

#: A file that is no line format is read once it has been left alone for this long.
QUIET_SECONDS = 2.0

_LINE_FORMATS = (".jsonl", ".ndjson", ".csv", ".tsv")


def changes(
    find: Callable[[], list[LogPath]], stop: threading.Event, interval: float
) -> Iterator[list[LogPath]]:
    """At each poll, the files that are new or have changed and are ready to read, until told to stop.

    Polling, unlike a notification, also works on network file systems.
    """
    stamps: dict[LogPath, tuple[int, int, int, int]] = {}
    while not stop.is_set():
        ready, current = [], {}
        for log in find():
            assert log.path is not None
            try:
                status = os.stat(log.path)
                stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
                if stamps.get(log) != stamp:
                    if abs(time.time() - status.st_mtime) < QUIET_SECONDS and not _has_lines(log.path):
                        continue
                    ready.append(log)
            except OSError:
                continue
            current[log] = stamp
        stamps = current
        yield ready
        stop.wait(interval)


def _has_lines(path: Path) -> bool:
    """Half of a JSON Lines file is whole records, but half of a text file would be a wrong trace."""
    if path.suffix.lower() in _LINE_FORMATS:
        return True
    with path.open("rb") as file:
        line = file.readline(2**24).strip()
    return line.startswith(b"{") and line.endswith(b"}")
