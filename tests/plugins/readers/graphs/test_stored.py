import json

import dotstore
from graph_samples import breadth_first_search, diagram, plan, sorting_run, visit


def test_a_graph_of_any_format_comes_back_from_the_store_as_it_was_read(store, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    faulty = {"nodes": [{"id": "a", "parents": ["b", "ghost"]}, {"id": "b", "parents": ["a"]}, {"id": "a"}]}
    for number, log in enumerate([[breadth_first_search()], [[visit(["a"])]], sorting_run(), plan(), faulty]):
        (logs / f"{number}.json").write_text(json.dumps(log))
    (logs / "5.txt").write_text(diagram("tags only"))
    assert store.ingest(logs).counts() == {"stored": 6, "duplicates": 0, "rejected": 0, "invalid": 1}
    assert [store.get(number) for number in range(1, 7)] == list(dotstore.read(logs))
    skipped = store.sql("select trace_id from plugin_runs where plugin = 'dag' and state = 'skipped'")
    assert [row["trace_id"] for row in skipped] == [5]
