"""Run tasks in order, in this process or in several."""

import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, Future
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from dotstore.db.dialects import Database
from dotstore.errors import DotstoreError, UsageError

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

Context = TypeVar("Context")
Kept = TypeVar("Kept")
Task = TypeVar("Task")
Result = TypeVar("Result")

#: Below this much text, starting workers costs more than they save.
PARALLEL_FROM_BYTES = 4 * 2**20
#: One process reads and writes for all the workers, and cannot keep more than these busy.
MOST_AUTOMATIC_JOBS = 4

_context: Any = None


def choose_jobs(jobs: int | None, size: int) -> int:
    if jobs is not None:
        if jobs < 1:
            raise UsageError("jobs must be at least 1")
        return jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_AUTOMATIC_JOBS) if size >= PARALLEL_FROM_BYTES else 1


def in_order(
    work: Callable[[Context, Task], Result],
    context: Context,
    tasks: Iterable[tuple[Kept, Task]],
    jobs: int,
    database: Database,
) -> Generator[tuple[Kept, Result], None, None]:
    """For each `(kept, task)`, give `(kept, work(context, task))`, taking only a few tasks ahead."""
    if jobs == 1:
        for kept, task in tasks:
            yield kept, work(context, task)
        return
    pool = _start(context, jobs, database)
    pending: deque[tuple[Kept, Future[Result]]] = deque()
    try:
        for kept, task in tasks:
            pending.append((kept, pool.submit(_work, work, task)))
            while pending and (len(pending) > 2 * jobs or pending[0][1].done()):
                yield pending[0][0], pending.popleft()[1].result()
        while pending:
            yield pending[0][0], pending.popleft()[1].result()
    except BrokenExecutor:
        raise DotstoreError(
            "a worker process died (out of memory, or a plugin crashed it): what was committed is whole, "
            "and running this again goes on from there"
        ) from None
    finally:
        if pending:
            for process in list((pool._processes or {}).values()):
                process.kill()
        pool.shutdown(cancel_futures=True)


def _start(context: Any, jobs: int, database: Database) -> "ProcessPoolExecutor":
    # Imported here, so that an ingest in one process does without them.
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # A fork starts at once and needs no `__main__` guard, but is safe only while no other thread is at work.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else "spawn"
    if method == "fork":
        database.close()
    else:
        try:
            pickle.dumps(context)
        except (pickle.PicklingError, TypeError, AttributeError) as error:
            raise UsageError(
                f"a plugin cannot be sent to workers ({error}): load it from a file, or use jobs=1"
            ) from None
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(method), _begin, (context, os.getpid()))
    pool.submit(int)  # Forks now, before a connection is opened that a child would share.
    return pool


def _begin(context: Any, parent: int) -> None:
    global _context
    _context = context
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()
    import_module("numpy")  # The first task will need it, and the parent has yet to read that.


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _work(work: Callable[[Any, Task], Result], task: Task) -> Result:
    return work(_context, task)
