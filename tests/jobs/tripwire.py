"""The `dotstore` command with tiny batches, killed or held at a moment that depends on its progress alone.

Usage: tripwire.py TALLY MOMENT kill|hold ARGUMENTS... The moment is `start`, `statement N`, or `commit N` for
just before the Nth commit. The file TALLY gets a byte for each statement or commit, also from workers.
A held command goes on once TALLY.held has been removed.
"""

import itertools
import os
import signal
import sys
import time
from pathlib import Path

from dotstore.cli import main
from dotstore.db.dialects.postgres_connection import PostgresConnection
from dotstore.db.dialects.sqlite_connection import SqliteConnection
from dotstore.jobs import backfill
from dotstore.jobs.ingest import scan

tally, moment, action = sys.argv[1:4]
command = os.getpid()
commits = itertools.count(1)


def reach(now):
    if now == moment and action == "kill":
        os.kill(command, signal.SIGKILL)
    elif now == moment:
        held = Path(f"{tally}.held")
        held.touch()
        while held.exists():
            time.sleep(0.002)


def on_statement():
    with open(tally, "ab", buffering=0) as file:
        file.write(b".")
        reach(f"statement {file.tell()}")


def on_commit():
    on_statement()
    reach(f"commit {next(commits)}")


def preceded(method, note):
    return lambda *given, **more: note() or method(*given, **more)


for kind in (SqliteConnection, PostgresConnection):
    kind.commit = preceded(kind.commit, on_commit)
    for name in ("exec_driver_sql", "execute", "scalar", "bulk_insert"):
        setattr(kind, name, preceded(getattr(kind, name), on_statement))

if __name__ == "__main__":
    scan.BATCH_ITEMS = backfill.BATCH_TRACES = 5
    del sys.argv[1:4]
    reach("start")
    main()
