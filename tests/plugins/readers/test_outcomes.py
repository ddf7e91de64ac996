"""What is true of a call, of each of its samples, or of no attempt at all."""

from dataclasses import replace

import pytest

import dotstore
from dotstore_plugins.readers import dotstore_readers
from reading_samples import (
    ASKED,
    QUESTION,
    STEPS,
    TAGGED,
    THOUGHT,
    batch_line,
    chat,
    gemini,
    lm_eval_line,
    response,
    row,
    steps,
    values,
)

CAUSE = "The crate is too large."
ERROR = {"message": CAUSE}
TWO_CHOICES = {**chat(), "choices": chat()["choices"] * 2}
OUTCOME = {"correct": True, "reward": 1, "completion_tokens": 60}
REQUEST = {"messages": ASKED, "temperature": 1}


@pytest.mark.parametrize(
    "record",
    [
        row(response=[TAGGED, TAGGED], finish_reason="length", **OUTCOME),
        row(response=[TAGGED, TAGGED], usage={"completion_tokens": 60}),
        row(response=TWO_CHOICES, **OUTCOME),
        {**TWO_CHOICES, **OUTCOME},
        [REQUEST, TWO_CHOICES, OUTCOME],
        {"doc": {"query": QUESTION}, "model_response": {"text": [TAGGED, TAGGED]}, "metric": {"match": 1.0}},
    ],
)
def test_a_calls_grade_and_tokens_are_not_copied_to_each_sample(read, record):
    traces = read([record, record])
    assert [values(trace, "correct reward output_tokens") for trace in traces] == [(None, None, None)] * 4
    assert all(trace.finish_reason != "length" and trace.meta for trace in traces)


def test_nor_are_they_copied_to_the_samples_that_a_map_finds(read):
    traces = read([{"question": QUESTION, "tries": ["One.", "Two."], **OUTCOME}], map={"reply": "tries"})
    assert [(trace.correct, trace.meta["correct"]) for trace in traces] == [(None, True)] * 2


@pytest.mark.parametrize(
    "record",
    [
        row(response=None, error=CAUSE),
        row(response="", error=ERROR),
        row(response={"error": ERROR}),
        row(response=f"Error code: 413 - {{}} {CAUSE}"),
        {"question": QUESTION, "exception": CAUSE},
        {"key": "r1", "error": ERROR},
        {"error": CAUSE},
        {"object": "error", "code": 400, **ERROR},
        {**chat(), "choices": [{"finish_reason": "error", "error": ERROR, "message": {"content": ""}}]},
        {
            **response({}),
            "output": [{"type": "reasoning", "summary": []}],
            "status": "failed",
            "error": ERROR,
        },
        [REQUEST, {"error": ERROR}],
        batch_line("r1", {"error": ERROR}),
        {"custom_id": "r1", "request": REQUEST, "status": CAUSE},
        {"request": {"contents": [{"parts": [{"text": QUESTION}]}]}, "response": {}, "status": CAUSE},
        {"recordId": "r1", "modelInput": REQUEST, "error": {"errorCode": 400, "errorMessage": CAUSE}},
    ],
)
def test_a_failed_call_is_a_reject_with_its_cause(ingest, record):
    receipt = ingest([record, record])
    assert (receipt.stored, [reject.endswith(CAUSE) for reject in receipt.rejects]) == (0, [True] * 2)


def test_a_failed_sample_does_not_take_its_siblings_with_it(ingest):
    receipt = ingest([row(response=[None, TAGGED], error=[CAUSE, None])])
    assert (receipt.stored, receipt.rejected) == (1, 1)


def test_a_reply_beside_an_error_is_still_an_attempt(read):
    assert steps(read([row(error="The tests did not compile.")])[0]) == STEPS


@pytest.mark.parametrize("status", ["queued", "in_progress"])
def test_a_response_that_has_not_begun_is_no_attempt(ingest, status):
    waiting = {**response({}), "status": status, "output": []}
    receipt = ingest([waiting, row(response=waiting), response({})])
    assert (receipt.stored, receipt.rejected) == (1, 0)
    assert "not attempts" in receipt.warnings[0]


