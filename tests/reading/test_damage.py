"""Whatever is done to a log, reading it ends, and each record is a trace or a reject with a cause."""

import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from dotstore.hooks.registry import load_registry
from dotstore.reading.log import Log
from dotstore.reading.options import ReadOptions
from reading_samples import (
    ASKED,
    INSPECT_HEADER,
    TAGGED,
    anthropic,
    archive,
    batch_line,
    chat,
    chunk,
    events,
    gemini,
    inspect_sample,
    lm_eval_line,
    ollama,
    otlp,
    response,
    row,
)

RECORDS = [
    row(temperature=0.5, created_at="2025-01-01"),
    {"problem": "Why?", "steps": ["One.", "Two."]},
    {"prompt": "Why?", "llm": "wren", "output": ["1", "2"], "thinking": ["One.", None]},
    {"messages": [*ASKED, {"role": "assistant", "content": TAGGED}]},
    chat(),
    anthropic(),
    response({"summary": [{"text": "One."}]}),
    gemini([{"text": "One."}]),
    ollama(content="One."),
    batch_line("r0", chat()),
    lm_eval_line(),
    {**INSPECT_HEADER, "samples": [inspect_sample()]},
    otlp({"gen_ai.completion.0.content": TAGGED}),
    chunk({"content": "One."}),
]
LINES = "".join(f"{json.dumps(record)}\n" for record in RECORDS).encode()
CSV = f'question,response\nA?,"{TAGGED}"\n\nB?,Two.\nB?,Two.\n'.encode()
FILES = {
    "log.jsonl": LINES,
    "log.json": json.dumps(RECORDS).encode(),
    "wrapped.json": json.dumps({"results": RECORDS[:5], "model": "wren"}, indent=1).encode(),
    "log.csv": CSV,
    "utf-16.csv": CSV.decode().encode("utf-16"),
    "log.yaml": yaml.safe_dump(RECORDS[:4]).encode(),
    "log.sse": events(chunk({"content": "One."}), chunk({}, "stop")).encode(),
    "log.txt": b"<|start|>user<|message|>Why?<|end|><|channel|>analysis<|message|>So.<|end|>",
    "log.jsonl.gz": gzip.compress(LINES, mtime=0),
    "log.eval": archive({"header.json": INSPECT_HEADER, "samples/1_epoch_1.json": inspect_sample()}),
    "zstd.eval": archive({"samples/1_epoch_1.json": inspect_sample()}, zstd=True),
}
JUNK = st.sampled_from(
    [b"", b'"', b"{", b"}", b"[", b"]", b",", b"\n", b"\r", b"\\", b"\0", b"\xff"]
) | st.binary(max_size=4)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["role", "text", "type"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def log_of(path, **more):
    return Log(path, load_registry().readers, ReadOptions(), **more)


def outcomes(path):
    records = list(log_of(path))
    assert len({record.place for record in records}) == len(records)
    for record in records:
        assert record.drafts or (record.error and "\n" not in record.error)
        for draft in record.drafts:
            draft.build(load_registry().readers, dotstore.Limits())
    return records


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 1, 9, 10**6]), JUNK), min_size=1, max_size=3
    )
)
def test_damaged_bytes_never_crash_a_reader(write, name, edits):
    data = FILES[name]
    for where, length, junk in edits:
        at = int(where * len(data))
        data = data[:at] + junk + data[at + length :]
    outcomes(write(data, name))


@pytest.mark.slow
@settings(max_examples=300)
@given(st.data())
def test_a_value_of_the_wrong_type_costs_at_most_its_record(write, data):
    damaged = holder = json.loads(json.dumps(data.draw(st.sampled_from(RECORDS))))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    holder[key] = data.draw(VALUES)
    records = outcomes(write([row(1), damaged, row(3)]))
    assert [(record.place, record.error) for record in (records[0], records[-1])] == [
        ("line 1", None),
        ("line 3", None),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "data"),
    [("log.jsonl", b"\n".join(LINES.split(b"\n")[:4])), ("log.csv", CSV)],
    ids=["lines", "csv"],
)
@given(where=st.floats(0, 1), patient=st.booleans())
def test_a_file_read_in_two_parts_gives_what_one_reading_does(write, name, data, where, patient):
    def keys(records):
        return [(record.place, record.error, [draft.key for draft in record.drafts]) for record in records]

    path = write(data, name)
    first = log_of(path, size=int(where * len(data)), patient=patient)
    settled = [record for record in first if not record.provisional]
    resume = json.loads(json.dumps(first.resume))
    assert keys([*(settled if resume else []), *log_of(path, resume=resume)]) == keys(log_of(path))
