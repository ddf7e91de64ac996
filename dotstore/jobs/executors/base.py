"""What a job needs of the place where its tasks run."""

from collections.abc import Callable, Generator, Iterable
from typing import ClassVar, Self, TypeVar

Context = TypeVar("Context")
Kept = TypeVar("Kept")
Task = TypeVar("Task")
Result = TypeVar("Result")


class Executor:
    """Runs tasks in this process, one after another. Its subclasses run them elsewhere."""

    #: Its workers are on other machines, so results come in any order, and bulky data should not travel.
    is_remote: ClassVar[bool] = False
    is_parallel: ClassVar[bool] = False

    def map(
        self, work: Callable[[Context, Task], Result], context: Context, tasks: Iterable[tuple[Kept, Task]]
    ) -> Generator[tuple[Kept, Result], None, None]:
        """For each `(kept, task)`, give `(kept, work(context, task))`. Closing it abandons the rest."""
        for kept, task in tasks:
            yield kept, work(context, task)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass
