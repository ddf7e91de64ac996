import json

import pytest

from reading_samples import ASKED, QUESTION, STEPS, TAGGED, THOUGHT, steps, values

MESSAGES = [
    *ASKED,
    {"role": "assistant", "content": TAGGED},
    {"role": "user", "content": "Sure?"},
    {"role": "assistant", "content": "Yes."},
]
SHAREGPT = [
    {"from": {"user": "human", "assistant": "gpt"}.get(m["role"], "system"), "value": m["content"]}
    for m in MESSAGES
]
HARMONY = (
    f"<|start|>user<|message|>{QUESTION}<|end|><|start|>assistant<|channel|>analysis<|message|>{THOUGHT}<|end|>"
    "<|start|>assistant<|channel|>final<|message|>77<|end|><|start|>user<|message|>Sure?<|end|>"
    "<|start|>assistant<|channel|>final<|message|>Yes.<|return|>"
)
CELL = json.dumps(MESSAGES).replace('"', '""')


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("messages.jsonl", [{"messages": MESSAGES}]),
        ("sharegpt.json", [{"conversations": SHAREGPT}]),
        ("bare.json", MESSAGES),
        ("message-a-line.jsonl", MESSAGES),
        ("list-a-line.jsonl", [MESSAGES]),
        ("other-key.jsonl", [{"trajectory": MESSAGES}]),
        ("cell.csv", f'n,messages\n1,"{CELL}"\n'),
        ("pandas.csv", f'n,messages\n1,"{MESSAGES}"\n'),
        ("harmony.txt", HARMONY),
    ],
)
def test_each_assistant_turn_is_a_trace_of_one_episode(read, name, content):
    first, second = read(content, name)
    assert steps(first) == STEPS
    assert values(first, "turn problem answer reasoning_from") == (1, QUESTION, "77", "thinking")
    assert values(second, "turn problem answer reasoning_from") == (2, "Sure?", "Yes.", "reply")
    assert first.episode == second.episode is not None


def test_a_group_of_conversations_has_a_reward_and_an_episode_each(read):
    rollout = [{"role": "environment", "content": QUESTION}, {"role": "agent", "content": TAGGED}]
    traces = read([{"messages": [rollout, rollout], "scores": [0.25, 0.75]}])
    assert [values(trace, "problem reward") for trace in traces] == [(QUESTION, 0.25), (QUESTION, 0.75)]
    assert traces[0].episode != traces[1].episode


def test_a_tool_result_is_not_the_problem(read):
    call = {
        "role": "assistant",
        "content": [{"type": "thinking", "thinking": THOUGHT}, {"type": "tool_use", "name": "multiply"}],
    }
    result = {"role": "user", "content": [{"type": "tool_result", "content": "77"}]}
    traces = read([{"id": "e1", "messages": [*ASKED, call, result, {"role": "assistant", "content": "77"}]}])
    assert [values(trace, "episode problem answer") for trace in traces] == [
        ("e1", QUESTION, None),
        ("e1", QUESTION, "77"),
    ]


def test_messages_beside_a_reply_are_its_prompt(read):
    [trace] = read([{"messages": ASKED, "response": TAGGED}])
    assert (trace.problem, steps(trace), trace.turn) == (QUESTION, STEPS, None)


def test_a_conversation_that_was_never_answered_is_rejected(ingest):
    assert "no assistant turn" in ingest([{"messages": ASKED}]).rejects[0]


def test_harmony_may_begin_at_a_channel_and_end_at_a_call(read):
    text = f"<|channel|>analysis<|message|>{THOUGHT}<|end|>"
    text += "<|start|>assistant<|channel|>commentary to=calc.run<|message|>{}<|call|>"
    for [trace] in (read(text, "log.txt"), read([{"prompt": QUESTION, "completion": text}])):
        assert (steps(trace), trace.answer, trace.meta["tool_calls"]) == (STEPS, None, ["calc.run"])
