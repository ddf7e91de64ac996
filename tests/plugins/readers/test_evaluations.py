import json
from datetime import UTC, datetime

import pytest

from reading_samples import (
    ASKED,
    INSPECT_HEADER,
    QUESTION,
    STEPS,
    TAGGED,
    THOUGHT,
    archive,
    chat,
    inspect_sample,
    lm_eval_line,
    otlp,
    steps,
    values,
)

NOON = datetime(2025, 1, 1, 12, tzinfo=UTC)
SAMPLES = [inspect_sample(2), inspect_sample(10, scores={"choice": {"value": "I"}})]
MEMBERS = {
    "_journal/start.json": INSPECT_HEADER,
    **{f"samples/{sample['id']}_epoch_1.json": sample for sample in reversed(SAMPLES)},
    "summaries.json": [{"id": 2, "epoch": 1, "input": QUESTION, "target": "B"}],
    "reductions.json": [{"scorer": "choice", "samples": [{"value": 1, "explanation": "It is B."}]}],
    "header.json": INSPECT_HEADER,
}
CHUNKED = {"header.json": INSPECT_HEADER}
for sample in SAMPLES:
    folder = f"samples/{sample['id']}_epoch_1"
    shell = {name: value for name, value in sample.items() if name != "messages"}
    CHUNKED[f"{folder}/sample.json"] = shell | {"input": "attachment://1", "message_refs": [[0, 3]]}
    CHUNKED[f"{folder}/messages/0.json"] = sample["messages"]
    CHUNKED[f"{folder}/attachments/0.json"] = ["Something else."]
    CHUNKED[f"{folder}/attachments/1.json"] = [QUESTION]

