import json

import pytest

import dotstore
from reading_samples import (
    ASKED,
    QUESTION,
    STEPS,
    TAGGED,
    THOUGHT,
    anthropic,
    batch_line,
    chat,
    chunk,
    events,
    gemini,
    ollama,
    otlp,
    response,
    row,
    steps,
    values,
)

THINKING = {"type": "thinking", "thinking": THOUGHT}
THOUGHT_PARTS = [{"text": THOUGHT, "thought": True}, {"text": "77", "thoughtSignature": "opaque"}]
SUMMARY = {"summary": [{"type": "summary_text", "text": step} for step in STEPS]}
USAGE = {"prompt_tokens": 10, "completion_tokens": 30}
BEDROCK = {
    "output": {
        "message": {
            "role": "assistant",
            "content": [{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": "77"}],
        }
    },
    "stopReason": "end_turn",
    "usage": {"inputTokens": 10, "outputTokens": 30},
}
COUNTED_APART = {
    "prompt_tokens": 10,
    "completion_tokens": 10,
    "total_tokens": 40,
    "completion_tokens_details": {"reasoning_tokens": 20},
}


@pytest.mark.parametrize(
    ("body", "format", "source"),
    [
        (chat(usage=USAGE), "openai-chat", "thinking"),
        (chat(usage={name: str(count) for name, count in USAGE.items()}), "openai-chat", "thinking"),
        (chat(usage=COUNTED_APART), "openai-chat", "thinking"),
        (
            chat(
                {"content": "77", "reasoning_details": [{"type": "reasoning.summary", "summary": THOUGHT}]},
                usage=USAGE,
            ),
            "openai-chat",
            "summary",
        ),
        ({"choices": [{"text": TAGGED, "finish_reason": "stop"}], "usage": USAGE}, "openai-chat", "thinking"),
        (response(SUMMARY), "openai-responses", "summary"),
        (
            response({"content": [{"type": "reasoning_text", "text": THOUGHT}]}),
            "openai-responses",
            "thinking",
        ),
        (anthropic(), "anthropic", "thinking"),
        (anthropic(THINKING, {"type": "redacted_thinking", "data": "opaque"}), "anthropic", "thinking"),
        (gemini(THOUGHT_PARTS), "gemini", "summary"),
        (ollama(thinking=THOUGHT, content="77"), "ollama", "thinking"),
        (BEDROCK, "bedrock", "thinking"),
    ],
)
def test_a_response_gives_its_reasoning_answer_and_comparable_tokens(read, body, format, source):
    [trace] = read(body, "any.json")
    assert steps(trace) == STEPS
    assert values(trace, "format reasoning_from answer input_tokens output_tokens") == (
        format,
        source,
        "77",
        10,
        30,
    )


@pytest.mark.parametrize(
    "body",
    [
        anthropic({"type": "redacted_thinking", "data": "opaque"}),
        anthropic({"type": "thinking", "thinking": "", "signature": "opaque"}),
        response({"summary": [], "encrypted_content": "opaque"}),
        gemini([{"text": "77"}]),
        chat({"content": "77"}, usage={"completion_tokens_details": {"reasoning_tokens": 64}}),
        chat({"content": "77", "reasoning_details": [{"type": "reasoning.encrypted", "data": "opaque"}]}),
    ],
)
def test_reasoning_out_of_sight_is_marked_hidden(read, body):
    [trace] = read([body])
    assert (steps(trace), trace.answer, trace.reasoning_from) == (["77"], "77", "hidden")


def test_each_choice_is_a_trace_and_none_claims_the_tokens_of_all(read):
    body = chat(usage=USAGE)
    body["choices"] *= 2
    assert [values(trace, "input_tokens output_tokens") for trace in read([body])] == [(10, None)] * 2


def test_a_turn_that_only_calls_a_tool_is_an_empty_attempt(read):
    [trace] = read([chat({"content": None, "tool_calls": [{"function": {"name": "multiply"}}]})])
    assert (trace.nodes, trace.meta["tool_calls"]) == ((), ["multiply"])


def test_keys_that_a_script_added_to_a_response_are_used(read):
    [trace] = read([chat(question=QUESTION, correct=True)])
    assert values(trace, "problem correct") == (QUESTION, True)


def test_a_request_beside_its_response_gives_the_problem_and_is_no_trace(write, tmp_path, scratch_store):
    write({"model": "wren", "temperature": 0.2, "messages": ASKED}, "7_request.json")
    write(chat(), "7_response.json")
    receipt = scratch_store.ingest(tmp_path)
    assert (receipt.stored, receipt.rejected) == (1, 0)
    assert values(scratch_store.get(1), "problem temperature") == (QUESTION, 0.2)


def test_a_saved_error_is_rejected_with_its_message(ingest):
    assert "Slow down" in ingest([{"error": {"message": "Slow down"}}]).rejects[0]


def anthropic_events():
    start = {**anthropic(), "content": [], "stop_reason": None}
    return [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}},
        {"type": "ping"},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"thinking": piece}}
            for piece in THOUGHT.partition(" ")
        ),
        {"type": "content_block_start", "index": 1, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 1, "delta": {"type": "text_delta", "text": "77"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 30}},
    ]


