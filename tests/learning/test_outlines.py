import json

import pytest

import dotstore
from dotstore import Candidate, Segment, Window
from outline_samples import CHECK, CONCLUSION, PROBLEM, RIGHT, SETUP

TEXTS = tuple(f"Step {number}." for number in range(1, 21))
LABELLED = (
    Segment(1, 4, "setup"),
    Segment(5, 10, "attempt", "abandoned"),
    Segment(11, 16, "attempt", "kept"),
    Segment(17, 20, "check"),
)
GIVEN = (
    Segment(1, 3, "setup"),
    Segment(4, 5, "attempt", "abandoned"),
    Segment(6, 13, "attempt", "abandoned"),
    Segment(14, 20, "attempt", "kept"),
)


def row(**more):
    segments = [{"first": 1, "last": 3, "kind": "setup"}, {"first": 4, "last": 8, "kind": "attempt"}]
    return {"steps": [{"text": text} for text in SETUP + RIGHT], "segments": segments} | more


def written(tmp_path, *rows):
    (path := tmp_path / "traces.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_an_outline_is_scored_by_kinds_boundaries_abandoned_steps_and_first_answers():
    fixed = dotstore.Analyzer("fixed", "1", lambda _: [*GIVEN, Candidate(12, "7")])
    windows = [
        Window(TEXTS, segments=LABELLED, candidates=candidates, source=source)
        for candidates, source in (((Candidate(10, "7"),), "a"), ((Candidate(9, "7"),), "b"), ((), "b"))
    ]
    scores = dotstore.evaluate(windows, analyzer="fixed", plugins=[fixed])["outline"]
    assert scores.pop("per_source")["a"]["first_answer"] == 1
    # Step 5 can be matched with only one of steps 4 and 6, and step 14 is too far from both 11 and 17.
    assert scores == {
        "analyzer": "fixed",
        "traces": 3,
        "kind": 15 / 20,
        "boundary": 2 * 1 / (3 + 3),
        "abandoned": 2 * 6 / (6 + 10),
        "first_answer": 1 / 2,
    }


def test_the_command_scores_the_built_in_outline(cli, tmp_path):
    path = written(tmp_path, row(problem=PROBLEM, candidates=[{"step": 7, "value": 39}]))
    assert cli.json("evaluate", path)["outline"]["first_answer"] == 1
    assert "first_answer" in cli("evaluate", path).stdout


def test_training_learns_the_segments_that_it_is_given(tmp_path):
    # Unlike the shipped model's reading, so only training can give it.
    segments = [{"first": 1, "last": 5, "kind": "setup"}, {"first": 6, "last": 16, "kind": "attempt"}]
    steps = [{"text": text} for text in SETUP + RIGHT + CHECK + CONCLUSION]
    path = written(tmp_path, row(steps=steps, segments=segments, candidates=[{"step": 14, "value": "39"}]))
    model = tmp_path / "mine.npz"
    assert dotstore.train(path, model)["plugin"] == "outline"
    shipped, trained = (
        dotstore.evaluate(path, options=options)["outline"] for options in ({}, {"outline.model": str(model)})
    )
    assert shipped["kind"] < 0.6
    assert (trained["kind"], trained["boundary"]) == (1, 1)
    dotstore.train(path, again := tmp_path / "again.npz")
    assert again.read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"segments": [{"first": 1, "last": 7, "kind": "attempt"}]}, "cover 7 steps, and the trace has 8"),
        ({"segments": [{"first": 0, "last": 7, "kind": "attempt"}]}, "must start at step 1"),
        ({"segments": [{"first": 1, "last": 8, "kind": "try"}]}, "kind must be one of"),
        (
            {"segments": [{"first": 1, "last": 8, "kind": "attempt", "outcome": "won"}]},
            "outcome must be one of",
        ),
        ({"segments": [[1, 8, "attempt"]]}, "segments must be a list of objects"),
        ({"candidates": [{"step": 9, "value": "1"}]}, "step must be from 1 to 8"),
        ({"first_step": 4}, "need the whole trace"),
    ],
)
def test_a_faulty_outline_is_refused_with_its_line(tmp_path, changes, message):
    with pytest.raises(dotstore.ReadError, match=f"line 2: .*{message}"):
        dotstore.read_windows(written(tmp_path, row(), row(**changes)))


def test_training_an_outline_needs_segments(tmp_path):
    with pytest.raises(dotstore.UsageError, match="no trace has an outline"):
        dotstore.train([Window(("a",), (("CAL",),))], tmp_path / "mine.npz", name="outline")
