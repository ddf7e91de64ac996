"""Templates, markers and inline calls are taken apart whichever container a text came in."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from reading_samples import QUESTION, STEPS, TAGGED, THOUGHT, batch_line, chat, lm_eval_line, steps, values

CHATML = f"<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n"


def in_each_container(read, text):
    return [
        *read(
            [{"response": text, "id": 1}, chat({"content": text}), batch_line("r", chat({"content": text}))]
        ),
        *read([lm_eval_line(resps=[[text]], filtered_resps=[text])]),
        *read([{"said": text}], map={"reply": "said"}),
        *read(text, "log.txt"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"Here is my thought process:\n{THOUGHT}\n\nHere is my response:\n77",
        f"Thinking...\n{THOUGHT}\n...done thinking.\n\n77",
        f'<details type="reasoning" done="true">\n<summary>Thought for 2 s</summary>\n> {THOUGHT}\n</details>\n77',
        f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant<|channel|>final<|message|>77",
        f"analysis{THOUGHT}assistantfinal77",
        f"{CHATML}{TAGGED}<|im_end|>",
    ],
)
def test_reasoning_and_answer_are_told_apart(read, text):
    assert [(steps(trace), trace.answer) for trace in in_each_container(read, text)] == [(STEPS, "77")] * 6


def test_words_that_only_begin_like_a_marker_are_a_reply():
    text = f"Here is my thought process: {THOUGHT}"
    assert dotstore.split_reasoning(text) == (None, text)


@pytest.mark.parametrize(
    "prompt",
    [
        f"\n{CHATML}",
        f"<s>[INST] <<SYS>>\nBe brief.\n<</SYS>>\n\n{QUESTION} [/INST]",
        f"<|system|>\nBe brief.<|end|>\n<|user|>\n{QUESTION}<|end|>\n<|assistant|>\n",
        f"<|start_of_role|>user<|end_of_role|>{QUESTION}<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>",
        f"<|start|>user<|message|>{QUESTION}<|end|><|start|>assistant",
    ],
)
def test_the_problem_is_the_users_words_alone(read, prompt):
    traces = read([{"prompt": prompt, "response": TAGGED}]) + read(
        [{"p": prompt, "response": TAGGED}], map={"problem": "p"}
    )
    assert [trace.problem for trace in traces] == [QUESTION] * 2


@pytest.mark.parametrize("prompt", [f"{CHATML}<think>\n", f"User: {QUESTION}\nAssistant: <think>"])
def test_a_reply_begins_inside_the_tag_that_its_prompt_opened(read, prompt):
    def records(text):
        completion = {"choices": [{"text": text, "finish_reason": "length"}]}
        return [
            {"prompt": prompt, "completion": text},
            {"question": QUESTION, "prompt": prompt, "completion": text},
            [{"prompt": prompt}, completion],
            lm_eval_line(arguments=[[prompt, {}]], resps=[[text]], filtered_resps=[text]),
        ]

    for text, answer in [(THOUGHT, None), (f"{THOUGHT}\n</think>\n77", "77")]:
        found = [(steps(trace), *values(trace, "reasoning_from answer")) for trace in read(records(text))]
        assert found == [(STEPS, "thinking", answer)] * 4


def test_a_prompt_that_only_mentions_a_tag_opens_none(read):
    assert read([{"prompt": "Begin your reply with <think>", "completion": "77"}])[0].answer == "77"


CALL = '<tool_call>\n{"name": "times", "arguments": {"a": "11"}}\n</tool_call>'


@pytest.mark.parametrize(
    ("exchange", "call"),
    [
        ("<search>sevens</search>\n<information>Seventy</information>", ("search", "sevens")),
        ("```python\n10 * 7\n```\n```output\nSeventy\n```", ("python", "10 * 7")),
        (f"{CALL}\nuser\n<tool_response>\nSeventy\n</tool_response>\nassistant", ("times", {"a": "11"})),
        (
            "<tool_call><function=times><parameter=a>\n11\n</parameter></function></tool_call>"
            "<|im_end|>\n<|im_start|>user\n<tool_response>Seventy</tool_response><|im_end|>",
            ("times", {"a": "11"}),
        ),
    ],
)
def test_a_rollouts_calls_and_results_are_neither_steps_nor_answer(read, exchange, call):
    for text in (
        f"<think>{STEPS[0]}</think>\n{exchange}\n<think>{STEPS[1]}</think>\n<answer>77</answer>",
        f"<think>{STEPS[0]}\n{exchange}\n{STEPS[1]}</think>77",
        f"{STEPS[0]}\n{exchange}\n{STEPS[1]}\n<answer>77</answer>",
    ):
        for trace in in_each_container(read, text):
            assert (steps(trace), trace.answer) == (STEPS, "77")
            assert [values(made, "name arguments result") for made in trace.tool_calls] == [
                (*call, "Seventy")
            ]


@pytest.mark.parametrize(
    "text",
    [
        "Wrap it in <tool_call></tool_call> tags.",
        "Use <code>x = 1</code>, and <result>it</result> is set.",
        f"<think>I could send {CALL} here.</think>No need.",
        "```python\nprint(1)\n```\nIt prints </b>.",
    ],
)
def test_text_that_only_looks_like_a_call_stays(text):
    assert dotstore.split_tool_calls(text) == (text, [])


def test_a_key_in_an_inline_result_is_redacted(read):
    [trace] = read(
        [{"response": f"{CALL}<tool_response>OPENAI_API_KEY=sk-{'a1B2' * 8}</tool_response>", "id": 1}]
    )
    assert trace.tool_calls[0].result == "OPENAI_API_KEY=[redacted]"


TOKENS = [
    CALL,
    "<search>",
    "</search>",
    "<information>",
    "</information>",
    "```output\n",
    "```",
    "<think>",
    "</think>",
]
TOKENS += [
    "<|im_start|>",
    "user\n",
    "assistant\n",
    "<|message|>",
    "<|channel|>",
    "[INST]",
    "[/INST]",
    "word ",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(TOKENS), max_size=12).map("".join))
def test_any_mix_of_tokens_is_split_without_inventing_words(text):
    words, calls = dotstore.split_tool_calls(text)
    assert words.count("word") + sum(repr(call).count("word") for call in calls) <= text.count("word")
    assert sum(
        str(message["content"]).count("word") for message in dotstore.split_messages(text)
    ) <= text.count("word")
