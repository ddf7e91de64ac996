"""Which tokens a step shares with its problem and its neighbours. This tells recalling from deriving.

Texts are numbered in rows: a trace's problem, then each of its steps. An occurrence of a token is one integer key,
with the token's hash in the high bits and the row in the low bits. Sorting the keys brings a token's occurrences
together, and the difference between two of its keys is their distance in steps.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.positions import Positions
from dotstore_plugins.text.tokens import group_bounds

#: Where else a token occurs, as bits.
IN_PROBLEM, IN_RECENT, IN_PREVIOUS, IN_NEXT = 1, 2, 4, 8
#: The number of values that those bits can take together.
COMBINATIONS = 16
#: No further back than a labelled window can show, so that long traces look like what was trained on.
_RECENT_STEPS = 8
_ROW_BITS = 30
_ROW_MASK = (1 << _ROW_BITS) - 1

Indices = NDArray[np.intp]
Keys = NDArray[np.int64]


@dataclass(frozen=True)
class TokenHashes:
    """Some tokens, or pairs of tokens, of a batch's steps or of its problems."""

    hashes: NDArray[np.uint64]
    #: For each, the index of its step, or of its trace if it is in a problem.
    owners: Indices


class Overlap:
    """Finds where else in its trace each token of a batch occurs."""

    def __init__(self, positions: Positions) -> None:
        self._step_rows = np.arange(len(positions.traces)) + positions.traces + 1
        self._problem_rows = np.cumsum(positions.sizes + 1) - positions.sizes - 1
        #: Adding the trace's number to a hash keeps traces apart, and changes no collision within one.
        self._step_keys = (positions.traces << _ROW_BITS) + self._step_rows
        self._problem_keys = (np.arange(len(positions.sizes)) << _ROW_BITS) + self._problem_rows
        #: For a step's row, how many steps back count as recent. For a problem's, how many steps follow it.
        rows = len(positions.traces) + len(positions.sizes)
        self._reach, self._span = np.zeros(rows, dtype=np.uint64), np.zeros(rows, dtype=np.int64)
        self._reach[self._step_rows] = np.minimum(positions.behind, _RECENT_STEPS)
        self._span[self._problem_rows] = positions.sizes

    def of_each(self, in_steps: TokenHashes, in_problems: TokenHashes) -> NDArray[np.uint8]:
        """The bits above for each of `in_steps`."""
        keys = self._keys(in_steps, in_problems)
        # Sorting with the index in place of the row is much quicker than `argsort`.
        order = keys & ~_ROW_MASK
        order |= np.arange(len(keys))
        order.sort()
        order &= _ROW_MASK
        _, bits, counts = self._runs(keys.take(order))
        overlaps = np.empty(len(keys), dtype=np.uint8)
        overlaps[order] = bits.repeat(counts)
        return overlaps[len(in_problems.hashes) :]

    def counted(self, in_steps: TokenHashes, in_problems: TokenHashes) -> NDArray[np.float32]:
        """For each step and combination of the bits above, how many of `in_steps` have it."""
        keys = self._keys(in_steps, in_problems)
        keys.sort()
        cells, bits, counts = self._runs(keys)
        cells *= COMBINATIONS
        cells += bits
        tallies = np.bincount(cells, counts, len(self._reach) * COMBINATIONS).astype(np.float32)
        return tallies.reshape(-1, COMBINATIONS).take(self._step_rows, axis=0)

    def _keys(self, in_steps: TokenHashes, in_problems: TokenHashes) -> Keys:
        keys = np.concatenate([in_problems.hashes, in_steps.hashes]).view(np.int64)
        keys &= ~_ROW_MASK
        keys[: len(in_problems.hashes)] += self._problem_keys.take(in_problems.owners)
        keys[len(in_problems.hashes) :] += self._step_keys.take(in_steps.owners)
        return keys

    def _runs(self, keys: Keys) -> tuple[Indices, NDArray[np.uint8], Indices]:
        """For each run of equal keys, which is one token in one row: its row, its bits and its length."""
        edges = group_bounds(keys)
        keys = keys.take(edges[:-1])
        rows = keys & _ROW_MASK

        # A problem's token marks the runs from its own to its last in that trace. The marked and unmarked
        # stretches alternate, so the odd ones get the bit.
        given = np.flatnonzero((self._span > 0).take(rows))
        ends = np.searchsorted(keys, keys[given] + self._span[rows[given]], side="right")
        turns = np.diff(np.stack([given, ends], axis=1).ravel(), prepend=0, append=len(keys))
        bits = (np.arange(len(turns)) & IN_PROBLEM).astype(np.uint8).repeat(turns)

        gaps = (keys[1:] - keys[:-1]).view(np.uint64)
        recent = gaps <= self._reach.take(rows[1:])
        adjacent = (recent & (gaps == 1)).view(np.uint8)
        bits[1:] |= recent.view(np.uint8) * np.uint8(IN_RECENT) | adjacent * np.uint8(IN_PREVIOUS)
        bits[:-1] |= adjacent * np.uint8(IN_NEXT)
        return rows, bits, np.diff(edges)
