import csv
import html
import io
import re

import pytest

import dotstore
from dotstore.web import console
from dotstore.web.console import SqlLimits

COUNT_FOR_EVER = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"


def ask(client, query, route="/api/sql", **params):
    return client.get(route, query_string={"q": query, **{f"param.{n}": v for n, v in params.items()}})


def test_trace_and_node_ids_are_links_and_other_ids_are_not(filled, client):
    page = ask(client, "select trace_id, node_id from nodes where trace_id = 3 and node_id = 2", "/sql").text
    assert 'href="/traces/3"' in page
    assert 'href="/traces/3?step=2"' in page
    assert 'href="/traces/1"' in ask(client, "select id from traces", "/sql").text
    assert 'href="/traces/1"' not in ask(client, "select id from ingests", "/sql").text


@pytest.mark.parametrize(
    ("query", "links"),
    [
        ("select max(id) as newest, count(*) as trace_id from traces where id = 3", ["/traces/3"]),
        ("with w as (select id as x from traces) select * from w where x = 3", ["/traces/3"]),
        ("select id as trace_id from sources", []),
        ("select id from traces where id = 3 union all select id from ingests", []),
        ("select (select min(trace_id) from nodes) as first, 2 as node_id", ["/traces/1"]),
        ("""select a.node_id, b.trace_id, a.trace_id from nodes a join nodes b using (node_id)
            where a.trace_id = 1 and b.trace_id = 3 and node_id = 2""", ["/traces/1?step=2", "/traces/3", "/traces/1"]),
        ("with recursive n(i) as (select 1 union all select i + 1 from n where i < 2) select i from n", []),
        ("values (1)", []),
    ],
)  # fmt: skip
def test_a_column_links_by_where_it_comes_from(explore, new_url, query, links):
    with dotstore.open(url := new_url("sqlite")) as store:
        for _ in range(3):
            store.add(["One.", "Two."])
    response = ask(explore(url), query, "/sql")
    assert (response.status_code, re.findall(r'href="(/traces/[^"]+)"', response.text)) == (200, links)


def test_parameters_are_numbers_or_text_as_their_place_needs(store, client):
    store.add("One step.")
    query = "select ':no' as a, :n + 1 as b from traces where node_count = :n and cast(id as text) = :t"
    assert ask(client, query, n="1", t="1").json["rows"] == [{"a": ":no", "b": 2}]
    assert re.findall(r'name="param\.(\w+)"', ask(client, query, "/sql").text) == ["n", "t"]


def test_writes_and_mistakes_are_refused_with_the_query_kept(filled, client):
    for query in ("delete from traces", "select 1; delete from traces", "select nothing_at_all"):
        response = ask(client, query, "/sql")
        assert (response.status_code, f">{query}</textarea>" in response.text) == (400, True)
    assert "read-only" in ask(client, "delete from traces").json["error"]
    assert filled.ids()


def test_time_and_rows_are_limited(filled, url, explore, monkeypatch):
    client = explore(url, limits=SqlLimits(seconds=0.3, rows=2))
    assert "longer than 0.3 s" in ask(client, COUNT_FOR_EVER).json["error"]
    client = explore(url, limits=SqlLimits(rows=2))
    query = "select id from traces order by id"
    assert ask(client, query).json == {"columns": ["id"], "rows": [{"id": 1}, {"id": 2}], "truncated": True}
    assert "The first 2 rows" in ask(client, query, "/sql").text
    assert ask(client, query, "/sql.csv").text.split() == ["id", *map(str, filled.ids())]
    monkeypatch.setattr(console, "CSV_ROWS", 5)
    assert "more than 5 rows" in ask(client, query, "/sql.csv").text


def test_csv_keeps_text_from_being_a_formula(store, client):
    store.add(['=HYPERLINK("x"), é\nnext'])
    response = ask(client, "select text, -1 as n from nodes", "/sql.csv")
    assert "attachment" in response.headers["Content-Disposition"]
    assert list(csv.reader(io.StringIO(response.text))) == [
        ["text", "n"],
        ['\'=HYPERLINK("x"), é\nnext', "-1"],
    ]


def test_every_cookbook_example_and_table_link_runs(filled, client):
    links = re.findall(r'href="(/sql\?[^"]+)"', client.get("/sql").text)
    tables = {row["table"] for row in client.get("/api/schema").json["columns"]}
    assert len(links) == len(client.get("/api/cookbook").json["questions"]) + len(tables)
    assert [link for link in links if client.get("/api" + html.unescape(link)).status_code != 200] == []
