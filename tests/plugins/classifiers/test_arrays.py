"""The classifier's array code, against the same things worked out a step at a time."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore import Node, Trace
from dotstore_plugins.classifiers import network
from dotstore_plugins.classifiers.features import extract
from dotstore_plugins.classifiers.predictor import Predictor
from dotstore_plugins.text.overlap import (
    IN_ENDING,
    IN_NEXT,
    IN_PROBLEM,
    JUST_BEFORE,
    LONG_AGO,
    RECENTLY,
    Overlap,
    TokenHashes,
)
from dotstore_plugins.text.positions import positions_of
from dotstore_plugins.text.steps import texts_of
from dotstore_plugins.text.tokens import tokenize

words = st.lists(st.sampled_from("abcdefg"), max_size=4).map(" ".join)


def trace_of(steps, problem="", kind="chain"):
    return Trace([Node(number, text) for number, text in enumerate(steps, 1)], problem=problem, kind=kind)


def overlaps_by_hand(trace):
    said = [text.split() for text in trace.texts]
    for index, step in enumerate(said):
        before, after = (said[:index], said[index + 1 :]) if trace.kind == "chain" else ([], [])
        ending = said[-2:] if trace.kind == "chain" else []
        places = {
            IN_PROBLEM: [trace.problem.split()],
            IN_NEXT: after[:1],
            IN_ENDING: ending[max(index + len(ending) - len(said), 0) :],
        }
        last_seen = {JUST_BEFORE: before[-1:], RECENTLY: before[-8:], LONG_AGO: before}
        yield [
            sum(bit for bit, near in places.items() if any(word in s for s in near))
            + next((bits for bits, near in last_seen.items() if any(word in s for s in near)), 0)
            for word in step
        ]


@pytest.mark.slow
@given(
    st.lists(st.builds(trace_of, st.lists(words, max_size=14), words, st.sampled_from(["chain", "graph"])))
)
def test_a_token_overlaps_only_its_own_problem_and_neighbours(traces):
    # Hashes that differ by as little as the traces' numbers do, so that those of different traces collide.
    found = [
        TokenHashes(t.heads << np.uint64(30), t.steps)
        for t in map(tokenize, (texts_of(traces), [t.problem for t in traces]))
    ]
    expected = [step for trace in traces for step in overlaps_by_hand(trace)]
    overlaps = Overlap(positions_of(traces))
    assert overlaps.of_each(*found).tolist() == [bits for step in expected for bits in step]
    expected = [[bits & ~IN_ENDING for bits in step] for step in expected]
    assert [+Counter(dict(enumerate(row))) for row in overlaps.counted(*found)] == list(
        map(Counter, expected)
    )


def test_a_model_of_the_first_format_is_read_with_no_weight_on_the_newer_inputs(tmp_path):
    shipped = network.load(None)
    measures, hidden = shipped.arrays["measures"].copy(), shipped.arrays["hidden"].copy()
    older_groups = slice(5 * len(shipped.arrays["step_bias"]))
    older = {**shipped.arrays, "measures": measures[8:], "hidden": hidden[older_groups]}
    np.savez(
        tmp_path / "old.npz", format=1, labels=shipped.labels, slots=shipped.slots, temperature=1, **older
    )
    measures[:8] = hidden[older_groups.stop :] = 0
    same = replace(shipped, arrays={**shipped.arrays, "measures": measures, "hidden": hidden})
    features = extract([trace_of(["# Sums", "Add 2 and 3:", "2 + 3 = 5", "Hmm."] * 5, "What is 2 + 3?")])
    read = network.load(str(tmp_path / "old.npz"))
    assert np.array_equal(Predictor(read).scores(features), Predictor(same).scores(features))


def scores_by_hand(model, features):
    arrays, rows = model.arrays, network.slot_rows(model.slots)
    embeddings = np.pad(arrays["embeddings"], ((1, 0), (0, 0))).astype(np.int64)

    def on_grid(values):
        return np.rint(values * np.float32(32)).clip(-255, 255)

    def layer(name, *inputs):
        return np.concatenate(inputs, dtype=np.float32) @ arrays[name] * (arrays[f"{name}_scale"] / 32)

    steps = []
    for step, start in enumerate(features.offsets[:-1]):
        body = features.body[:, start : features.offsets[step + 1]][:, : network.MOST_TOKENS]
        tokens, frame = (
            embeddings[rows[slots.ravel()]].sum(axis=0).astype(np.float32)
            for slots in (body, features.frame[:, step])
        )
        own = tokens * network.TOKEN_WEIGHTS[body.shape[1]] + frame * network.FRAME_WEIGHT
        measured = layer("measures", on_grid(features.measures[step]), features.present[step] * 32)
        steps.append(on_grid(own * arrays["embeddings_scale"] + arrays["step_bias"] + measured))
    active, groups = np.maximum([*steps, steps[0] * 0], 0), network.neighbours(features)
    for step, own in enumerate(steps):
        context = (np.rint(active[group[:, step]].mean(axis=0)) for group in groups)
        hidden = np.maximum(layer("hidden", *context) + arrays["hidden_bias"], 0)
        yield layer("output", on_grid(hidden), own) + arrays["output_bias"]


@pytest.mark.slow
@pytest.mark.parametrize("saturated", [False, True])
def test_scores_are_exact_for_steps_of_any_length_in_any_block(saturated):
    model = network.load(None)
    if saturated:  # The largest sums that a model can give, scaled to stay on the grid.
        largest = {
            "embeddings": np.full_like(model.arrays["embeddings"], 127),
            "embeddings_scale": np.full_like(model.arrays["embeddings_scale"], 1 / 1024),
        }
        model = network.Network(model.labels, model.slots, {**model.arrays, **largest}, model.temperature)
    sentence = ("so it is the same , but we need to check that it is not : " * 20).split()
    lengths = [*range(200), *[9] * 500]
    features = extract([trace_of(" ".join(sentence[n % 7 :][:length]) for n, length in enumerate(lengths))])
    assert np.array_equal(Predictor(model).scores(features), list(scores_by_hand(model, features)))
