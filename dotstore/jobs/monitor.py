"""Follow an analysis as it goes: add up its receipts, report progress, and say when to stop."""

import threading
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TypeVar

from dotstore.jobs.executors.base import Context, Executor
from dotstore.jobs.receipt import AnalysisReceipt, Progress

T = TypeVar("T")


@dataclass
class Monitor:
    max_failures: int | None = None
    progress: Progress | None = None
    stop: threading.Event | None = None
    receipt: AnalysisReceipt = field(default_factory=AnalysisReceipt)
    #: `should_stop` has said yes.
    has_stopped: bool = False

    def run(
        self,
        executor: Executor,
        work: Callable[[Context, list[T]], AnalysisReceipt],
        context: Context,
        batches: Iterable[list[T]],
        total: int | None = None,
    ) -> None:
        """Do batches until told to stop. `total` counts their items, and is needed if they are made as they go."""
        if total is None:
            batches = list(batches)
            total = sum(map(len, batches))
        done = 0
        tasks = ((len(batch), batch) for batch in takewhile(lambda _: not self.should_stop(), batches))
        with closing((executor if total else Executor()).map(work, context, tasks)) as results:
            for count, part in results:
                done += count
                self.receipt.add(part)
                if self.progress:
                    self.progress(done, total)
                if executor.is_remote and done < total and self.should_stop():
                    return  # A cluster was given all of its tasks at the start.

    def should_stop(self) -> bool:
        """Ask before beginning more work. If there have been too many failures, the receipt gets a warning."""
        limit = self.max_failures
        if not self.has_stopped and limit is not None and self.receipt.failed >= max(limit, 1):
            self.receipt.warnings.append(
                f"stopped early, as --max-failures is {limit}: run `analyze` again to go on"
            )
            self.has_stopped = True
        self.has_stopped |= bool(self.stop and self.stop.is_set())
        return self.has_stopped