RESPONSE_EVENTS = [
    {
        "type": "response.created",
        "response": {"id": "r1", "object": "response", "status": "in_progress", "output": []},
    },
    *(
        {"type": "response.reasoning_summary_text.delta", "summary_index": n, "delta": step}
        for n, step in enumerate(STEPS)
    ),
    {"type": "response.output_text.delta", "delta": "77"},
    {"type": "response.completed", "response": response(SUMMARY)},
]
STREAMS = {
    "chat": (
        [
            *(chunk({"reasoning_content": piece, "content": None}) for piece in THOUGHT.partition(" ")),
            chunk({"content": "77"}, "stop"),
            {**chunk({}), "choices": [], "usage": USAGE},
        ],
        chat(usage=USAGE, created=None),
    ),
    "anthropic": (anthropic_events(), anthropic()),
    "responses": (RESPONSE_EVENTS, response(SUMMARY)),
    "gemini": (
        [
            *(gemini([{"text": piece, "thought": True}], None) for piece in THOUGHT.partition(" ")),
            gemini([{"text": "77"}]),
        ],
        gemini(THOUGHT_PARTS),
    ),
    "ollama": (
        [*(ollama(False, thinking=piece) for piece in THOUGHT.partition(" ")), ollama(content="77")],
        ollama(thinking=THOUGHT, content="77"),
    ),
}


@pytest.mark.parametrize("provider", STREAMS)
def test_a_stream_gives_the_trace_that_the_whole_response_would(read, provider):
    stream, body = STREAMS[provider]
    names = "digest nodes answer reasoning_from model finish_reason input_tokens output_tokens"
    expected = [values(trace, names) for trace in read([body, body])]
    for name, content in {"a.sse": events(*stream) * 2, "b.jsonl": stream * 2, "c.json": stream * 2}.items():
        assert [values(trace, names) for trace in read(content, name)] == expected


@pytest.mark.parametrize("provider", STREAMS)
def test_a_stream_that_was_cut_off_keeps_its_reasoning(read, provider):
    stream = STREAMS[provider][0]
    [trace] = read(events(*stream[: -2 if provider in ("chat", "anthropic", "responses") else -1]), "log.sse")
    assert (steps(trace), trace.answer) == (STEPS, None)


def test_interleaved_streams_and_choices_are_kept_apart(read):
    pieces = [("a", 0, "A"), ("b", 0, "B"), ("a", 1, "C"), ("a", 0, "a"), ("b", 0, "b"), ("a", 1, "c")]
    stream = events(*(chunk({"content": text}, index=index, id=name) for name, index, text in pieces))
    assert [trace.answer for trace in read(stream, "log.sse")] == ["Aa", "Cc", "Bb"]


def batch_input(*problems):
    return [
        {"custom_id": f"r{n}", "body": {"messages": [{"role": "user", "content": text}]}}
        for n, text in enumerate(problems)
    ]


def test_batch_output_is_joined_to_the_input_nearest_in_name(write, tmp_path, scratch_store):
    write(batch_input("Zero?", "One?"), "march_input.jsonl")
    write(batch_input("Other?", "Another?"), "april_input.jsonl")
    failed = batch_line("r2", {"error": {"message": "Too long"}}, 400)
    expired = {"custom_id": "r3", "response": None, "error": {"message": "Expired"}}
    write([batch_line("r1", chat()), failed, expired, batch_line("r0", chat())], "march_output.jsonl")
    receipt = scratch_store.ingest(tmp_path)
    assert [scratch_store.get(number).problem for number in (1, 2)] == ["One?", "Zero?"]
    assert [reject.rpartition(": ")[2] for reject in receipt.rejects] == ["Too long", "Expired"]


def test_batch_output_gets_no_problem_when_two_inputs_fit(write, ingest, scratch_store):
    write(batch_input("Zero?"), "a.jsonl")
    write(batch_input("Other?"), "b.jsonl")
    assert "several batch inputs" in ingest([batch_line("r0", chat())], "out.jsonl").warnings[0]
    assert scratch_store.get(1).problem is None


def test_anthropic_batch_results_are_read(read):
    [trace] = read([{"custom_id": "r0", "result": {"type": "succeeded", "message": anthropic()}}])
    assert steps(trace) == STEPS


def test_credentials_reach_neither_meta_nor_the_kept_record(write, tmp_path):
    secret = "s3cr3t-value"
    records = [
        row(api_key=secret, config={"OPENAI_API_KEY": secret}, model_args=f"size=7,api_key={secret}"),
        {
            "request": {"messages": ASKED, "headers": {"Authorization": f"Bearer {secret}"}},
            "response": chat(),
        },
        otlp({"gen_ai.completion": TAGGED, "http.request.header.authorization": secret}),
        {"unknown": 1, "api_key": secret},
    ]
    lines = "".join(f"{json.dumps(record)}\n" for record in records) + f'{{"api_key": "{secret}", "torn'
    with dotstore.open(tmp_path / "test.db") as store:
        receipt = store.ingest(write(lines))
        kept = [(store.get(number), store.source_record(number)) for number in (1, 2, 3)]
        assert (receipt.stored, receipt.rejected) == (3, 2)
        assert secret not in repr([kept, store.sql("select * from rejects")])
