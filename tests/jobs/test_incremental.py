import gzip
import json
import os
import random
from pathlib import Path

import pytest

import dotstore
from jobs.logs import append, chain, chains, lines, write
from jobs.rows import by_digest, column, count, tuples, value

BAD = '{"reasoning": oops}'


def ingest(store, *paths, **flags):
    receipt = store.ingest(*paths, without=["all"], **flags)
    return receipt.stored, receipt.duplicates, receipt.rejected


@pytest.fixture
def spied(url, opened):
    """A store with a reader of `{"spy": text}`, and the texts that it has been given."""
    parsed = []

    def read(record):
        parsed.append(record.value["spy"])
        yield dotstore.Sample(reasoning=record.value["spy"])

    def with_reader(version="1"):
        reader = dotstore.Reader(
            "spy", version, read, recognises=lambda record: "spy" in record.value, priority=1000
        )
        return opened(url, reader)

    return with_reader, parsed


def test_only_what_is_new_is_parsed(spied, log):
    with_reader, parsed = spied
    store = with_reader()
    assert ingest(store, write(log, [{"spy": "a"}, {"spy": "b"}])) == (2, 0, 0)
    assert ingest(store, log) == (0, 2, 0)
    os.utime(log)
    assert ingest(with_reader("2"), log) == (0, 2, 0)
    assert ingest(store, append(log, [{"spy": "c"}])) == (1, 2, 0)
    assert parsed == ["a", "b", "c"]
    assert column(store, "select place from traces order by id") == ["line 1", "line 2", "line 3"]
    assert tuples(store, "select traces, position from sources") == [(3, log.stat().st_size)]


def test_what_a_file_gave_before_is_recalled_whole_across_pages(spied, log, monkeypatch):
    monkeypatch.setattr("dotstore.db.origins._PAGE", 2)
    with_reader, parsed = spied
    store = with_reader()
    ingest(store, write(log, [{"spy": "a"}] * 5))
    assert ingest(store, append(log, [{"spy": "a"}])) == (1, 5, 0)
    assert len(parsed) == 6
    assert ingest(store, write(log, [{"spy": "b"}])) == (1, 0, 0)
    assert column(store, "select trace_id from origins") == [7]


def test_a_file_that_has_been_left_alone_is_not_even_opened(store, log, monkeypatch):
    ingest(store, write(log, chains(2)))
    monkeypatch.setattr("dotstore.jobs.ingest.visit._SETTLED_NANOSECONDS", -(10**9))
    assert ingest(store, log) == (0, 2, 0)
    monkeypatch.setattr(Path, "open", lambda *_: pytest.fail("it was opened"))
    assert ingest(store, log) == (0, 2, 0)


def test_a_rewrite_of_the_same_size_and_time_is_noticed(store, log):
    ingest(store, write(log, [chain(1), chain(2)]))
    before = log.stat()
    write(log, [chain(3), chain(2)])
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert log.stat().st_size == before.st_size
    assert ingest(store, log) == (1, 1, 0)


def test_rotating_truncating_and_renaming_lose_nothing_and_repeat_nothing(store, log):
    ingest(store, write(log, chains(3)).parent)
    append(log, [chain(3)]).rename(log.with_name("log.1.jsonl"))
    assert ingest(store, write(log, chains(10, 16)).parent) == (7, 3, 0)
    assert ingest(store, write(log, []).parent) == (0, 4, 0)
    assert ingest(store, append(log, [chain(20)]).parent) == (1, 4, 0)
    assert ingest(store, log.parent.rename(log.parent.with_name("moved"))) == (0, 5, 0)
    assert count(store) == 11


def test_identical_samples_are_counted_across_resumes(store, log):
    same = json.dumps(chain(1))
    assert ingest(store, write(log, [same] * 3)) == (3, 0, 0)
    assert ingest(store, append(log, f"{same}\n{same}")) == (2, 3, 0)
    assert ingest(store, append(log, f"\n{same}\n")) == (1, 5, 0)
    assert count(store) == value(store, "select traces from sources") == 6


