import json
from datetime import UTC, datetime

import pytest

import dotstore

CHAIN = {
    "model": "m",
    "problem": "What is 6 times 7?",
    "reasoning": "Six sevens. That is 42.",
    "answer": "42",
}
CYCLE = {"nodes": [{"id": 1}, {"id": 2}], "edges": [{"src": 1, "dst": 2}, {"src": 2, "dst": 1}]}


def write(path, *records):
    path.write_text("".join((r if isinstance(r, str) else json.dumps(r)) + "\n" for r in records))
    return path


def test_a_second_ingest_stores_nothing_and_identical_samples_stay_apart(cli, tmp_path):
    log = write(tmp_path / "log.jsonl", *[CHAIN] * 3)
    assert cli.json("ingest", log) == {"stored": 3, "duplicates": 0, "rejected": 0, "invalid": 0}
    assert cli.json("ingest", log) == {"stored": 0, "duplicates": 3, "rejected": 0, "invalid": 0}
    grown_copy = write(tmp_path / "copy.jsonl", *[CHAIN] * 4)
    assert cli.json("ingest", grown_copy) == {"stored": 1, "duplicates": 3, "rejected": 0, "invalid": 0}


def test_digests_never_change(store, tmp_path):
    full = CHAIN | {
        "temperature": 0.5,
        "created_at": "2025-03-14T12:00:00+01:00",
        "checkpoint": 7,
        "run": "é",
    }
    store.ingest(write(tmp_path / "log.jsonl", CHAIN, CHAIN, full, {"steps": ["a", "b"]}, CYCLE))
    assert [row["digest"][:16] for row in store.sql("select digest from traces order by id")] == [
        "ec8a3dd27815ba6d",
        "b8070c2bca191666",
        "7e3bbc8711bb7fe0",
        "8b791757fcce6ea6",
        "c9a920910fdfc30a",
    ]


def test_grades_and_meta_are_no_part_of_a_digest(store, tmp_path):
    store.ingest(write(tmp_path / "a.jsonl", CHAIN))
    receipt = store.ingest(write(tmp_path / "b.jsonl", CHAIN | {"correct": True, "seed": 5}))
    assert (receipt.stored, receipt.duplicates) == (0, 1)
    assert store.sql("select correct from traces") == [{"correct": True}]


@pytest.mark.parametrize("jobs", [1, 2])
def test_ids_follow_sorted_paths_then_records(store, tmp_path, jobs):
    (tmp_path / "sub").mkdir()
    for name in ("sub/c", "b", "a"):
        write(tmp_path / f"{name}.jsonl", *({"steps": [f"{name}{n}"]} for n in (1, 2)))
    store.ingest(tmp_path, jobs=jobs)
    rows = store.sql("select trace_id, text from nodes order by 1")
    assert [tuple(row.values()) for row in rows] == list(
        enumerate(["a1", "a2", "b1", "b2", "sub/c1", "sub/c2"], 1)
    )


def test_the_good_records_of_a_partly_bad_file_are_stored(cli, tmp_path):
    log = write(tmp_path / "log.jsonl", CHAIN, '{"reasoning": oops}', CHAIN | {"model": "n"})
    result = cli("ingest", log, "--format", "json", code=1)
    assert json.loads(result.stdout) == {"stored": 2, "duplicates": 0, "rejected": 1, "invalid": 0}
    assert "log.jsonl: line 2" in result.stderr
    [reject] = cli.json("sql", "select path, place, text from rejects")
    assert (reject["path"], reject["place"], reject["text"].strip()) == (
        str(log),
        "line 2",
        '{"reasoning": oops}',
    )


