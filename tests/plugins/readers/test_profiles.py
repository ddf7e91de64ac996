"""The records of known tools, and profiles that users write."""

import pytest

import dotstore
from reading_samples import ASKED, QUESTION, STEPS, TAGGED, THOUGHT, steps, values

WORKED = "A person's worked solution."
SAID = {"role": "assistant", "content": THOUGHT, "model": "wren"}
HELM = {
    "instance": {
        "input": {"text": QUESTION},
        "references": [
            {"output": {"text": "70"}, "tags": []},
            {"output": {"text": "77"}, "tags": ["correct"]},
        ],
    },
    "train_trial_index": 0,
    "request": {"model": "wren", "prompt": f"Be brief. {QUESTION}"},
    "result": {"success": True, "completions": [{"text": THOUGHT}]},
}
PROMPTFOO = {
    "prompt": {"raw": "What is {{ sum }}?"},
    "vars": {"sum": "11 times 7"},
    "provider": {"id": "wren"},
    "success": True,
}
TOOLS = {
    "evalscope": (
        {
            "index": 0,
            "messages": [*ASKED, SAID],
            "model_output": {"model": "wren", "choices": [{"message": SAID, "stop_reason": "stop"}]},
            "metadata": {"reasoning": WORKED},
        },
        {"model": "wren", "reasoning_from": "reply", "finish_reason": "stop"},
    ),
    "evalscope-reviews": (
        {
            "target": "77",
            "messages": [*ASKED, SAID],
            "sample_score": {
                "score": {
                    "value": {"f1": 0.5, "acc": 0.0},
                    "main_score_name": "acc",
                    "extracted_prediction": "7",
                }
            },
        },
        {"model": "wren", "answer": "7", "expected": "77", "correct": False},
    ),
    "helm": (HELM, {"model": "wren", "expected": "77"}),
    "lighteval": (
        {
            "doc": {"query": QUESTION, "choices": ["70", "77"], "gold_index": 1},
            "model_response": {"text": [THOUGHT], "reasonings": []},
            "metric": {"overlap": 0.5},
        },
        {"expected": "77", "correct": None, "reward": 0.5},
    ),
    "livecodebench": (
        {"question_content": QUESTION, "output_list": [THOUGHT], "graded_list": [True]},
        {"correct": True},
    ),
    "llm-reasoners": (
        {"question": QUESTION, "reasoning_chain": THOUGHT, "answer": "77", "human_label": False},
        {"answer": None, "expected": "77", "correct": False},
    ),
    "processbench": (
        {"problem": QUESTION, "steps": STEPS, "label": 1, "final_answer_correct": False},
        {"expected": None, "correct": False},
    ),
    "promptfoo": (PROMPTFOO | {"response": {"output": THOUGHT}}, {"model": "wren", "correct": True}),
    "qwen-math-eval": (
        {
            "question": QUESTION,
            "gt": "77",
            "solution": WORKED,
            "code": [THOUGHT],
            "pred": ["7"],
            "score": [False],
        },
        {"answer": "7", "expected": "77", "correct": False, "reward": None},
    ),
    "rstar": (
        {
            "trace": {
                "0": {"user_question": QUESTION, "ost_step": {"1": STEPS[0]}},
                "1": {"subanswer": {"text": STEPS[1]}},
            }
        },
        {"answer": STEPS[1]},
    ),
    "trl": ({"step": 4, "prompt": QUESTION, "completion": THOUGHT, "advantage": 0.5}, {"checkpoint": 4}),
    "verl": ({"step": 4, "input": QUESTION, "output": THOUGHT, "score": 1, "gts": "77"}, {"checkpoint": 4}),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_known_tools_record_needs_no_flags(ingest, scratch_store, tool):
    record, expected = TOOLS[tool]
    receipt = ingest([record])
    assert (receipt.stored, receipt.rejects, receipt.warnings) == (1, [], [])
    trace = scratch_store.get(1)
    assert (trace.format, trace.problem, steps(trace)) == (tool, QUESTION, STEPS)
    assert {name: getattr(trace, name) for name in expected} == expected


@pytest.mark.parametrize(
    "record", [HELM | {"result": {"error": "Timed out"}}, PROMPTFOO | {"error": "Timed out"}]
)
def test_a_known_tools_failed_call_is_rejected_with_its_cause(ingest, record):
    assert ingest([record]).rejects[0].endswith("Timed out")


def test_a_reply_in_an_unknown_object_is_rejected_rather_than_stored_empty(ingest):
    [reject] = ingest(
        [{"recordId": "r1", "modelInput": {"prompt": QUESTION}, "modelOutput": {"said": THOUGHT}}]
    ).rejects
    assert reject.endswith("with the keys said")


def test_a_trainers_step_leaves_the_digest_as_it_was(read):
    rollout = {"input": QUESTION, "output": TAGGED, "score": 1}
    assert read([rollout | {"step": 4}])[0].digest == read([rollout])[0].digest


def test_a_tools_table_is_known_with_its_header_in_capitals(read):
    [trace] = read(f"STEP,INPUT,OUTPUT,SCORE,TRIAL\n4,{QUESTION},{THOUGHT},1,2.0\n", "log.csv")
    assert values(trace, "format checkpoint sample") == ("verl", 4, 2)


def test_an_agents_step_is_no_checkpoint(read):
    assert read([{"step": 4, "prompt": QUESTION, "response": TAGGED}])[0].checkpoint is None


@pytest.mark.parametrize(
    "pair",
    [
        lambda good, bad: {
            "conversations": [{"from": "human", "value": QUESTION}],
            "chosen": {"from": "gpt", "value": good},
            "rejected": {"from": "gpt", "value": bad},
        },
        lambda good, bad: {"prompt": QUESTION, "chosen": good, "rejected": bad},
        lambda *texts: dict(
            zip(("chosen", "rejected"), ([*ASKED, SAID | {"content": t}] for t in texts), strict=True)
        ),
        lambda *texts: dict(
            zip(
                ("chosen", "rejected"),
                (f"\n\nHuman: {QUESTION}\n\nAssistant: {t}" for t in texts),
                strict=True,
            )
        ),
    ],
)
def test_a_preference_pair_is_two_samples_of_one_problem(read, pair):
    assert [(t.problem, t.answer, t.meta["preference"]) for t in read([pair(TAGGED, "70")])] == [
        (QUESTION, "77", "chosen"),
        (QUESTION, "70", "rejected"),
    ]


def test_completions_with_a_label_each_are_steps_unless_mapped(ingest, read):
    stepwise = {"prompt": QUESTION, "completions": STEPS, "labels": [True, False]}
    [warning] = ingest([stepwise]).warnings
    assert "--map reply=completions" in warning
    [trace] = read([stepwise], reader="stepwise")
    assert (steps(trace), trace.marks) == (STEPS, {1: "validated", 2: "invalidated"})
    assert len(read([stepwise], map={"reply": "completions"})) == 2


RIDDLES = """
[riddles]
keys = ["riddle.text", "tries"]
problem = "riddle.text"
choices = "riddle.among"
reply = "tries[].said"
correct = "tries[].ok"
meta.teller = "riddle.by"
"""
RIDDLE = {
    "riddle": {"text": QUESTION, "among": [70, 77], "by": "owl"},
    "tries": [{"said": TAGGED, "ok": True}, {"said": "70", "ok": False}],
    "reasoning": WORKED,
    "model": "wren",
}


def test_a_users_profile_maps_its_records_and_leaves_others_alone(write, read):
    traces = read(
        [RIDDLE, {"question": QUESTION, "response": TAGGED}], profile=write(RIDDLES, "riddles.toml")
    )
    assert [values(trace, "format answer correct model") for trace in traces] == [
        ("riddles", "77", True, "wren"),
        ("riddles", "70", False, "wren"),
        ("table", "77", None, None),
    ]
    assert (steps(traces[0]), traces[0].meta["teller"]) == (STEPS, "owl")
    assert traces[0].problem == f"{QUESTION}\n\nA) 70\nB) 77"


def test_a_profile_is_passed_on_the_command_line(write, cli):
    cli("ingest", write([RIDDLE]), "--profile", write(RIDDLES, "riddles.toml"), "--reader", "riddles")
    assert "riddles" in cli("sql", "select format from traces").output


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a", "is not TOML"),
        ('keys = ["x"]', "must come under a profile's name"),
        ('[a]\nreply = "x"', "needs the keys"),
        ('[a]\nkeys = ["x"]\nreplay = "x"', "replay is no field"),
        ('[a]\nkeys = ["x"]\nreply = "x["', "not a JMESPath expression"),
    ],
)
def test_a_mistake_in_a_profile_is_named(write, read, text, message):
    with pytest.raises(dotstore.UsageError, match=message):
        read([RIDDLE], profile=write(text, "bad.toml"))
