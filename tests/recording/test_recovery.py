import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress

import pytest

import dotstore

# It stops in the middle of an operation, after a call and a thought, with a forked worker that outlives it.
SEARCH = """
import os, sys, time, dotstore

def propose(state):
    yield run.ask(lambda prompt: dotstore.Reply("first", input_tokens=3, output_tokens=4), "think")
    run.ask(str.upper, "unparsed")
    if os.fork() == 0:
        print(os.getpid(), flush=True)
    time.sleep(60)
    os._exit(1)

with dotstore.open(sys.argv[1]) as store, store.record(problem="p", meta={"ended_at": "mine"}) as run:
    run.generate(run.add([1, 2], score=0.5), propose)
"""


@contextmanager
def searching(url):
    with subprocess.Popen([sys.executable, "-c", SEARCH, url], stdout=subprocess.PIPE) as process:
        worker = int(process.stdout.readline())
        try:
            yield process
        finally:
            process.kill()
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)


def journal_of(store):
    [path] = store.recover().running
    return path


@pytest.fixture
def journal(scratch, tmp_path):
    """A copy of a journal, as a kill after the third thought would leave it, and an empty store."""
    with dotstore.open(tmp_path / "other.db") as other, other.record() as run:
        run.generate(run.add("root"), lambda _: ["één", "twee"])
        (copy := tmp_path / "copy.jsonl").write_bytes(journal_of(other).read_bytes())
    return copy


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_killed_run_is_recovered_once_and_a_living_one_is_left(url, store, cli):
    with searching(url) as process:
        assert cli("recover").stdout == "Nothing to recover.\nLeft 1 run still in progress.\n"
        path = journal_of(store)
        written = path.read_bytes()
        process.kill()
        process.wait()
        assert cli.json("recover") == {"recovered": 1, "running": 0, "failed": 0, "trace_ids": [1]}

    trace = store.get(1)
    assert [(node.text, node.score) for node in trace.nodes] == [("[1,2]", 0.5), ("first", None)]
    assert (trace.problem, trace.finish_reason, trace.output_tokens) == ("p", "killed", 4)
    assert trace.meta["other_calls"][0]["text"] == "UNPARSED"
    assert trace.results["value"].artifact("best_node") == 1
    assert not path.exists()

    path.write_bytes(written)  # As if the recovery itself had been killed before it removed the file.
    assert cli("recover").stdout == "Recovered 1 run: trace 1.\n"
    assert store.ids() == [1]


def test_a_finished_run_leaves_no_journal(store):
    with store.record() as run:
        path = journal_of(store)
        run.add("x")
    assert not path.exists()


def test_a_journal_torn_at_any_byte_of_its_last_line_gives_the_thoughts_before(scratch, journal, tmp_path):
    header, *events, last = journal.read_bytes().splitlines(keepends=True)
    for cut in range(0, len(last) - 1, 7):
        journal.write_bytes(b"".join([header.replace(b"recorder:", b"%d" % cut), *events, last[:cut]]))
        receipt = scratch.recover(journal)
        assert receipt.failed == []
        assert [node.text for node in scratch.get(*receipt.recovered).nodes] == ["root", "één"]


def test_a_journal_saved_on_windows_reads_the_same(scratch, journal):
    journal.write_bytes(b"\xef\xbb\xbf" + journal.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    receipt = scratch.recover(journal)
    assert (receipt.failed, len(scratch.get(*receipt.recovered).nodes)) == ([], 3)


def test_damage_in_the_middle_is_reported_and_the_file_is_kept(scratch, journal):
    whole = journal.read_bytes()
    journal.write_bytes(whole.replace('één"'.encode(), b"\xff"))
    receipt = scratch.recover(journal)
    assert "line 4 is damaged" in receipt.failed[0]
    assert [node.text for node in scratch.get(*receipt.recovered).nodes] == ["root", "twee"]
    assert scratch.recover(journal).recovered == receipt.recovered

    journal.write_bytes(whole)
    assert len(scratch.get(*scratch.recover(journal).recovered).nodes) == 3


def test_recovering_a_copy_of_a_living_runs_journal_does_not_cut_that_run_short(scratch, tmp_path):
    with scratch.record() as run:
        run.add("early")
        (copy := tmp_path / "copy.jsonl").write_bytes(journal_of(scratch).read_bytes())
        assert scratch.recover(copy).recovered == [1]
        run.add("late")
    assert [node.text for node in scratch.get(run.trace_id).nodes] == ["early", "late"]


def test_a_file_that_is_no_journal_is_left_and_does_not_stop_the_others(cli, journal, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"text": "mine"}\n')
    result = cli("recover", notes, tmp_path / "absent", journal, code=1)
    assert result.stdout == "Recovered 1 run: trace 1.\n"
    assert "notes.jsonl: it is not the journal" in result.stderr
    assert "absent: No such file" in result.stderr
    assert notes.exists()


def rename_table(url, old, new):
    if url.startswith("postgres"):
        import psycopg

        connection = psycopg.connect(url, autocommit=True)
    else:
        connection = sqlite3.connect(url)
    with closing(connection):
        connection.execute(f"alter table {old} rename to {new}")


@pytest.mark.parametrize("error", [None, RuntimeError("mine")])
def test_a_run_that_cannot_be_stored_says_so_and_is_recovered_whole(url, store, error):
    with pytest.raises(Exception, match="dotstore recover") as caught, store.record() as run:
        run.add("precious", score=1)
        rename_table(url, "nodes", "away")
        if error:
            raise error
    assert type(caught.value) is (RuntimeError if error else dotstore.StoreError)
    rename_table(url, "away", "nodes")
    recovered = store.get(*store.recover().recovered)
    assert recovered == run.trace()
    assert recovered.finish_reason == ("error" if error else "stop")


@pytest.mark.postgres
def test_stores_that_share_a_folder_of_journals_keep_to_their_own(dialect, new_url, monkeypatch, tmp_path):
    monkeypatch.setenv("DOTSTORE_JOURNALS", str(tmp_path / "journals"))
    url = new_url(dialect)
    respelled = f"{url}&connect_timeout=9" if dialect == "postgres" else os.path.relpath(url)
    with dotstore.open(url) as mine, dotstore.open(new_url(dialect)) as other, mine.record():
        assert journal_of(mine).parent == tmp_path / "journals"
        assert other.recover().running == []
        with dotstore.open(respelled) as same:
            assert journal_of(same) == journal_of(mine)


def test_a_run_does_not_begin_where_it_cannot_keep_a_journal(scratch, monkeypatch):
    monkeypatch.setenv("DOTSTORE_JOURNALS", str(scratch.path))
    with pytest.raises(dotstore.StoreError, match="DOTSTORE_JOURNALS"), scratch.record():
        pytest.fail("the run began")
