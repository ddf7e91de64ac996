"""Labelled windows as minibatches for gradient descent."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore import Trace, Window, import_extra
from dotstore_plugins.classifiers import network
from dotstore_plugins.classifiers.features import SLOTS, Indices, extract
from dotstore_plugins.training.optimizer import Minibatch

#: How often a window is shown as it is, without its problem, as if it were a whole trace, and as lone steps.
#: The model meets all four in use.
_VIEW_SHARES = (0.65, 0.15, 0.12, 0.08)
_RUN_STEPS, _BATCH_RUNS = 16, 24
_MOST_FEATURES = 2**16 - 1
#: With at least `_MANY_PROBLEMS`, a feature must occur in this many. Rarer ones tell of a subject, not of a type.
_LEAST_PROBLEMS, _MANY_PROBLEMS = 3, 300
#: The chance that a common feature survives dropout, and the number of problems at which a feature has half of it.
_SURVIVAL, _HALF_RELIABLE = np.float32(0.28), 5
#: The share of the main label's target that a second label gets.
_SECOND_LABEL = 0.2


def problem_hash(window: Window) -> int:
    problem = window.problem or window.problem_id or window.texts[0]
    return zlib.crc32(problem.encode(errors="replace"))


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
        self._problems = np.unique(list(map(problem_hash, windows)), return_inverse=True)[1][owners]
        self._counts, self._context = self._count_matrix(), self._context_matrix()

    @property
    def measure_count(self) -> int:
        return int(self._measures.shape[1])

    @property
    def batch_count(self) -> int:
        return -(-len(self._runs) // _BATCH_RUNS)

    def common_slots(self, known: NDArray[np.int32]) -> tuple[NDArray[np.int32], network.Floats]:
        """`known`, then as many of the commonest other features as a model can hold; and how reliable each is.

        A feature that few problems have is dropped more often, so its embedding must be multiplied by its
        reliability once it is trained.
        """
        shape = self._problems.max() + 1, self._counts.shape[0]
        steps = self._sparse.csr_matrix(
            (np.ones(len(self._problems), np.float32), (self._problems, self._rows[0])), shape=shape
        )
        problems = np.bincount((steps @ self._counts).indices, minlength=SLOTS)
        problems[known] = 0
        is_large = shape[0] >= _MANY_PROBLEMS
        wanted = np.flatnonzero(problems >= (_LEAST_PROBLEMS if is_large else 1))
        added = np.sort(wanted[np.argsort(-problems[wanted], kind="stable")][: _MOST_FEATURES - len(known)])
        reliability = problems[added] / (problems[added] + _HALF_RELIABLE * is_large)
        return np.concatenate([known, added], dtype=np.int32), np.concatenate(
            [np.ones(len(known)), reliability], dtype=np.float32
        )

    def batches(
        self, slots: NDArray[np.int32], reliability: network.Floats, epochs: int, rng: np.random.Generator
    ) -> Iterator[Minibatch]:
        all_counts, survival = self._counts[:, slots], reliability * _SURVIVAL
        for _ in range(epochs):
            for runs in np.array_split(rng.permutation(len(self._runs)), self.batch_count):
                views = rng.choice(len(_VIEW_SHARES), len(runs), p=_VIEW_SHARES)
                steps = np.concatenate([self._runs[run] for run in runs])
                rows = self._rows[np.repeat(views, [len(self._runs[run]) for run in runs]), steps]
                groups = rows[:, None] * network.GROUPS + np.arange(network.GROUPS)
                seen, context = self._used_columns(self._context[groups.ravel()])
                counts = all_counts[seen]
                counts.data *= (
                    rng.random(counts.nnz, dtype=np.float32) < survival.take(counts.indices)
                ) / _SURVIVAL
                counts.eliminate_zeros()
                embedding_rows, counts = self._used_columns(counts)
                yield Minibatch(
                    counts,
                    embedding_rows,
                    self._measures[seen],
                    context,
                    np.searchsorted(seen, rows),
                    self._main[steps],
                    self._among[steps],
                    self._weights[steps],
                )

    def _count_matrix(self) -> Any:
        """A row for each step and a column for each slot, with the weights that the network sums them by."""
        features = self._features
        counts = np.minimum(np.diff(features.offsets), network.MOST_TOKENS)
        tokens = np.repeat(features.offsets[:-1] - np.cumsum(counts) + counts, counts) + np.arange(
            counts.sum()
        )

        def matrix(slots: Indices, weights: network.Floats, per_step: Indices) -> Any:
            bounds = np.concatenate([[0], np.cumsum(per_step)])
            entries = weights.repeat(per_step), slots.astype(np.int32).T.ravel(), bounds
            return self._sparse.csr_matrix(entries, shape=(len(counts), SLOTS))

        body = matrix(features.body[:, tokens], network.TOKEN_WEIGHTS[counts], counts * len(features.body))
        frame = matrix(
            features.frame,
            np.full(len(counts), network.FRAME_WEIGHT),
            np.full(len(counts), len(features.frame)),
        )
        return body + frame

    def _context_matrix(self) -> Any:
        """A row for each step's each group of neighbours, which averages its members."""
        groups = network.neighbours(self._features)
        members, sizes = np.concatenate(groups), np.array([len(group) for group in groups])
        member, step = np.nonzero(members >= 0)
        group, size = np.repeat(np.arange(len(groups)), sizes)[member], members.shape[1]
        entries = (1 / sizes[group]).astype(np.float32), (step * len(groups) + group, members[member, step])
        return self._sparse.csr_matrix(entries, shape=(size * len(groups), size))

    def _used_columns(self, matrix: Any) -> tuple[Indices, Any]:
        """The columns that are not empty, and the matrix of those alone."""
        is_used = np.zeros(matrix.shape[1], dtype=np.bool_)
        is_used[matrix.indices] = True
        used, places = np.flatnonzero(is_used), np.empty(matrix.shape[1], dtype=np.int32)
        places[used] = np.arange(len(used))
        entries = matrix.data, places.take(matrix.indices), matrix.indptr
        return used, self._sparse.csr_matrix(entries, shape=(matrix.shape[0], len(used)))


def _views(window: Window) -> tuple[Trace, ...]:
    trace = window.trace(context=True)
    return trace, replace(trace, problem=None), window.trace(), replace(trace, kind="graph")
