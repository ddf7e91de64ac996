"""A store written by any release opens whole."""

import gzip
import json
from pathlib import Path

import pytest

import dotstore
from dotstore.escape import json_line

STORES = Path(__file__).with_name("stores")


def unpacked(revision, name):
    return gzip.decompress((STORES / revision / f"{name}.gz").read_bytes())


@pytest.fixture(params=sorted(path.name for path in STORES.glob("[0-9]*")))
def revision(request):
    return request.param


@pytest.fixture
def released(revision, dialect, url):
    if dialect == "sqlite":
        Path(url).write_bytes(unpacked(revision, "sqlite.db"))
    else:
        import psycopg

        with psycopg.connect(url) as connection:
            connection.execute(unpacked(revision, "postgres.sql"))
    with dotstore.open(url, create=False) as store:
        yield store


def test_every_row_is_still_there(released, revision, dialect):
    for table, rows in json.loads(unpacked(revision, f"{dialect}.json")).items():
        found = json.loads(json_line(released.sql(f"select {', '.join(rows[0])} from {table}")))
        assert sorted(found, key=repr) == sorted(rows, key=repr), table
    assert released.check() == []


def test_its_inputs_add_nothing_and_it_goes_on_working(released):
    before = list(released.traces())
    receipt = released.ingest(STORES / "inputs")
    assert (receipt.stored, receipt.duplicates) == (0, len(before) + 1)  # One was deleted.
    assert released.analyze().failed == 0
    assert list(released.traces()) == before
    assert released.add("A zebra arrives.") == before[-1].id + 1
    assert [row["snippet"] for row in released.search("zebra")] == ["A zebra arrives."]
    assert released.delete(1).deleted == 1
    assert released.check() == []


def test_a_plugin_whose_version_is_the_same_gives_the_results_that_it_gave(released):
    released.analyze()
    before = [trace.results for trace in released.traces()]
    assert released.analyze(force=True).plugins["learned"] == len(before)
    assert [trace.results for trace in released.traces()] == before
