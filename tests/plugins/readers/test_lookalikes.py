"""Result files in which something other than the model's words could pass for them."""

import json
import shlex

import pytest

from reading_samples import ASKED, QUESTION, STEPS, TAGGED, THOUGHT, chat, row, steps, values

WORKED = "A person's worked solution."
ANSWERED = [*ASKED, {"role": "assistant", "content": TAGGED}]


@pytest.mark.parametrize(
    "columns",
    [
        {"solution": WORKED, "answer": "ref", "response": TAGGED},
        {"solution": WORKED, "answer": "ref", "wren": TAGGED},
        {"solution": WORKED, "gt": "ref", "gt_cot": WORKED, "code": [TAGGED]},
        {"output": "ref", "predict": TAGGED},
        {"messages": [*ASKED, {"role": "assistant", "content": WORKED}], "generation": TAGGED, "gold": "ref"},
        {"messages": ANSWERED, "solution": WORKED, "answer": "ref"},
        {"answer": "ref", "prediction": TAGGED},
        {"answer": "ref", "model_answer": "77", "raw_output": TAGGED},
        {"answer": "ref", "reasoning": THOUGHT, "prediction": "77"},
        {"target": "ref", "rationale": WORKED, "response": TAGGED},
        {"target": "ref", "reasoning": "The grader is content.", "response": TAGGED},
        {
            "cot": None,
            "thinking_trajectories": [THOUGHT],
            "attempt": "<answer>77</answer>",
            "solution": "ref",
        },
        {"response": TAGGED, "reward_model": {"ground_truth": "ref"}, "extra_info": {"answer": WORKED}},
        {"response": TAGGED, "gold": "ref", "evaluation": {"reasoning": "The grader is content."}},
        {"predictions": [TAGGED], "gold": ["ref"], "choices": []},
        {"generated_text": f"{QUESTION}\n{TAGGED}", "gold": "ref"},
        {"response": TAGGED, "gold": "ref", "nodes": [{"id": 1, "weight": 3}]},
    ],
)
def test_the_models_words_are_told_from_a_references_and_a_graders(read, columns):
    [trace] = read([{"question": QUESTION, **columns}])
    assert (steps(trace), *values(trace, "problem answer expected")) == (STEPS, QUESTION, "77", "ref")


def test_a_rationale_is_not_the_reasoning_of_a_reply_that_is_named_as_the_models(read):
    [trace] = read([{"question": QUESTION, "rationale": WORKED, "model_response": THOUGHT}])
    assert (steps(trace), trace.meta) == (STEPS, {"rationale": WORKED})


def test_the_number_of_an_attempt_is_not_its_text(read):
    [trace] = read(f"question,attempt,solution\n{QUESTION},2,{THOUGHT}\n", "log.csv")
    assert steps(trace) == STEPS


@pytest.mark.parametrize(
    "columns",
    [
        {"rationale": WORKED, "response": THOUGHT},
        {"reasoning": "The grader is content.", "verdict": "good", "response": THOUGHT},
        {"output": WORKED, "prediction": THOUGHT},
        {"response": "77", "thinking_v2": THOUGHT, "reasoning_effort": "high"},
    ],
)
def test_a_text_that_may_be_anothers_is_a_warning_whose_flag_puts_it_right(ingest, read, columns):
    records = [{"question": QUESTION, **columns}]
    [warning] = ingest(records).warnings
    field, column = warning.rpartition("--map ")[2].split("=")
    assert steps(read(records, map={field: column})[0]) == STEPS


def test_a_lone_solution_may_be_a_data_sets_own(ingest):
    [warning] = ingest([{"problem": QUESTION, "solution": WORKED}]).warnings
    assert "--map expected=solution" in warning


def test_an_answer_inside_a_problem_that_has_its_reference_is_no_warning(ingest):
    assert ingest([{"question": QUESTION, "answer": "ref", "rollouts": [row(answer="77")]}]).warnings == []


def test_an_answer_beside_a_conversation_may_be_the_reference(ingest):
    [warning] = ingest([{"messages": ANSWERED, "answer": "ref"}]).warnings
    assert "--map expected=answer" in warning


def test_a_trajectory_keeps_its_grade(read):
    [trace] = read([{"task_id": 1, "trajectory": ANSWERED, "reward": 0.5, "resolved": False}])
    assert (steps(trace), *values(trace, "reward correct")) == (STEPS, 0.5, False)


def test_typed_steps_are_still_steps(read):
    assert steps(read([{"steps": [{"type": "thought", "text": step} for step in STEPS]}])[0]) == STEPS


def test_of_two_conversations_the_one_with_reasoning_is_the_models(read):
    source = [*ASKED, {"role": "assistant", "content": WORKED}]
    assert steps(read([{"messages": source, "conversations": ANSWERED}])[0]) == STEPS


