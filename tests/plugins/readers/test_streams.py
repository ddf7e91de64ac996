"""Streams as the providers' own SDKs and helpers write them."""

import pytest

from reading_samples import STEPS, THOUGHT, anthropic, chat, chunk, events, gemini, response, steps, values

PIECES = THOUGHT.partition(" ")
ARGUMENTS = ['{"a": 11, ', '"b": 7}']


def anthropic_helper_events():
    yield {"type": "message_start", "message": {**anthropic(), "content": [], "stop_reason": None}}
    for index, (kind, pieces) in enumerate([("thinking", PIECES), ("text", ["7", "7"])]):
        yield {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}}
        for piece in pieces:
            yield {"type": "content_block_delta", "index": index, "delta": {kind: piece}}
            yield {"type": kind, kind: piece, "snapshot": piece}
        whole = {"type": kind, kind: "".join(pieces)}
        yield {"type": "content_block_stop", "index": index, "content_block": whole}
    yield {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 30}}
    yield {"type": "message_stop", "message": anthropic()}
    yield anthropic()


def chat_chunks():
    return [*(chunk({"reasoning_content": piece}) for piece in PIECES), chunk({"content": "77"}, "stop")]


def chat_helper_events():
    for each in chat_chunks():
        yield {"type": "chunk", "chunk": each, "snapshot": chat()}
    yield {"type": "content.delta", "delta": "77", "snapshot": "77"}
    yield {"type": "content.done", "content": "77"}
    yield chat()


def typed_chunks():
    for piece in PIECES:
        yield chunk({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": piece}]}]})
    yield chunk({"content": "77"}, "stop")


def bedrock_events(*more):
    thinking = [{"reasoningContent": {"text": piece}} for piece in PIECES]
    return [
        {"messageStart": {"role": "assistant"}},
        *({"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}} for delta in thinking),
        {"contentBlockDelta": {"contentBlockIndex": 1, "delta": {"text": "77"}}},
        *more,
        {"messageStop": {"stopReason": "end_turn"}},
        {"metadata": {"usage": {"inputTokens": 10, "outputTokens": 30}}},
    ]


def interaction_events():
    yield {"event_type": "interaction.created", "interaction": {"id": "i1", "status": "in_progress"}}
    yield {"event_type": "step.start", "index": 0, "step": {"type": "thought"}}
    for piece in PIECES:
        delta = {"type": "thought_summary", "content": {"type": "text", "text": piece}}
        yield {"event_type": "step.delta", "index": 0, "delta": delta}
    yield {"event_type": "step.start", "index": 1, "step": {"type": "model_output"}}
    yield {"event_type": "step.delta", "index": 1, "delta": {"type": "text", "text": "77"}}
    yield {"event_type": "interaction.completed", "interaction": {"id": "i1", "status": "completed"}}


@pytest.mark.parametrize(
    "stream",
    [
        list(anthropic_helper_events()),
        list(chat_helper_events()),
        [{"data": each} for each in chat_chunks()],
        list(typed_chunks()),
        bedrock_events(),
        list(interaction_events()),
    ],
)
def test_one_call_is_one_trace(read, stream):
    assert [(steps(trace), trace.answer) for trace in read(stream * 2)] == [(STEPS, "77")] * 2


def test_a_snake_case_stream_that_was_cut_off_stays_apart_from_the_next(read):
    def piece(call, text, finish=None):
        return {
            "candidates": [{"content": {"parts": [{"text": text}]}, "finish_reason": finish}],
            "response_id": call,
        }

    traces = read([piece("a", "Cut"), piece("b", "Who"), piece("b", "le", "STOP")])
    assert [trace.answer for trace in traces] == ["Cut", "Whole"]


def test_a_candidate_that_finishes_first_does_not_cut_the_others_stream(read):
    def piece(index, text, finish=None):
        body = gemini([{"text": text}], finish)
        body["candidates"][0]["index"] = index
        return body

    traces = read([piece(0, "A"), piece(1, "B"), piece(0, "a", "STOP"), piece(1, "b", "STOP")])
    assert [trace.answer for trace in traces] == ["Aa", "Bb"]


def test_a_stream_is_stored_under_the_model_that_it_fell_back_to(read):
    start, *rest = anthropic_helper_events()
    block = {"type": "fallback", "from": {"model": "wren"}, "to": {"model": "owl"}}
    [trace] = read([start, {"type": "content_block_start", "index": 9, "content_block": block}, *rest])
    assert (trace.model, steps(trace)) == ("owl", STEPS)


CREATED = {
    "type": "response.created",
    "response": {"id": "r1", "object": "response", "status": "in_progress"},
}
HALF_SAID = {"type": "response.output_text.delta", "output_index": 0, "delta": "Half"}
FAULT = {"message": "The server fell over."}
FAILED = {"type": "response.failed", "response": {**CREATED["response"], "status": "failed", "error": FAULT}}


@pytest.mark.parametrize(
    "stream",
    [
        [CREATED, HALF_SAID, {"type": "error", "code": "server_error", **FAULT}],
        [CREATED, HALF_SAID, {"type": "error", **FAULT}, FAILED],
        [CREATED, HALF_SAID, FAILED],
        [CREATED, FAILED, CREATED, HALF_SAID],
        [chunk({"content": "Half"}), chunk({"content": ""}, "error", error=FAULT)],
        [
            bedrock_events()[0],
            {"contentBlockDelta": {"delta": {"text": "Half"}}},
            {"throttlingException": FAULT},
        ],
    ],
)
def test_a_stream_that_fails_keeps_what_it_gave_and_its_cause(ingest, scratch_store, stream):
    receipt = ingest(events(*stream), "log.sse")
    assert (receipt.stored, scratch_store.get(1).answer) == (1, "Half")
    [reject] = receipt.rejects
    assert FAULT["message"] in reject


def test_the_last_events_of_several_calls_are_several_traces(read):
    ends = [{"type": "response.completed", "response": {**response({}), "id": name}} for name in "ab"]
    assert [trace.meta["id"] for trace in read(ends)] == ["a", "b"]


@pytest.mark.parametrize(
    "stream",
    [
        [
            chunk({"tool_calls": [{"index": 0, "id": "t1", "function": {"name": "times", "arguments": ""}}]}),
            *(chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}) for piece in ARGUMENTS),
        ],
        [
            next(anthropic_helper_events()),
            {
                "type": "content_block_start",
                "index": 0,
                "content_block": {"type": "tool_use", "id": "t1", "name": "times", "input": {}},
            },
            *({"type": "content_block_delta", "index": 0, "delta": {"partial_json": p}} for p in ARGUMENTS),
        ],
        [
            CREATED,
            {
                "type": "response.output_item.added",
                "output_index": 0,
                "item": {"type": "function_call", "id": "i", "call_id": "t1", "name": "times"},
            },
            *(
                {"type": "response.function_call_arguments.delta", "output_index": 0, "delta": p}
                for p in ARGUMENTS
            ),
        ],
        bedrock_events(
            {
                "contentBlockStart": {
                    "contentBlockIndex": 2,
                    "start": {"toolUse": {"toolUseId": "t1", "name": "times"}},
                }
            },
            *(
                {"contentBlockDelta": {"contentBlockIndex": 2, "delta": {"toolUse": {"input": p}}}}
                for p in ARGUMENTS
            ),
        ),
    ],
)
def test_a_calls_arguments_are_put_together(read, stream):
    [trace] = read(stream)
    assert [values(call, "call_id name arguments") for call in trace.tool_calls] == [
        ("t1", "times", {"a": 11, "b": 7})
    ]
