import pytest

import dotstore

SOLUTIONS = [
    {"source": "a", "steps": ["6 * 7 = 42", "42 + 8 = 51", "So 51."], "first_wrong_step": 2},
    {"source": "a", "steps": ["We add 6 and 7.", "6 + 7 = 14"], "first_wrong_step": 1},
    {"source": "a", "steps": ["We add 6 and 7.", "6 + 7 = 13"], "first_wrong_step": 1},
    {"source": "a", "steps": ["We divide.", "8 / 2 = 4"], "first_wrong_step": 1},
    {"source": "b", "steps": ["6 * 7 = 42"], "first_wrong_step": None},
    {"source": "b", "steps": ["6 * 7 = 43"], "first_wrong_step": None},
]


def test_arithmetic_is_scored_by_solution_and_by_step(write):
    report = dotstore.evaluate(write(SOLUTIONS))["wrong_steps"]
    sources = report.pop("per_source")
    assert report == {
        "analyzer": "arithmetic",
        "wrong": 4,
        "right": 2,
        "marked": 3,
        "precision": 2 / 3,
        "recall": 2 / 4,
        "false_alarms": 1 / 2,
        "step_precision": 1 / 3,
        "step_recall": 1 / 4,
        "fixed_step_precision": 1 / 3,
    }
    assert (sources["a"]["precision"], sources["a"]["false_alarms"], sources["b"]["recall"]) == (
        1,
        None,
        None,
    )


def test_any_plugin_can_be_scored(write):
    class Suspicious:
        @dotstore.hookimpl
        def dotstore_analyzers(self):
            return [dotstore.Analyzer("first", "1", lambda trace: [dotstore.Status(1, "invalidated")])]

    report = dotstore.evaluate(write(SOLUTIONS), analyzer="first", plugins=[Suspicious()])["wrong_steps"]
    assert (report["recall"], report["step_recall"], report["false_alarms"]) == (1, 3 / 4, 1)


def test_divergence_is_given_the_reference(write):
    row = {
        "problem": "Six boxes hold 7 eggs each, and 8 eggs break. How many are left?",
        "steps": ["There are 6 * 7 = 42 eggs.", "With the broken ones, 42 + 8 = 50.", "A: 50"],
        "reference": "6 * 7 = 42 eggs\n42 - 8 = 34",
        "first_wrong_step": 2,
    }
    assert dotstore.evaluate(write([row]), analyzer="divergence")["wrong_steps"]["step_recall"] == 1


def test_only_the_test_split_is_scored_unless_asked(write):
    path = write([row | {"split": "test" if row["source"] == "b" else "train"} for row in SOLUTIONS])
    assert dotstore.evaluate(path)["wrong_steps"]["wrong"] == 0
    assert dotstore.evaluate(path, split="all")["wrong_steps"]["wrong"] == 4


def test_the_command_prints_a_row_for_each_source(cli, write):
    lines = cli("evaluate", write(SOLUTIONS), "--analyzer", "arithmetic", "--format", "markdown").output
    assert "| all | 4 | 2 | 3 | 0.667 | 0.500 |" in lines and "| b | 0 | 2 | 1 | 0.000 |" in lines


def test_a_stores_annotations_serve_as_labels(cli, store, write):
    store.ingest(write([{"reasoning": "We multiply. So 6 * 7 = 43."}, {"reasoning": "So 6 * 7 = 42."}]))
    for trace_id, step in (1, 1), (1, 2), (2, None):
        store.annotate(trace_id, {"first_wrong_step": step})
    report = cli.json("evaluate", "--annotations")["wrong_steps"]
    assert (report["wrong"], report["right"], report["step_recall"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"steps": ["a"], "first_wrong_step": 0}, "from 1 to 1, not 0"),
        ({"steps": ["a"], "first_wrong_step": True}, "from 1 to 1, not True"),
        ({"steps": "a", "first_wrong_step": 1}, "no list of texts"),
        ({"steps": ["a"]}, "no first_wrong_step"),
    ],
)
def test_a_bad_row_is_named(write, row, cause):
    with pytest.raises(dotstore.ReadError, match=f"line 2: .*{cause}"):
        dotstore.evaluate(write([SOLUTIONS[0], row]))
