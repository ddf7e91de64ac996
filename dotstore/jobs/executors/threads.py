"""Run tasks that mostly wait, such as calls to a paid model, in threads of this process."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from dotstore.jobs.executors.base import Context, Executor, Kept, Result, Task


class Threads(Executor):
    """Takes a task only when a thread is free, and gives results as they come."""

    is_parallel = True

    def __init__(self, count: int) -> None:
        self._count = count

    def map(
        self, work: Callable[[Context, Task], Result], context: Context, tasks: Iterable[tuple[Kept, Task]]
    ) -> Generator[tuple[Kept, Result], None, None]:
        # Importing this fails once the main thread has ended, and an ingest may outlast it.
        from concurrent.futures import ThreadPoolExecutor

        running: dict[Future[Result], Kept] = {}

        def finished(most_left: int) -> Generator[tuple[Kept, Result], None, None]:
            while len(running) > most_left:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()

        # On Ctrl-C, leaving this block waits for the calls in flight, which are paid for and commit themselves.
        with ThreadPoolExecutor(self._count) as pool:
            for kept, task in tasks:
                running[pool.submit(work, context, task)] = kept
                yield from finished(self._count - 1)
            yield from finished(0)
