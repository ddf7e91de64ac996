import csv
import io
import json
import sqlite3

import pytest

import dotstore
from dotstore.db.dialects import sqlite

ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select {} from n"


@pytest.fixture
def filled(store):
    store.add(
        dotstore.Trace([dotstore.Node(1, "a")], model="m", problem_id="7", correct=True, meta={"k": [1]})
    )
    return store


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    [
        "delete from traces",
        "/* hello */ update traces set model = 'x'",
        "drop table nodes",
        "create table mine (a int)",
        "create temp table mine (a int)",
        "select 1; delete from traces",
        "commit; delete from traces",
        "with gone as (delete from traces returning id) select * from gone",
        "with a as (select 1) delete from traces",
        "select * into mine from traces",
        "explain analyze delete from traces",
        "select nextval('traces_id_seq')",
        "do $$ begin delete from traces; end $$",
        "pragma user_version = 3",
        "pragma journal_mode = delete",
        "attach '{folder}/other.db' as other",
        "vacuum into '{folder}/other.db'",
        "copy traces to '{folder}/other.db'",
    ],
)
def test_sql_cannot_write(filled, statement, tmp_path):
    with pytest.raises(dotstore.QueryError):
        filled.sql(statement.format(folder=tmp_path))
    assert filled.sql("select model from traces") == [{"model": "m"}]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("statement", ["delete from traces", "vacuum", "begin", "pragma user_version = 3"])
def test_sqlite_says_why_it_refuses(statement):
    with dotstore.open(":memory:") as store, pytest.raises(dotstore.QueryError, match="read-only"):
        store.sql(statement)


@pytest.mark.parametrize("moment", [sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION])
def test_ctrl_c_while_a_query_is_checked_is_not_taken_for_a_write(moment, monkeypatch):
    def interrupted(action, *_):
        if action == moment:
            raise KeyboardInterrupt
        return True

    monkeypatch.setattr(sqlite, "_only_reads", interrupted)
    with dotstore.open(":memory:") as store, pytest.raises(KeyboardInterrupt):
        store.sql("select lower(model) from traces")


def test_both_databases_give_the_same_python_types(filled):
    [row] = filled.sql(
        "select correct, meta, avg(node_count) as mean, sum(id) as total from traces group by 1, 2"
    )
    assert [(value, type(value)) for value in row.values()] == [
        (True, bool),
        ({"k": [1]}, dict),
        (1.0, float),
        (1, int),
    ]


def test_json_functions_work(filled):
    each = "json_each(t.meta)" if filled.dialect == "sqlite" else "jsonb_each(t.meta)"
    assert filled.sql(f"select e.key from traces t, {each} e") == [{"key": "k"}]


def test_colons_and_percents_in_text_are_not_parameters(filled):
    query = "select ' :a 5%' as text, model -- :b\nfrom traces where model like '%' || :m || '%';"
    assert filled.sql(query, {"m": "m"}) == [{"text": " :a 5%", "model": "m"}]


def test_two_columns_of_one_name_are_both_kept(filled):
    assert filled.sql("select 1 as a, 2 as a") == [{"a": 1, "a_2": 2}]


def test_a_limit_and_a_timeout_end_an_endless_query(filled):
    rows = filled.sql(ENDLESS.format("i"), limit=3)
    assert (rows, rows.truncated) == ([{"i": 1}, {"i": 2}, {"i": 3}], True)
    with pytest.raises(dotstore.QueryError, match="took longer than"):
        filled.sql(ENDLESS.format("count(*)"), timeout=0.05)


def test_a_query_can_be_explained(filled):
    assert filled.sql("explain select * from nodes")


def test_a_parameter_is_a_number_or_text_as_the_query_needs(filled, cli):
    assert cli.json("sql", "select id from traces where problem_id = :p", "--param", "p=7") == [{"id": 1}]
    assert cli.json("sql", "select count(*) as n from traces having count(*) > :n", "--param", "n=0") == [
        {"n": 1}
    ]


@pytest.mark.parametrize(
    "query", ["selct 1", "select nope from traces", "select authorized", "select :missing", " "]
)
def test_a_bad_query_is_one_line(filled, cli, query):
    [line] = cli("sql", query, code=1).stderr.splitlines()
    assert line.startswith("Error: bad query: ")


def test_every_format_keeps_untrusted_text_as_text(store, cli):
    text = '=1+1 \x1b[2J\x9b\r"q"\u2028'
    store.add([text])
    query = ("sql", "select text, -1 as n from nodes")
    assert cli.json(*query) == [{"text": text, "n": -1}]
    [line] = cli(*query, "--format", "jsonl").stdout.splitlines()
    assert json.loads(line)["text"] == text
    cells = csv.reader(io.StringIO(cli(*query, "--format", "csv").stdout_bytes.decode(), newline=""))
    assert list(cells) == [["text", "n"], ["'" + text, "-1"]]
    for command in (query, ("show", 1)):
        assert r"\x1b[2J\x9b\r" in cli(*command).stdout


def test_an_empty_result_keeps_its_header(filled, cli):
    assert cli("sql", "select id, model from traces where id = 0", "--format", "csv").stdout == "id,model\n"
