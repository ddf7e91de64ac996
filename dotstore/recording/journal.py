"""The file that keeps a run until it is in the store, and the recovery of runs that never got there.

A journal is JSON Lines: a header with the run's key, then events. Its process holds a lock on it, which the
system releases however that process ends. So a journal that can be locked has no living run.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import uuid
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from dotstore.errors import ReadError, StoreError
from dotstore.model.clean import dump_json
from dotstore.reading.files import PathLike
from dotstore.recording.destination import Destination
from dotstore.recording.events import Event, Replay

_VERSION = 1
_open_files: weakref.WeakSet[FileIO] = weakref.WeakSet()

if sys.platform == "win32":
    import msvcrt

    def _lock(file: FileIO, *, wait: bool) -> None:
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: FileIO, *, wait: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))

    def _close_inherited() -> None:
        """A forked worker that outlived a killed run would otherwise keep its lock."""
        for file in list(_open_files):
            file.close()

    os.register_at_fork(after_in_child=_close_inherited)


class Journal:
    """A new, locked journal for a run that is bound for `store`."""

    def __init__(self, store: Destination) -> None:
        folder, prefix = _place(store)
        run = uuid.uuid4().hex
        self.key = f"recorder:{run}"
        self.path = folder / f"{prefix}{run}.jsonl"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = FileIO(self.path, "x", opener=lambda path, flags: os.open(path, flags, 0o600))
            _open_files.add(self._file)
            _lock(self._file, wait=True)
        except OSError as error:
            raise StoreError(
                f"cannot keep a journal in {folder}: {error.strerror}; set DOTSTORE_JOURNALS to another folder"
            ) from error
        self.append({"journal": _VERSION, "key": self.key})

    def append(self, event: Event) -> None:
        """Unbuffered: once this returns, the event no longer depends on the process."""
        rest = memoryview(f"{dump_json(event)}\n".encode())
        while rest:
            rest = rest[self._file.write(rest) :]

    def close(self) -> None:
        self._file.close()

    def discard(self) -> None:
        _remove(self._file, self.path)


def _remove(file: FileIO, path: Path) -> None:
    """Its run is stored under its key, so a journal that cannot be removed does no harm."""
    if sys.platform == "win32":
        file.close()
    with suppress(OSError):
        path.unlink()
    file.close()


def _place(store: Destination) -> tuple[Path, str]:
    """The folder of a store's journals, and how their names begin."""
    chosen = os.environ.get("DOTSTORE_JOURNALS")
    path = store.path and store.path.resolve()
    if path and not chosen:
        return path.parent, f".{path.name}-run-"  # Hidden, so that ingesting the folder passes them over.
    state = os.environ.get("XDG_STATE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.local/state"
    folder = Path(chosen or Path(state, "dotstore", "journals")).expanduser().absolute()
    identity = os.fsencode(path or _server_identity(store.url))
    return folder, f"{hashlib.sha256(identity).hexdigest()[:16]}-run-"


def _server_identity(url: str) -> str:
    """The parts of a URL that choose a store, which a password or a time-out does not."""
    parts = urlsplit(url)
    choosing = ("options", "host", "port", "dbname", "user", "service")
    query = sorted(pair for pair in parse_qsl(parts.query) if pair[0] in choosing)
    return json.dumps([parts.username, parts.hostname, parts.port or 5432, parts.path, query])


@dataclass(frozen=True, kw_only=True)
class RecoveryReceipt:
    """The ids of the traces recovered, the journals of living runs, and a line for each that cannot be read."""

    recovered: list[int] = field(default_factory=list)
    running: list[Path] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)


def recover(store: Destination, *journals: PathLike) -> RecoveryReceipt:
    """Store the runs that ended without reaching `store`, oldest first; or else those in the named files."""
    receipt = RecoveryReceipt()
    for path in map(Path, journals) if journals else _journals_of(store):
        try:
            with FileIO(path) as file:
                _recover_one(store, file, path, receipt)
        except (OSError, ReadError) as error:
            if journals or not isinstance(error, FileNotFoundError):  # Else its run has just ended.
                receipt.failed.append(f"{path}: {getattr(error, 'strerror', None) or error}")
    return receipt


def _journals_of(store: Destination) -> list[Path]:
    folder, prefix = _place(store)
    written = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.name.startswith(prefix) and path.suffix == ".jsonl":
            with suppress(FileNotFoundError):
                # An empty one may belong to a run that has yet to take its lock.
                if (stat := path.stat()).st_size:
                    written[path] = stat.st_mtime_ns
    return sorted(written, key=written.__getitem__)


def _recover_one(store: Destination, file: FileIO, path: Path, receipt: RecoveryReceipt) -> None:
    try:
        _lock(file, wait=False)
    except (BlockingIOError, PermissionError):
        receipt.running.append(path)
        return
    if not path.exists():
        return
    header, *lines = file.readall().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    key = _key_in(header)
    replay, damaged = _replay(lines)
    try:
        trace = replay.trace()
    except (ValueError, TypeError) as error:
        raise ReadError(f"it does not make a trace: {error}") from None
    if damaged or not replay.ended:
        # Part of a run must not take the key of the whole, which a repair or the original of a copy may bring.
        key += f":part:{replay.applied}"
    receipt.recovered.append(trace_id := store.add(trace, key=key))
    if damaged:
        raise ReadError(
            f"line {damaged[0]} is damaged; what could be read is trace {trace_id}, so look at the file and delete it"
        )
    _remove(file, path)


def _key_in(header: bytes) -> str:
    with suppress(ValueError, RecursionError):
        match json.loads(header):
            case {"journal": version, "key": str(key)} if version == _VERSION:
                return key
    raise ReadError("it is not the journal of a run, or is from a newer dotstore")


def _replay(lines: list[bytes]) -> tuple[Replay, list[int]]:
    """The run, and the numbers of its damaged lines. The last line is not one: a kill may tear it."""
    replay = Replay()
    damaged = []
    for number, line in enumerate(lines, 2):
        try:
            replay.apply(json.loads(line))
        except (ValueError, TypeError, KeyError, RecursionError):
            if line.strip() and number <= len(lines):
                damaged.append(number)
    if not replay.ended:
        replay.apply({"fields": {"finish_reason": "killed"}})
    return replay, damaged
