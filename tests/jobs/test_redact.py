import json
from pathlib import Path

import pytest

import dotstore
from jobs.logs import chain, write
from jobs.rows import column

KEY = "Zq81hush40Xw"


@pytest.fixture
def leaky(store, log, monkeypatch):
    """A store as a release with no redactor would have left it."""
    graph = {"nodes": [{"id": 1, "text": "a", "meta": {"token": KEY}}], "edges": []}
    records = [chain(1, url=f"https://me:{KEY}@example.org"), chain(2), graph, {"secret": KEY}]
    with monkeypatch.context() as patch:
        patch.setattr("dotstore.reading.redaction._walk", lambda level, depth: False)
        store.ingest(write(log, records), set={"api_key": KEY}, classifier="rules")
    return store


def everything(store):
    tables = {row["table"] for row in store.schema()}
    return repr(
        [[store.sql(f"select * from {table}") for table in tables], *map(store.source_record, store.ids())]
    )


def test_redact_takes_keys_out_of_a_store_and_changes_no_trace(leaky, cli, log):
    digests = column(leaky, "select digest from traces order by id")
    assert KEY in everything(leaky)
    counts = cli.json("db", "redact")
    assert (counts["source records"], counts["traces"], counts["nodes"], counts["rejects"]) == (2, 3, 1, 1)
    assert KEY not in everything(leaky)
    assert json.loads(leaky.source_record(1))["url"] == "https://[redacted]@example.org"
    assert column(leaky, "select digest from traces order by id") == digests
    assert leaky.check() == [] and leaky.redact() == {}
    assert leaky.ingest(log, set={"api_key": KEY}).unchanged == 1


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_redact_leaves_no_key_in_the_bytes_of_a_sqlite_store(leaky, url):
    leaky.redact()
    for path in (Path(url), Path(f"{url}-wal")):
        assert not path.exists() or KEY.encode() not in path.read_bytes()


def test_an_export_holds_no_key_even_before_that(leaky, cli):
    assert KEY not in cli("export").output


def test_a_key_is_kept_neither_from_a_flag_nor_from_a_program(store, log):
    store.ingest(write(log, [chain(1)]), set={"api_key": KEY}, classifier="rules")
    store.add(dotstore.Trace([dotstore.Node(1, "a", meta={"secret": KEY})], meta={"api_key": KEY}))
    assert KEY not in everything(store)


def test_an_error_is_printed_without_its_key(cli):
    assert "key=[redacted]" in cli("ingest", f"https://example.org/log?key={KEY}", code=1).stderr