def test_a_torn_lines_reject_clears_once_it_is_whole(store, log):
    line = lines([chain(2)])
    assert ingest(store, append(write(log, [chain(1), BAD]), line[:20])) == (1, 0, 2)
    assert ingest(store, append(log, line[20:40])) == (0, 1, 2)
    assert column(store, "select place from rejects order by place") == ["line 2", "line 3"]
    assert ingest(store, append(log, line[40:])) == (1, 1, 1)
    assert tuples(store, "select place, text from rejects") == [("line 2", BAD)]
    assert ingest(store, write(log, chains(1, 4))) == (1, 2, 0)
    assert count(store, "rejects") == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_log_read_as_it_grows_gives_the_rows_of_one_reading(
    store, log, seed, new_url, opened, tiny_batches
):
    chance = random.Random(seed)
    pool = [*chains(3), BAD, "", json.dumps(chain(9, model="模型"), ensure_ascii=False)]
    text = lines([chain(0), *chance.choices(pool, k=25)]).encode()
    for end in [*sorted(chance.sample(range(len(text)), 8)), text.index(b"\n", 900), len(text)]:
        if not log.exists() or end > log.stat().st_size:
            log.write_bytes(text[:end])
            ingest(store, log)
    at_once = opened(new_url("sqlite"))
    ingest(at_once, log)
    assert by_digest(store) == by_digest(at_once)


def test_a_csv_file_resumes_under_its_header(store, log):
    log = append(log.with_suffix(".csv"), 'problem,reasoning\np,"One.\nTwo."\n')
    assert ingest(store, log) == (1, 0, 0)
    assert ingest(store, append(log, 'p,"One.\nTwo."\nq,Three.\n')) == (2, 1, 0)
    assert column(store, "select problem from traces order by id") == ["p", "p", "q"]


def test_a_compressed_file_that_grew_is_read_again(store, log):
    log = log.with_suffix(".jsonl.gz")
    member = gzip.compress(lines([chain(1)]).encode())
    for members in (1, 2):
        log.write_bytes(member * members)
        assert ingest(store, log) == (1, members - 1, 0)


def test_a_file_read_with_other_flags_is_skipped_with_a_warning(cli, store, log):
    cli("ingest", write(log, chains(2)), "--run", "a", "--classifier", "rules")
    for _ in range(2):
        assert "--replace" in cli("ingest", log, "--run", "b").stderr
        append(log, [chain(5)])
    assert count(store) == 2
    assert cli.json("ingest", log, "--run", "a")["stored"] == 2


def test_flags_can_be_put_right_when_a_file_gave_nothing(store, log):
    assert ingest(store, write(log, [{"zork": "One. Two."}])) == (0, 0, 1)
    assert ingest(store, log, map={"reasoning": "zork"}) == (1, 0, 0)
    assert count(store, "rejects") == 0


def test_refused_records_are_tried_again_under_a_raised_limit(store, log):
    assert ingest(store, write(log, chains(2)), limits=dotstore.Limits(nodes=2)) == (0, 0, 2)
    assert ingest(store, log) == (2, 0, 0)
    assert count(store, "rejects") == 0


def test_a_file_that_could_not_be_opened_is_a_reject_until_it_can(store, log, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    for stored in (2, 0):
        write(log, chains(2))
        with monkeypatch.context() as patch:
            patch.setattr("dotstore.jobs.ingest.visit._hashes", refuse)
            assert ingest(store, log, run=None if stored else "r") == (0, 0, 1)
        assert "Permission denied" in value(store, "select cause from rejects")
        assert ingest(store, log, run="r") == (stored, 2 - stored, 0)
        assert count(store, "rejects") == 0


def test_the_tables_say_where_each_trace_came_from_without_repeats(cli, store, log):
    other = write(log.with_name("other.jsonl"), [chain(1), chain(0)])
    write(log, [chain(0), BAD])
    for _ in range(3):
        cli("ingest", log.parent, code=1)
    assert tuples(store, "select state, stored, duplicates, rejected from ingests order by id") == [
        ("finished", 2, 1, 1),
        *[("finished", 0, 3, 1)] * 2,
    ]
    assert tuples(store, "select path, traces, rejected from sources order by id") == [
        (str(log), 1, 1),
        (str(other), 2, 0),
    ]
    assert tuples(store, "select path, place, ingest_id from rejects") == [(str(log), "line 2", 1)]
    assert tuples(store, "select path, place from origins where trace_id = 1 order by source_id") == [
        (str(log), "line 1"),
        (str(other), "line 2"),
    ]


def test_a_regraded_log_annotates_and_an_old_copy_does_not_undo_that(store, log):
    def grade_after(name, **grades):
        assert ingest(store, write(log.with_name(name), [chain(1, **grades)]))[1] == 1
        return value(store, "select correct from traces"), count(store, "annotations")

    ingest(store, write(log, [chain(1, correct=True)]))
    assert grade_after(log.name, correct=False) == (False, 1)
    assert grade_after("old.jsonl", correct=True) == (False, 1)
    assert grade_after("ungraded.jsonl") == (False, 1)
    assert grade_after(log.name, correct=True) == (True, 2)
    store.annotate(1, {"correct": False})
    assert grade_after(log.name, correct=True, seed=1) == (False, 3)
