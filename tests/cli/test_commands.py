import json
import subprocess
import sys

import pytest

import dotstore
from dotstore import Edge, Node, Trace


def test_show_draws_a_tree_with_statuses_and_findings(store, cli):
    nodes = [Node(n, f"text {n}", "thought", status={2: "pruned"}.get(n)) for n in (1, 2, 3, 4)]
    store.add(Trace(nodes, [Edge(1, 2), Edge(1, 3, "use"), Edge(2, 4), Edge(3, 4), Edge(4, 9)]))
    store.analyze(classifier="rules", without=["all"])
    lines = cli("show", 1).stdout.splitlines()
    assert "INVALID" in lines[0]
    tree = [line for line in lines if "text " in line]
    assert [line.partition(" thought")[0] for line in tree] == ["1", "├─ 2", "└─ 3", "   └─ 4"]
    assert "[pruned]" in tree[1] and "(use)" in tree[2] and tree[3].endswith("← 2")
    assert any(line.startswith("  error missing-node") for line in lines)


@pytest.mark.slow
def test_show_draws_every_node_of_a_cycle_and_of_a_very_deep_graph(store, cli):
    count = 1500
    store.add(
        Trace([Node(n, "HERE") for n in range(count)], [Edge(n, (n + 1) % count) for n in range(count)])
    )
    assert cli("show", 1).stdout.count("HERE") == count


def test_a_trace_is_named_by_id_or_digest_prefix(store, cli):
    store.add("First.", key="a")
    digest = store.get(store.add("Second.", key="b")).digest
    assert cli.json("show", digest[:12])["nodes"][0]["text"] == "Second."
    assert cli("show", 3, code=1).stderr == "Error: there is no trace 3\n"
    assert "names no trace" in cli("show", "1; drop", code=1).stderr


def test_list_takes_a_condition_and_a_repeatable_sample(store, cli, examples):
    store.ingest(examples)
    wrong = cli.json("list", "--where", "not correct -- a comment")
    assert [row["id"] for row in wrong] == [3, 7, 9]
    smallest = store.sql("select id from traces order by digest limit 4")
    assert [row["id"] for row in cli.json("list", "--sample", 4)] == sorted(row["id"] for row in smallest)


def test_schema_and_plugins_work_before_there_is_a_store(cli):
    assert {"table": "nodes", "kind": "table", "column": "text", "type": "text"} in cli.json("schema")
    assert {"table": "labels", "kind": "view", "column": "rank", "type": "integer"} in cli.json("schema")
    assert {"learned", "structure", "dag", "native"} <= {row["name"] for row in cli.json("plugins")}
    assert "there is no store" in cli("list", code=1).stderr


def imported_by(folder, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "dotstore", *arguments]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in imported
    return imported


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["--help"], set()),
        (["sql", "select 1"], {"sqlalchemy"}),
        (["--db", "new.db", "ingest", "log.jsonl"], {"sqlalchemy", "pluggy", "numpy"}),
    ],
)
def test_a_command_imports_only_the_heavy_libraries_that_it_needs(arguments, needed, tmp_path):
    dotstore.open(tmp_path / "dotstore.db").close()
    (tmp_path / "log.jsonl").write_text('{"reasoning": "It is 4. So it is even."}\n')
    assert (
        imported_by(tmp_path, *arguments) & {"sqlalchemy", "alembic", "numpy", "networkx", "pluggy"} == needed
    )


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(dotstore.MissingExtraError, match=r"pip install '\.\[postgres\]'"):
        dotstore.open("postgresql://127.0.0.1/x")


def test_validate_gives_the_warnings_that_ingest_would(cli, tmp_path):
    (log := tmp_path / "log.jsonl").write_text('{"reasoning": "It is 4.", "temperature": "warm"}\n')
    assert "their temperature is NULL" in cli("validate", log).stderr


def test_a_listed_digest_names_its_trace_even_if_it_is_all_digits(cli, tmp_path):
    record = {"digest": "123456789012" + "a" * 52, "nodes": [{"text": "Found."}]}
    (log := tmp_path / "log.json").write_text(json.dumps(record))
    cli("ingest", log, "--without", "all")
    [row] = cli.json("list")
    assert cli.json("show", row["digest"])["id"] == row["id"]
    cli("show", 1234, code=1)
