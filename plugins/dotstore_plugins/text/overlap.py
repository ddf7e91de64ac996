"""Which tokens a step shares with its problem and the rest of its trace. This tells recalling from deriving.

Texts are numbered in rows: a trace's problem, then each of its steps. An occurrence of a token is one integer key,
with the token's hash in the high bits and the row in the low bits. Sorting the keys brings a token's occurrences
together, and the difference between two of its keys is their distance in steps.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.positions import Positions
from dotstore_plugins.text.tokens import group_bounds

#: Where else a token occurs, as bits. The two of `LAST_SEEN` hold one of the three values after it, or 0.
IN_PROBLEM, LAST_SEEN, IN_NEXT, IN_ENDING = 1, 6, 8, 16
LONG_AGO, RECENTLY, JUST_BEFORE = 2, 4, 6
#: The number of values that the bits below `IN_ENDING` can take together.
COMBINATIONS = 16
_RECENT_STEPS = 8
#: A trace's last steps, which most often hold its answer.
_ENDING_STEPS = 2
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
        rows = len(positions.traces) + len(positions.sizes)
        #: For a step's row, how many steps lie before and after it. For a problem's, how many steps it has.
        self._behind, self._ahead = np.zeros((2, rows), dtype=np.uint64)
        self._behind[self._step_rows], self._ahead[self._step_rows] = positions.behind, positions.ahead
        self._span = np.zeros(rows, dtype=np.int64)
        self._span[self._problem_rows] = positions.sizes
        self._is_ending = np.zeros(rows, dtype=np.bool_)
        self._is_ending[self._step_rows] = positions.sees_end & (positions.ahead < _ENDING_STEPS)

    def of_each(self, in_steps: TokenHashes, in_problems: TokenHashes) -> NDArray[np.uint8]:
        """The bits above for each of `in_steps`."""
        step_keys, problem_keys = self._keys(in_steps, in_problems)
        # The keys must start in the order of their rows, since tokens of two traces can have the same high bits.
        places = np.searchsorted(step_keys & _ROW_MASK, self._problem_rows).take(in_problems.owners)
        keys = np.insert(step_keys, places, problem_keys)
        # Sorting with the index in place of the row is much quicker than `argsort`.
        order = keys & ~_ROW_MASK
        order |= np.arange(len(keys))
        order.sort()
        order &= _ROW_MASK
        keys, rows, counts = _runs(keys.take(order))
        bits = self._bits(keys, rows) | self._in_ending(keys, rows) * np.uint8(IN_ENDING)
        overlaps = np.empty(len(order), dtype=np.uint8)
        overlaps[order] = bits.repeat(counts)
        return np.delete(overlaps, places + np.arange(len(places)))

    def counted(self, in_steps: TokenHashes, in_problems: TokenHashes) -> NDArray[np.float32]:
        """For each step and combination of the bits below `IN_ENDING`, how many of `in_steps` have it."""
        keys = np.concatenate(self._keys(in_steps, in_problems))
        keys.sort()
        keys, rows, counts = _runs(keys)
        cells = rows * COMBINATIONS
        cells += self._bits(keys, rows)
        tallies = np.bincount(cells, counts, len(self._span) * COMBINATIONS).astype(np.float32)
        return tallies.reshape(-1, COMBINATIONS).take(self._step_rows, axis=0)

    def _keys(self, in_steps: TokenHashes, in_problems: TokenHashes) -> tuple[Keys, Keys]:
        step_keys, problem_keys = (
            part.hashes.view(np.int64) & ~_ROW_MASK for part in (in_steps, in_problems)
        )
        step_keys += self._step_keys.take(in_steps.owners)
        problem_keys += self._problem_keys.take(in_problems.owners)
        return step_keys, problem_keys

    def _bits(self, keys: Keys, rows: Indices) -> NDArray[np.uint8]:
        # A problem's token marks the runs from its own to its last in that trace. The marked and unmarked
        # stretches alternate, so the odd ones get the bit.
        given = np.flatnonzero((self._span > 0).take(rows))
        ends = np.searchsorted(keys, keys[given] + self._span[rows[given]], side="right")
        turns = np.diff(np.stack([given, ends], axis=1).ravel(), prepend=0, append=len(keys))
        bits = (np.arange(len(turns)) & IN_PROBLEM).astype(np.uint8).repeat(turns)

        gaps = (keys[1:] - keys[:-1]).view(np.uint64)
        seen = gaps <= self._behind.take(rows[1:])
        recent, adjacent = (
            (seen & (gaps <= _RECENT_STEPS)).view(np.uint8),
            (seen & (gaps == 1)).view(np.uint8),
        )
        bits[1:] |= (seen.view(np.uint8) + recent + adjacent) * np.uint8(LONG_AGO)
        bits[:-1] |= adjacent * np.uint8(IN_NEXT)
        return bits

    def _in_ending(self, keys: Keys, rows: Indices) -> NDArray[np.bool_]:
        """Whether the next run that is in an ending is of the same token, in the same trace."""
        endings = np.flatnonzero(self._is_ending.take(rows))
        following = keys.take(endings).repeat(np.diff(endings, prepend=-1))
        some = slice(len(following))
        found = np.zeros(len(keys), dtype=np.bool_)
        found[some] = (following - keys[some]).view(np.uint64) <= self._ahead.take(rows[some])
        return found


def _runs(keys: Keys) -> tuple[Keys, Indices, Indices]:
    """For each run of equal keys, which is one token in one row: its key, its row and its length."""
    edges = group_bounds(keys)
    keys = keys.take(edges[:-1])
    return keys, keys & _ROW_MASK, np.diff(edges)
