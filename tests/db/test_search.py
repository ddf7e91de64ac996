import json
import warnings
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore

FILLER = "and so the long sentence goes on without much to say " * 8


@pytest.fixture
def steps(history):
    """`steps(texts)` stores one chain, and gives a function from a query to the texts that it finds."""

    def make(*texts):
        store = history([{"steps": texts}], without=["all"])
        return lambda words, **flags: [texts[row["node_id"] - 1] for row in store.search(words, **flags)]

    return make


def test_every_word_must_occur_and_denser_steps_come_first(steps):
    texts = ("a prime " + FILLER, "prime prime factor", "a factor of the prime we had", *["nothing here"] * 5)
    find = steps(*texts)
    assert find("prime") == [texts[1], texts[2], texts[0]]
    assert find("factor prime") == [texts[1], texts[2]]
    assert find("prime", limit=1, offset=1) == [texts[2]]
    assert find("prime", limit=0) == find("prime absent") == []


def test_phrases_prefixes_case_and_accents(steps):
    find = steps("By L'Hôpital's rule", "the rule of three", "three of the rules", "STRASSE", "x^2 + 1")
    assert find("l’hopital") == find("HÔPITAL") == find("hôp*") == ["By L'Hôpital's rule"]
    assert (
        find('"rule of three"') == find("“rule of three”") == find('"rule of th"*') == ["the rule of three"]
    )
    assert find("straße") == ["STRASSE"]
    assert find("x^2") == ["x^2 + 1"]
    assert find("2^x") == find("hop") == []


def test_other_forms_of_a_word_come_after_it_unless_it_is_quoted(steps):
    find = steps(
        "backtracking", "I backtrack " + FILLER, "not so", "noted", "it verifies", "stopped", "the", "using"
    )
    assert find("backtrack") == ["I backtrack " + FILLER, "backtracking"]
    assert find("backtracking") == ["backtracking", "I backtrack " + FILLER]
    assert find('"backtracking"') == find("backtracki*") == ["backtracking"]
    for word, found in {
        "note": "noted",
        "not": "not so",
        "verified": "it verifies",
        "stops": "stopped",
    }.items():
        assert find(word) == [found]
    assert find("used") == ["using"]
    assert find("thing") == []


def test_scripts_without_spaces_are_found_by_any_run_of_characters(steps):
    texts = (
        "根据勾股定理，斜边是5。",
        "定理を使ってデータを確認します",
        "理定",
        "피타고라스 정리를 쓴다",
        "ใช้ทฤษฎีบท",
        "यह किताब है",
        "कातिब",
    )
    find = steps(*texts)
    assert find("勾股定理") == find("斜边 5") == [texts[0]]
    assert set(find("定理")) == {texts[0], texts[1]}
    assert find("データ") == find("ﾃﾞｰﾀ") == [texts[1]]
    assert find("テータ") == []
    assert (find("정리"), find("ทฤษฎี"), find("किताब")) == ([texts[3]], [texts[4]], [texts[5]])


def test_operators_of_either_database_are_only_words(steps):
    find = steps("this AND that OR not", "near miss", "it's 50% (a:b)")
    assert find("AND OR NOT") == find("-this +that") == find("!this & that |") == ["this AND that OR not"]
    assert find("NEAR(miss") == find('"near') == find("^near: {miss}") == ["near miss"]
    assert find("it's 50% (a:b)\\") == ["it's 50% (a:b)"]


@pytest.mark.postgres
def test_no_query_is_an_error_and_both_databases_find_the_same(new_url):
    texts = ["a b", "b a", "ab 1", "é 定理 a", "理", "a_b-1 ab", "İ ǅ ﬁ ½"]
    with dotstore.open(new_url("sqlite")) as first, dotstore.open(new_url("postgres")) as second:
        for store in (first, second):
            store.add(texts)

        @given(st.text("ab1é定理 \"'*:()&|!<->\\^_%\0") | st.text() | st.sampled_from(texts))
        def check(words):
            with warnings.catch_warnings(action="ignore", category=dotstore.DotstoreWarning):
                found = [sorted(row["node_id"] for row in store.search(words)) for store in (first, second)]
            assert found[0] == found[1]
            assert words not in texts or texts.index(words) + 1 in found[0]

        check()


def test_a_query_without_words_says_so(history, cli):
    history([{"steps": ["a => b"]}], without=["all"])
    result = cli("search", "=>", "--format", "json")
    assert json.loads(result.stdout) == []
    assert "only letters and digits" in result.stderr


