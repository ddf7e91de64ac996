"""Follow an analysis as it goes: add up its receipts, report progress, and say when to stop."""

import threading
from dataclasses import dataclass, field

from dotstore.jobs.receipt import AnalysisReceipt, Progress


@dataclass
class Monitor:
    max_failures: int | None = None
    progress: Progress | None = None
    stop: threading.Event | None = None
    receipt: AnalysisReceipt = field(default_factory=AnalysisReceipt)
    #: `should_stop` has said yes.
    has_stopped: bool = False

    def add(self, part: AnalysisReceipt, done: int, total: int) -> None:
        self.receipt.add(part)
        if self.progress:
            self.progress(done, total)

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
