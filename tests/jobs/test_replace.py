import pytest

import dotstore
from jobs.logs import append, chain, chains, write, write_mixed
from jobs.rows import by_digest, column, count, exactly, tuples, value

pytestmark = pytest.mark.usefixtures("tiny_batches")

RULES = {"classifier": "rules"}


def reader(version, steps):
    def read(record):
        yield from (dotstore.Sample(reasoning=text) for text in steps(record.value["said"]))

    return dotstore.Reader(
        "said", version, read, recognises=lambda record: "said" in record.value, priority=1000
    )


def test_with_nothing_to_improve_it_changes_no_trace(store, log):
    store.ingest(write_mixed(log.parent), **RULES)
    store.analyze()  # One trace was regraded.
    before = exactly(store)
    store.ingest(log.parent, replace=True)
    after = exactly(store)
    assert [table for table in sorted(before) if before[table] != after[table]] == ["ingests", "sources"]


def test_other_flags_give_the_rows_of_a_fresh_ingest(store, log, new_url, opened):
    store.ingest(write_mixed(log.parent), run="old", **RULES)
    assert store.ingest(log.parent, run="new", replace=True).warnings == []
    fresh = opened(new_url("sqlite"))
    fresh.ingest(log.parent, run="new", **RULES)
    fresh.analyze()  # One log regrades a trace of the other, which leaves stale the plugins that read grades.
    replaced = by_digest(store)
    for table, rows in by_digest(fresh).items():
        assert table.endswith("_history") or replaced[table] == rows, table
    assert count(store, "signatures_history") == count(store, "signatures") > 0
    assert store.check() == []


def test_annotations_move_to_the_successor_and_dependents_follow_them(store, log):
    store.ingest(write(log, [chain(1)] * 3), **RULES)
    store.annotate(2, {"correct": False, "note": "odd"}, author="me")
    store.annotate(2, {"step_type": "OWN"}, node_id=3)
    store.ingest(log, run="new", replace=True)
    assert tuples(store, "select place, run, correct from traces order by place") == [
        ("line 1", "new", None),
        ("line 2", "new", False),
        ("line 3", "new", None),
    ]
    [trace] = store.traces("place = 'line 2'")
    assert (len(trace.annotations), trace.step_types[3], trace.signature.steps[2]) == (3, "OWN", "OWN")
    assert store.analyze().plugins == {}


def test_it_does_not_let_a_logs_grade_undo_a_later_correction(store, log):
    write(log.with_name("regraded.jsonl"), [chain(1, correct=False)])
    store.ingest(write(log, [chain(1, correct=True)]).parent, **RULES)
    store.annotate(1, {"correct": True}, author="reviewer")
    store.ingest(log.parent, run="new", replace=True)
    assert tuples(store, "select run, correct from traces") == [("new", True)]


def test_a_better_splitter_renumbers_steps_under_the_same_id(store, log, monkeypatch):
    write(log, [{"reasoning": "Alpha is first. Beta is second. Gamma is third. Delta is last."}])
    store.ingest(log, **RULES)
    store.search("gamma")
    for node_id in (1, 3):
        store.annotate(1, {"step_type": f"WAS{node_id}"}, node_id=node_id)
    monkeypatch.setattr(
        "dotstore.splitting.steps.step_columns", lambda text: ([16, 32], [text[16:31], text[32:]])
    )
    store.ingest(log)
    assert count(store, "nodes") == 4
    store.ingest(log, replace=True)
    assert tuples(store, "select trace_id, node_id, text from nodes where step_type like 'WAS%'") == [
        (1, 2, "Gamma is third. Delta is last.")
    ]
    assert tuples(store, "select node_id, name from annotations order by id") == [
        (None, "step_type (of former node 1)"),
        (2, "step_type"),
    ]
    assert [hit["node_id"] for hit in store.search("gamma")] == [2]
    assert store.search("alpha") == store.check() == []
    assert store.analyze().plugins == {}


def test_a_better_reader_reaches_old_data(url, opened, log):
    write(log, [{"said": "Good.|noise"}, {"said": "Fine.|noise too"}])
    opened(url, reader("1", lambda said: said.split("|"))).ingest(log, **RULES)
    store = opened(url, reader("2", lambda said: said.split("|")[:1]))
    store.annotate(4, {"note": "keep"})
    [warning] = store.ingest(log, replace=True).warnings
    assert "1 of its earlier traces" in warning
    assert tuples(store, "select id, reader_version from traces order by id") == [
        (1, "2"),
        (3, "2"),
        (4, "1"),
    ]


def test_a_reading_that_fails_removes_nothing(url, opened, log):
    opened(url, reader("1", lambda said: [said])).ingest(write(log, [{"said": "a"}, {"said": "b"}]), **RULES)
    store = opened(url, reader("2", lambda said: [{"a": "A"}[said]]))
    assert store.ingest(log, replace=True).rejected == 1
    assert column(store, "select text from nodes order by trace_id") == ["b", "A"]


def test_traces_that_were_rotated_out_of_the_file_stay(store, log):
    store.ingest(write(log, [*chains(3), chain(2)]), **RULES)
    store.annotate(4, {"note": "second of two"})
    [warning] = store.ingest(write(log, [chain(2), chain(2), chain(7)]), run="new", replace=True).warnings
    assert "2 of its earlier traces" in warning
    assert column(store, "select run from traces order by id") == [None, None, "new", "new", "new"]
    assert value(store, "select place from traces join annotations on trace_id = traces.id") == "line 2"


def test_a_trace_stays_while_another_file_gives_it(store, log):
    other = write(log.with_name("other.jsonl"), [chain(1)])
    store.ingest(write(log, [chain(1)]), other, **RULES)
    store.annotate(1, {"note": "kept"})
    store.ingest(log, run="new", replace=True)
    assert count(store) == 2
    store.ingest(other, run="new", replace=True)
    assert tuples(store, "select run, value from traces left join annotations on trace_id = traces.id") == [
        ("new", "kept")
    ]


def test_a_renamed_file_can_be_replaced_once_it_has_been_seen(store, log):
    store.ingest(write(log, chains(2)), **RULES)
    store.ingest(log := log.rename(log.with_name("renamed.jsonl")))
    store.ingest(log, run="new", replace=True)
    assert column(store, "select run from traces") == ["new"] * 2


def test_it_does_not_bring_back_a_deleted_trace(store, log):
    store.ingest(write(log, chains(5)), **RULES)
    store.delete(2)
    for run in (None, "b", "c", "c"):
        store.ingest(log, run=run, replace=True)
        assert store.ids("problem = 'What follows 1?'") == [] and count(store) == 4
    store.ingest(append(log, [chain(9)]).rename(log.with_name("renamed.jsonl")), run="c")
    assert count(store) == 5


def test_an_exports_annotations_are_not_doubled(store, log):
    store.annotate(store.add("One step."), {"note": "once"})
    dotstore.export_traces(store, log)
    store.ingest(log)
    store.ingest(log, run="new", replace=True)
    assert (count(store), count(store, "annotations")) == (1, 1)


def test_it_spares_what_another_writer_stores_from_further_down_the_file(store, log):
    def meanwhile(*_):
        if count(store) == 7:
            store.ingest(append(log, [chain(8)]))

    store.ingest(write(log, chains(7)), **RULES)
    store.ingest(log, replace=True, progress=meanwhile)
    assert store.ids() == list(range(1, 9))
    assert store.ingest(log).counts() == {"stored": 0, "duplicates": 8, "rejected": 0, "invalid": 0}
