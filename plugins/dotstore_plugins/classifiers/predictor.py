"""The pass from features to probabilities.

A step's features are summed into one small vector. A hidden layer then reads that vector beside those of the
step's neighbours. Weights are 8-bit whole numbers and activations are rounded to a grid, so every sum is
exact: a step gets the same label whatever its batch, BLAS library or number of threads.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.classifiers.features import Features
from dotstore_plugins.classifiers.network import (
    FRAME_WEIGHT,
    MATRICES,
    MOST_TOKENS,
    TOKEN_WEIGHTS,
    Floats,
    Network,
    neighbours,
    sigmoid,
    slot_rows,
    softmax,
)
from dotstore_plugins.text.tokens import mix

# float32 holds every sum of up to 516 products of a weight (at most 127) and an activation (at most 255).
_GRID, _LARGEST = np.float32(32), np.float32(255)
#: Steps, and embeddings, that are worked on at once: few enough to stay in the processor's cache.
_BLOCK, _GATHERED = 512, 16000
#: An int16 holds the sum of this many weights.
_SHORT_SUM = 2**15 // 128


class Predictor:
    """A network laid out for speed. Activations are kept multiplied by `_GRID`, a power of two, which is exact."""

    def __init__(self, network: Network) -> None:
        self.network = network
        arrays = network.arrays
        self._rows = slot_rows(network.slots)
        self._embeddings = np.pad(arrays["embeddings"], ((1, 0), (0, 0)))
        self._matrices = {name: arrays[name].astype(np.float32) for name in MATRICES[1:]}
        vectors = {name: arrays[name] for name in ("measures_scale", "hidden_scale")}
        vectors |= {name: arrays[name] * _GRID for name in ("embeddings_scale", "step_bias", "hidden_bias")}
        vectors |= {"output_scale": arrays["output_scale"] / _GRID, "output_bias": arrays["output_bias"]}
        # Repeated for each step of a block, as numpy is slow to broadcast along a short axis.
        self._vectors = {name: np.tile(vector, (_BLOCK, 1)) for name, vector in vectors.items()}

    def probabilities(self, features: Features) -> tuple[Floats, Floats]:
        """For each step and label: that it is the main label, and that it is one of the step's labels."""
        scores = _pool_repeats(self.scores(features), features)
        main, among = np.hsplit(scores / np.float32(self.network.temperature), 2)
        return softmax(main), sigmoid(among)

    def scores(self, features: Features) -> Floats:
        steps = self._steps(features)
        size, width = steps.shape
        # The last row stays zero, for the neighbours that a step lacks.
        active = np.zeros((size + 1, width), dtype=np.uint8)
        active[:-1] = np.maximum(steps, 0)
        groups = neighbours(features)
        firsts = np.stack([group[0] for group in groups], axis=1)
        scores = np.empty((size, len(self.network.arrays["output_bias"])), dtype=np.float32)
        for block, vectors in self._blocks(size):
            context = active.take(firsts[block], axis=0)
            for place, group in enumerate(groups):
                if len(group) > 1:
                    total = active.take(group[:, block], axis=0).sum(axis=0, dtype=np.uint16)
                    context[:, place] = np.rint(total / np.float32(len(group)))
            hidden = context.reshape(len(context), -1).astype(np.float32) @ self._matrices["hidden"]
            hidden *= vectors["hidden_scale"]
            hidden += vectors["hidden_bias"]
            output = _rounded(hidden, 0) @ self._matrices["output"][:-width]
            output += steps[block] @ self._matrices["output"][-width:]
            output *= vectors["output_scale"]
            np.add(output, vectors["output_bias"], out=scores[block])
        return scores

    def _steps(self, features: Features) -> Floats:
        """Each step's own vector."""
        steps, frame = self._embed_tokens(features), self._rows.take(features.frame)
        measures = _rounded(features.measures * _GRID, -_LARGEST)
        by_measure, by_class = np.vsplit(self._matrices["measures"], [measures.shape[1]])
        by_class = by_class * _GRID
        for block, vectors in self._blocks(len(steps)):
            own = steps[block]
            own += self._sum(frame[:, block]).astype(np.float32) * FRAME_WEIGHT
            own *= vectors["embeddings_scale"]
            own += vectors["step_bias"]
            measured = features.present[block].astype(np.float32) @ by_class
            measured += measures[block] @ by_measure
            measured *= vectors["measures_scale"]
            own += measured
            _rounded(own, -_LARGEST)
        return steps

    def _embed_tokens(self, features: Features) -> Floats:
        """The weighted sum of each step's embeddings. Steps of one length make a rectangle, summed at once."""
        counts = np.minimum(np.diff(features.offsets), MOST_TOKENS)
        by_length = np.argsort(counts.astype(np.int16), kind="stable")
        starts = features.offsets[by_length]
        # With a token's rows side by side, they are gathered as one value.
        rows = np.stack([self._rows.take(slots, mode="clip") for slots in features.body], axis=1)
        bounds = np.cumsum(np.bincount(counts, minlength=1)).tolist()
        sums = np.empty((len(counts), self._embeddings.shape[1]), dtype=np.float32)
        sums[: bounds[0]] = 0
        for length, (first, last) in enumerate(pairwise(bounds), 1):
            some = _GATHERED // (length * len(features.body))
            for start in range(first, last, some):
                part = slice(start, min(start + some, last))
                rectangle = rows.take(starts[part] + np.arange(length)[:, None], axis=0).transpose(2, 0, 1)
                np.multiply(
                    self._sum(rectangle.reshape(-1, part.stop - start)),
                    TOKEN_WEIGHTS[length],
                    out=sums[part],
                    dtype=np.float32,
                )
        places = np.empty_like(by_length)
        places[by_length] = np.arange(len(places))
        return sums.take(places, axis=0)

    def _sum(self, rows: NDArray[np.uint16]) -> NDArray[Any]:
        """For each column, the sum of these rows' embeddings."""
        wide_enough = np.int16 if len(rows) <= _SHORT_SUM else np.int32
        embeddings = self._embeddings.take(rows, axis=0, mode="clip")  # Clipping is quicker than checking.
        total: NDArray[Any] = np.add.reduce(embeddings, axis=0, dtype=wide_enough)
        return total

    def _blocks(self, size: int) -> Iterator[tuple[slice, dict[str, Floats]]]:
        for start in range(0, size, _BLOCK):
            stop = min(start + _BLOCK, size)
            yield slice(start, stop), {name: rows[: stop - start] for name, rows in self._vectors.items()}


predictor_of = lru_cache(maxsize=2)(Predictor)


def _pool_repeats(scores: Floats, features: Features) -> Floats:
    """Give a trace's steps their mean scores where they have the same words, right after the same lead-in or none.

    The labelled traces give such steps one type far more often than the model would by itself.
    """
    introduced_by = np.roll(features.wordings, 1) * (features.lead_in == 1)
    keys = mix(mix(introduced_by) + features.wordings) + features.positions.traces.astype(np.uint64)
    _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    repeated = np.flatnonzero(sizes.take(groups) > 1)
    repeated = repeated[np.argsort(groups.take(repeated), kind="stable")]
    sizes = sizes[sizes > 1]
    totals = np.add.reduceat(scores[repeated], np.cumsum(sizes) - sizes, dtype=np.float64)
    scores[repeated] = (totals / sizes[:, None]).repeat(sizes, axis=0)
    return scores


def _rounded(values: Floats, least: float | np.float32) -> Floats:
    """Put on the grid, in place."""
    np.rint(values, out=values).clip(least, _LARGEST, out=values)
    return values
