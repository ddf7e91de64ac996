import pytest

import dotstore

DEEP = "depth >= 3 and errors = 0 and model = 'm' and problem like 'Count%'"


@pytest.fixture
def filled(store, write):
    steps = ["Count the 3 eggs.", "So 3 eggs and 4 more make 7 eggs.", "So 7 eggs cost 14.", "So it is 14."]
    store.ingest(write([{"model": "m", "problem": "Count them.", "steps": steps[:n]} for n in (1, 4)]))
    return store


def test_a_condition_sees_the_columns_of_trace_summary_beside_those_of_traces(filled, cli):
    assert filled.ids(DEEP) == filled.ids(DEEP, sample=1) == filled.ids("TRACE_ID = 2") == [2]
    assert [row["id"] for row in cli.json("list", "--where", DEEP)] == [2]
    assert [row["id"] for row in cli.json("list", "--where", DEEP, "--sample", 5)] == [2]
    assert {row["trace_id"] for row in cli.json("search", "eggs", "--where", DEEP)} == {2}
    assert dotstore.accuracy(filled, where=DEEP)[0]["samples"] == 1
    filled.delete(where=DEEP)
    assert filled.ids() == [1]


def test_a_subquery_keeps_its_own_columns(filled):
    assert filled.ids("id in (select trace_id from signatures where depth >= 3)") == [2]
    assert filled.ids("exists (select 1 from nodes where trace_id = traces.id and position = 3)") == [2]
