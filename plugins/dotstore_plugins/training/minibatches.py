"""Labelled windows as minibatches for gradient descent."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore import Trace, Window, import_extra
from dotstore_plugins.classifiers import network
from dotstore_plugins.classifiers.features import Features, Indices, extract
from dotstore_plugins.training.optimizer import Minibatch

#: How often a window is shown as it is, without its problem, as if it were a whole trace, and as lone steps.
#: The model meets all four in use.
_VIEW_SHARES = (0.65, 0.15, 0.12, 0.08)
_RUN_STEPS, _BATCH_RUNS = 16, 16
_MOST_FEATURES = 2**16 - 1
#: A feature must occur in this many runs, in a training set of at least `_MANY_RUNS`.
_LEAST_RUNS, _MANY_RUNS = 3, 300
#: The share of the main label's target that a second label gets.
_SECOND_LABEL = 0.2


class TrainingSet:
    """The features of every window in each of its four views.

    Labelled steps are cut into short runs that are shuffled whole, as neighbours share most of their work.
    """

    def __init__(self, windows: Sequence[Window], weights: Sequence[float], labels: Sequence[str]) -> None:
        self._sparse = import_extra("scipy.sparse", "train")
        views = [_views(window) for window in windows]
        self._features = extract([trace for view in zip(*views, strict=True) for trace in view])
        sizes = np.array([[len(trace.nodes) for trace in view] for view in views]).T
        ends = np.cumsum(sizes).reshape(sizes.shape)
        steps = [
            (number, index - len(window.texts), names)
            for number, window in enumerate(windows)
            for index, names in enumerate(window.labels or ())
            if names
        ]
        owners = np.array([step[0] for step in steps])
        #: For each view and labelled step, its row in the features.
        self._rows = ends[:, owners] + np.array([step[1] for step in steps])
        self._among = np.array([[label in step[2] for label in labels] for step in steps], dtype=np.float32)
        self._main = self._among * np.float32(_SECOND_LABEL)
        self._main[np.arange(len(steps)), [labels.index(step[2][0]) for step in steps]] = 1
        self._main /= self._main.sum(axis=1, keepdims=True)
        self._weights = np.array(weights, dtype=np.float32)[owners, None]
        place = np.arange(len(steps)) - np.searchsorted(owners, owners)
        self._runs = np.split(np.arange(len(steps)), np.flatnonzero(place % _RUN_STEPS == 0)[1:])
        self._measures = np.hstack([self._features.measures, self._features.present])
        self._neighbours = network.neighbours(self._features)

    @property
    def measure_count(self) -> int:
        return int(self._measures.shape[1])

    @property
    def batch_count(self) -> int:
        return -(-len(self._runs) // _BATCH_RUNS)

    def common_slots(self, known: NDArray[np.int32]) -> NDArray[np.int32]:
        """`known`, then as many of the commonest other features as a model can hold."""
        seen = [np.unique(_entries(self._features, self._rows[0, run])[1]) for run in self._runs]
        slots, counts = np.unique(np.concatenate(seen), return_counts=True)
        wanted = (counts >= (_LEAST_RUNS if len(seen) >= _MANY_RUNS else 1)) & ~np.isin(slots, known)
        commonest = slots[wanted][np.argsort(-counts[wanted], kind="stable")]
        return np.concatenate([known, np.sort(commonest[: _MOST_FEATURES - len(known)])])

    def batches(self, slots: NDArray[np.int32], epochs: int, rng: np.random.Generator) -> Iterator[Minibatch]:
        size = len(self._measures)
        rows, found, values = _entries(self._features, np.arange(size))
        columns = network.slot_rows(slots)[found]
        counts = self._sparse.csr_matrix((values, (rows, columns)), shape=(size, len(slots) + 1))[:, 1:]
        for _ in range(epochs):
            for runs in np.array_split(rng.permutation(len(self._runs)), self.batch_count):
                views = rng.choice(len(_VIEW_SHARES), len(runs), p=_VIEW_SHARES)
                steps = np.concatenate([self._runs[run] for run in runs])
                views = np.repeat(views, [len(self._runs[run]) for run in runs])
                yield self._batch(counts, steps, self._rows[views, steps])

    def _batch(self, counts: Any, steps: Indices, rows: Indices) -> Minibatch:
        groups = len(self._neighbours)
        members = np.concatenate([group[:, rows] for group in self._neighbours])
        sizes = np.array([len(group) for group in self._neighbours])
        member, step = np.nonzero(members >= 0)
        group = np.repeat(np.arange(groups), sizes)[member]
        seen, places = np.unique(members[member, step], return_inverse=True)
        context = self._sparse.csr_matrix(
            ((1 / sizes[group]).astype(np.float32), (step * groups + group, places)),
            shape=(len(rows) * groups, len(seen)),
        )
        counts = counts[seen]
        used, columns = np.unique(counts.indices, return_inverse=True)
        return Minibatch(
            self._sparse.csr_matrix((counts.data, columns, counts.indptr), shape=(len(seen), len(used))),
            used,
            self._measures[seen],
            context,
            np.searchsorted(seen, rows),
            self._main[steps],
            self._among[steps],
            self._weights[steps],
        )


def _views(window: Window) -> tuple[Trace, ...]:
    trace = window.trace(context=True)
    return trace, replace(trace, problem=None), window.trace(), replace(trace, kind="graph")


def _entries(features: Features, steps: Indices) -> tuple[Indices, NDArray[np.int32], network.Floats]:
    """The step, slot and weight of every feature of `steps`, as the network sums them."""
    counts = np.minimum(features.offsets[steps + 1] - features.offsets[steps], network.MOST_TOKENS)
    tokens = np.repeat(features.offsets[steps] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
    body, frame = features.body[:, tokens], features.frame[:, steps]
    token_weights = np.repeat(network.TOKEN_WEIGHTS[counts], counts)
    return (
        np.concatenate([np.tile(np.repeat(steps, counts), len(body)), np.tile(steps, len(frame))]),
        np.concatenate([body.ravel(), frame.ravel()], dtype=np.int32),
        np.concatenate([np.tile(token_weights, len(body)), np.full(frame.size, network.FRAME_WEIGHT)]),
    )
