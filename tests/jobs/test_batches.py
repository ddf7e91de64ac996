"""Batches are committed in the background, and their rows gathered by column."""

import sqlite3

import pytest

import dotstore
from dotstore.db.dialects.sqlite_connection import SqliteConnection
from dotstore.jobs import executors
from dotstore.jobs.executors.processes import Processes
from dotstore.jobs.ingest import run
from jobs.logs import chains, write
from jobs.rows import column, count, tuples


@pytest.mark.parametrize("jobs", [1, 2])
def test_progress_is_reported_once_a_batch_can_be_read(store, log, tiny_batches, jobs):
    seen = []
    store.ingest(
        write(log, chains(7)), without="all", jobs=jobs, progress=lambda *_: seen.append(count(store))
    )
    assert seen == [3, 6, 7]


@pytest.mark.parametrize("stored", [3, 6])
def test_a_commit_that_fails_ends_the_ingest_with_its_error(
    opened, new_url, log, tiny_batches, monkeypatch, stored
):
    store, failed, commit = opened(new_url("sqlite")), [], SqliteConnection.commit

    def fail_once(connection):
        if not failed and count(store) == stored:
            failed.append(True)
            raise sqlite3.OperationalError("disk I/O error")
        commit(connection)

    monkeypatch.setattr(SqliteConnection, "commit", fail_once)
    with pytest.raises(dotstore.StoreError, match="disk I/O error"):
        store.ingest(write(log, chains(8)), without="all")
    assert (
        tuples(store, "select state, stored from ingests")
        == [("failed", count(store))]
        == [("failed", stored)]
    )
    assert store.ingest(log, without="all").stored == 8 - stored
    assert store.check() == []


def test_ctrl_c_as_a_commit_is_handed_over_leaves_no_lock(opened, new_url, log, monkeypatch):
    class Interrupted(run.Background):
        def start(self, *_):
            raise KeyboardInterrupt

    store = opened(new_url("sqlite"))
    monkeypatch.setattr(run, "Background", Interrupted)
    with pytest.raises(KeyboardInterrupt):
        store.ingest(write(log, chains(2)), without="all")
    assert (column(store, "select state from ingests"), count(store)) == (["interrupted"], 0)


def test_ctrl_c_inside_a_query_leaves_no_lock(opened, new_url, log, monkeypatch):
    store = opened(new_url("sqlite"))
    store.ingest(write(log, chains(2)), without="all")
    monkeypatch.setattr(SqliteConnection.when_free, "__defaults__", (0,))  # A lock is an error at once.

    def interrupt(connection, *_):
        raise KeyboardInterrupt(connection.exec_driver_sql("select * from nodes"))  # A cursor left open.

    monkeypatch.setattr(SqliteConnection, "new_ids", interrupt)
    with pytest.raises(KeyboardInterrupt):
        store.ingest(write(log, chains(4)), without="all")
    assert column(store, "select state from ingests order by id") == ["finished", "interrupted"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_invalid_copy_of_a_trace_in_the_batch_before_is_a_duplicate(opened, url, log, tiny_batches, jobs):
    def check(trace):
        return [dotstore.Finding("marked", "It is marked.", severity="error")] * len(trace.meta)

    store = opened(url, dotstore.Validator("marked", "1", check))
    write(log, chains(2))
    write(log.with_name("more.jsonl"), [*chains(1, mark=1), *chains(2, 3, mark=1)])
    receipt = store.ingest(log.parent, strict=True, without="all", with_=["marked"], jobs=jobs)
    assert (receipt.stored, receipt.duplicates, receipt.rejected) == (2, 1, 1)


@pytest.mark.parametrize("late", ["atexit.register(ingest)", "threading.Thread(target=after_main).start()"])
def test_an_ingest_may_outlast_the_main_thread(python, store, url, log, late):
    script = f"""
import atexit, sys, threading, dotstore
store = dotstore.open(sys.argv[1])
ingest = lambda: print(store.ingest(sys.argv[2], without="all").stored)
after_main = lambda: threading.main_thread().join() or ingest()
{late}"""
    assert python("-c", script, url, write(log, chains(2))).finish() == ("2\n", "")
    assert count(store) == 2


@pytest.mark.parametrize(("without", "pools"), [([], [2]), (["all"], [])])
def test_workers_are_picked_only_when_there_are_plugins_to_run(store, log, monkeypatch, without, pools):
    started, start = [], Processes._start
    monkeypatch.setattr(executors, "PARALLEL_FROM_BYTES", 1)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(Processes, "_start", lambda *given: started.append(given[0].jobs) or start(*given))
    assert store.ingest(write(log, chains(2)), without=without, jobs=None).stored == 2
    assert started == pools


def test_a_column_that_only_some_traces_of_a_batch_have_stays_with_them(store, log):
    graph = {"nodes": [{"id": 1, "text": "g", "name": "root", "score": 0.5, "status": "pruned", "note": 1}]}
    store.ingest(
        write(log, [{"steps": ["a", "b"]}, graph, {"reasoning": "c"}, {"steps": ["d"]}]), without="all"
    )
    assert tuples(
        store, "select text, name, score, status, meta, char_start from nodes order by trace_id, node_id"
    ) == [
        ("a", None, None, None, None, None),
        ("b", None, None, None, None, None),
        ("g", "root", 0.5, "pruned", {"note": 1}, None),
        ("c", None, None, None, None, 0),
        ("d", None, None, None, None, None),
    ]