def test_a_faulty_graph_is_data_unless_strict(cli, tmp_path):
    log = write(tmp_path / "log.jsonl", CYCLE)
    assert cli.json("ingest", log, "--strict", code=1) == {
        "stored": 0,
        "duplicates": 0,
        "rejected": 1,
        "invalid": 0,
    }
    assert cli.json("ingest", log) == {"stored": 1, "duplicates": 0, "rejected": 0, "invalid": 1}
    assert cli.json("sql", "select valid, edge_count from traces") == [{"valid": False, "edge_count": 2}]
    assert cli.json("sql", "select state from plugin_runs where plugin = 'dag'") == [{"state": "skipped"}]
    assert cli.json("sql", "select * from rejects") == []


def test_a_dry_run_previews_and_writes_nothing(cli, tmp_path):
    log = write(tmp_path / "log.jsonl", CHAIN)
    output = cli("ingest", log, "--dry-run").stdout
    assert "Would store 1 trace" in output and "That is 42." in output
    assert "there is no store" in cli("list", code=1).stderr
    cli("ingest", log)
    assert cli.json("ingest", write(log, CHAIN, CHAIN), "--dry-run")["stored"] == 1
    assert cli.json("sql", "select count(*) as n from ingests") == [{"n": 1}]


def test_standard_input_is_read(cli):
    assert cli.json("ingest", "-", "--run", "piped", input=json.dumps(CHAIN))["stored"] == 1
    assert cli.json("sql", "select run from traces") == [{"run": "piped"}]


def test_a_missing_file_is_one_line_and_creates_no_store(cli):
    assert cli("ingest", "nowhere.jsonl", code=1).stderr == "Error: nowhere.jsonl: no such file or folder\n"
    assert "there is no store" in cli("sql", "select 1", code=1).stderr


def test_a_store_inside_the_ingested_folder_is_not_read(tmp_path):
    write(tmp_path / "log.jsonl", CHAIN)
    with dotstore.open(tmp_path / "inside.db") as store:
        receipt = store.ingest(tmp_path)
    assert (receipt.stored, receipt.rejected, receipt.skipped) == (1, 0, {})


def test_the_source_record_is_kept_once(store, tmp_path):
    record = CHAIN | {"reasoning": ["One way.", "Another way."]}
    store.ingest(write(tmp_path / "log.jsonl", record))
    assert [json.loads(store.source_record(n)) for n in (1, 2)] == [record, record]
    assert store.sql("select count(*) as n from _records") == [{"n": 1}]


def test_times_are_kept_in_utc(store, tmp_path):
    store.ingest(write(tmp_path / "log.jsonl", CHAIN | {"created_at": "2025-03-14T00:30:00+02:00"}))
    moment = datetime(2025, 3, 13, 22, 30, tzinfo=UTC)
    assert store.sql("select created_at from traces where created_at = :t", {"t": moment}) == [
        {"created_at": moment}
    ]


def test_problem_key_is_the_text_else_the_dataset_and_id(store):
    settings = [
        {"problem": "Why?", "problem_id": "1"},
        {"problem": " Why?\n", "problem_id": "2"},
        {"dataset": "a", "problem_id": "1"},
        {"dataset": "b", "problem_id": "1"},
        {},
    ]
    for setting in settings:
        store.add(dotstore.Trace(**setting))
    keys = [row["problem_key"] for row in store.sql("select problem_key from traces order by id")]
    assert keys[0] == keys[1] and len(set(keys[1:4])) == 3 and keys[4] is None


def test_add_always_stores_unless_it_has_seen_the_key(store):
    ids = [store.add("One step."), store.add("One step."), store.add("a", key="k"), store.add("b", key="k")]
    assert ids == [1, 2, 3, 3]


def test_an_id_is_never_reused(store):
    store.delete(store.add("Gone."))
    assert store.add("New.") == 2


def test_validate_reports_without_storing(cli, tmp_path):
    log = write(tmp_path / "log.jsonl", CHAIN, CYCLE, "{nope")
    errors = [(f["place"], f["code"]) for f in cli.json("validate", log, code=1) if f["severity"] == "error"]
    assert errors == [("line 2", "cycle"), ("line 3", "unreadable")]
    assert cli.json("validate", write(log, CHAIN)) == []
    assert "there is no store" in cli("list", code=1).stderr
