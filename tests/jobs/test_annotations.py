import json

import pytest

import dotstore
from jobs.logs import chain, write
from jobs.rows import column, count, tuples, value


@pytest.fixture(autouse=True)
def four_traces(store, log):
    records = [chain(1, correct=True), chain(1), chain(2), chain(1, model="n")]
    store.ingest(write(log, records), classifier="rules")


@pytest.fixture
def load(cli, tmp_path):
    def annotate(text, *flags, code=0):
        path = tmp_path / ("notes.jsonl" if text.startswith("{") else "notes.csv")
        path.write_text(text, encoding="utf-8", newline="")
        return cli("annotate", "--file", path, *flags, code=code)

    return annotate


def grades(store):
    return column(store, "select correct from traces order by id")


def test_the_newest_annotation_overrides_and_all_are_kept(cli, store):
    cli("annotate", 1, "correct=no", "reward=0.25", "topic=sums", "--author", "reviewer")
    cli("annotate", store.get(1).digest[:20], "reward=1")
    assert tuples(store, "select correct, reward from traces where id = 1") == [(False, 1)]
    assert tuples(store, "select name, value, author from annotations order by id") == [
        ("correct", "false", "reviewer"),
        ("reward", "0.25", "reviewer"),
        ("topic", "sums", "reviewer"),
        ("reward", "1.0", None),
    ]


def test_a_corrected_step_type_makes_only_its_dependents_stale_and_survives_them(cli, store):
    cli("annotate", 2, "--node", 1, "step_type=OWN")
    assert {row["name"]: row["stale"] for row in store.plugins()}["signature"] == 1
    ran = store.analyze().plugins
    assert ran["signature"] == 1 and not {"rules", "structure"} & ran.keys()
    for flags in ({}, {"force": True}, {"classifier": "hybrid"}):
        store.analyze(**flags)
        assert tuples(store, "select trace_id, node_id from nodes where step_type = 'OWN'") == [(2, 1)]
        assert store.get(2).signature.steps[0] == "OWN"


def test_a_late_grade_reaches_plugins_that_ask_for_annotations(url, opened):
    def run(trace):
        return dotstore.Metric("right", int(bool(trace.correct)))

    store = opened(url, dotstore.Analyzer("graded", "1", run, uses="annotations"))
    store.analyze()
    store.annotate(3, {"correct": True})
    assert store.analyze().plugins == {"graded": 1, "rollout": 1}
    assert column(store, "select value from metrics where name = 'right' order by trace_id") == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ((9, "correct=true"), 1, "no trace 9"),
        ((1, "--node", 99, "step_type=VER"), 1, "no node 99"),
        ((1, "step_type=VER"), 2, "which node"),
        ((1, "topic=sums", "correct=perhaps"), 2, "true or false"),
        ((1, "correct"), 2, "NAME=VALUE"),
    ],
)
def test_a_wrong_annotation_records_nothing(cli, store, arguments, code, message):
    assert message in cli("annotate", *arguments, code=code).stderr
    assert count(store, "annotations") == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("trace_id,correct\n1,false\n2,\n3,TRUE\n", [False, None, True, None]),
        ("\ufeffModel;Problem;Correct\r\nm; What follows 1? ;0\r\n", [False, False, None, None]),
        ("trace_id,name,value\n4.0,correct,yes\n", [True, None, None, True]),
        ("trace_id,name,correct\n4,a run's name,yes\n", [True, None, None, True]),
        (
            "id,model,problem,correct\n1,m,What follows 1?,0\n2,m,What follows 1?,1\n",
            [False, True, None, None],
        ),
        (
            "id,model,problem,correct\n1,m,What follows 1?,0\n2,m,What follows 2?,1\n",
            [False, False, True, None],
        ),
        ('{"model": "n", "problem": "What follows 1?", "correct": false}\n', [True, None, None, False]),
    ],
)
def test_a_file_names_traces_by_id_or_by_columns(load, store, text, expected):
    load(text)
    assert grades(store) == expected


def test_a_file_takes_digests_nodes_and_any_value(load, store):
    digest = store.get(3).digest
    rows = [{"digest": digest, "node_id": 2, "step_type": "OWN"}, {"trace": digest[:20], "tags": ["a", 1]}]
    load("".join(json.dumps(row) + "\n" for row in rows), "--author", "me")
    assert tuples(store, "select trace_id, node_id, value, author from annotations order by id") == [
        (3, 2, "OWN", "me"),
        (3, None, '["a",1]', "me"),
    ]


def test_key_chooses_the_columns(load, store):
    load("model,problem,correct\nother,What follows 1?,false\n", "--key", "problem")
    assert grades(store) == [False, False, None, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("trace_id,correct\n1,false\n9,true\n", "line 3: there is no trace 9"),
        ("trace_id,correct\n1,false\n2,perhaps\n", "line 3"),
        ("trace_id,node_id,step_type\n1,1,VER\n1,99,VER\n", "line 3: trace 1 has no node 99"),
        ("grade\n1\n", "no column names a trace"),
        (
            '{"model": "n", "problem": "What follows 1?", "a": 1}\n{"model": "m", "a": 1}\n',
            "line 2: no trace has",
        ),
    ],
)
def test_one_wrong_row_records_none(load, store, text, message):
    assert message in load(text, code=1).stderr
    assert count(store, "annotations") == 0


def test_loading_a_file_again_adds_only_what_changed(load, store):
    load("trace_id,correct\n2,true\n3,true\n", "--author", "grader")
    store.annotate(2, {"correct": False}, author="reviewer")
    assert (
        "Recorded 1 annotation." in load("trace_id,correct\n2,true\n3,false\n", "--author", "grader").stdout
    )
    assert grades(store) == [True, False, False, None]


def test_annotations_travel_with_an_export_also_to_traces_that_are_known(store, new_url, opened, tmp_path):
    other, export = opened(new_url("sqlite")), tmp_path / "export.jsonl"
    store.annotate(1, {"correct": False}, author="me")
    for step_type in ("ONE", "TWO"):
        store.annotate(1, {"step_type": step_type}, node_id=2)
        dotstore.export_traces(store, export)
        for target in (other, store):
            target.ingest(export, classifier="rules")
        assert other.get(1).annotations == store.get(1).annotations
        assert (other.get(1).correct, other.get(1).step_types[2]) == (False, step_type)
    assert count(store, "annotations") == 3


def test_corrections_feed_evaluate_and_train(cli, store, tmp_path):
    right = value(store, "select step_type from nodes where trace_id = 1 and node_id = 1")
    store.annotate(1, {"step_type": right}, node_id=1)
    store.annotate(3, {"step_type": next(name for name in dotstore.STEP_TYPES if name != right)}, node_id=1)
    assert cli.json("evaluate", "--annotations", "--classifier", "rules")["accuracy"] == 0.5
    assert cli.json("train", "--annotations", "--fine-tune", "-o", tmp_path / "model.npz")["steps"] == 2


def test_rows_that_disagree_about_a_trace_are_refused_by_name(load, store):
    said = load("model,problem,correct\nm,What follows 1?,true\nm,What follows 1?,false\n", code=1).stderr
    assert "line 2 and line 3 give trace 1 different values of correct" in said
    assert count(store, "annotations") == 0


def test_rows_may_repeat_a_value_or_disagree_between_authors(load, store):
    load("trace_id,correct,author\n3,true,a\n3,1,a\n3,false,b\n")
    assert grades(store)[2] is False