def test_figures_come_from_the_objects_that_usually_hold_them(read):
    [trace] = read(
        [row(evaluation={"correct": True}, reward={"score": 0.5}, token_usage={"prompt_tokens": 9})]
    )
    assert values(trace, "correct reward input_tokens") == (True, 0.5, 9)


TEMPLATED = [
    f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n",
    f"<｜begin▁of▁sentence｜>Be brief.<｜User｜>{QUESTION}<｜Assistant｜>",
    f"<bos><start_of_turn>user\n{QUESTION}<end_of_turn>\n<start_of_turn>model\n",
    f"<|start_header_id|>user<|end_header_id|>\n\n{QUESTION}<|eot_id|><|start_header_id|>assistant<|end_header_id|>",
]


@pytest.mark.parametrize("prompt", TEMPLATED)
def test_the_prompt_in_a_chat_template_is_the_problem_and_no_step(read, prompt):
    traces = [
        *read([{"text": prompt + TAGGED, "id": 1}, {"input": prompt, "output": TAGGED}]),
        *read(prompt + TAGGED, "log.txt"),
    ]
    assert [(steps(trace), trace.problem, trace.answer) for trace in traces] == [(STEPS, QUESTION, "77")] * 3


def test_a_prompt_decoded_without_special_tokens_is_taken_apart_too(read):
    prompts = [f"system\nBe brief.\nuser\n{QUESTION}\nassistant\n<think>\n", "user\nis a word. Define it."]
    traces = read([{"input": prompt, "output": TAGGED} for prompt in prompts])
    assert [trace.problem for trace in traces] == [QUESTION, prompts[1]]


@pytest.mark.slow
@pytest.mark.parametrize(
    "document",
    [
        {
            "doc": {"query": QUESTION},
            "model_response": {"input": ASKED, "text": [TAGGED], "input_tokens": [1, 2]},
        },
        {"0": {"origin_prompt": [{"role": "HUMAN", "prompt": QUESTION}], "prediction": TAGGED}},
        {"score": 0.5, "details": {"type": "GEN", "0": {"prompt": QUESTION, "origin_prediction": TAGGED}}},
        {"score": 0.5, "results": {"first": {"prompt": QUESTION, "response": TAGGED}}},
        {"score": 0.5, "convos": [ANSWERED]},
        {"question_content": QUESTION, "output_list": [TAGGED]},
        {"question": QUESTION, "thinkings": [THOUGHT], "responses": ["77"]},
        {
            "prompt": QUESTION,
            "response": [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": "77"}],
        },
        {"prompt": QUESTION, "response": f"analysis{THOUGHT}assistantfinal77"},
        {"prompt": QUESTION, "reasoning": "\n".join(STEPS), "response": TAGGED},
        chat(
            {"content": "77", "reasoning": None, "provider_specific_fields": {"reasoning": THOUGHT}},
            prompt=QUESTION,
        ),
        {"prompt": [{"role": "user", "content": [{"type": "TEXT", "text": QUESTION}]}], "response": TAGGED},
        {"modelInput": {"messages": ASKED}, "modelOutput": chat()},
        {
            "messages": [
                *ASKED,
                {"role": "thinking", "content": THOUGHT},
                {"role": "assistant", "content": "77"},
            ]
        },
    ],
)
def test_the_samples_of_other_harnesses_are_found(ingest, scratch_store, document):
    receipt = ingest(document, "log.json")
    assert (receipt.stored, receipt.rejects, receipt.warnings) == (1, [], [])
    trace = scratch_store.get(1)
    assert (steps(trace), *values(trace, "problem answer reward")) == (STEPS, QUESTION, "77", None)


def test_a_line_may_be_a_request_and_its_response(ingest, scratch_store):
    request = {"messages": ASKED, "temperature": 0.5}
    receipt = ingest([[request, chat(), {"task_id": 4}], [request, ["Rate limit reached."]]])
    assert "Rate limit reached." in receipt.rejects[0]
    assert values(scratch_store.get(1), "problem temperature problem_id") == (QUESTION, 0.5, "4")


def test_a_batch_line_may_hold_the_bare_response(read):
    [trace] = read([{"id": "b", "custom_id": "q4", "response": chat(), "error": None}])
    assert (steps(trace), trace.problem_id) == (STEPS, "q4")


@pytest.mark.parametrize(
    "record",
    [
        {"question_id": 1, "choices": [{"turns": [THOUGHT]}]},
        {"states": [{"done": {"tries": [{"said so": TAGGED}]}, "page": WORKED * 9}]},
        {"question": QUESTION, "drafts": [THOUGHT]},
    ],
)
def test_the_flags_that_a_reject_suggests_find_the_reasoning(ingest, read, record):
    words = shlex.split(ingest(json.dumps(record) + "\n").rejects[0].rpartition(": try ")[2])
    flags = dict(zip(words[::2], words[1::2], strict=True))
    [trace] = read([record], records=flags.get("--records"), map=dict([flags["--map"].split("=")]))
    assert steps(trace) == STEPS
