"""A trace's reasoning, reply and messages are exactly those of its log."""

import copy
import pickle

import pytest

import dotstore
from jobs.rows import tuples

REASONING = "First,  add 2 and 2.\t\n\n\n   That is 4.\u00a0 \nDone."
REPLY = f"<think>\n{REASONING}\n</think>\n\nIt is **4**. "
ASKED = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Add 2 and 2."}]


def words(trace):
    return trace.reasoning, trace.reply, trace.messages


def chat(*replies):
    return [{"messages": [*ASKED, {"role": "assistant", "content": reply}]} for reply in replies]


def test_the_words_are_the_same_on_ingest_in_a_backfill_and_when_loaded(opened, url, write):
    seen = []
    store = opened(url, dotstore.Analyzer("look", "1", lambda trace: seen.append(words(trace))))
    store.ingest(log := write(chat(REPLY)), without="all", with_=["look"])
    log.unlink()
    store.analyze(only=["look"], force=True)
    trace = store.get(1)
    copies = [pickle.loads(pickle.dumps(trace)), copy.deepcopy(trace), next(store.traces(as_logged=True))]
    assert [*seen, *map(words, [trace, *copies])] == [(REASONING, REPLY, ASKED)] * 6
    assert tuples(store, "select characters, sample from traces") == [(len(REASONING), 0)]


def test_each_sample_of_a_mapped_record_has_its_own_words(scratch_store, write):
    replies = ["One.  Two.", "One.\n\nTwo.", "One.  Two."]
    log = write({"head": {"rows": [{"q": "Count.", "said": replies}]}}, "log.json")
    scratch_store.ingest(log, records="head.rows", map={"problem": "q", "reply": "said"}, without="all")
    asked = [{"role": "user", "content": "Count."}]
    assert list(map(words, scratch_store.traces())) == [(reply, reply, asked) for reply in replies]


def test_a_system_prompt_from_another_file_outlasts_that_file(scratch_store, write):
    message = {"role": "assistant", "content": REPLY}
    body = {
        "object": "chat.completion",
        "id": "c",
        "model": "m",
        "choices": [{"index": 0, "message": message}],
    }
    request = {"custom_id": "a", "method": "POST", "url": "/v1/chat/completions", "body": {"messages": ASKED}}
    files = (
        write([request], "input.jsonl"),
        write([{"custom_id": "a", "response": {"status_code": 200, "body": body}}], "output.jsonl"),
    )
    scratch_store.ingest(files[0].parent, without="all")
    for file in files:
        file.unlink()
    assert words(scratch_store.get(1)) == (REASONING, REPLY, ASKED)


def test_a_trace_added_from_python_keeps_its_words(store):
    assert words(store.get(store.add(REPLY))) == (REASONING, REPLY, [])
    assert words(store.get(store.add(["One.", "Two."]))) == ("One.\n\nTwo.", None, [])


def test_without_its_reader_a_trace_says_that_its_words_are_rebuilt(opened, new_url, write):
    url = new_url("sqlite")
    reader = dotstore.Reader(
        "mine",
        "1",
        lambda record: [dotstore.Sample(reply=record.value["x"][::-1])],
        recognises=bool,
        priority=99,
    )
    opened(url, reader).ingest(write([{"x": "One.\tTwo."[::-1]}]), without="all")
    with pytest.warns(dotstore.DotstoreWarning, match="rebuilt from its steps"):
        assert opened(url).get(1).reasoning == "One. Two."
