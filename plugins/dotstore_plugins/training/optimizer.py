"""Gradient descent on the network: one minibatch forward and back, with dropout."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.classifiers.features import Indices
from dotstore_plugins.classifiers.network import GROUPS, Floats, sigmoid, softmax

STEP_SIZE, HIDDEN_SIZE = 32, 128
_RATE, _EMBEDDING_RATE = 0.003, 0.18
_DROPOUT, _GROUP_DROPOUT, _WEIGHT_DECAY = 0.1, 0.1, 0.12
#: The weight in the loss of the labels as a set, and of the main label guessed from the step alone.
_SET_LOSS, _ALONE_LOSS = 0.3, 0.3


@dataclass(frozen=True)
class Minibatch:
    """Some labelled steps, with every step that they can see."""

    #: Sparse, a row for each step seen and a column for each of `embedding_rows`. Dropout has been applied.
    counts: Any
    embedding_rows: Indices
    measures: Floats
    #: Sparse. It picks each labelled step's groups of neighbours out of the steps seen.
    context: Any
    #: For each labelled step: its place among the steps seen, its main label, all its labels, and its weight.
    own: Indices
    main: Floats
    among: Floats
    weights: Floats


def random_weights(features: int, measures: int, labels: int, rng: np.random.Generator) -> dict[str, Floats]:
    def matrix(inputs: int, outputs: int) -> Floats:
        return rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)

    return {
        "embeddings": np.zeros((features, STEP_SIZE), dtype=np.float32),
        "measures": matrix(measures, STEP_SIZE) * np.float32(0.3),
        "step_bias": np.full(STEP_SIZE, 0.1, dtype=np.float32),
        "hidden": matrix(GROUPS * STEP_SIZE, HIDDEN_SIZE),
        "hidden_bias": np.zeros(HIDDEN_SIZE, dtype=np.float32),
        "output": matrix(HIDDEN_SIZE + STEP_SIZE, 2 * labels),
        "output_bias": np.zeros(2 * labels, dtype=np.float32),
        "alone": matrix(STEP_SIZE, labels),
    }


class Optimizer:
    """AdamW for the dense layers, and Adagrad by rows for the embeddings, of which a batch touches few."""

    def __init__(self, weights: dict[str, Floats], rng: np.random.Generator) -> None:
        self.weights = weights
        self._rng = rng
        self._updates = 0
        dense = {name: values for name, values in weights.items() if name != "embeddings"}
        self._means = {name: np.zeros_like(values) for name, values in dense.items()}
        self._squares = {name: np.zeros_like(values) for name, values in dense.items()}
        self._row_squares = np.ones(len(weights["embeddings"]), dtype=np.float32)

    def update(self, batch: Minibatch, pace: float) -> None:
        """Take one step, at `pace` times the full learning rate."""
        gradients = self._gradients(batch)
        rows, gradient = batch.embedding_rows, gradients.pop("embeddings")
        self._row_squares[rows] += np.einsum("ij,ij->i", gradient, gradient)
        rates = pace * _EMBEDDING_RATE / np.sqrt(self._row_squares[rows])
        self.weights["embeddings"][rows] -= gradient * rates[:, None]
        self._updates += 1
        for name, gradient in gradients.items():
            self._means[name] += 0.1 * (gradient - self._means[name])
            self._squares[name] += 0.01 * (gradient * gradient - self._squares[name])
            spread = np.sqrt(self._squares[name] / (1 - 0.99**self._updates)) + 1e-6
            self.weights[name] -= (
                pace * _RATE * (self._means[name] / spread + _WEIGHT_DECAY * self.weights[name])
            )

    def _gradients(self, batch: Minibatch) -> dict[str, NDArray[Any]]:
        weights, own = self.weights, batch.own
        steps = batch.counts @ weights["embeddings"].take(batch.embedding_rows, axis=0)
        measures = batch.measures * self._dropout(batch.measures.shape, _DROPOUT)
        steps += measures @ weights["measures"] + weights["step_bias"]
        step_gates = self._dropout(steps.shape, _DROPOUT) * (steps > 0)
        active = steps * step_gates
        group_gates = self._dropout((len(own), GROUPS), _GROUP_DROPOUT)
        group_gates[:, 0] = 1
        group_gates = group_gates.reshape(-1, 1)
        context = ((batch.context @ active) * group_gates).reshape(len(own), -1)
        hidden = context @ weights["hidden"] + weights["hidden_bias"]
        hidden_gates = self._dropout(hidden.shape, _DROPOUT) * (hidden > 0)
        last = np.hstack([hidden * hidden_gates, steps[own]])
        main, among = np.hsplit(last @ weights["output"] + weights["output_bias"], 2)

        d_scores = np.hstack([softmax(main) - batch.main, _SET_LOSS * (sigmoid(among) - batch.among)])
        d_scores *= batch.weights
        d_alone = _ALONE_LOSS * (softmax(active[own] @ weights["alone"]) - batch.main) * batch.weights
        d_last = d_scores @ weights["output"].T
        d_hidden = d_last[:, :HIDDEN_SIZE] * hidden_gates
        d_steps = batch.context.T @ ((d_hidden @ weights["hidden"].T).reshape(-1, STEP_SIZE) * group_gates)
        d_steps[own] += d_alone @ weights["alone"].T
        d_steps *= step_gates
        d_steps[own] += d_last[:, HIDDEN_SIZE:]
        return {
            "embeddings": batch.counts.T @ d_steps,
            "measures": measures.T @ d_steps,
            "step_bias": d_steps.sum(axis=0),
            "hidden": context.T @ d_hidden,
            "hidden_bias": d_hidden.sum(axis=0),
            "output": last.T @ d_scores,
            "output_bias": d_scores.sum(axis=0),
            "alone": active[own].T @ d_alone,
        }

    def _dropout(self, shape: tuple[int, ...], rate: float) -> Floats:
        return (self._rng.random(shape, dtype=np.float32) >= rate) * np.float32(1 / (1 - rate))
