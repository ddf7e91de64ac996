import csv
import io
import json
import os
from datetime import UTC, datetime

import pyarrow.parquet
import pytest

import dotstore

TEXTS = ["=1+1", "@SUM(A1)", "-2+3", "-2", 'a,"b"\nc', "lone\rreturn", "日本語"]
COUNTING = "with recursive n (i) as (select 1 union all select i + 1 from n where i < 10050) "


@pytest.fixture
def filled(store, tmp_path):
    record = {
        "steps": TEXTS,
        "created_at": "2025-03-01T12:00:00+02:00",
        "correct": True,
        "problem_id": "7",
        "k": [1],
    }
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps(record) + "\n" + json.dumps({"steps": ["b"]}))
    store.ingest(log, without=["all"])
    log.unlink()
    return store


@pytest.mark.slow
def test_the_suffix_chooses_the_format(filled, cli, tmp_path):
    starts = {
        "jsonl": '{"',
        "json": '[{"',
        "MMD": "flowchart",
        "gv": "digraph",
        "graphml": "<?xml",
        "txt": '{"',
    }
    for suffix, start in starts.items():
        cli("export", "-o", path := tmp_path / f"out.{suffix}")
        assert path.read_text().startswith(start)
    cli("export", 2, "-o", path, "--format", "graphviz")
    assert path.read_text() == dotstore.graph_text(filled.get(2), "dot")


def test_a_json_list_holds_what_json_lines_do(filled, cli):
    lines = cli("export").stdout.splitlines()
    assert cli.json("export") == [json.loads(line) for line in lines]
    assert len(lines) == 2
    assert cli.json("export", "--where", "1 = 0") == []
    assert cli.json("export", "--query", "select id from traces order by id") == [{"id": 1}, {"id": 2}]


def test_csv_keeps_text_and_disarms_formulas(filled, cli, tmp_path):
    sql = 'select text as "=text", -1 as n from nodes where trace_id = 1 order by node_id'
    cli("export", "--query", sql, "-o", path := tmp_path / "out.csv")
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=text", "n"]
    assert rows == [[text, "-1"] for text in ("'=1+1", "'@SUM(A1)", "'-2+3", *TEXTS[3:])]
    assert path.read_bytes() == cli("sql", sql, "--format", "csv").stdout_bytes


def test_parquet_keeps_text_and_types(filled, cli):
    sql = """select text, created_at, correct, t.meta, node_id from nodes join traces t on id = trace_id
             where problem_id = :id and node_id < :n order by node_id"""
    result = cli(
        "export", "--query", "-", "--param", "id=7", "--param", "n=99", "--format", "parquet", input=sql
    )
    rows = pyarrow.parquet.read_table(io.BytesIO(result.stdout_bytes)).to_pylist()
    assert [row["text"] for row in rows] == TEXTS
    assert rows[0] | {"meta": json.loads(rows[0]["meta"])} == {
        "text": "=1+1",
        "created_at": datetime(2025, 3, 1, 10, tzinfo=UTC),
        "correct": True,
        "meta": {"k": [1]},
        "node_id": 1,
    }


def test_a_column_may_change_its_type_after_the_first_batch(store, tmp_path):
    sql = (
        COUNTING
        + "select case when i > 10000 then 'x' end as a, case when i > 10000 then 0.5 else 1 end as b from n"
    )
    assert dotstore.export_query(store, tmp_path / "out.parquet", sql) == 10050
    rows = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pylist()
    assert (len(rows), rows[0], rows[-1]) == (10050, {"a": None, "b": 1.0}, {"a": "x", "b": 0.5})
    dotstore.export_query(store, tmp_path / "out.csv", sql)
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 10051


def test_an_empty_result_keeps_its_columns(store, cli, tmp_path):
    assert cli("export", "--query", "select id, model from traces").stdout == "id,model\n"
    dotstore.export_query(store, tmp_path / "out.parquet", "select id, model from traces")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").column_names == ["id", "model"]


def test_an_export_that_fails_midway_leaves_the_old_file_alone(store, cli, tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    overflow = COUNTING + "select abs(-9223372036854775807 - i / 10040) from n"
    assert "bad query" in cli("export", "--query", overflow, "-o", path, code=1).stderr
    cli("export", 99, "-o", tmp_path / "new.dot", code=1)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_an_export_never_takes_the_place_of_a_store(tmp_path):
    with dotstore.open(path := tmp_path / "traces.db") as store:
        store.add(["A step."])
        (link := tmp_path / "link.jsonl").symlink_to(path)
        for target in (path, f"{path}-wal", link):
            with pytest.raises(dotstore.UsageError, match="belongs to a store"):
                dotstore.export_traces(store, target)
        assert store.check() == []


def test_a_file_keeps_its_link_and_mode_and_a_pipe_stays_a_pipe(store, tmp_path):
    (path := tmp_path / "private.csv").write_text("x" * 5000)
    path.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(path)
    dotstore.export_query(store, link, "select 1 as a")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("a\n1\n", 0o600, True)
    os.mkfifo(pipe := tmp_path / "pipe")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        dotstore.export_query(store, pipe, "select 2 as b")
        assert reader.read() == "b\n2\n"


def test_mistakes_say_what_to_do(store, cli, tmp_path):
    for arguments, advice in (
        (["--format", "csv"], "--query"),
        (["--query", "select 1", "--format", "dot"], "choose from csv"),
        (["--query", "select 1", "--where", "correct"], "leave out"),
        (["--param", "a=1"], "add --query"),
        (["-o", tmp_path / "graph.png"], "dotstore plot"),
    ):
        assert advice in cli("export", *arguments, code=2).stderr
    assert (
        f"{tmp_path}/no/out.jsonl: No such"
        in cli("export", "-o", tmp_path / "no" / "out.jsonl", code=1).stderr
    )
