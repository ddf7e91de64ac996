"""Run tasks on a Dask cluster, whose workers read files and write to Postgres themselves."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import ExitStack
from typing import Any, Self

from dotstore.db.dialects import Database
from dotstore.errors import DotstoreError, UsageError, import_extra
from dotstore.jobs.executors.base import Context, Executor, Kept, Result, Task
from dotstore.pipeline.config import PluginConfig

_CONNECT_SECONDS = 10


class Cluster(Executor):
    """Entering it checks that every worker has the same dotstore and plugins as this process."""

    is_remote = is_parallel = True

    def __init__(self, address: str, database: Database, config: PluginConfig) -> None:
        if database.files:
            raise UsageError(
                "a cluster cannot share a SQLite file: use a postgresql:// store, or --jobs on one machine"
            )
        self._distributed = import_extra("distributed", "cluster")
        self._address, self._config, self._inventory = address, config, config.inventory()

    def __enter__(self) -> Self:
        try:
            client = self._distributed.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise DotstoreError(f"cannot reach the scheduler at {self._address}: {error}") from None
        with ExitStack() as stack:
            self._client = stack.enter_context(client)
            try:
                client.wait_for_workers(1, timeout=3 * _CONNECT_SECONDS)
            except TimeoutError:
                raise DotstoreError(f"the scheduler at {self._address} has no workers") from None
            replies = client.run(_require_same, self._config, self._inventory, on_error="return")
            for worker, reply in replies.items():
                if isinstance(reply, BaseException):
                    raise DotstoreError(f"the worker {worker} differs from this machine: {reply}")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def map(
        self, work: Callable[[Context, Task], Result], context: Context, tasks: Iterable[tuple[Kept, Task]]
    ) -> Generator[tuple[Kept, Result], None, None]:
        pending = {
            self._client.submit(_Call(self._config, self._inventory, work, context, task), pure=False): kept
            for kept, task in tasks
        }
        try:
            for future in self._distributed.as_completed(list(pending), loop=self._client.loop):
                yield pending.pop(future), future.result()
                future.release()  # Else Dask would run the task again if the worker that holds its result died.
        except self._distributed.KilledWorker:
            raise DotstoreError(
                "one task killed several workers in turn: what was committed is whole"
            ) from None
        except CancelledError:
            raise DotstoreError(f"lost the scheduler at {self._address}: run this again to go on") from None
        finally:
            for future in pending:
                future.release()


class _Call:
    """Arguments that Dask leaves alone: it would look inside lists and dataclasses for tasks of its own."""

    def __init__(self, *parts: Any) -> None:
        self._parts = parts

    def __call__(self) -> Any:
        config, expected, work, *arguments = self._parts
        _require_same(config, expected)  # A worker may have joined since the first check.
        return work(*arguments)


def _require_same(config: PluginConfig, expected: dict[str, str]) -> None:
    found = config.inventory()
    for name in sorted(expected.keys() | found.keys()):
        if found.get(name) != expected.get(name):
            raise DotstoreError(
                f"{name} is {found.get(name, 'missing')} there and {expected.get(name, 'missing')} here"
            )
