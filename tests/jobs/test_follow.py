import json
import os
import signal
import threading

import pytest

from jobs.logs import append, chain, chains, lines, write
from jobs.rows import column, count, value
from jobs.waiting import PATIENCE, wait_until


@pytest.fixture
def follow(store, log):
    """Each call gives the receipt of the next change in the log's folder."""
    stop = threading.Event()
    timer = threading.Timer(PATIENCE, stop.set)
    timer.start()
    receipts = store.follow(log.parent, interval=0.01, stop=stop, classifier="rules")
    yield lambda: next(receipts)
    receipts.close()
    timer.cancel()
    timer.join()


def aged(path):
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_it_follows_a_folder_until_a_signal(start, store, url, log, stop):
    write(log, chains(2))
    process = start(url, "ingest", log.parent, "--follow", "--without", "all", "--format", "json")
    wait_until(lambda: count(store) == 2)
    append(log, lines([chain(2)]) + '{"reasoning": "Half')
    write(log.parent / "sub" / "new.jsonl", [chain(3)])
    wait_until(lambda: count(store) == 4)
    process.send_signal(stop)
    assert json.loads(process.finish()[0]) == {"stored": 4, "duplicates": 0, "rejected": 0, "invalid": 0}
    assert store.sql("select state, stored from ingests") == [{"state": "finished", "stored": 4}]


@pytest.mark.parametrize("before", [0, 1])
def test_it_waits_for_a_half_written_line(follow, store, log, before):
    line = lines([chain(5)])
    append(write(log, chains(before)), line[:30])
    assert follow().counts() == {"stored": before, "duplicates": 0, "rejected": 0, "invalid": 0}
    append(log, line[30:])
    assert follow().counts() == {"stored": 1, "duplicates": 0, "rejected": 0, "invalid": 0}
    assert count(store, "rejects") == 0


def test_it_waits_for_a_half_written_csv_row(follow, store, log):
    log = append(log.with_suffix(".csv"), "problem,reasoning\np,One.\nq,Tw")
    assert follow().stored == 1
    append(log, "o.\n")
    assert follow().stored == 1
    assert column(store, "select text from nodes order by trace_id") == ["One.", "Two."]


def test_it_goes_on_through_a_rotation(follow, store, log):
    write(log, chains(2))
    follow()
    append(log, [chain(2)]).rename(log.with_name("log.jsonl.1"))
    write(log, chains(10, 12))
    assert follow().stored == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("one.json", json.dumps(chain(1))),
        ("list.json", json.dumps(chains(1))),
        ("plain.txt", "<think>One.</think>"),
    ],
)
def test_a_whole_document_needs_no_final_newline(follow, log, name, text):
    aged(append(log.with_name(name), text))
    assert follow().stored == 1


def test_a_text_file_is_left_alone_while_it_is_being_written(follow, store, log, monkeypatch):
    monkeypatch.setattr("dotstore.jobs.ingest.follow.QUIET_SECONDS", 1000)
    text = append(log.with_suffix(".txt"), "<think>One.")
    write(log, [chain(1)])
    assert follow().stored == 1
    aged(append(text, " Two.</think>"))
    assert follow().stored == 1
    assert count(store) == 2


def test_a_plain_ingest_takes_the_last_line_that_follow_was_waiting_for(follow, store, log):
    append(write(log, [chain(1)]), json.dumps(chain(2)))
    follow()
    store.ingest(log.parent)
    assert count(store) == 2


def test_it_takes_up_a_classifier_that_was_chosen_meanwhile(follow, store, log):
    write(log, [chain(1)])
    follow()
    store.analyze(classifier="hybrid")
    append(log, [chain(2)])
    follow()
    assert value(store, "select distinct classifier from traces") == "hybrid"
