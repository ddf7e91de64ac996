"""What a trace keeps of its log beside the steps: the prompt, the reply, and its place among the samples."""

import pytest

from reading_samples import (
    ASKED,
    QUESTION,
    TAGGED,
    THOUGHT,
    anthropic,
    batch_line,
    chat,
    gemini,
    lm_eval_line,
    row,
)

TEMPLATED = f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n"
GEMINIS = {
    "systemInstruction": {"parts": [{"text": "Be brief."}]},
    "contents": [{"parts": [{"text": QUESTION}]}],
}


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": ASKED, "response": TAGGED},
        {"prompt": TEMPLATED, "response": TAGGED},
        {"question": QUESTION, "prompt": f"{TEMPLATED}<think>\n", "response": THOUGHT},
        {"system": "Be brief.", "question": QUESTION, "response": TAGGED},
        {"text": TEMPLATED + TAGGED, "id": 1},
        {"request": GEMINIS, "response": gemini([{"text": "77"}])},
        [{"system": "Be brief.", "messages": ASKED[1:]}, anthropic()],
        chat(messages=ASKED),
        batch_line("r1", chat()),
        lm_eval_line(arguments=[[TEMPLATED, {}]]),
    ],
)
def test_messages_are_what_the_model_was_given(write, read, record):
    write([{"custom_id": "r1", "body": {"messages": ASKED}}], "input.jsonl")
    assert [trace.messages for trace in read([record, record])] == [ASKED] * 2


def test_the_reply_keeps_its_tags_and_the_reasoning_its_spacing(read):
    thought = "One.  Two.\n\n\n  Three."
    [trace] = read([row(response=f"<think>{thought}</think> 77")])
    assert (trace.reasoning, trace.reply) == (thought, f"<think>{thought}</think> 77")


def test_sample_is_the_logs_own_number_or_else_the_place_in_the_record(read):
    answered = [*ASKED, {"role": "assistant", "content": TAGGED}]
    records = [
        row(response=["a", "b"]),
        row(trial=5),
        row(sample="Some text"),
        {"messages": [answered * 2] * 2},
    ]
    assert [trace.sample for trace in read(records)] == [0, 1, 5, 0, 0, 0, 1, 1]
    assert read([row(trial=5)])[0].digest == read([row()])[0].digest
