"""The model's numeric inputs: how much of each kind a step holds, and how much of it is new."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.overlap import (
    COMBINATIONS,
    IN_ENDING,
    IN_NEXT,
    IN_PROBLEM,
    JUST_BEFORE,
    LAST_SEEN,
    RECENTLY,
)
from dotstore_plugins.text.positions import Positions
from dotstore_plugins.text.tokens import SYMBOL, Tokens

_BITS = np.arange(COMBINATIONS)
_IS_GIVEN, _IS_RECENT = _BITS & IN_PROBLEM > 0, _BITS & LAST_SEEN >= RECENTLY
#: For each combination of overlap bits, whether the token is in neither the problem nor a recent step.
IS_NEW = ~(_IS_GIVEN | _IS_RECENT)
#: For each combination (a column), whether the token is in any earlier step, the problem, a recent step, the
#: previous one and the next one, and whether it is new. The last row counts every token.
_PLACES = np.array(
    [
        _BITS & LAST_SEEN > 0,
        _IS_GIVEN,
        _IS_RECENT,
        _BITS & LAST_SEEN == JUST_BEFORE,
        _BITS & IN_NEXT > 0,
        IS_NEW,
        _BITS >= 0,
    ],
    dtype=np.float32,
)
#: With this many steps behind, the model takes it that it has seen enough to tell what is new.
_LONG_HISTORY = 36


def measure(
    tokens: Tokens,
    positions: Positions,
    steps: NDArray[np.intp],
    is_number: NDArray[np.bool_],
    overlaps: NDArray[np.uint8],
    phrase_tallies: NDArray[np.float32],
) -> NDArray[np.float32]:
    """A row for each step. `steps`, `is_number` and `overlaps` are of the tokens that carry its content."""
    counts = tokens.counts
    size = len(counts)
    overlaps, in_ending = overlaps % COMBINATIONS, overlaps >= IN_ENDING
    cells = steps * (2 * COMBINATIONS)
    cells += is_number * np.uint8(COMBINATIONS) + overlaps
    tallies = (
        np.bincount(cells, minlength=size * 2 * COMBINATIONS)
        .astype(np.float32)
        .reshape(size, 2 * COMBINATIONS)
    )
    at = np.flatnonzero(is_number)
    numbers = np.bincount(steps[at], minlength=size)
    symbols, capitals = (
        np.bincount(tokens.steps.take(np.flatnonzero(flags)), minlength=size)
        for flags in (tokens.kinds == SYMBOL, tokens.capitals)
    )
    kinds = np.stack([counts - numbers - symbols, numbers, symbols])
    # A step's last number is usually its result.
    last = at[np.diff(steps[at], append=-1) != 0]
    results = np.zeros((len(_PLACES) + 1, size), dtype=np.float32)
    results[:, steps[last]] = np.vstack([in_ending[last], _PLACES[:, overlaps[last]]])
    shares = [
        _shares(part) for part in (tallies[:, :COMBINATIONS], tallies[:, COMBINATIONS:], phrase_tallies)
    ]
    of_whole_trace: list[NDArray[Any]] = [
        *(part[:1] for part in shares),
        results[:2],
        2 * np.bincount(steps[in_ending], minlength=size)[None] / (np.bincount(steps, minlength=size) + 0.5),
        np.sqrt(np.minimum(positions.behind, _LONG_HISTORY))[None] / 3,
        positions.sees_end[None],
    ]
    of_neighbours = [*(part[1:] for part in shares), results[2:]]
    own = [2 * kinds / (counts + 1), 2 * capitals / (kinds[:1] + 1)]
    # Those of the whole trace come first, as a model of format 1 has weights only for the rest.
    return np.concatenate([*of_whole_trace, *of_neighbours, *own], dtype=np.float32).T


def _shares(tallies: NDArray[np.float32]) -> NDArray[np.float32]:
    """The share of each step's tokens that is in each place or new, then how many are new and in all."""
    counts = _PLACES @ tallies.T  # Whole numbers, so exact in any order.
    return np.vstack([2 * counts[:-1] / (counts[-1] + 0.5), np.minimum(np.sqrt(counts[-2:]) / 3, 3)])
