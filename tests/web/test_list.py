import re
from collections import Counter

import pytest

import dotstore
from dotstore import Node, Trace
from dotstore.web import search


def found(client, **args):
    return [row["id"] for row in client.get("/api/traces", query_string=args).json["traces"]]


def test_filters_choose_what_their_sql_would(filled, client):
    for args, where in [
        ({"model": "example-small", "correct": "false"}, "model = 'example-small' and not correct"),
        ({"kind": "graph", "model": ""}, "kind = 'graph'"),
        ({"min_steps": 5, "max_steps": 8}, "node_count between 5 and 8"),
        ({"unset": "correct"}, "correct is null"),
        ({"step_type": "BCK"}, "id in (select trace_id from nodes where step_type = 'BCK')"),
    ]:
        assert found(client, sort="id", **args) == filled.ids(where) != []


def test_pages_cover_the_list_once_with_unknown_values_last(filled, client):
    grades = {row["id"]: row["correct"] for row in filled.sql("select id, correct from traces")}
    for sort, order in (("correct", [False, True, None]), ("-correct", [True, False, None])):
        ids = [i for page in (1, 2, 3, 4) for i in found(client, sort=sort, per_page=7, page=page)]
        assert sorted(ids) == sorted(grades)
        assert [grades[i] for i in ids] == sorted(grades.values(), key=order.index)


def test_search_looks_in_steps_and_problems_within_the_filters(store, client, monkeypatch):
    in_step = store.add(Trace([Node(1, "Count."), Node(2, "Seven green pears are left.")], model="a"))
    in_problem = store.add(Trace([Node(1, "Count.")], model="b", problem="How many Pears are green, at 5%?"))
    other = store.add(Trace([Node(1, "Of all that fruit, the pears were red.")], model="b", problem="At 50?"))
    assert found(client, q="green pears") == [in_problem, in_step]
    assert found(client, q='"green pears"') == [in_step]
    assert found(client, q="5%") == [in_problem]
    assert f"/traces/{in_step}?step=2" in client.get("/traces?q=seven").text

    monkeypatch.setattr(search, "SEARCHED_STEPS", 1)
    assert found(client, q="pears", model="b") == [other, in_problem]
    assert "are left out" in client.get("/traces?q=pears").text


def test_a_problem_is_searched_by_the_same_rules_as_a_step(store, client):
    text = "The Café sold averaged 12 pears, 一共多少?"
    both = [store.add(Trace(problem=text)), store.add(Trace([Node(1, text)]))]
    for words in ("café", "pear", "averages", '"12 pears"', "aver*", "多少", "sold THE"):
        assert found(client, q=words, sort="id") == both, words
    for words in ("age", "ear", '"pear"', "1", '"pears 12"', "old"):
        assert found(client, q=words) == [], words


def test_next_and_previous_walk_the_list_in_its_order(filled, client):
    for query in ("sort=correct", "sort=-reward&kind=chain", "sort=-id&q=the", "sort=time"):
        ids = [row["id"] for row in client.get(f"/api/traces?{query}").json["traces"]]
        for at in (0, 1, len(ids) // 2, len(ids) - 1):
            page = client.get(f"/traces/{ids[at]}", query_string={"list": query}).text
            links = {
                key: int(i) for i, key in re.findall(r'href="/traces/(\d+)[^"]*" data-key="([np])"', page)
            }
            assert links == {key: ids[i] for key, i in (("p", at - 1), ("n", at + 1)) if 0 <= i < len(ids)}
            assert f">{at + 1} of {len(ids)}<" in page


def test_text_in_the_address_is_never_sql(filled, client):
    for name in ("model", "q", "step_type", "finding", "missing"):
        total = client.get("/api/traces", query_string={name: "x' or 1=1 --:zz %s"}).json["total"]
        assert total == (len(filled.ids()) if name == "missing" else 0)


def test_a_long_trace_has_a_strip_that_counts_every_step(store, client):
    trace = store.get(store.add(["Wait, that is wrong."] * 90 + ["3 + 4 = 7"] * 90))
    [row] = client.get("/api/traces").json["traces"]
    assert row["step_types"] == [trace.step_types[n] for n in range(1, 181, 3)]
    assert sum(map(Counter, row["step_mix"]), Counter()) == Counter(trace.step_types.values())


@pytest.mark.parametrize(
    "query",
    ["sort=id;drop", "page=0", "page=x", "per_page=501", "since=today", "correct=1", "modle=a", "unset=id",
     "checkpoint=99999999999999999999", "model=%00", "q=" + "a+" * 60],
)  # fmt: skip
def test_a_wrong_argument_is_refused(explore, new_url, query):
    with dotstore.open(url := new_url("sqlite")):
        client = explore(url)
    assert client.get(f"/traces?{query}").status_code == 400
    assert client.get(f"/api/traces?{query}").json["error"]
