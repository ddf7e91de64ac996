"""Counts, distances and shares as the small whole numbers that the model takes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.uint8]

#: A level of this much weighs as much as a flag that is set.
UNIT = 16
# Both flatten out well within the labelled traces, so that a far longer one shows the model nothing strange.
_AMOUNTS = np.rint(np.log1p(np.arange(129)) * UNIT / 2).astype(np.uint8)
_NEARNESS = np.rint(2 * UNIT / np.sqrt(1 + np.arange(129)) - 2.8).clip(0).astype(np.uint8)


def amount(counts: NDArray[Any]) -> Levels:
    levels: Levels = _AMOUNTS.take(counts.astype(np.intp, copy=False), mode="clip")
    return levels


def nearness(distances: NDArray[np.intp]) -> Levels:
    return _NEARNESS.take(distances, mode="clip")


def share(part: NDArray[Any], whole: NDArray[Any]) -> Levels:
    levels: Levels = (part * (2 * UNIT) / (whole + 1)).astype(np.uint8)
    return levels
