"""OpenTelemetry's spans and Inspect's samples, where they are easily misread."""

import json

import pytest

from agent_samples import OUTPUTS, REPLY, TASK, THOUGHTS

ASKED = json.dumps([{"role": "user", "content": TASK}])
CHAT = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": ASKED}
LLM = {"openinference.span.kind": "LLM"}


def span(attributes, number=1, **more):
    return {"context": {"trace_id": "0x0a", "span_id": f"0x{number}"}, "attributes": attributes, **more}


def said(*texts):
    return {"gen_ai.output.messages": json.dumps([{"role": "assistant", "content": text} for text in texts])}


def test_a_calls_tokens_are_not_each_choices(read):
    usage = {"gen_ai.usage.output_tokens": 30, "gen_ai.response.finish_reasons": ["stop", "length"]}
    traces = read([span(CHAT | usage | said(REPLY, "There are"))])
    assert [(trace.output_tokens, trace.finish_reason) for trace in traces] == [
        (None, "stop"),
        (None, "length"),
    ]


def test_a_placeholder_is_neither_problem_nor_answer(read):
    [trace] = read([span(LLM | {"input.value": "__REDACTED__", "output.value": "__REDACTED__"})])
    assert (trace.problem, trace.answer, len(trace.nodes)) == (None, None, 0)


def test_a_failed_span_is_a_reject_with_its_cause(ingest):
    receipt = ingest([span(CHAT, status={"status_code": "ERROR", "description": "overloaded"})])
    assert (receipt.stored, receipt.rejected, receipt.warnings) == (
        0,
        1,
        [],
    ) and "overloaded" in receipt.rejects[0]


@pytest.mark.parametrize(
    "record",
    [
        span(LLM | {"llm.prompts.0.prompt.text": TASK, "llm.choices.0.completion.text": REPLY}),
        span(
            {
                "ai.operationId": "ai.generateObject.doGenerate",
                "ai.prompt.messages": ASKED,
                "ai.response.object": REPLY,
            }
        ),
        {"body": None, "severity_text": None, "span_id": "0x1", "attributes": CHAT | said(REPLY)},
        {"spans": [span(CHAT | {"gen_ai.operation.name": "call_llm", "gen_ai.output": REPLY})]},
    ],
)
def test_each_instrumentation_gives_the_problem_and_the_reply(read, record):
    assert [(trace.problem, trace.answer) for trace in read([record])] == [(TASK, REPLY)]


def test_a_result_that_only_the_next_prompt_holds_reaches_its_call(read):
    code = f"Thought: {THOUGHTS[0]}\nCode:\n```py\ncount()\n```"
    later = [
        *json.loads(ASKED),
        {"role": "assistant", "content": code},
        {"role": "user", "content": "Observation:\n36"},
    ]
    asked_again = CHAT | {"gen_ai.input.messages": json.dumps(later)}
    first, last = read(
        [
            span(CHAT | said(code), start_time=1),
            span(asked_again | said(REPLY), 2, start_time=2, parent_id="0x9"),
        ]
    )
    assert (first.tool_calls[0].arguments, first.tool_calls[0].result, last.problem) == (
        "count()",
        "36",
        TASK,
    )
    assert (first.reply, "count()" in first.reasoning) == (code, False)


def inspect_log(message, called=None, *, earlier=(), spec=(), **more):
    message = {"id": "m", "role": "assistant", "source": "generate", "content": message}
    output = {"choices": [{"message": message}]}
    event = {"event": "model", "model": "wren", "config": {"temperature": 0.9}}
    event["output"] = {"choices": [{"message": message | {"content": called}}]} if called else output
    sample = {"id": 1, "epoch": 2, "input": TASK, "target": "36", "output": output, "events": [event]}
    sample |= {"messages": [*earlier, message], **more}
    return {
        "eval": {"model": "none/none", **dict(spec)},
        "plan": {"config": {"temperature": 0}},
        "samples": [sample],
    }


def test_an_inspect_sample_has_the_setting_of_its_call_and_the_headline_grade(read):
    scores = {"tidy": {"value": 1}, "match": {"value": "I"}}
    [trace] = read(
        inspect_log("35", scores=scores, spec={"headline_metric": {"scorer": "match"}}), "log.json"
    )
    assert (trace.model, trace.temperature, trace.correct, trace.sample) == ("wren", 0.9, False, 2)


def test_reasoning_that_unshuffling_overwrote_comes_from_the_call(read):
    called = [{"type": "reasoning", "reasoning": THOUGHTS[0]}, {"type": "text", "text": "ANSWER: B"}]
    [trace] = read(
        inspect_log("ANSWER: A", called, scores={"choice": {"value": "C", "answer": "A"}}), "log.json"
    )
    assert (list(trace.texts), trace.answer) == (THOUGHTS[:1], "A")


def test_an_inspect_agent_keeps_its_calls_with_their_results(read):
    earlier = []
    for call_id, outcome in (
        ("c1", {"content": "", "error": {"message": OUTPUTS[0]}}),
        ("c2", {"content": "36"}),
    ):
        calls = [{"id": call_id, "function": "count", "arguments": {}}]
        earlier.append({"role": "assistant", "source": "generate", "content": "", "tool_calls": calls})
        earlier.append({"role": "tool", "tool_call_id": call_id, **outcome})
    [trace] = read(inspect_log(REPLY, earlier=earlier, uuid="u1"), "log.json")
    assert [(call.result, call.is_error) for call in trace.tool_calls] == [(OUTPUTS[0], True), ("36", False)]
    assert trace.episode == "u1"
