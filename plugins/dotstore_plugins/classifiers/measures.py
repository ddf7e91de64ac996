"""The model's numeric inputs: how much of each kind a step holds, and how much of it is new."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.overlap import COMBINATIONS, IN_NEXT, IN_PREVIOUS, IN_PROBLEM, IN_RECENT
from dotstore_plugins.text.tokens import SYMBOL, Tokens

_BITS = np.arange(COMBINATIONS)
#: For each combination of overlap bits (a column), whether a token with it is in the problem, a recent step,
#: the previous one and the next one, and whether it is new. The last row counts every token.
_PLACES = np.array(
    [
        *(_BITS & place > 0 for place in (IN_PROBLEM, IN_RECENT, IN_PREVIOUS, IN_NEXT)),
        _BITS & (IN_PROBLEM | IN_RECENT) == 0,
        _BITS >= 0,
    ],
    dtype=np.float32,
)


def measure(
    tokens: Tokens,
    steps: NDArray[np.intp],
    is_number: NDArray[np.bool_],
    overlaps: NDArray[np.uint8],
    phrase_tallies: NDArray[np.float32],
) -> NDArray[np.float32]:
    """A row for each step. `steps`, `is_number` and `overlaps` are of the tokens that carry its content."""
    counts = tokens.counts
    size = len(counts)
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
    results = np.zeros((len(_PLACES), size), dtype=np.float32)
    results[:, steps[last]] = _PLACES[:, overlaps[last]]
    rows: list[NDArray[Any]] = [
        *_shares(tallies[:, :COMBINATIONS]),
        *_shares(tallies[:, COMBINATIONS:]),
        *_shares(phrase_tallies),
        results,
        2 * kinds / (counts + 1),
        2 * capitals / (kinds[:1] + 1),
    ]
    return np.concatenate(rows, dtype=np.float32).T


def _shares(tallies: NDArray[np.float32]) -> list[NDArray[np.float32]]:
    """The share of each step's tokens that is in each place or new, then how many are new and in all."""
    counts = _PLACES @ tallies.T  # Whole numbers, so exact in any order.
    return [2 * counts[:-1] / (counts[-1] + 0.5), np.minimum(np.sqrt(counts[-2:]) / 3, 3)]
