"""What the store needs of a database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from operator import call
from pathlib import Path
from typing import Any, ClassVar, Protocol

from sqlalchemy import Engine

from dotstore.db.dialects.connection import Connection
from dotstore.errors import StoreError

#: Runs the function that commits a transaction, either at once or in another thread.
Finish = Callable[[Callable[[], None]], object]


class Conflict(StoreError):
    """Another writer got there first. The transaction was rolled back, and can be tried again."""


class Cursor(Protocol):
    @property
    def description(self) -> Any: ...

    def fetchmany(self, size: int, /) -> list[Any]: ...


class Database(ABC):
    name: ClassVar[str]

    #: Enough to open it again, password included.
    location: str
    #: For messages, with no password.
    label: str
    #: The files that it lives in, if any.
    files: Sequence[Path] = ()
    engine: Engine

    @abstractmethod
    def __init__(self, location: str) -> None:
        """Connects to nothing yet."""

    def close(self) -> None:
        """Drop idle connections. The next use opens new ones."""
        self.engine.pool.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one moment of the store, and blocks no writer."""
        with self.explained(), self._connected() as connection:
            connection.begin_reading()
            yield connection

    @contextmanager
    def writing(self, *, exclusive: bool = False, finish: Finish = call) -> Iterator[Connection]:
        """A transaction that commits unless the block raises. An exclusive one excludes all other writers."""
        with ExitStack() as stack:
            connection = stack.enter_context(self._committing())
            connection.begin_writing(exclusive)
            yield connection
            uncommitted = stack.pop_all()
        try:
            finish(uncommitted.close)
        except BaseException:
            with uncommitted:  # Rolls back, if Ctrl-C came before the commit was handed over.
                raise

    @contextmanager
    def _committing(self) -> Iterator[Connection]:
        with self.explained(), self._connected() as connection:
            yield connection
            connection.commit()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into one line."""
        try:
            yield
        except Exception as error:
            explanation = self._explain(getattr(error, "orig", None) or error)
            if explanation is None:
                raise
            raise explanation from error

    @abstractmethod
    def _connected(self) -> AbstractContextManager[Connection]:
        """A connection for one transaction. What the block has not committed is rolled back."""

    @abstractmethod
    def _explain(self, error: BaseException) -> StoreError | None: ...

    @abstractmethod
    def exists(self) -> bool:
        """Whether there is anything to connect to."""

    @abstractmethod
    def prepare(self) -> None:
        """Whatever must be done outside a transaction before the schema is created or migrated."""

    @abstractmethod
    def query(
        self, sql: str, params: Mapping[str, Any], timeout: float | None
    ) -> AbstractContextManager[Cursor]:
        """Run one statement of a user's, with `:name` parameters, in a way that cannot write."""

    @abstractmethod
    def sole_runner(self, task: str, *, once: bool = False) -> AbstractContextManager[None]:
        """Wait until no other process or thread is inside this for the same task. `once`: none ever will be again."""

    @abstractmethod
    def is_running(self, task: str) -> bool:
        """Whether a living process is inside `sole_runner` for this task. True where that cannot be told."""

    @abstractmethod
    def after_load(self) -> None:
        """Called when many rows have been written."""

    @abstractmethod
    def after_delete(self) -> None:
        """Called when traces have been deleted."""

    def backup(self, target: "Database") -> bool:
        """Copy it to a new SQLite file by its own means, or return False if it has none."""
        return False
