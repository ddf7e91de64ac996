"""A program may open a store and then fork workers that open their own."""

import os
import subprocess
import sys

import pytest

import dotstore

# The child writes before and after its parent closes the store, and then ends as a pool's worker does.
PROGRAM = """
import multiprocessing, sys
import dotstore

def add(store, name):
    store.add(f"This is the {name} trace.")

def work(location, begun, closed):
    store = dotstore.open(location)
    add(store, "early")
    begun.set()
    closed.wait()
    add(store, "late")

store = dotstore.open(sys.argv[1])
if sys.argv[2] == "write":
    add(store, "parent's")
context = multiprocessing.get_context("fork")
begun, closed = context.Event(), context.Event()
child = context.Process(target=work, args=(sys.argv[1], begun, closed))
child.start()
while child.is_alive() and not begun.wait(0.1):
    pass
store.close()
closed.set()
child.join()
sys.exit(child.exitcode)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
@pytest.mark.parametrize(("parent", "traces"), [("open", 2), ("write", 3)])
def test_what_a_forked_child_stores_outlasts_its_parents_closing(url, parent, traces):
    dotstore.open(url).close()
    subprocess.run([sys.executable, "-c", PROGRAM, url, parent], check=True)
    with dotstore.open(url) as store:
        assert store.sql("select count(*) as n from traces")[0]["n"] == traces


def test_a_store_that_is_only_queried_or_is_dropped_keeps_no_log_open(tmp_path):
    dotstore.open(tmp_path / "a.db").close()
    store = dotstore.open(tmp_path / "a.db")
    store.sql("select 1")
    assert os.listdir(tmp_path) == ["a.db"]
    store.add("One step.")
    assert "a.db-wal" in os.listdir(tmp_path)
    del store
    assert os.listdir(tmp_path) == ["a.db"]
