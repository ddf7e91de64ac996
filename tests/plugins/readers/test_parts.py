"""The typed parts of a reply: whose words each holds, and the calls among them."""

import json

import pytest

from reading_samples import (
    ASKED,
    QUESTION,
    STEPS,
    THOUGHT,
    anthropic,
    chat,
    gemini,
    ollama,
    response,
    row,
    steps,
    values,
)

ARGUMENTS = {"a": 11, "b": 7}
CHAT_CALL = {
    "id": "t1",
    "type": "function",
    "function": {"name": "times", "arguments": json.dumps(ARGUMENTS)},
}


def bedrock(*content):
    return {"output": {"message": {"role": "assistant", "content": list(content)}}, "stopReason": "end_turn"}


def said(text, **more):
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
        **more,
    }


def with_output(*items):
    return {**response({}), "output": list(items)}


def answered(**message):
    return {"messages": [*ASKED, {"role": "assistant", **message}]}


@pytest.mark.parametrize(
    "body",
    [
        bedrock(
            {"text": "It "},
            {"citationsContent": {"content": [{"text": "is"}], "citations": []}},
            {"text": " 77"},
        ),
        chat({"content": None, "audio": {"data": "UklGRg==", "transcript": "It is 77"}}),
        answered(content=[{"type": "text", "text": {"value": "It is 77"}}]),
        with_output(said("Let me see.", phase="commentary"), said("It is 77", phase="final_answer")),
        with_output({"type": "message", "role": "user", "content": "And?"}, said("It is 77")),
    ],
)
def test_the_answer_is_all_of_the_models_final_words_and_no_others(read, body):
    assert read([body])[0].answer == "It is 77"


@pytest.mark.parametrize(
    "body",
    [
        answered(content=[{"type": "reasoning", "value": THOUGHT}, {"type": "text", "value": "77"}]),
        answered(content="77", output=[{"type": "reasoning", "content": [{"text": THOUGHT}]}, said("77")]),
        answered(content=[{"type": "reasoning_content", "reasoning_content": {"text": THOUGHT}}, "77"]),
        {
            "status": "completed",
            "steps": [
                {"type": "user_input", "content": [{"type": "text", "text": QUESTION}]},
                {"type": "thought", "summary": [{"type": "text", "text": THOUGHT}]},
                {"type": "model_output", "content": [{"type": "text", "text": "77"}]},
            ],
        },
    ],
)
def test_reasoning_is_found_in_each_kind_of_part(read, body):
    [trace] = read([body])
    assert (steps(trace), *values(trace, "problem answer")) == (STEPS, QUESTION, "77")


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (anthropic({"type": "musing", "text": THOUGHT}), "musing"),
        (bedrock({"musingContent": {"content": [{"text": THOUGHT}]}}), "musingContent"),
        (answered(content=[{"type": "musing", "musing": THOUGHT}]), "musing"),
    ],
)
def test_text_in_an_unknown_part_is_a_warning(ingest, body, kind):
    [warning] = ingest([body]).warnings
    assert f"parts of type {kind}," in warning


def test_a_part_with_no_words_is_no_warning(ingest):
    assert ingest([anthropic({"type": "container_upload", "file_id": "f1"})]).warnings == []


def test_the_tokens_that_tools_gave_gemini_are_input(read):
    body = gemini([{"text": "77"}])
    body["usageMetadata"]["toolUsePromptTokenCount"] = 500
    assert read([body])[0].input_tokens == 510


@pytest.mark.parametrize(
    "body",
    [
        chat({"content": None, "tool_calls": [CHAT_CALL]}),
        chat({"content": None, "function_call": CHAT_CALL["function"]}),
        with_output({"type": "function_call", "call_id": "t1", **CHAT_CALL["function"]}),
        anthropic({"type": "tool_use", "id": "t1", "name": "times", "input": ARGUMENTS}),
        gemini([{"functionCall": {"name": "times", "args": ARGUMENTS}}]),
        ollama(tool_calls=[{"function": {"name": "times", "arguments": ARGUMENTS}}]),
        bedrock({"toolUse": {"toolUseId": "t1", "name": "times", "input": ARGUMENTS}}),
        row(response={"role": "assistant", "content": None, "tool_calls": [json.dumps(CHAT_CALL)]}),
    ],
)
def test_a_call_has_its_name_and_arguments(read, body):
    [trace] = read([body])
    assert [values(call, "name arguments") for call in trace.tool_calls] == [("times", ARGUMENTS)]


@pytest.mark.parametrize(
    "body",
    [
        anthropic(
            {"type": "mcp_tool_use", "id": "t1", "name": "times", "input": ARGUMENTS},
            {
                "type": "mcp_tool_result",
                "tool_use_id": "t1",
                "is_error": True,
                "content": [{"type": "text", "text": "Too big"}],
            },
        ),
        with_output(
            {"type": "mcp_call", "id": "t1", **CHAT_CALL["function"], "error": "Too big"}, said("77")
        ),
        gemini(
            [
                {"executable_code": {"code": "11 * 7"}},
                {"code_execution_result": {"outcome": "OUTCOME_FAILED", "output": "Too big"}},
                {"text": "77"},
            ]
        ),
    ],
)
def test_what_a_tool_returned_is_its_calls_result_and_no_step(read, body):
    [trace] = read([body])
    assert (steps(trace), [values(call, "result is_error") for call in trace.tool_calls]) == (
        ["77"],
        [("Too big", True)],
    )


def test_a_call_needs_no_id_to_be_part_of_a_transcript(read):
    call = {"type": "function_call", "call_id": "t1", **CHAT_CALL["function"]}
    traces = read(
        [*ASKED, call, {"type": "function_call_output", "call_id": "t1", "output": "77"}, said("Yes.")]
    )
    assert [values(trace, "problem answer") for trace in traces] == [(QUESTION, None), (QUESTION, "Yes.")]


def test_a_tools_message_alone_is_no_trace(ingest):
    assert ingest([{"role": "tool", "tool_call_id": "t1", "content": THOUGHT}]).stored == 0


def test_turns_that_differ_only_in_their_calls_are_two_traces(ingest):
    for name in ("times", "plus"):
        message = {"role": "assistant", "content": "Let me see.", "tool_calls": [{"name": name}]}
        assert ingest([row(response=message)], f"{name}.jsonl").stored == 1
