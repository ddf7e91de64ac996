"""One query means the same on both databases."""

import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore.db.sql_text import parameter_names

REWARDS, TOKENS = [0.5, 2.5, 1.0, 7.0], [10, 30, 15, 40]


@pytest.fixture
def filled(store, write):
    rows = [
        {
            "reasoning": "So.",
            "answer": answer,
            "correct": answer == "true",
            "reward": reward,
            "output_tokens": n,
        }
        for answer, reward, n in zip(["true", "2.50", "2.5", "1"], REWARDS, TOKENS, strict=True)
    ]
    more = {"reasoning": "So.", "answer": "Wait, no.", "created_at": "2025-03-14T12:00:00Z"}
    store.ingest(write([*rows, more]), classifier="rules", map={"answer": "answer"})
    return store


def test_a_parameter_keeps_its_spelling_where_it_is_text(filled, cli):
    def ids(condition, value):
        rows = cli.json(
            "sql", f"select id from traces t where {condition} order by id", "--param", f"p={value}"
        )
        return [row["id"] for row in rows]

    for condition in (
        "answer = :p",
        ":p = t.answer",
        "answer in ('x', :p)",
        "lower(answer) = :p",
        "answer like :p",
        "answer || '!' = :p || '!'",
        "coalesce(answer, '') = :p",
        "id in (select id from (select id, answer as said from traces) s where said = :p)",
    ):
        assert (ids(condition, "true"), ids(condition, "2.50")) == ([1], [2]), condition
    assert ids("correct = :p", "true") == [1]
    assert ids("reward + 0 = :p", "2.50") == [2]
    assert ids("(select max(reward) from traces) < reward + :p", "0.10") == [4]


@pytest.mark.parametrize("dialect", ["sqlite"])
@pytest.mark.parametrize("name", ["correct", "created_at", "meta"])
def test_a_row_of_totals_is_not_given_the_type_of_the_column_above(filled, name):
    rows = filled.sql(f"select {name} from traces union all select 'total' union all select 20250314")
    assert [row[name] for row in rows[-2:]] == ["total", 20250314]


def test_a_misspelt_name_in_double_quotes_is_an_error(filled):
    with pytest.raises(dotstore.QueryError, match="modle"):
        filled.sql('select "modle" from traces')
    assert filled.sql('select count("answer") as "a ""b""" from "traces"') == [{'a "b"': 5}]


def test_a_quote_in_a_comment_hides_no_parameter(filled):
    query = "select /* it's */ :a as a, -- that's \"all\n :b as b, 'c' as c"
    assert parameter_names(query) == ["a", "b"]
    assert filled.sql(query, {"a": "x", "b": "y"}) == [{"a": "x", "b": "y", "c": "c"}]


@pytest.mark.parametrize("dialect", ["postgres"])
def test_a_slice_is_no_parameter(store):
    query = (
        "select a[1:n] as x, a[:n] as y, a[:i] as z, array[:i, :i] as w from (select array[7, 8, 9] a, 2 n) t"
    )
    assert store.sql(query, {"i": 3}) == [{"x": [7, 8], "y": [7, 8], "z": 9, "w": [3, 3]}]
    assert store.sql("select (array[7, 8, 9])[1:n] as x from (select 2 n) t", {"n": 1}) == [{"x": [7, 8]}]


@given(st.text("'\"`$e/*-\n:[]() a", max_size=20))
def test_a_parameter_before_any_text_is_found(text):
    assert parameter_names(f"select :first {text}")[0] == "first"


def test_statistics_pass_over_nulls(filled):
    query = (
        "select median(reward) as median, stddev(reward) as s, corr(reward, output_tokens) as r from traces"
    )
    expected = [
        statistics.median(REWARDS),
        statistics.stdev(REWARDS),
        statistics.correlation(REWARDS, TOKENS),
    ]
    assert list(filled.sql(query)[0].values()) == pytest.approx(expected)
    assert filled.sql(f"{query} where id = 1") == [{"median": 0.5, "s": None, "r": None}]
    assert filled.sql(f"{query} where id = 0") == [{"median": None, "s": None, "r": None}]


def test_regular_expressions_match_anywhere_in_the_text(filled):
    assert filled.ids(r"answer regexp '^\d\.\d+$'") == [2, 3]
    assert filled.ids("id < 5 and answer not regexp :p", {"p": "[[:digit:]]"}) == [1]
    assert filled.ids(r"regexp_like(answer, '\yWAIT\y', 'i')") == [5]
    assert filled.sql(r"select regexp_substr('is 42.', '\d+') as n") == [{"n": "42"}]
    with pytest.raises(dotstore.QueryError, match="invalid regular expression"):
        filled.ids("answer regexp '('")


@pytest.mark.parametrize("dialect", ["sqlite"])
def test_a_timeout_ends_a_pattern_that_backtracks(store):
    with pytest.raises(dotstore.QueryError, match="took longer than"):
        store.sql(r"select :text regexp '^(a|aa)+\1$'", {"text": "a" * 200 + "!"}, timeout=0.1)
