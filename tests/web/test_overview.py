import html
import json
import re
import threading
from datetime import UTC, datetime
from pathlib import Path

import pytest

import dotstore
from dotstore.web import served


def numbered_links(page):
    """Each link to the list of traces whose text is a count, with that count."""
    found = re.findall(r'href="(/traces(?:\?[^"]*)?)"[^>]*>\s*(?:<b>|<title>)?([\d,]+)(?:<| trace)', page)
    return [(html.unescape(target), int(count)) for target, count in found if "sort=" not in target]


def plugin(version, run):
    class Plugin:
        @dotstore.hookimpl
        def dotstore_analyzers(self):
            return [dotstore.Analyzer("mine", version, run)]

    return Plugin()


def test_every_count_is_the_length_of_the_list_it_links_to(filled, url, explore):
    def fussy(trace):
        yield dotstore.Finding("odd", "Odd.", severity="error" if trace.kind == "graph" else "info")
        if len(trace.nodes) == 4:
            raise ValueError("four")

    with dotstore.open(url, plugins=[plugin("1", fussy)]) as store:
        store.analyze(where="id > 2")
    client = explore(url, plugins=[plugin("1", fussy)])
    links = dict(numbered_links(client.get("/").text))
    for word in (
        "since=",
        "model=",
        "unset=",
        "finding=",
        "ran=",
        "failed=",
        "missing=",
        "ingest=",
        "valid=",
    ):
        assert any(word in target for target in links), word
    assert {target: client.get("/api" + target).json["total"] for target in links} == links


def test_the_mix_of_step_types_is_that_of_the_nodes(filled, client):
    sql = "select model, step_type, count(*) as n from nodes join traces on id = trace_id group by 1, 2"
    shown = {
        (m["model"], t): n
        for m in client.get("/api/overview").json["models"]
        for t, n in m["step_types"].items()
    }
    assert shown == {(row["model"], row["step_type"]): row["n"] for row in filled.sql(sql)}


@pytest.mark.parametrize(
    ("first", "last", "unit"),
    [((2025, 1, 1), (2025, 1, 3), "day"), ((2025, 1, 1), (2025, 12, 31), "week"),
     ((2022, 12, 31), (2025, 2, 28), "month"), ((1970, 1, 1), (9999, 12, 31), "year")],
)  # fmt: skip
def test_the_timeline_picks_a_unit_that_fits(store, client, first, last, unit):
    for day in (first, last):
        store.add(dotstore.Trace(created_at=datetime(*day, 23, 59, 59, tzinfo=UTC)))
    assert client.get("/api/overview").json["timeline"]["unit"] == unit
    bars = [target for target, _ in numbered_links(client.get("/").text) if "since" in target]
    assert [client.get("/api" + target).json["total"] for target in bars] == [1, 1]


def test_an_empty_store_says_what_to_do_and_shows_why_records_were_refused(store, client, tmp_path):
    assert "dotstore ingest PATH" in client.get("/").text
    assert "dotstore ingest PATH" in client.get("/traces").text
    (tmp_path / "log.jsonl").write_text(json.dumps({"steps": ["Fine."]}) + '\n{"steps": oops}\n')
    store.ingest(tmp_path / "log.jsonl")
    [reject] = client.get("/api/overview").json["rejects"]
    assert reject["place"] == "line 2"
    assert reject["cause"] in html.unescape(client.get("/").text)


def test_a_store_is_not_created_but_is_picked_up_once_it_exists(url, explore):
    client = explore(url)
    assert "No store yet" in client.get("/").text
    assert client.get("/api/traces").status_code == 503
    with pytest.raises(dotstore.NotFoundError):
        dotstore.open(url, create=False)
    with dotstore.open(url) as store:
        store.add("One step.")
    assert client.get("/api/traces").json["total"] == 1


def test_a_file_that_is_deleted_and_made_again_is_read_anew(new_url, explore):
    path = Path(new_url("sqlite"))
    client = explore(path)
    for text in ("The first store.", "The second store."):
        for file in path.parent.iterdir():
            file.unlink()
        with dotstore.open(path) as store:
            store.add(text)
        assert text in client.get("/traces/1").text


def test_a_large_store_is_counted_once_for_several_requests(store, client, monkeypatch):
    monkeypatch.setattr(served, "LIVE_TRACES", 1)
    monkeypatch.setattr(served, "_REST", 10**9)
    counts = []
    for _ in range(3):
        store.add("One step.")
        counts.append(client.get("/api/overview").json["totals"]["traces"])
    assert counts == [1, 2, 2]
    assert client.get("/api/traces").json["total"] == 3


def test_a_slow_count_is_renewed_in_the_background(store, client, monkeypatch):
    for name in ("LIVE_TRACES", "_REST", "_PATIENCE"):
        monkeypatch.setattr(served, name, 0)
    counts, before = [], set(threading.enumerate())
    for _ in range(3):
        store.add("One step.")
        counts.append(client.get("/api/overview").json["totals"]["traces"])
        for thread in set(threading.enumerate()) - before:
            thread.join(30)
    assert counts == [1, 1, 2]


def test_pages_answer_while_an_ingest_is_writing(store, client, examples):
    statuses = []
    store.ingest(
        examples, progress=lambda *_: statuses.extend(client.get(p).status_code for p in ("/", "/traces"))
    )
    assert set(statuses) == {200}
