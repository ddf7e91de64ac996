"""Fit the learned model to labelled windows, and calibrate its confidence."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from dotstore import STEP_TYPES, DotstoreWarning, UsageError, Window
from dotstore_plugins.classifiers.features import extract
from dotstore_plugins.classifiers.network import Network, softmax
from dotstore_plugins.classifiers.predictor import Predictor
from dotstore_plugins.training.minibatches import TrainingSet, problem_hash
from dotstore_plugins.training.optimizer import Optimizer, random_weights

_EPOCHS = 30
#: A small training set gets more epochs, enough for this many updates.
_LEAST_UPDATES = 300
_FINE_TUNING_PACE = 0.3
_EXAMPLE_WEIGHT = 2
#: One problem in this many is held out to calibrate on, if that gives enough steps to tell by.
_HELD_OUT, _LEAST_HELD_OUT_STEPS = 5, 50
_USUAL_TEMPERATURE = 1.3


def fit(windows: Sequence[Window], start: Network | None = None, calibrate: bool = True) -> Network:
    """A model trained from nothing, or onward from `start`. The same windows give the same model."""
    windows = [window for window in windows if any(window.labels or ())]
    used = {label for window in windows for step in window.labels or () for label in step}
    if not used:
        raise UsageError("no step has labels: give each step its `labels`, or train another plugin")
    labels = start.labels if start and used <= set(start.labels) else tuple(sorted(used))
    if len(labels) < 2:
        raise UsageError(f"every step is labelled {labels[0]}: training needs at least two different labels")
    if start and labels != start.labels and used & set(start.labels):
        # A mistyped correction would otherwise cost the model most of its types without a word.
        strays = ", ".join(sorted(used - set(start.labels)))
        message = f"the shipped model has no label {strays}, so the new one gives only {', '.join(labels)}"
        warnings.warn(message, DotstoreWarning, stacklevel=2)
    examples = read_examples() if set(labels) == set(STEP_TYPES) else []

    kept = [window for window in windows if not _is_held_out(window)]
    held_out = [window for window in windows if _is_held_out(window)]
    temperature = _USUAL_TEMPERATURE
    if calibrate and min(_labelled_steps(kept), _labelled_steps(held_out)) >= _LEAST_HELD_OUT_STEPS:
        temperature = _best_temperature(_train(kept, examples, labels, start), held_out)
    return replace(_train(windows, examples, labels, start), temperature=temperature)


def read_examples() -> list[Window]:
    """Short chains that fill gaps in the labelled logs. The file's head describes it."""
    windows = []
    for chain in Path(__file__).with_name("step_examples.txt").read_text(encoding="utf-8").split("\n\n")[1:]:
        problem, *lines = chain.strip().split("\n")
        steps = [line.split(" ", 1) for line in lines]
        windows.append(
            Window(
                tuple(text for _, text in steps),
                tuple(tuple(labels.split("+")) for labels, _ in steps),
                problem=problem.removeprefix("?").strip(),
            )
        )
    return windows


def _train(
    windows: Sequence[Window], examples: Sequence[Window], labels: tuple[str, ...], start: Network | None
) -> Network:
    rng = np.random.default_rng(0)
    training_set = TrainingSet(
        [*windows, *examples], [1] * len(windows) + [_EXAMPLE_WEIGHT] * len(examples), labels
    )
    slots, reliability = training_set.common_slots(start.slots if start else np.zeros(0, dtype=np.int32))
    weights = random_weights(len(slots), training_set.measure_count, len(labels), rng)
    for name, values in start.floats().items() if start else ():
        if start and (start.labels == labels or not name.startswith("output")):
            weights[name][: len(values)] = values
    pace = _FINE_TUNING_PACE if start and start.labels == labels else 1
    epochs = max(_EPOCHS, -(-_LEAST_UPDATES // training_set.batch_count))
    optimizer = Optimizer(weights, rng)
    for done, batch in enumerate(training_set.batches(slots, reliability, epochs, rng)):
        optimizer.update(batch, pace * min(1, 2 * (1 - done / (epochs * training_set.batch_count))))
    weights["embeddings"] *= reliability[:, None]
    return Network.from_floats(labels, slots, weights, temperature=1)


def _is_held_out(window: Window) -> bool:
    return problem_hash(window) % _HELD_OUT == 0


def _labelled_steps(windows: Sequence[Window]) -> int:
    return sum(bool(step) for window in windows for step in window.labels or ())


def _best_temperature(network: Network, windows: Sequence[Window]) -> float:
    """The temperature at which the right labels are likeliest."""
    scores = Predictor(network).scores(extract([window.trace(context=True) for window in windows]))
    steps = [step for window in windows for step in (*[()] * len(window.before), *(window.labels or ()))]
    scores = scores[[bool(step) for step in steps], : len(network.labels)]
    right = np.arange(len(scores)), [network.labels.index(step[0]) for step in steps if step]
    return max(
        (twentieths / 20 for twentieths in range(14, 81)),
        key=lambda temperature: np.log(softmax(scores / temperature)[right] + 1e-9).sum(),
    )
