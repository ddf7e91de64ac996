"""A file that is ingested while it is written ends with the traces of one that is ingested whole."""

import json
import shutil

from jobs.logs import append
from jobs.rows import column, count

RULES = {"classifier": "rules"}


def event(words, finish=None):
    choice = {"index": 0, "delta": {"content": words}, "finish_reason": finish}
    return f"data: {json.dumps({'id': 'c1', 'object': 'chat.completion.chunk', 'choices': [choice]})}\n\n"


def test_a_finished_stream_takes_the_place_of_its_half(store, log):
    store.ingest(log := append(log.with_suffix(".sse"), event("One is first.")), **RULES)
    store.annotate(1, {"topic": "counting"})
    store.ingest(append(log, event(" Two is next.", "stop")))
    assert column(store, "select answer from traces") == ["One is first. Two is next."]
    assert column(store, "select value from annotations join traces t on t.id = trace_id") == ["counting"]
    assert store.check() == []


def test_a_finished_text_file_or_row_takes_the_place_of_its_half(store, log):
    text = append(log.with_suffix(".txt"), "One is first.")
    table = append(log.with_suffix(".csv"), "question,response\nA?,Yes.\nB?,It is")
    store.ingest(log.parent, **RULES)
    store.ingest(append(text, " Two is next."), append(table, " not.\n"))
    answers = column(store, "select answer from traces")
    assert sorted(answers) == ["It is not.", "One is first. Two is next.", "Yes."]


def test_a_date_order_shown_by_a_later_row_dates_the_earlier_ones(store, log):
    store.ingest(
        log := append(log.with_suffix(".csv"), "question,response,date\nA?,Yes.,03/04/2025\n"), **RULES
    )
    store.ingest(append(log, "B?,No.,05/04/2025\n"))
    store.ingest(append(log, "C?,Maybe.,25/04/2025\n"))
    assert store.ingest(shutil.copy(log, log.with_name("copy.csv"))).stored == 0
    assert [time.month for time in column(store, "select created_at from traces")] == [4, 4, 4]
    assert count(store) == 3
