import random

import pytest

import dotstore

WORDS = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in "lmnprs"]
SETS = "model = 'a'", "model = 'b'"


@pytest.fixture
def ingested(scratch_store, write):
    def make(problems, samples, extra):
        """Each problem has words of its own. `extra(model, problem)` ends each of its traces."""
        rng = random.Random(0)
        records = [
            {
                "model": model,
                "problem": f"p{n}",
                "steps": [" ".join(rng.choices(WORDS, k=20)), extra(model, n)],
            }
            for model in "ab"
            for n in problems[model]
            for _ in range(samples)
        ]
        scratch_store.ingest(write(records), without="all")
        return scratch_store

    return make


@pytest.mark.parametrize(("problems", "samples"), [(40, 1), (2, 20)])
def test_a_planted_phrase_is_the_one_that_is_found(ingested, problems, samples):
    store = ingested(
        dict.fromkeys("ab", range(problems)),
        samples,
        lambda model, _: "Let me verify." if model == "b" else "So 7.",
    )
    rows = dotstore.drift_words(store, *SETS)
    assert {(row["phrase"], row["a"], row["b"], row["traces_b"]) for row in rows} == {
        ("let me verify", 0, 1, 40),
        ("so", 1, 0, 0),
    }


def test_the_words_of_a_much_sampled_problem_are_no_change(ingested):
    store = ingested({"a": range(8), "b": range(8, 16)}, 30, lambda _, n: f"About {WORDS[n]}x.")
    assert dotstore.drift_words(store, *SETS) == []


def test_a_phrase_counts_once_in_a_trace(ingested):
    store = ingested(
        dict.fromkeys("ab", range(30)), 1, lambda model, n: "wait " * (999 if (model, n) == ("b", 0) else 1)
    )
    assert dotstore.drift_words(store, *SETS) == []


def test_the_command_lists_them_and_can_fail_on_them(cli, store, write):
    records = [{"model": "ab"[n % 2], "reasoning": ["Fine.", "Hmm."][n % 2]} for n in range(40)]
    store.ingest(write(records), without="all")
    rows = cli.json("drift", "--words", "--a", SETS[0], "--b", SETS[1], "--fail-on-change", code=1)
    assert [(row["phrase"], row["difference"]) for row in rows] == [("fine", -1), ("hmm", 1)]
