"""Where a job's tasks run: in this process, in several, or on a Dask cluster."""

import os
from dataclasses import dataclass

from dotstore.db.dialects import Database
from dotstore.errors import UsageError
from dotstore.jobs.executors.base import Executor
from dotstore.pipeline.config import PluginConfig

__all__ = ["Executor", "Workers"]

#: Below this much text, starting workers costs more than they save.
PARALLEL_FROM_BYTES = 4 * 2**20
#: One process reads and writes for all the workers, and cannot keep more than these busy.
MOST_AUTOMATIC_JOBS = 4


@dataclass(frozen=True)
class Workers:
    """What the user asked for: a cluster, a number of processes, or with neither, what suits the work."""

    jobs: int | None = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UsageError("jobs must be at least 1")

    def executor(self, database: Database, config: PluginConfig, size: int) -> Executor:
        """For work on about `size` bytes of text. Use it as a context manager."""
        if self.scheduler:
            from dotstore.jobs.executors.cluster import Cluster

            return Cluster(self.scheduler, database, config)
        jobs = self.jobs or (min(_cores(), MOST_AUTOMATIC_JOBS) if size >= PARALLEL_FROM_BYTES else 1)
        if jobs == 1:
            return Executor()
        from dotstore.jobs.executors.processes import Processes

        return Processes(jobs, database)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
