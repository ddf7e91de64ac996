"""Fit the scorer to labelled windows. The same windows give the same weights.

Boosted trees and a network learn from the labels. The scorer then learns to imitate their blend, also on
copies of the windows with steps left out. It ends up more accurate than if it had learnt from the labels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

import dotstore
from dotstore_plugins.analyzers.dependencies.pairs import UNIT, FeatureMatrix, Pairs, candidate_pairs
from dotstore_plugins.analyzers.dependencies.scorer import SCALE, Matrix, Scorer
from dotstore_plugins.analyzers.dependencies.steps import Mask, describe_steps

_HIDDEN = 32
_COPIES, _LEFT_OUT = 6, 0.25
_TREES_SHARE = 0.65
_ROWS = 8192


def fit(windows: Sequence[dotstore.Window]) -> Scorer:
    windows = [window for window in windows if window.depends_on is not None]
    traces = _classified([window.trace() for window in windows])
    pairs = candidate_pairs(describe_steps(traces))
    edges = _labelled_edges(windows)
    is_edge = np.array([pair in edges for pair in zip(pairs.src.tolist(), pairs.dst.tolist(), strict=True)])
    if is_edge.all() or not is_edge.any():
        raise dotstore.UsageError("too few labels: give more steps, each with its `depends_on`")
    labelled = _inputs(pairs)
    teacher = _fit_teacher(_scaled(labelled), is_edge)
    inputs = np.vstack([labelled, _inputs(candidate_pairs(describe_steps(list(_thinned(traces)))))])
    odds = np.concatenate([teacher(_scaled(part)) for part in np.array_split(inputs, _parts(inputs))])
    return _rounded(_fit_student(inputs, odds), pairs.features.shape[1])


def _sklearn(module: str) -> ModuleType:
    return dotstore.import_extra(f"sklearn.{module}", "train")


def _classified(traces: Sequence[dotstore.Trace]) -> list[dotstore.Trace]:
    results = dotstore.run_plugin("classifier", traces)
    return [
        replace(trace, step_types=found.main_labels()) for trace, found in zip(traces, results, strict=True)
    ]


def _labelled_edges(windows: Sequence[dotstore.Window]) -> set[tuple[int, int]]:
    """As indexes into the steps of all windows, end to end."""
    edges: set[tuple[int, int]] = set()
    first = 0
    for window in windows:
        for index, earlier in enumerate(window.depends_on or ()):
            edges.update((first + number - 1, first + index) for number in earlier)
        first += len(window.texts)
    return edges


def _thinned(traces: Sequence[dotstore.Trace]) -> Iterator[dotstore.Trace]:
    random = np.random.default_rng(0)
    for _ in range(_COPIES):
        for trace in traces:
            yield replace(trace, nodes=[node for node in trace.nodes if random.random() > _LEFT_OUT])


def _inputs(pairs: Pairs) -> FeatureMatrix:
    return np.hstack([pairs.features, pairs.step_features[pairs.src], pairs.step_features[pairs.dst]])


def _scaled(inputs: FeatureMatrix) -> Matrix:
    return inputs.astype(np.float32) / np.float32(UNIT)


def _parts(inputs: FeatureMatrix) -> int:
    return len(inputs) // _ROWS + 1


def _network(kind: str, rows: int, penalty: float) -> Any:
    return getattr(_sklearn("neural_network"), kind)(
        hidden_layer_sizes=(_HIDDEN,),
        alpha=penalty,
        batch_size=min(256, rows),
        learning_rate_init=0.002,
        random_state=np.random.RandomState(0),
    )


def _fit_teacher(inputs: Matrix, is_edge: Mask) -> Callable[[Matrix], Matrix]:
    """A function from inputs to log-odds."""
    trees = _sklearn("ensemble").HistGradientBoostingClassifier(
        max_iter=250,
        learning_rate=0.05,
        max_features=0.15,
        min_samples_leaf=min(30, len(inputs) // 20 + 1),
        l2_regularization=5,
        early_stopping=False,
        random_state=0,
    )
    trees.fit(inputs, is_edge)
    network = _network("MLPClassifier", len(inputs), penalty=0.05)
    for _ in range(_epochs(len(inputs), 12)):
        network.partial_fit(inputs, is_edge, classes=[False, True])

    def log_odds(rows: Matrix) -> Matrix:
        no, yes = np.log(network.predict_proba(rows) + 1e-4).T
        blend: Matrix = _TREES_SHARE * trees.decision_function(rows) + (1 - _TREES_SHARE) * (yes - no)
        return blend.astype(np.float32)

    return log_odds


def _epochs(rows: int, usual: int) -> int:
    """A small set needs more passes, to get enough updates."""
    return max(usual, min(200, 100_000 // rows))


def _fit_student(inputs: FeatureMatrix, odds: Matrix) -> list[Matrix]:
    """The network's weights and biases, averaged over its last passes."""
    network = _network("MLPRegressor", len(inputs), penalty=0.005)
    random = np.random.default_rng(0)
    history = []
    for _ in range(_epochs(len(inputs), 12)):
        for rows in np.array_split(random.permutation(len(inputs)), _parts(inputs)):
            network.partial_fit(_scaled(inputs[rows]), odds[rows])
            history.append([layer.copy() for layer in (*network.coefs_, *network.intercepts_)])
    return [np.mean(layers, axis=0) for layers in zip(*history[-len(history) // 4 :], strict=True)]


def _rounded(layers: Sequence[Matrix], pair_width: int) -> Scorer:
    hidden, output, bias, output_bias = layers
    src, dst = np.split(np.rint(hidden[pair_width:] * SCALE), 2)
    return Scorer(
        pair=np.rint(hidden[:pair_width] * SCALE),
        src=src,
        dst=dst,
        bias=np.rint(bias * UNIT * SCALE),
        output=np.rint(output[:, 0] * SCALE),
        output_bias=np.rint(output_bias * UNIT * SCALE * SCALE),
    )
