"""Make a call that mostly waits, or runs outside Python, while this thread goes on."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import Any, Self

from dotstore.pipeline.deadline import run_into


class Background:
    """One call at a time. Leaving its block waits for the last, whose outcome only `wait` gives.

    This is no executor, as those refuse work once the main thread has ended, and an ingest may outlast it.
    """

    def __init__(self) -> None:
        self._outcome: Future[Any] | None = None
        self._thread: Thread | None = None

    def start(self, call: Callable[..., object], *arguments: Any) -> None:
        self.wait()
        outcome: Future[Any] = Future()
        thread = Thread(target=run_into, args=(outcome, call, *arguments))
        try:
            thread.start()
        except RuntimeError:  # Python is exiting, or the system has no thread to give.
            thread.run()
        else:
            self._thread = thread
        self._outcome = outcome

    def wait(self) -> Any:
        """Returns what the last call returned, or raises what it raised."""
        self._join()
        outcome, self._outcome = self._outcome, None
        return outcome and outcome.result()

    def _join(self) -> None:
        if self._outcome:
            self._outcome.exception()  # Ctrl-C in a `join` would make the next one return at once.
        if self._thread:
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._join()
