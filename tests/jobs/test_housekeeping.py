import json
import sqlite3
from contextlib import closing

import pytest

from jobs.logs import append, chain, chains, write, write_mixed
from jobs.rows import PER_TRACE, column, count, exactly, tuples, value

SECRET = "xylophonist"
PRIVATE = {"problem": f"Who is the {SECRET}?", "reasoning": f"Ask the {SECRET}. Wait, the {SECRET} has left."}


@pytest.fixture
def filled(store, log):
    """A store with history, annotations, a reject, a search index, and its last trace deleted."""
    store.ingest(write_mixed(log.parent), classifier="rules")
    store.annotate(1, {"step_type": "OWN"}, node_id=1)
    store.analyze(classifier="hybrid")
    store.search("check")
    store.delete(29)
    return store


def tamper(url, sql):
    if url.startswith("postgres"):
        import psycopg

        with psycopg.connect(url) as connection:
            connection.execute(sql)
    else:
        with closing(sqlite3.connect(url)) as connection, connection:
            connection.execute(sql)


def test_delete_asks_first(cli, store, log):
    store.ingest(write(log, chains(3)), without=["all"])
    assert "Delete 2 traces" in cli("delete", 1, 2, input="n\n", code=1).stderr
    cli("delete", 1, input="", code=1)
    cli("delete", "--yes", code=2)
    cli("delete", "--where", "", "--yes", code=2)
    cli("delete", 1, 9, "--yes", code=1)
    assert count(store) == 3
    cli("delete", 1, input="y\n")
    assert store.ids() == [2, 3]


def test_delete_takes_a_condition_or_an_ingest(cli, store, log):
    store.ingest(write(log, chains(3)), without=["all"])
    second = store.ingest(append(log, chains(3, 5)), without=["all"]).ingest_id
    assert cli.json("delete", "--ingest", second, "--yes")["deleted"] == 2
    assert cli.json("delete", "--where", "problem like '%1?'", "--yes")["deleted"] == 1
    assert store.ids() == [1, 3]


def test_delete_leaves_no_row_and_no_byte(store, log):
    store.ingest(write(log, [*chains(20), PRIVATE, *chains(20, 40)]), classifier="rules")
    store.annotate(21, {"note": SECRET})
    store.analyze(force=True)
    assert {hit["trace_id"] for hit in store.search(SECRET)} == {21}
    store.delete(21)
    if store.path:
        assert [
            file for file in store.path.parent.iterdir() if SECRET[2:].encode() in file.read_bytes()
        ] == []
    for table in (*PER_TRACE, "_search_nodes"):
        assert count(store, f"{table} where trace_id = 21") == 0
    assert count(store, "_records") == 40
    assert store.search(SECRET) == store.check() == []


def test_delete_also_empties_a_reject_that_holds_the_text(store, log):
    loop = {"nodes": [{"id": 1, "text": SECRET}], "edges": [{"src": 1, "dst": 1}]}
    store.ingest(write(log, [loop, "{bad"]), strict=True, classifier="rules")
    store.ingest(write(log.with_name("lenient.jsonl"), [loop]))
    store.delete(1)
    assert column(store, "select text from rejects order by place") == ["", "{bad"]
    store.ingest(write(log, ["{bad", loop]), strict=True)
    assert SECRET not in str(exactly(store))


def test_delete_says_when_other_traces_share_the_record(cli, store, log):
    store.ingest(write(log, [{"reasoning": ["One way.", f"The {SECRET}'s way."]}]), without=["all"])
    assert "shared with 1 other trace: 1" in cli("delete", 2, "--yes").stderr
    assert SECRET in store.source_record(1)
    assert cli("delete", 1, "--yes").stderr == ""
    assert count(store, "_records") == 0


def test_a_deleted_trace_comes_back_only_when_asked(cli, store, log):
    store.ingest(write(log, [chain(1)] * 3), classifier="rules")
    store.delete(2)
    assert store.ingest(log.parent).stored == 0
    assert store.ingest(append(log, [chain(1)])).stored == 1
    assert store.ingest(log.rename(log.with_name("renamed.jsonl"))).stored == 0
    assert cli.json("ingest", log.parent, "--restore")["stored"] == 1
    assert tuples(store, "select id, place from traces where id > 4") == [(5, "line 2")]


@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_a_copy_is_the_same_store_and_goes_on_where_it_left_off(cli, filled, new_url, opened, log, target):
    url = new_url(target)
    assert cli.json("copy", url)["traces"] == 28
    copy = opened(url)
    assert exactly(copy) == exactly(filled) and count(copy, "signatures_history") > 0
    assert copy.check() == []
    assert copy.source_record(1) == filled.source_record(1)
    assert len(copy.search("check", limit=99)) == len(filled.search("check", limit=99)) > 0
    assert copy.analyze().plugins == {}
    assert copy.ingest(log.parent).unchanged == 3
    assert copy.ingest(log.parent / "c.txt", replace=True).stored == 0
    assert copy.add("A new one.") == 30
    copy.annotate(30, {"note": "new"})
    assert value(copy, "select distinct classifier from traces") == "hybrid"
    assert copy.analyze(classifier="rules").failed == 0


def test_copy_refuses_a_store_that_is_in_use(cli, store, url, new_url, opened):
    store.add("Mine.")
    (other := opened(other_url := new_url("sqlite"))).add("Theirs.")
    before = exactly(other)
    for target in (other_url, url):
        assert "not empty" in cli("copy", target, code=1).stderr
    assert exactly(other) == before


def test_a_backup_is_one_whole_file_and_never_overwrites(cli, filled, opened, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    cli("db", "backup", path := folder / "backup.db")
    assert list(folder.iterdir()) == [path]
    assert "exists already" in cli("db", "backup", path, code=1).stderr
    assert exactly(opened(path)) == exactly(filled)


@pytest.mark.parametrize(
    ("damage", "report"),
    [
        ("delete from nodes where trace_id = 2 and node_id = 1", "node_count differs"),
        ("delete from _traces where id = 2", "nodes: the trace is missing"),
        ("delete from _runs where plugin = 'rules'", "labels: the plugin's run is missing"),
        ("delete from _records", "the source record is missing"),
        ("update _records set body = substr(body, 1, 20)", "is damaged"),
        ("drop index ix_traces_digest", "traces has no ix_traces_digest"),
    ],
)
def test_check_finds_damage(cli, store, url, log, damage, report):
    store.ingest(write(log, chains(2)), classifier="rules")
    assert "sound" in cli("db", "check").stdout
    tamper(url, damage)
    assert report in json.dumps(cli.json("db", "check", code=1))


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_check_finds_overwritten_pages(cli, store, log):
    store.ingest(write(log, chains(200)), without=["all"])
    store.close()
    with store.path.open("r+b") as file:
        file.seek(-20_000, 2)
        file.write(b"\xff" * 20_000)
    assert "sound" not in cli("db", "check", code=1).output
