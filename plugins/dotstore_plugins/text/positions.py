"""Where each step of a batch stands: in which trace, how far from its ends, and beside which steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore import Trace
from dotstore_plugins.text.steps import unseen_steps


@dataclass(frozen=True)
class Positions:
    #: For each trace, its number of steps. The others have an entry for each step of the batch.
    sizes: NDArray[np.intp]
    traces: NDArray[np.intp]
    #: How many neighbours can be seen on each side.
    behind: NDArray[np.intp]
    ahead: NDArray[np.intp]
    #: How many steps of the whole trace lie on each side, which in an excerpt is more.
    from_start: NDArray[np.intp]
    from_end: NDArray[np.intp]

    @property
    def sees_end(self) -> NDArray[np.bool_]:
        """Whether the trace's last step is among those ahead."""
        sees: NDArray[np.bool_] = self.ahead == self.from_end
        return sees

    def latest(self, is_one: NDArray[np.bool_], reach: int) -> NDArray[np.intp]:
        """How many steps back the nearest flagged one is, or 0 if there is none within `reach`."""
        index = np.arange(len(is_one))
        flagged = np.concatenate([[-reach - 1], np.flatnonzero(is_one)])
        distance = index - flagged.repeat(np.diff(flagged[1:], prepend=-1, append=len(index) - 1))
        return np.where(distance <= np.minimum(self.behind, reach), distance, 0)


def positions_of(traces: Sequence[Trace]) -> Positions:
    """A graph's nodes each stand alone, as the next one in the log may belong to another branch."""
    sizes = np.array([len(trace.nodes) for trace in traces], dtype=np.intp)
    owners = np.repeat(np.arange(len(traces)), sizes)
    chained = np.array([trace.kind == "chain" for trace in traces], dtype=bool)[owners]
    index = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
    behind, ahead = index * chained, (sizes[owners] - 1 - index) * chained
    unseen = np.array([unseen_steps(trace) for trace in traces], dtype=np.intp).reshape(-1, 2)
    before, after = unseen.T.repeat(sizes, axis=1)
    return Positions(sizes, owners, behind, ahead, behind + before, ahead + after)