INSPECT_LOGS = {
    "log.json": {**INSPECT_HEADER, "samples": SAMPLES, "reductions": MEMBERS["reductions.json"]},
    "deflate.eval": archive(MEMBERS),
    "zstd.eval": archive(MEMBERS, zstd=True),
    "running.eval": archive({name: held for name, held in MEMBERS.items() if name != "header.json"}),
    "chunked.eval": archive(CHUNKED),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", INSPECT_LOGS)
def test_an_inspect_log_gives_a_trace_a_sample_in_every_layout(ingest, scratch_store, name):
    receipt = ingest(INSPECT_LOGS[name], name)
    assert (receipt.stored, receipt.rejects, receipt.warnings) == (2, [], [])
    first, second = scratch_store.get(1), scratch_store.get(2)
    assert (steps(first), first.problem) == (STEPS, f"{QUESTION}\n\nA) 70\nB) 77")
    assert values(first, "model dataset run temperature created_at") == (
        "lab/wren",
        "tables",
        "run7",
        0.5,
        NOON,
    )
    assert values(first, "problem_id answer expected correct output_tokens") == ("2", "B", "B", True, 30)
    assert values(second, "problem_id answer correct") == ("10", "It is B.", False)


def inspect_trace(read, sample):
    [trace] = read({**INSPECT_HEADER, "samples": [sample]}, "log.json")
    return trace


def test_inspect_ciphertext_is_never_a_step(read):
    part = {"type": "reasoning", "reasoning": "opaque", "redacted": True}
    hidden, summary = (
        inspect_trace(read, inspect_sample(content=[part | more])) for more in ({}, {"summary": THOUGHT})
    )
    assert (steps(hidden), hidden.reasoning_from) == ([], "hidden")
    assert (steps(summary), summary.reasoning_from) == (STEPS, "summary")


def test_inspect_attachments_are_put_back(read):
    sample = inspect_sample(content="attachment://abc", attachments={"abc": TAGGED})
    assert steps(inspect_trace(read, sample)) == STEPS


def test_an_inspect_agent_keeps_the_reasoning_and_tokens_of_its_earlier_turns(read):
    sample = inspect_sample()
    earlier = {
        "id": "first",
        "role": "assistant",
        "source": "generate",
        "content": "<think>Look it up.</think>",
    }
    sample["messages"].insert(2, earlier)
    sample["events"] = [
        {"event": "model", "output": {"choices": [{"message": {"id": name}}], "usage": {"output_tokens": 5}}}
        for name in ("first", "grader")
    ]
    chunks = {f"samples/1_epoch_1/{name}/0.json": sample[name] for name in ("messages", "events")}
    shell = {**sample, "messages": [], "events": [], "message_refs": [[0, 4]]}
    members = {"header.json": INSPECT_HEADER, "samples/1_epoch_1/sample.json": shell, **chunks}
    for [trace] in ([inspect_trace(read, sample)], read(archive(members), "chunked.eval")):
        assert (steps(trace), trace.output_tokens) == (["Look it up.", *STEPS], 35)


@pytest.mark.parametrize(
    ("value", "grade"),
    [("P", (False, 0.5)), (0.25, (None, 0.25)), (1, (True, 1)), ("7", (None, 7)), (False, (False, None))],
)
def test_an_inspect_score_is_a_verdict_or_a_reward(read, value, grade):
    assert (
        values(inspect_trace(read, inspect_sample(scores={"s": {"value": value}})), "correct reward") == grade
    )


def test_lm_eval_samples_take_their_model_from_the_results_file(write, tmp_path, scratch_store):
    results = {"results": {}, "versions": {}, "config": {"model_args": "pretrained=lab/wren,dtype=auto"}}
    write(results, "results_2025-01-01T12-00-00.000000.json")
    write([lm_eval_line()], "samples_times_tables_2025-01-01T12-00-00.000000.jsonl")
    assert scratch_store.ingest(tmp_path).rejects == []
    trace = scratch_store.get(1)
    assert values(trace, "model dataset created_at temperature") == ("lab/wren", "times_tables", NOON, 0.5)
    assert values(trace, "problem problem_id answer expected correct") == (QUESTION, "4", "77", "77", True)


def test_an_lm_eval_task_scored_by_likelihood_has_a_grade_and_no_steps(read):
    pairs = [[["-1.5", "False"]], [["-0.5", "True"]]]
    [trace] = read(
        [lm_eval_line(resps=pairs, filtered_resps=[p[0] for p in pairs], metrics=["acc"], acc=0.0)]
    )
    assert values(trace, "nodes answer correct") == ((), None, False)


def test_lm_eval_repeats_do_not_each_claim_the_grade_of_their_vote(read):
    assert [trace.correct for trace in read([lm_eval_line(resps=[["One.", "Two."]])])] == [None, None]


def test_lm_eval_lines_for_a_second_filter_are_kept_with_a_warning(ingest):
    receipt = ingest([lm_eval_line(), lm_eval_line(filter="flexible")])
    assert receipt.stored == 2
    assert "each filter" in receipt.warnings[0]


PARTS = [{"type": "reasoning", "content": THOUGHT}, {"type": "text", "content": "77"}]
SPANS = {
    "genai": {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "wren",
        "gen_ai.input.messages": json.dumps(
            [{"role": "user", "parts": [{"type": "text", "content": QUESTION}]}]
        ),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": PARTS}]),
        "gen_ai.usage.output_tokens": "30",
    },
    "indexed": {
        "gen_ai.response.model": "wren",
        "gen_ai.prompt.0.role": "user",
        "gen_ai.prompt.0.content": QUESTION,
        "gen_ai.completion.0.content": TAGGED,
        "gen_ai.usage.completion_tokens": "30",
    },
    "openinference": {
        "openinference.span.kind": "LLM",
        "llm.model_name": "wren",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.contents.0.message_content.text": QUESTION,
        "llm.output_messages.0.message.content": TAGGED,
        "llm.token_count.completion": "30",
    },
    "raw body": {
        "openinference.span.kind": "LLM",
        "input.value": json.dumps({"messages": ASKED}),
        "output.value": json.dumps(chat(usage={"completion_tokens": 30})),
        "llm.output_messages.0.message.content": "77",
    },
}


@pytest.mark.parametrize("convention", SPANS)
@pytest.mark.parametrize("layout", [{}, {"resources": "batches", "scopes": "instrumentationLibrarySpans"}])
def test_each_model_call_in_an_otlp_export_is_a_trace(read, convention, layout):
    agent = {"openinference.span.kind": "AGENT", "output.value": "77"}
    [trace] = read(
        [otlp(agent, SPANS[convention], **layout), otlp({"http.method": "GET"}, **layout)], "log.json"
    )
    assert steps(trace) == STEPS
    assert values(trace, "problem answer model output_tokens") == (QUESTION, "77", "wren", 30)
    assert values(trace, "created_at episode") == (NOON, "ab" * 16)


def test_a_call_that_a_wrapper_also_recorded_is_one_trace(read):
    export = otlp(SPANS["genai"], SPANS["genai"], SPANS["genai"])
    outer, inner, _ = export["resourceSpans"][0]["scopeSpans"][0]["spans"]
    inner["parentSpanId"] = outer["spanId"]
    assert [int(trace.meta["span_id"]) for trace in read([export])] == [1, 2]


def logged(*entries):
    records = [
        {
            "eventName": name,
            "body": {"kvlistValue": {"values": [{"key": key, "value": {"stringValue": text}}]}},
        }
        for name, key, text in entries
    ]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


@pytest.mark.parametrize(
    "export",
    [
        otlp(
            {
                **SPANS["indexed"],
                "gen_ai.completion.0.role": "thinking",
                "gen_ai.completion.0.content": THOUGHT,
                "gen_ai.completion.1.content": "77",
            }
        ),
        otlp(
            {"ai.operationId": "ai.generateText", "ai.response.text": "77"},
            {
                "ai.operationId": "ai.generateText.doGenerate",
                "ai.prompt.messages": json.dumps(ASKED),
                "ai.response.reasoning": THOUGHT,
                "ai.response.text": "77",
            },
        ),
        logged(("gen_ai.user.message", "content", QUESTION), ("gen_ai.choice", "message", TAGGED)),
        {"name": "chat", "context": {"trace_id": "0xab", "span_id": "0x1"}, "attributes": SPANS["genai"]},
    ],
)
def test_other_instrumentations_and_exporters_give_the_same_trace(read, export):
    [trace] = read([export])
    assert (steps(trace), *values(trace, "format problem answer")) == (STEPS, "otlp", QUESTION, "77")


def test_logged_events_with_no_span_are_paired_in_order(read):
    calls = [(("gen_ai.user.message", "content", word), ("gen_ai.choice", "message", word)) for word in "ab"]
    assert [values(trace, "problem answer") for trace in read([logged(*calls[0], *calls[1])])] == [
        ("a", "a"),
        ("b", "b"),
    ]


def test_lm_eval_samples_inside_the_results_have_their_task(read):
    samples = {"sums": [lm_eval_line()], "products": [lm_eval_line()]}
    results = {"results": {"sums": {}, "products": {}}, "versions": {}, "config": {}, "samples": samples}
    assert [trace.dataset for trace in read(results, "results.json")] == ["sums", "products"]