def test_a_snippet_shows_where_the_words_come_together(history):
    text = f"A lemma. {FILLER}\nso the lemmas of Zörn apply {FILLER} 定义{'啊' * 300}勾股定理{'啊' * 300}"
    store = history([{"steps": [text, "short\n lemma"]}], without=["all"])
    snippet = store.search("lemma zorn")[0]["snippet"]
    assert "so the lemmas of Zörn apply" in snippet
    assert snippet[0] == snippet[-1] == "…" and len(snippet) <= 162
    assert f" {snippet[1:-1]} " in " ".join(text.split())
    assert "勾股定理" in store.search("定理")[0]["snippet"]
    assert store.search("short")[0]["snippet"] == "short lemma"


def test_filters(history, cli):
    nodes = [{"id": 1, "text": "CAL root", "status": "invalidated"}, {"id": 2, "text": "BCK root"}]
    store = history([{"model": "a:b", "nodes": nodes}, {"model": "c", "steps": ["BCK root"]}])

    def find(*flags):
        return [(row["trace_id"], row["node_id"]) for row in cli.json("search", "root", *flags)]

    assert find("--type", "BCK") == find("--type", "bck") == [(1, 2), (2, 1)]
    assert find("--status", "invalidated") == [(1, 1)]
    assert find("--type", "BCK", "--where", "model like 'a:%' -- a comment") == [(1, 2)]
    store.annotate(2, {"step_type": "VER"}, node_id=1)
    assert find("--type", "VER") == [(2, 1)]
    assert "bad query" in cli("search", "root", "--where", "no_such = 1", code=1).stderr
    with pytest.raises(dotstore.UsageError):
        store.search("root", limit=-1)


def test_the_index_follows_new_deleted_and_replaced_traces(store, tmp_path):
    def find(words):
        return [row["snippet"] for row in store.search(words)]

    assert find("pear") == []
    log = tmp_path / "log.jsonl"
    log.write_text('{"first": "An apple.", "second": "A pear."}\n')
    store.ingest(log, map={"reasoning": "first"}, without=["all"])
    assert find("apple") == ["An apple."]
    store.ingest(log, map={"reasoning": "second"}, without=["all"], replace=True)
    assert (find("apple"), find("pear")) == ([], ["A pear."])
    plum = store.add(["A plum."])
    assert find("plum") == ["A plum."]
    store.delete([plum, store.add(["A fig, never searched."])])
    store.add(["A lime."])
    assert (find("plum"), find("fig"), find("lime"), find("pear")) == ([], [], ["A lime."], ["A pear."])
    assert store.check() == []


def test_first_searches_at_once_index_each_step_once(history, url):
    history([{"steps": [f"step {n}"] * 10} for n in range(30)], without=["all"])

    def count(_):
        with dotstore.open(url) as store:
            return len(store.search("step", limit=1000))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(4))) == [300] * 4


@pytest.mark.slow
def test_a_huge_step_is_indexed(steps):
    text = " ".join(f"w{n}" for n in range(90_000)) + " " + "x" * 5000
    assert steps(text)('w20000 "w1 w2"') == [text]


def test_a_search_reads_only_the_nodes_that_it_finds(history, plan, monkeypatch):
    store = history(
        [{"steps": [f"CAL word{n} of{k}" for k in range(20)]} for n in range(300)], without=["all"]
    )
    store.search("word7")
    ran, query = [], store._database.query
    with monkeypatch.context() as patch:
        patch.setattr(store._database, "query", lambda *given: ran.append(given[:2]) or query(*given))
        assert len(store.search("word7")) == 20
        store.search("word7", step_type="CAL", status="pruned", where="model is null")
    ran = [each for each in ran if "1 = 0" not in each[0]]  # Those only ask for the names of columns.
    assert len(ran) == 2
    assert [plan(store, *each) & {"n", "nodes"} for each in ran] == [set(), set()]


@pytest.mark.postgres
def test_someone_who_may_only_read_uses_the_index_as_it_stands(new_url):
    url = new_url("postgres")
    with dotstore.open(url) as writer:
        writer.add(["An apple."])
        with dotstore.open(url + quote(" -cdefault_transaction_read_only=on")) as reader:
            with pytest.raises(dotstore.StoreError, match="the first search builds an index"):
                reader.search("apple")
            writer.search("apple")
            writer.add(["Another apple."])
            with pytest.warns(dotstore.DotstoreWarning, match="newest traces were not searched"):
                assert len(reader.search("apple")) == 1
