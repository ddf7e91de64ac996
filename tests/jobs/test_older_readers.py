import shutil

import pytest

import dotstore
from jobs.logs import append, write
from jobs.rows import column, count, tuples


def reader(version):
    """The first version takes a reference for a sample, and a failed call for an empty one."""

    def read(record):
        if version == "1":
            yield from (dotstore.Sample(reply=record.value.get(key)) for key in ("reference", "said"))
        elif "failure" in record.value:
            raise dotstore.ReadError("the call failed")
        else:
            yield dotstore.Sample(reply=record.value["said"], fields={"model": "m"})

    return dotstore.Reader("said", version, read, recognises=lambda r: "said" in r.value, priority=1000)


def said(text):
    return {"said": text, "reference": f"Not {text.lower()[::-1]}"}


@pytest.fixture
def upgraded(url, opened, log):
    write(log, [said("One."), {"said": None, "failure": 1}, "{torn"])
    opened(url, reader("1")).ingest(log, classifier="rules")
    other = dotstore.Reader("other", "1", lambda record: (), recognises=lambda record: False)
    return opened(url, reader("2"), other)


def test_the_same_file_adds_nothing_and_is_named(upgraded, log):
    for _ in range(2):
        receipt = upgraded.ingest(log)
        assert (receipt.stored, count(upgraded)) == (0, 4)
        assert receipt.outdated == {str(log): ["said 1"]}
        [warning] = receipt.warnings
        assert str(log) in warning and "older reader (said 1)" in warning and "--replace" in warning


def test_it_is_still_named_after_it_has_grown(upgraded, log):
    assert upgraded.ingest(append(log, [said("Two.")])).stored == 1
    assert "older reader" in upgraded.ingest(log).warnings[0]


@pytest.mark.parametrize("move", [None, shutil.move, shutil.copy])
def test_replace_mends_it_wherever_it_now_is_and_annotations_follow_the_words(upgraded, log, move):
    upgraded.annotate(2, {"topic": "counting"})
    path = move(log, log.with_name("moved.jsonl")) if move else log
    assert upgraded.ingest(path).stored == 0
    assert upgraded.ingest(path, replace=True).warnings == []
    rows = tuples(
        upgraded, "select answer, model, value from traces t left join annotations on t.id = trace_id"
    )
    assert rows == [("One.", "m", "counting")]
    assert upgraded.ingest(path).warnings == upgraded.check() == []


def test_replace_keeps_the_traces_of_a_record_that_is_now_past_a_limit(upgraded, log):
    upgraded.ingest(log, replace=True, limits=dotstore.Limits(bytes=30))
    assert "One." in column(upgraded, "select answer from traces")


def test_an_export_of_old_traces_is_not_blamed(upgraded, url, opened, log):
    dotstore.export_traces(upgraded, export := log.with_name("export.jsonl"))
    upgraded.ingest(export)
    assert opened(url, reader("3")).ingest(export).warnings == []