def test_a_likelihood_is_not_the_models_words(ingest, scratch_store):
    ingest([lm_eval_line(resps=[["-41.25"]], metrics=["word_perplexity"], word_perplexity=[-41.25, 6])])
    assert (steps(scratch_store.get(1)), scratch_store.get(1).answer) == ([], None)


@pytest.mark.parametrize(
    "more",
    [{"reasoning": "[REDACTED]"}, {"doc": {"reasoning": "Theirs."}}, {"config": {"thinking": "Be careful."}}],
)
def test_a_placeholder_or_a_given_text_is_not_the_reasoning(read, more):
    assert steps(read([row(response=THOUGHT, **more)])[0]) == STEPS


def test_reasoning_in_metadata_may_be_a_data_sets(ingest):
    [warning] = ingest([row(response="77", metadata={"reasoning": THOUGHT})]).warnings
    assert "metadata.reasoning was taken as the model's" in warning


@pytest.mark.parametrize(
    "parts",
    [
        lambda word: {"choices": [word, "Fish"]},
        lambda word: {"options": f'["{word}", "Fish"]'},
        lambda word: {"choices": {"label": ["A", "B"], "text": [word, "Fish"]}},
        lambda word: {"A": word, "B": "Fish", "C": "Fowl"},
        lambda word: {"option_a": word, "option_b": "Fish"},
        lambda word: {"passage": f"The orchard grows only {word}."},
        lambda word: {"vars": {"fruit": word}},
    ],
)
def test_questions_with_one_stem_are_different_problems(read, parts):
    documents = [{"question": "Which is it, {{fruit}}?", **parts(word)} for word in ("Pears", "Plums")]
    for shape in (
        lambda document: {**document, "response": TAGGED},
        lambda document: {**document, "samples": [{"text": TAGGED}]},
        lambda document: lm_eval_line(doc=document),
    ):
        pears, plums = read([shape(document) for document in documents])
        assert pears.problem_key != plums.problem_key
        assert "Pears" in pears.problem


def test_choices_leave_the_digest_as_it_was_and_are_not_added_twice(read):
    [bare], [whole] = read([row()]), read([row(choices=["70", "77"])])
    assert (whole.problem, whole.digest) == ("Question 0?\n\nA) 70\nB) 77", bare.digest)
    assert read([row(question="70 or 77?", choices=["70", "77"])])[0].problem == "70 or 77?"


def test_a_batch_line_may_carry_its_own_request(read):
    [trace] = read([{"custom_id": "r1", "request": REQUEST, "response": chat(), "status": ""}])
    assert values(trace, "problem temperature") == (QUESTION, 1)


def test_geminis_batch_output_is_joined_by_key(write, read):
    write([{"key": "r1", "request": {"contents": [{"parts": [{"text": QUESTION}]}]}}], "in.jsonl")
    assert read([{"key": "r1", "response": gemini([{"text": "77"}])}], "out.jsonl")[0].problem == QUESTION


def test_lm_evals_results_are_found_under_any_name(write, read):
    write({"results": {}, "model_name": "wren"}, "orchard_2026-01-01T00-00-00.5.json")
    assert read([lm_eval_line()], "samples_pears_2026-01-01T00-00-00.5.jsonl")[0].model == "wren"


def test_a_folders_batch_inputs_are_not_opened_again_for_each_output(write, tmp_path):
    [batch] = [reader for reader in dotstore_readers() if reader.name == "openai-batch"]
    opened = []
    for number in range(20):
        write([{"custom_id": f"r{number}", "body": REQUEST}], f"requests_{chr(97 + number)}.jsonl")
        write([batch_line(f"r{number}", chat())], f"{number}.jsonl")

    def read(record):
        def beside(name):
            opened.append(name)
            return record.beside(name)

        return batch.read(replace(record, beside=beside))

    traces = list(dotstore.read(tmp_path, plugins=[replace(batch, read=read)]))
    assert [trace.problem for trace in traces] == [QUESTION] * 20
    assert len(opened) < 5 * 20
